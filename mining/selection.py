"""Reads the searches that a run is about."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import orjson
from django.db.models import TextField
from django.db.models.functions import Cast

from core import jobs
from mining.engine.sessions import Sessions, Tally
from mining.engine.terms import term_key
from mining.hidden_terms import NEGATION_PREFIX, TERM_SEPARATOR, HiddenTermFilter
from mining.logs.searches import ACCESS_POINTS, ANY, INTERESTS, Term, split_databases
from mining.models import Log, Run
from mining.overlaps import get_live_searches

BATCH = 20_000
COLLECTIONS_SHOWN = 12


class Usage:
    """The paper's tables 1 and 2: queries, sessions and terms, by collection and access point."""

    def __init__(self) -> None:
        self._queries: Counter[tuple[str, str]] = Counter()
        self._sessions: dict[tuple[str, str], set[int]] = defaultdict(set)
        self._terms: dict[tuple[str, str], set[str]] = defaultdict(set)

    def add(self, session: int, databases: list[str], terms: list[Term]) -> None:
        for database in databases:
            for point in {term[0] for term in terms}:
                self._queries[database, point] += 1
                self._sessions[database, point].add(session)
            for point, text, _ in terms:
                self._terms[database, point].add(text)

    def table(self) -> list[dict[str, Any]]:
        totals: Counter[str] = Counter()
        for (database, _), queries in self._queries.items():
            totals[database] += queries
        return [
            {
                "collection": database,
                "points": [
                    {
                        "access_point": point,
                        "share": self._queries[database, point] / total,
                        "queries": self._queries[database, point],
                        "sessions": len(self._sessions[database, point]),
                        "terms": len(set(map(term_key, self._terms[database, point]))),
                    }
                    for point in ACCESS_POINTS
                ],
            }
            for database, total in totals.most_common(COLLECTIONS_SHOWN)
        ]


class Selection:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.points = [run.access_point] if run.access_point else INTERESTS
        self.hidden = HiddenTermFilter().keys
        self.headings: Mapping[str, str] | None = None
        if run.authority:
            self.headings = dict(run.authority.headings.values_list("key", "preferred"))
        samples = Log.objects.filter(source=Log.Source.SAMPLE)
        self.logs = samples if run.is_sample else Log.objects.exclude(source=Log.Source.SAMPLE)

    def period(self) -> tuple[Sessions, Sessions, Usage]:
        """Its sessions; those of the searches that found nothing, each as one term; and usage."""
        asked, failed, usage = Tally(self.points), Tally(), Usage()
        for session, client, databases, terms, hits in self._searches(
            self.run.first_day, self.run.last_day
        ):
            asked.add(session, terms, client)
            usage.add(session, databases, terms)
            if hits == 0 and any(term[0] in self.points for term in terms):
                whole = TERM_SEPARATOR.join(
                    NEGATION_PREFIX + text if negated else text for _, text, negated in terms
                )
                failed.add(session, [(ANY, whole, False)], client)
        return asked.sessions(self.headings, self.hidden), failed.sessions(), usage

    def period_before(self) -> Sessions | None:
        if not (self.run.first_day and (length := self.run.length)):
            return None
        asked = Tally(self.points)
        days = self.run.first_day - length, self.run.first_day - timedelta(1)
        for session, client, _, terms, _ in self._searches(*days):
            asked.add(session, terms, client)
        return asked.sessions(self.headings, self.hidden) or None

    def _searches(
        self, first: date | None, last: date | None
    ) -> Iterator[tuple[int, int | None, list[str], list[Term], int | None]]:
        found = get_live_searches(self.logs)
        selected = set(self.run.databases)
        if first:
            found = found.filter(at__gte=datetime.combine(first, time.min, UTC))
        if last:
            found = found.filter(at__lte=datetime.combine(last, time.max, UTC))
        rows = found.values_list(
            "session", "client", "database", Cast("terms", TextField()), "hits"
        )
        for number, (session, client, database, terms, hits) in enumerate(
            rows.order_by("at", "pk").iterator(BATCH)
        ):
            if not number % BATCH:
                jobs.pause()
            names = [name for name in split_databases(database) if not selected or name in selected]
            if names:
                yield session, client, names, orjson.loads(terms), hits
