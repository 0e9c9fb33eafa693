"""The same query tree, answered by the database. It suits a user's own folders, which are small,
change at once and must never be listed from a stale copy."""

from collections.abc import Iterable
from functools import reduce
from operator import and_, or_

from django.db.models import Q

from catalog.models import Record
from core.text import stem
from search.analysis import get_term, tokenize_text
from search.documents import get_isbn_keys
from search.names import get_name_forms
from search.query import AUTHOR, VENUE, AllOf, AnyOf, Key, Node, Not, Prefix, Words, Years
from search.variants import get_variant_terms

_NEVER = Q(pk__in=[])
# Terms that only their own field matches start with a character that no word has.
_FIELD_MARKERS = {AUTHOR: "@", VENUE: "~"}


def searchable(*texts: str, record: Record | None = None) -> str:
    """The value for a `search_text` column.

    It has the terms of each text in order, the inflected words for prefix queries, the variant
    terms, and the creators, venue and ISBNs of `record`.
    """
    word_lists = [tokenize_text(text) for text in texts]
    inflected_words = {word for words in word_lists for word in words if get_term(word) != word}
    values = [" ".join(map(get_term, words)) for words in word_lists]
    values += sorted(inflected_words | _find_variant_terms(texts))
    if record:
        values += _get_record_values(record)
    return f" {' | '.join(values)} "


def _find_variant_terms(texts: Iterable[str]) -> set[str]:
    chunks = {chunk for text in texts for chunk in text.split()}
    candidates = (c for c in chunks if not (c.isascii() and c.isalpha() and c[1:].islower()))
    return {term for chunk in candidates for term in get_variant_terms(chunk)}


def _get_record_values(record: Record) -> list[str]:
    values = [
        _mark_terms(AUTHOR, form.split())
        for forms in map(get_name_forms, record.creators)
        for form in (*forms.full, *forms.abbreviated)
    ]
    if venue_words := tokenize_text(record.venue):
        values.append(_mark_terms(VENUE, map(get_term, venue_words)))
        others = {*venue_words, *_find_variant_terms([record.venue])}
        values += [_mark_terms(VENUE, [term]) for term in sorted(others)]
    if record.csl:  # The index has the ISBNs of harvested records.
        values += get_isbn_keys(str(record.csl.get("ISBN", "")), [])
    return values


def _mark_terms(field: str, terms: Iterable[str]) -> str:
    return " ".join(_FIELD_MARKERS[field] + term for term in terms)


def _match_words(node: Words) -> Q:
    # Rows that the refresh after an upgrade has not reached yet hold plain stems.
    phrases = {" ".join(map(analyze, node.words)) for analyze in (get_term, stem)}
    if node.field == VENUE:
        phrases.clear()
    if node.field in _FIELD_MARKERS:
        phrases.add(_mark_terms(node.field, node.terms))
    return reduce(or_, (Q(search_text__contains=f" {phrase} ") for phrase in sorted(phrases)))


def matching(node: Node | None, record: str = "") -> Q:
    """Only `venue:` is limited to its field. Years and DOIs are those of the rows' `record`."""
    match node:
        case Words():
            return _match_words(node)
        case Prefix(field, start) if field == VENUE:
            return Q(search_text__contains=f" {_mark_terms(VENUE, [start])}")
        case Key(value) if value.startswith("isbn:"):
            return Q(search_text__contains=f" {value} ")
        case Prefix(_, start):
            return Q(search_text__contains=f" {start}")
        case Years(first, last) if record:
            return Q(**{f"{record}__year__range": (first, last)})
        case Key(value) if record and value.startswith("doi:"):
            return Q(**{f"{record}__doi": value.removeprefix("doi:").replace("\0", " ")})
        case Not(part):
            return ~matching(part, record)
        case AllOf(parts):
            return reduce(and_, (matching(part, record) for part in parts))
        case AnyOf(parts):
            return reduce(or_, (matching(part, record) for part in parts), _NEVER)
    return _NEVER
