"""Translates the query tree for OpenSearch."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, assert_never

from core.text import MAX_WORD_LENGTH
from search.analysis import get_term
from search.documents import WRITTEN
from search.engines.contract import KEY_SCORE, TITLE_BOOST, Hits, Scope, Sort
from search.engines.opensearch_client import SEARCH_SECONDS, alias, call, search
from search.engines.opensearch_index import open_for_reading as open_for_reading
from search.query import (
    ANY,
    AUTHOR,
    TITLE,
    AllOf,
    AnyOf,
    ArrivedAfter,
    Facet,
    FacetRange,
    Key,
    Node,
    Not,
    Prefix,
    Words,
    Years,
    sought,
)

Query = dict[str, Any]

EVERY_RECORD = {"exists": {"field": "id"}}
# OpenSearch's defaults allow 65,535 buckets and 1,024 clauses.
MOST_BUCKETS = 65_000
MOST_BOOSTED, MOST_WEIGHTED = 100, 500


def find(
    tree: Node | None,
    scope: Scope,
    limit: int,
    offset: int,
    sort: Sort,
    topic: Mapping[str, float] | None,
) -> Hits:
    query = _ranked(tree) if tree else _constant(EVERY_RECORD, 0)
    if topic:
        query = {"bool": {"must": query, "should": _weighted(topic)}}
    order = [{sort.field or "_score": "asc" if sort.is_ascending else "desc"}]
    # The id settles ties, so that replicas page alike.
    order += [] if sort.field == "id" else [{"id": "asc"}]
    window = {"from": offset, "size": limit, "sort": order, "track_total_hits": True}
    found = search({"query": _within(scope, query), **window})["hits"]
    rows = [hit["sort"] for hit in found["hits"]]
    return Hits(found["total"]["value"], [row[-1] for row in rows], [row[0] for row in rows])


def count_by(
    fields: Iterable[str], tree: Node | None, scope: Scope, size: int
) -> dict[str, list[tuple[Any, int]]]:
    return _buckets(_matches(tree, scope), {name: {"size": size} for name in fields})


def count_upwards(
    field: str, tree: Node | None, scope: Scope, first: int, size: int
) -> list[tuple[int, int]]:
    page = {"size": size, "after": {field: first - 1}}
    wanted = {field: {"composite": {"sources": [{field: {"terms": {"field": field}}}], **page}}}
    buckets = _aggregated(_matches(tree, scope), wanted)[field]
    return [(each["key"][field], each["doc_count"]) for each in buckets]


def holders_of(field: str, numbers: Collection[int]) -> set[int]:
    terms = {"field": field, "include": [*map(str, numbers)], "size": len(numbers)}
    wanted = {field: {"terms": terms, "aggs": {"first": {"min": {"field": "id"}}}}}
    buckets = _aggregated(_one_of(field, numbers), wanted)[field]
    return {int(each["first"]["value"]) for each in buckets}


def written_words(start: str) -> list[str]:
    if len(start) > MAX_WORD_LENGTH:
        return []
    wanted = {"size": MOST_BUCKETS, "include": f'"{start}".*'}  # Holds no quotes.
    found = _buckets({"prefix": {WRITTEN: start}}, {WRITTEN: wanted})[WRITTEN]
    return sorted(word for word, _ in found)


def matching_among(tree: Node, records: Collection[int]) -> list[int]:
    return _ids(_within(Scope(records=records), _translate(tree)), len(records), ["id"])


def closest(weights: Mapping[str, float], scope: Scope, limit: int) -> list[int]:
    return _ids(_within(scope, _weighted(weights)), limit, ["_score", "id"])


def document_frequencies(stems: Iterable[str]) -> tuple[int, dict[str, int]]:
    holders = dict.fromkeys(stems, 0)
    if holders:
        # The statistics of a made-up document that holds them all.
        asked = {"doc": {ANY: " ".join(holders)}, "fields": [ANY], "term_statistics": True}
        found = call("POST", f"{alias()}/_termvectors", asked, SEARCH_SECONDS) or {}
        terms = found.get("term_vectors", {}).get(ANY, {}).get("terms", {})
        holders = {term: terms.get(term, {}).get("doc_freq", 0) for term in holders}
    everything = search({"query": EVERY_RECORD, "size": 0, "track_total_hits": True})
    return everything["hits"]["total"]["value"], holders


def holders_by_archive(term: str) -> dict[int, int]:
    return dict(_buckets({"term": {ANY: term}}, {"archive": {"size": 10_000}})["archive"])


def _ids(query: Query, limit: int, order: list[str]) -> list[int]:
    asked = {"query": query, "size": limit, "sort": order, "track_total_hits": False}
    return [hit["sort"][-1] for hit in search({**asked, "stored_fields": "_none_"})["hits"]["hits"]]


def _buckets(query: Query, fields: dict[str, Query]) -> dict[str, list[tuple[Any, int]]]:
    wanted = {name: {"terms": {"field": name, **options}} for name, options in fields.items()}
    return {
        name: [(each["key"], each["doc_count"]) for each in buckets]
        for name, buckets in _aggregated(query, wanted).items()
    }


def _aggregated(query: Query, wanted: dict[str, Any]) -> dict[str, list[Any]]:
    found = search({"query": query, "size": 0, "aggs": wanted}).get("aggregations", {})
    return {name: found.get(name, {}).get("buckets", []) for name in wanted}


def _matches(tree: Node | None, scope: Scope) -> Query:
    return _within(scope, _translate(tree) if tree else EVERY_RECORD)


def _within(scope: Scope, query: Query) -> Query:
    filters = [_translate(scope.within)] if scope.within else []
    if scope.records is not None:
        filters.append(_one_of("id", scope.records))
    without = [_one_of("id", scope.without_records)] if scope.without_records else []
    return {"bool": {"must": query, "filter": filters, "must_not": without}}


def _weighted(stems: Mapping[str, float]) -> Query:
    heaviest = sorted(stems, key=stems.__getitem__, reverse=True)[:MOST_WEIGHTED]
    return _any(
        [{"term": {ANY: {"value": term, "boost": max(float(stems[term]), 0)}}} for term in heaviest]
    )


def _ranked(tree: Node) -> Query:
    """Words count extra where they stand in the title."""
    in_title = [
        _phrase(TITLE, leaf.terms, TITLE_BOOST)
        for leaf in sought(tree)
        if isinstance(leaf, Words) and leaf.field == ANY
    ]
    return {"bool": {"must": _translate(tree), "should": in_title[:MOST_BOOSTED]}}


def _translate(node: Node) -> Query:
    match node:
        case Words(field):
            return _phrase(field, node.terms)
        case Prefix(field, start):
            stems = () if field == AUTHOR else {get_term(word) for word in written_words(start)}
            return _constant(_any([{"prefix": {field: start[:80]}}, _one_of(field, stems)]), 1)
        case Years(first, last):
            return _constant({"range": {"year": {"gte": first, "lte": last}}}, 0)
        case Key(value):
            return _constant({"term": {"key": value}}, KEY_SCORE)
        case Facet(field, value):
            return {"term": {field: value}}
        case FacetRange(field, numbers):
            return {"range": {field: {"gte": numbers[0], "lte": numbers[-1]}}}
        case ArrivedAfter(first, last):
            return {"range": {"id": {"gt": first, "lte": last}}}
        case AnyOf(parts):
            # A collection's many archives and sets make one clause for each field.
            values: dict[str, list[int | str]] = {}
            for part in parts:
                if isinstance(part, Facet):
                    values.setdefault(part.field, []).append(part.value)
            others = [_translate(part) for part in parts if not isinstance(part, Facet)]
            return _any([*(_one_of(*pair) for pair in values.items()), *others])
        case Not():
            return _translate(AllOf((node,)))
        case AllOf(parts):
            wanted = [_translate(part) for part in parts if not isinstance(part, Not)]
            unwanted = [_translate(part.part) for part in parts if isinstance(part, Not)]
            return {"bool": {"must": wanted or [EVERY_RECORD], "must_not": unwanted}}
    assert_never(node)


def _phrase(field: str, terms: list[str], boost: float = 1) -> Query:
    return {"match_phrase": {field: {"query": " ".join(terms), "boost": boost}}}


def _one_of(field: str, values: Collection[int | str]) -> Query:
    return {"terms": {field: list(values)}}


def _any(queries: list[Query]) -> Query:
    return {"bool": {"should": queries}} if queries else {"match_none": {}}


def _constant(query: Query, score: float) -> Query:
    return {"constant_score": {"filter": query, "boost": score}}
