"""Ranks by many weighted stems, without scoring every record that holds a common one."""

import math
from collections.abc import Mapping
from typing import cast

import tantivy
from tantivy import Query

from search.engines import tantivy_index as index
from search.engines import tantivy_translation as queries
from search.engines.contract import Scope
from search.query import ANY

BM25_K1 = 1.2
COMMON_FROM, COMMON_SHARE, MOST_RESCORED = 100_000, 0.04, 2000


def best(
    view: index.View,
    required: Query | None,
    weights: Mapping[str, float],
    scope: Scope,
    limit: int,
    offset: int,
) -> tuple[int, tantivy.SearchResult]:
    """The count of what is `required`, and the best hits when weighted stems add to the score.

    tantivy-py scores every holder of every stem, and most of that goes on common ones that add
    little. So a first pass leaves those out, and only the records that they could still lift to
    the top are scored in full. The hits are the same.
    """

    def scored(stems: Mapping[str, float]) -> Query:
        topic = queries.weighted(stems)
        return queries.raised(required, topic) if required else topic

    searcher = view.searcher
    common, most_added = _common(view, weights)
    if common and (wanted := limit + offset) < MOST_RESCORED:
        query = scored({term: weight for term, weight in weights.items() if term not in common})
        first = searcher.search(queries.within(scope, query), MOST_RESCORED)
        hits = first.hits
        needed = hits[wanted - 1][0] - most_added if len(hits) >= wanted else 0
        near = [address for score, address in hits if score >= needed]
        # With nothing required, a record may hold common stems alone.
        if 0 < len(near) < MOST_RESCORED and (required or needed > 0):
            ids = cast(list[int], searcher.fast_field_values("id", near))
            query = queries.within(Scope(records=ids), query)
            for term in common:  # One by one they skip ahead; in a union they would not.
                query = queries.raised(query, queries.boosted(term, weights[term]))
            return first.count, searcher.search(query, limit, offset=offset)  # type: ignore[attr-defined]
    found = searcher.search(queries.within(scope, scored(weights)), limit, offset=offset)
    return found.count, found  # type: ignore[attr-defined]


def _common(view: index.View, weights: Mapping[str, float]) -> tuple[list[str], float]:
    """The stems that cost most for what they can add to a score, and the most that they add."""
    holders = {term: view.searcher.doc_freq(ANY, term) for term in weights}
    total = max([view.documents, *holders.values()])
    adds = {
        term: weights[term] * (BM25_K1 + 1) * math.log(1 + (total - count + 0.5) / (count + 0.5))
        for term, count in holders.items()
        if count
    }
    common, most_added, allowed = [], 0.0, COMMON_SHARE * sum(adds.values())
    for term in sorted(adds, key=lambda term: adds[term] / holders[term]):
        if holders[term] < COMMON_FROM or most_added + adds[term] > allowed:
            break
        common.append(term)
        most_added += adds[term]
    return common, 1.001 * most_added  # tantivy rounds to 32 bits.
