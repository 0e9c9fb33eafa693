"""Answers queries from the embedded index."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, cast

import tantivy
from tantivy import Order

from search.engines import tantivy_index as index
from search.engines import tantivy_topics
from search.engines import tantivy_translation as queries
from search.engines.contract import Hits, Scope, Sort
from search.engines.tantivy_index import open_for_reading as open_for_reading
from search.engines.tantivy_translation import written_words as written_words
from search.query import ANY, Facet, Node

VALUES_A_SEGMENT = 200_000  # A segment reports only its commonest, so too few would skew counts.


def find(
    tree: Node | None,
    scope: Scope,
    limit: int,
    offset: int,
    sort: Sort,
    topic: Mapping[str, float] | None,
) -> Hits:
    view = index.view()
    query = queries.ranked(tree) if tree else queries.unscored(queries.every_record())
    if topic and sort.field is None:
        count, found = tantivy_topics.best(view, query, topic, scope, limit, offset)
    else:
        order = Order.Asc if sort.is_ascending else Order.Desc
        found = view.searcher.search(
            queries.within(scope, query),
            limit,
            offset=offset,
            order_by_field=sort.field,
            order=order,
        )
        count = found.count  # type: ignore[attr-defined]
    return Hits(count, _ids(view.searcher, found), [score for score, _ in found.hits])


def count_by(
    fields: Iterable[str], tree: Node | None, scope: Scope, size: int
) -> dict[str, list[tuple[Any, int]]]:
    sizes = {"size": size, "segment_size": VALUES_A_SEGMENT}
    wanted = {name: {"terms": {"field": name, **sizes}} for name in fields}
    counts = {}
    for name, found in index.searcher().aggregate(_matches(tree, scope), wanted).items():
        pairs = [(bucket["key"], bucket["doc_count"]) for bucket in found["buckets"]]
        counts[name] = sorted(pairs, key=lambda pair: (-pair[1], pair[0]))
    return counts


def count_upwards(
    field: str, tree: Node | None, scope: Scope, first: int, size: int
) -> list[tuple[int, int]]:
    page = {"size": size, "after": {field: f"i64:{first - 1}"}}
    wanted = {field: {"composite": {"sources": [{field: {"terms": {"field": field}}}], **page}}}
    buckets = index.searcher().aggregate(_matches(tree, scope), wanted)[field]["buckets"]
    return [(bucket["key"][field], bucket["doc_count"]) for bucket in buckets]


def holders_of(field: str, numbers: Collection[int]) -> set[int]:
    searcher = index.searcher()
    each = (searcher.search(queries.translate(Facet(field, n)), 1, count=False) for n in numbers)
    return {record_id for found in each for record_id in _ids(searcher, found)}


def matching_among(tree: Node, records: Collection[int]) -> list[int]:
    searcher = index.searcher()
    query = queries.within(Scope(records=records), queries.translate(tree))
    return _ids(searcher, searcher.search(query, len(records), count=False))


def closest(weights: Mapping[str, float], scope: Scope, limit: int) -> list[int]:
    view = index.view()
    return _ids(view.searcher, tantivy_topics.best(view, None, weights, scope, limit, 0)[1])


def document_frequencies(stems: Iterable[str]) -> tuple[int, dict[str, int]]:
    searcher = index.searcher()
    return searcher.num_docs, {term: searcher.doc_freq(ANY, term) for term in stems}


def holders_by_archive(term: str) -> dict[int, int]:
    wanted = {"archive": {"terms": {"field": "archive", "size": 10_000}}}
    buckets = index.searcher().aggregate(queries.term_in(ANY, term), wanted)["archive"]["buckets"]
    return {int(bucket["key"]): bucket["doc_count"] for bucket in buckets}


def _matches(tree: Node | None, scope: Scope) -> tantivy.Query:
    return queries.within(scope, queries.translate(tree) if tree else queries.every_record())


def _ids(searcher: tantivy.Searcher, found: tantivy.SearchResult) -> list[int]:
    addresses = [address for _, address in found.hits]
    return cast(list[int], searcher.fast_field_values("id", addresses)) if addresses else []
