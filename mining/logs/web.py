"""What people typed into Koha's and VuFind's search pages, from the addresses of the results."""

import re
from itertools import chain, repeat
from urllib.parse import unquote_plus

from mining.logs import infix
from mining.logs.indexes import LIMIT, Leaf, access_point, as_typed
from mining.logs.searches import AUTHOR, OTHER, Term

Parameters = list[tuple[str, str]]

_SEPARATOR = re.compile("[&;]")
_VUFIND_FIELD = re.compile(r"lookfor(\d*)(?:\[\d*\])?")


def parameters(query: str, encoding: str) -> Parameters:
    # Apache and nginx write the raw bytes of an address as \xNN.
    query = query.replace("\\x", "%").replace('\\"', '"')
    pairs = (pair.partition("=") for pair in _SEPARATOR.split(query))
    return [
        (unquote_plus(name), unquote_plus(value, encoding, "surrogateescape"))
        for name, _, value in pairs
    ]


def koha(sent: Parameters) -> tuple[Term, ...]:
    terms: list[Term] = []
    indexes = chain(_all(sent, "idx"), repeat(""))
    operators = chain([""], _all(sent, "op"), repeat(""))
    for text, index, operator in zip(_all(sent, "q"), indexes, operators, strict=False):
        text = text.strip().removeprefix("ccl=")
        if text and (point := access_point(index.partition(",")[0])) != LIMIT:
            found = (_is_ccl(text) and infix.terms(text, infix.CCL)) or [(point, text, False)]
            terms += [(p, t, negated or operator.lower() == "not") for p, t, negated in found]
    return tuple(terms)


def vufind(sent: Parameters) -> tuple[Term, ...]:
    leaves = [Leaf(AUTHOR, name.strip(), False) for name in _all(sent, "author")]
    for name in dict.fromkeys(name for name, _ in sent):
        if field := _VUFIND_FIELD.fullmatch(name):
            kinds = chain(_all(sent, name.replace("lookfor", "type")), repeat(""))
            is_negated = "NOT" in _all(sent, f"bool{field[1]}[]")
            for text, kind in zip(_all(sent, name), kinds, strict=False):
                leaves.append(Leaf(access_point(kind), text.strip(), is_negated))
    return as_typed(leaf for leaf in leaves if leaf.text)


def _is_ccl(text: str) -> bool:
    """Links in Koha's pages search for au:"Name" or an:12. A title may hold a colon too."""
    named = infix.CCL.index.match(text.lstrip("("))
    index = named[1].partition(",")[0] if named else "?"
    return access_point(index) != OTHER or index.lower() in ("an", "sn", "nb", "ns", "pb", "bc")


def _all(sent: Parameters, name: str) -> list[str]:
    return [value for key, value in sent if key == name]
