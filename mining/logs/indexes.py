"""Which access point an index is, by its Bib-1 number or its name in Zebra, CQL, CCL or VuFind."""

from collections.abc import Iterable
from typing import NamedTuple

from mining.logs.searches import ANY, AUTHOR, OTHER, SUBJECT, TITLE, Term

LIMIT = "limit"
_NAMES = {
    AUTHOR: "1 1003 1004 au author creator dc.author dc.creator",
    TITLE: "4 5 36 ti title title-cover dc.title se series journaltitle",
    SUBJECT: "21 27 su subject subject-heading dc.subject su-to su-geo",
    ANY: "1016 1035 any kw keyword allfields cql.serverchoice srw.serverchoice cql.anywhere",
    # What Koha adds to a patron's words: suppression, branches, item types, availability.
    LIMIT: "9011 suppress 8011 homebranch 8012 holdingbranch branch 8013 location mc-loc 8009 "
    "ccode mc-ccode 8031 itype mc-itype mc-itemtype 8024 onloan not-onloan-count 8002 lost",
}
_POINTS = {name: point for point, names in _NAMES.items() for name in names.split()} | {"": ANY}


class Leaf(NamedTuple):
    point: str
    text: str
    is_negated: bool
    is_weighted: bool = False


def access_point(index: str) -> str:
    return _POINTS.get(index.strip().lower(), OTHER)


def as_typed(leaves: Iterable[Leaf]) -> tuple[Term, ...]:
    """Without limits, and with Koha's weighted copies and stems of a term as that one term."""
    terms: list[Term] = []
    in_expansion = False
    for point, text, is_negated, is_weighted in leaves:
        if in_expansion and is_weighted and (text == terms[-1][1] or text.endswith(" ")):
            if point != terms[-1][0]:
                terms[-1] = (ANY, *terms[-1][1:])
        elif point != LIMIT:
            terms.append((point, text, is_negated))
            in_expansion = is_weighted
    return tuple(terms)
