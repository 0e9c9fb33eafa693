"""Answers queries, from whichever engine is set. Callers pass in what is visible.

Each function raises `Unavailable` while the engine is down or the index is being rebuilt.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.utils.translation import gettext

from core.errors import Refused
from search.analysis import normalize_stem
from search.engines import tantivy_queries
from search.engines.contract import Hits as Hits
from search.engines.contract import Queries, Sort, require_complete
from search.engines.contract import Scope as Scope
from search.query import Node

DEEPEST_HIT = 10_000
SORTS = {
    "relevance": Sort(None),
    "newest": Sort("year"),
    "oldest": Sort("year", is_ascending=True),
    "arrival": Sort("id"),
}


def find(
    tree: Node | None,
    scope: Scope,
    limit: int,
    offset: int = 0,
    sort: str = "relevance",
    topic: Mapping[str, float] | None = None,
) -> Hits:
    """Matches, best first; weighted stems in `topic` raise those that hold them.

    With neither a query nor a topic, the latest arrivals come first.
    """
    if offset >= DEEPEST_HIT:
        raise Refused(
            gettext("Only the first %(deepest_hit)s results can be listed. Narrow the search.")
            % {"deepest_hit": f"{DEEPEST_HIT:,}"}
        )
    order = SORTS["arrival" if sort == "relevance" and not (tree or topic) else sort]
    with _open_backend() as backend:
        return backend.find(tree, scope, limit, offset, order, _normalize_weights(topic or {}))


def count_by(
    fields: Iterable[str], tree: Node | None, scope: Scope, size: int
) -> dict[str, list[tuple[Any, int]]]:
    """For each field, its commonest values among the matches, with their counts."""
    with _open_backend() as backend:
        return backend.count_by(fields, tree, scope, size)


def count_upwards(
    field: str, tree: Node | None, scope: Scope, first: int, size: int
) -> list[tuple[int, int]]:
    """A field's lowest numbers from `first` on among the matches, with their counts."""
    with _open_backend() as backend:
        return backend.count_upwards(field, tree, scope, first, size)


def holders_of(field: str, numbers: Collection[int]) -> set[int]:
    """For each of these values of a field, one record that has it, if any does."""
    if not numbers:
        return set()
    with _open_backend() as backend:
        return backend.holders_of(field, numbers)


def written_words(start: str) -> list[str]:
    """The words that begin so, as records write them; some may be of records that have gone."""
    with _open_backend() as backend:
        return backend.written_words(start)


def matching_among(tree: Node, records: Collection[int]) -> list[int]:
    """All of the given records that match, in no order."""
    if not records:
        return []
    with _open_backend() as backend:
        return backend.matching_among(tree, records)


def closest(weights: Mapping[str, float], scope: Scope, limit: int) -> list[int]:
    """The records that best match weighted stems, of which they need not hold all."""
    with _open_backend() as backend:
        return backend.closest(_normalize_weights(weights), scope, limit)


def document_frequencies(stems: Iterable[str]) -> tuple[int, dict[str, int]]:
    """The number of records, and how many hold each stem."""
    terms = {stem: normalize_stem(stem) for stem in stems}
    with _open_backend() as backend:
        record_count, frequencies = backend.document_frequencies(set(terms.values()))
    return record_count, {stem: frequencies[term] for stem, term in terms.items()}


def holders_by_archive(term: str) -> dict[int, int]:
    with _open_backend() as backend:
        return backend.holders_by_archive(normalize_stem(term))


def _normalize_weights(stem_weights: Mapping[str, float]) -> dict[str, float]:
    term_weights: dict[str, float] = {}
    for stem, weight in stem_weights.items():
        term = normalize_stem(stem)
        term_weights[term] = term_weights.get(term, 0) + weight
    return term_weights


@contextmanager
def _open_backend() -> Iterator[Queries]:
    backend = _get_backend()
    with backend.open_for_reading() as position:
        require_complete(position)
        yield backend


def _get_backend() -> Queries:
    if settings.OPENSEARCH_URL:
        from search.engines import opensearch_queries  # Its HTTP client is slow to load.

        return opensearch_queries
    return tantivy_queries
