"""Translates the query tree for tantivy."""

from collections.abc import Collection, Mapping
from typing import assert_never

from tantivy import FieldType, Occur, Query

from search.analysis import get_term
from search.documents import WRITTEN
from search.engines import tantivy_index as index
from search.engines.contract import KEY_SCORE, TITLE_BOOST, Scope
from search.engines.tantivy_index import SCHEMA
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


def within(scope: Scope, query: Query) -> Query:
    clauses = [(Occur.Must, query)]
    if scope.within:
        clauses.append((Occur.Must, unscored(translate(scope.within))))
    if scope.records is not None:
        clauses.append((Occur.Must, unscored(_one_of("id", scope.records))))
    if scope.without_records:
        clauses.append((Occur.MustNot, _one_of("id", scope.without_records)))
    return Query.boolean_query(clauses) if len(clauses) > 1 else query


def weighted(stems: Mapping[str, float]) -> Query:
    return _any([boosted(term, weight) for term, weight in stems.items()])


def boosted(term: str, weight: float) -> Query:
    return Query.boost_query(term_in(ANY, term), weight)


def ranked(tree: Node) -> Query:
    """Words count extra where they stand in the title."""
    in_title = [
        (Occur.Should, Query.boost_query(_phrase(TITLE, leaf.terms), TITLE_BOOST))
        for leaf in sought(tree)
        if isinstance(leaf, Words) and leaf.field == ANY
    ]
    return Query.boolean_query([(Occur.Must, translate(tree)), *in_title])


def translate(node: Node) -> Query:
    match node:
        case Words(field):
            return _phrase(field, node.terms)
        case Prefix(field, start):
            return _prefix(field, start)
        case Years(first, last):
            return unscored(Query.range_query(SCHEMA, "year", FieldType.Integer, first, last))
        case Key(value):
            return Query.const_score_query(term_in("key", value), KEY_SCORE)
        case Facet(field, value):
            return Query.term_query(SCHEMA, field, value, "basic")
        case FacetRange(field, numbers):
            return Query.range_query(SCHEMA, field, FieldType.Integer, numbers[0], numbers[-1])
        case ArrivedAfter(first, last):
            return Query.range_query(
                SCHEMA, "id", FieldType.Integer, first, last, include_lower=False
            )
        case AnyOf(parts):
            return _any([translate(part) for part in parts])
        case Not():
            return translate(AllOf((node,)))
        case AllOf(parts):
            clauses = [
                (Occur.MustNot, translate(part.part))
                if isinstance(part, Not)
                else (Occur.Must, translate(part))
                for part in parts
            ]
            if all(isinstance(part, Not) for part in parts):
                clauses.append((Occur.Must, every_record()))
            return Query.boolean_query(clauses)
    assert_never(node)


def _phrase(field: str, terms: list[str]) -> Query:
    return Query.phrase_query(SCHEMA, field, [*terms]) if terms[1:] else term_in(field, terms[0])


def _prefix(field: str, start: str) -> Query:
    pattern = f"{start[:80]}.*"  # Only letters and digits, so nothing to escape.
    as_stem = Query.regex_query(SCHEMA, field, pattern)
    if field == AUTHOR:
        return as_stem
    stems = {get_term(word) for word in written_words(start)}
    return Query.const_score_query(_any([as_stem, _one_of(field, stems)]), 1.0)


def every_record() -> Query:
    return Query.exists_query("id")


def term_in(field: str, term: str) -> Query:
    return Query.term_query(SCHEMA, field, term, "basic" if field == "key" else "freq")


def _one_of(field: str, values: Collection[int | str]) -> Query:
    return Query.term_set_query(SCHEMA, field, list(values))


def _any(queries: list[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def unscored(query: Query) -> Query:
    return Query.const_score_query(query, 0.0)


def raised(query: Query, by: Query) -> Query:
    return Query.boolean_query([(Occur.Must, query), (Occur.Should, by)])


def written_words(start: str) -> list[str]:
    return [word for word, _ in index.searcher().terms_with_prefix(WRITTEN, start)]
