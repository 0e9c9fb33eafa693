"""A catalogue search, as pages, the API, commands and alerts all state it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import urlencode

from django.http import QueryDict
from django.utils.translation import gettext

from accounts.models import User
from catalog.models import Collection, Record
from catalog.selectors import live_records
from core.errors import Refused
from core.languages import language_code
from core.web import parse_id
from search import collections, engine, query
from search.documents import creator_keys, topic_keys
from search.key_numbers import number_of
from search.query import AllOf, AnyOf, Facet, Node

MAX_FILTERS = 100


def _years(value: str) -> Node:
    if found := query.years(value):
        return found
    raise Refused(gettext("A year is written as 2019, and a range as 2019..2021."))


# By query parameter.
FILTERS: dict[str, Callable[[str], Node]] = {
    "archive": lambda value: Facet("archive", parse_id(value)),
    "set": lambda value: Facet("set", value),
    "year": _years,
    "type": lambda value: Facet("type", value.lower()),
    "language": lambda value: Facet("language", language_code(value) or value),
    "creator": lambda value: Facet("creator", number_of(*creator_keys([value]))),
    "subject": lambda value: Facet("topic", number_of(*topic_keys([value]))),
    "venue": lambda value: Facet("venue_key", number_of(*topic_keys([value]))),
}
# Several values of these narrow the search; of the others they widen it.
_NARROWING = ("creator", "subject")


@dataclass(frozen=True)
class Search:
    text: str = ""
    filters: Mapping[str, list[str]] = field(default_factory=dict)
    collections: list[Collection] = field(default_factory=list)
    sort: str = "relevance"

    @classmethod
    def from_parameters(cls, user: User | None, sent: QueryDict) -> Search:
        filters = {name: [value for value in sent.getlist(name) if value] for name in FILTERS}
        if sum(map(len, filters.values())) > MAX_FILTERS:
            raise Refused(
                gettext("A search can have at most %(max_filters)s filters.")
                % {"max_filters": MAX_FILTERS}
            )
        if (sort := sent.get("sort") or "relevance") not in engine.SORTS:
            raise Refused(
                gettext("Sort by one of: %(sorts)s.") % {"sorts": ", ".join(engine.SORTS)}
            )
        ids = [parse_id(value) for value in sent.getlist("collection") if value]
        chosen = collections.chosen(user, ids) if ids else []
        return cls(sent.get("q", ""), {name: v for name, v in filters.items() if v}, chosen, sort)

    def parameters(self) -> str:
        """Its filters and collections as a query string, to store beside its text."""
        return urlencode(
            {**self.filters, "collection": [c.pk for c in self.collections]}, doseq=True
        )

    @cached_property
    def tree(self) -> Node | None:
        return query.parse(self.text)

    def scope(self, *more: Node) -> engine.Scope:
        parts: list[Node] = [*more]
        for name, values in self.filters.items():
            parts.append(
                (AllOf if name in _NARROWING else AnyOf)(tuple(map(FILTERS[name], values)))
            )
        if within := collections.union(self.collections):
            parts.append(within)
        return engine.Scope(AllOf(tuple(parts)) if parts else None)

    def run(self, limit: int, offset: int = 0, *more: Node) -> Results:
        hits = engine.find(self.tree, self.scope(*more), limit, offset, self.sort)
        return Results(hits.count, live_records(hits.ids))


@dataclass(frozen=True)
class Results:
    count: int
    records: list[Record]
