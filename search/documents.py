"""What the index holds of a record. Text is analysed here, so engines only split at spaces."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any, NamedTuple

from bibliography.identifiers import find_isbns
from core.text import phrases
from search.analysis import spell_out_symbols
from search.key_numbers import number_of
from search.names import get_name_forms
from search.query import (
    ANY,
    AUTHOR,
    SUBJECT,
    TITLE,
    VENUE,
    arxiv_key,
    doi_key,
    get_isbn_key,
    spell_out_minus,
    title_key,
)

if TYPE_CHECKING:
    from search.stem_table import StemTable

WRITTEN = "written"
TEXT_FACETS = ("set", "type", "language")
MAX_FACET_LENGTH = 200


class Sources(NamedTuple):
    """The columns that the index needs, each with a value for every record."""

    id: Sequence[int]
    change: Sequence[int]
    archive_id: Sequence[int]
    identifier: Sequence[str]
    title: Sequence[str]
    abstract: Sequence[str]
    year: Sequence[int | None]
    doi: Sequence[str]
    url: Sequence[str]
    type: Sequence[str]
    language: Sequence[str]
    venue: Sequence[str]
    isbn: Sequence[str | None]
    creators: Sequence[list[str]]
    subjects: Sequence[list[str]]
    sets: Sequence[list[str]]
    other_titles: Sequence[list[str]]
    other_abstracts: Sequence[list[str]]
    dc_identifiers: Sequence[list[list[str]]]  # Each with its language.


def documents(records: Sources, table: StemTable) -> Iterator[dict[str, Any]]:
    """Texts are folded and stemmed a column at a time, since most of them are a few words long."""
    from search.variant_scan import scan_variant_terms  # Only what writes the index loads NumPy.

    titles = [
        [title, *others] for title, others in zip(records.title, records.other_titles, strict=True)
    ]
    abstracts = [
        [abstract, *others]
        for abstract, others in zip(records.abstract, records.other_abstracts, strict=True)
    ]
    venues = [[venue] if venue else [] for venue in records.venue]
    name_forms = [[*map(get_name_forms, creators)] for creators in records.creators]
    authors = [[form for forms in own for form in forms.full] for own in name_forms]
    names_and_years = [
        names if year is None else [*names, str(year)]
        for names, year in zip(authors, records.year, strict=True)
    ]
    count = len(titles)
    columns = [*titles, *records.subjects, *venues, *abstracts]
    terms = _at_once(
        lambda texts: table.stemmed(map(spell_out_symbols, texts)), [*columns, *names_and_years]
    )
    # Each variant is a value of its own, so that no phrase matches across two of them.
    for values, variants in zip(terms, scan_variant_terms([*map(" ".join, columns)]), strict=False):
        values += variants
    keys = _at_once(_get_title_keys, titles)
    topics = _at_once(topic_keys, records.subjects)
    venue_keys = _at_once(topic_keys, venues)
    for n in range(count):
        title, subject, venue, abstract, names_and_year = terms[n::count]
        sort_keys = {forms.sort_key[:MAX_FACET_LENGTH] for forms in name_forms[n]}
        found: dict[str, Any] = {
            "id": records.id[n],
            "change": records.change[n],
            "archive": [records.archive_id[n]],
            ANY: title + subject + abstract + names_and_year,
            TITLE: title,
            SUBJECT: subject,
            AUTHOR: authors[n] + [form for forms in name_forms[n] for form in forms.abbreviated],
            "key": keys[n],
            "creator": [*map(number_of, filter(None, sort_keys))],
            "topic": [*map(number_of, filter(None, set(topics[n])))],
        }
        if venue:
            found[VENUE] = venue
            found["venue_key"] = [*map(number_of, filter(None, venue_keys[n]))]
        if (spelled_title := spell_out_minus(records.title[n])) != records.title[n]:
            keys[n] += _get_title_keys([spelled_title])
        keys[n] += get_isbn_keys(records.isbn[n], records.dc_identifiers[n])
        if doi := records.doi[n]:
            keys[n].append(doi_key(doi))
        identifier, url = records.identifier[n], records.url[n]
        if "arxiv" in f"{identifier}{url}{doi}".lower():
            keys[n] += filter(None, map(arxiv_key, (identifier, url, doi)))
        if sets := records.sets[n]:
            found["set"] = [
                *{key for spec in sets for key in _set_keys(records.archive_id[n], spec)}
            ]
        if kind := records.type[n]:
            found["type"] = kind
        if language := records.language[n]:
            found["language"] = language
        if (year := records.year[n]) is not None:
            found["year"] = year
        yield found


def _at_once[T](work: Callable[[list[str]], list[T]], lists: Sequence[list[str]]) -> list[list[T]]:
    """Each list's results, from one call for the texts of them all."""
    results, ends = work([*chain.from_iterable(lists)]), [*accumulate(map(len, lists))]
    return [results[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def merge(into: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    """Add what another record of the same work says."""
    for field, value in other.items():
        if isinstance(value, list):
            into[field] = list(dict.fromkeys([*into.get(field, ()), *value]))
        else:
            into.setdefault(field, value)
    return into


def creator_keys(creators: list[str]) -> list[str]:
    """The same for "Naxos, Ada" and "ADA NAXOS"."""
    return [get_name_forms(creator).sort_key[:MAX_FACET_LENGTH] for creator in creators]


def topic_keys(subjects: list[str]) -> list[str]:
    """Also for venues."""
    return [phrase[:MAX_FACET_LENGTH] for phrase in phrases([*map(spell_out_symbols, subjects)])]


def get_isbn_keys(csl_isbn: str | None, dc_identifiers: Iterable[Sequence[str]]) -> list[str]:
    """Digits in a URL or a DOI are not the record's ISBN."""
    texts = [csl_isbn] if csl_isbn else []
    texts += [text for text, _ in dc_identifiers if "/" not in text or "ISBN" in text]
    return [*map(get_isbn_key, find_isbns("; ".join(texts)))] if texts else []


def _get_title_keys(titles: list[str]) -> list[str]:
    return [*map(title_key, phrases([*map(spell_out_symbols, titles)]))]


@lru_cache(maxsize=10_000)
def _set_keys(archive_id: int, spec: str) -> list[str]:
    """A record in the set a:b is in the set a too."""
    return list(accumulate(spec[:300].split(":"), "{}:{}".format, initial=str(archive_id)))[1:]
