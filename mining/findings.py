"""Carries a run out. All that it stores is held by enough sessions to be shown."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from django.db import transaction
from django.utils.translation import gettext
from scipy import sparse

from core import jobs
from core.errors import Refused
from mining.batches import delete_in_batches
from mining.engine import choices, curves, expansion
from mining.engine.communities import Community, Explosion, Found, Graph, membership
from mining.engine.sessions import Sessions
from mining.engine.terms import term_key
from mining.models import Run, Suggestions, Vocabulary
from mining.selection import Selection
from mining.suggesting import KEPT, lookup_key

MAX_VOCABULARIES = 5000  # At each threshold.
GRAPH_TERMS, GRAPH_PAIRS = 40, 200
FAILURES_SHOWN = 100
GROWTH = 1.5
BATCH = 1000
MAX_BATCH_ENTRIES = 30_000  # JSON list entries in one transaction.
ENTRIES_PER_ROW = 60  # What a row costs by itself.


def carry_out(run: Run) -> None:
    delete_in_batches(run.vocabularies.all())
    delete_in_batches(run.suggestions.all())
    _advance(run, 2)
    selection = Selection(run)
    sessions, failed, usage = selection.period()
    if not sessions:
        raise Refused(
            gettext(
                "No search fits these choices. Widen the period, the collections or the access "
                "point, or mine without the authority file."
            )
            if run.authority
            else gettext(
                "No search fits these choices. Widen the period, the collections or the access "
                "point."
            )
        )
    _advance(run, 35)
    earlier = selection.period_before()
    graph = Graph(sessions, run.min_sessions)
    found, sweep = _sweep(run, graph)
    suggested = curves.suggested_threshold(list(found.values()))
    threshold = suggested if run.threshold is None else run.threshold
    if threshold not in found:
        raise Refused(next(point["problem"] for point in sweep if point["threshold"] == threshold))
    trends = _Trends(sessions, earlier, run.min_sessions)
    for number, result in enumerate(found.values()):
        _advance(run, 60 + 2 * number)
        _store(run, Vocabulary, _vocabularies(run, graph, result, trends))
    _advance(run, 85)
    rates, cases = expansion.hit_rates(
        sessions, run.min_sessions, run.method, threshold, run.min_size
    )
    expander = expansion.Expander(graph, found[threshold].communities)
    _store(run, Suggestions, _suggestions(run, sessions, expander))
    components, giant = graph.components(threshold, 1)
    sizes = curves.size_curve(components, sessions.term_count)
    failures = sorted(
        np.flatnonzero(failed.shared_terms(run.min_sessions)), key=lambda t: -failed.frequencies[t]
    )
    findings = {
        "sessions": len(sessions),
        "terms": sessions.term_count,
        "robots": sessions.robots,
        "usage": usage.table(),
        "sweep": sweep,
        "suggested_threshold": suggested,
        "sizes": [dict(zip(("size", "components", "coverage"), row, strict=True)) for row in sizes],
        "suggested_size": curves.suggested_size(sizes),
        "giant": len(giant),
        "has_earlier_period": earlier is not None,
        "found_nothing": [
            [failed.terms[t], int(failed.frequencies[t])] for t in failures[:FAILURES_SHOWN]
        ],
        "popular": [sessions.terms[term] for term in expander.popular(KEPT)],
        "hit_rates": rates,
        "cases": cases,
        "measured_threshold": threshold,
    }
    best = max(rates, key=rates.__getitem__, default=choices.BLEND)
    run.update_unless_deleted(
        state=Run.State.COMPLETE,
        percent=100,
        threshold=threshold,
        findings=findings,
        expansion=best,
    )


def _sweep(run: Run, graph: Graph) -> tuple[dict[float, Found], list[dict[str, Any]]]:
    """From the top down: below a threshold at which cliques explode, they do too."""
    sweep: list[dict[str, Any]] = []
    found, problem = {}, ""
    thresholds = sorted({*choices.SWEEP, *([] if run.threshold is None else [run.threshold])})
    for number, threshold in enumerate(reversed(thresholds)):
        _advance(run, 40 + 2 * number)
        try:
            if not problem:
                found[threshold] = result = graph.find(run.method, threshold, run.min_size)
                measures = {
                    "coverage": result.coverage,
                    "overlap": result.overlap,
                    "giant": len(result.giant),
                }
                sweep.append(
                    {"threshold": threshold, "communities": len(result.communities), **measures}
                )
        except Explosion as explosion:
            problem = str(explosion)
        if problem:
            sweep.append({"threshold": threshold, "problem": problem})
    return found, sweep[::-1]


class _Trends:
    """A community is present in the sessions that hold two of its terms."""

    def __init__(self, now: Sessions, earlier: Sessions | None, least: int) -> None:
        self.now, self.earlier, self.least = now, earlier, least
        if earlier:
            places = {term_key(term): place for place, term in enumerate(earlier.terms)}
            self._then = {
                term: places[key]
                for term in np.flatnonzero(now.frequencies >= least).tolist()
                if (key := term_key(now.terms[term])) in places
            }

    def of(self, communities: list[Community]) -> Iterator[dict[str, Any]]:
        if not self.earlier:
            yield from ({"sessions": len(rows)} for rows in _holders(self.now, communities))
            return
        then = [[self._then[t] for t in community if t in self._then] for community in communities]
        for rows, before in zip(
            _holders(self.now, communities), _holders(self.earlier, then), strict=True
        ):
            if len(before) < self.least or self.earlier.people(before) < choices.PRIVATE_BELOW:
                yield {"sessions": len(rows), "trend": Vocabulary.Trend.NEW}
                continue
            # Its share must grow, and by more than chance would give.
            expected = len(before) * len(self.now) / len(self.earlier)
            grows = len(rows) >= max(GROWTH * expected, expected + 2 * expected**0.5)
            trend = Vocabulary.Trend.GROWING if grows else ""
            yield {"sessions": len(rows), "earlier_sessions": len(before), "trend": trend}


def _holders(sessions: Sessions, communities: list[Community]) -> Iterator[Any]:
    by_term = sessions.matrix.T.tocsr()
    for start in range(0, len(communities), BATCH):
        held = membership(communities[start : start + BATCH], len(sessions.terms)) @ by_term
        for first, end in zip(held.indptr, held.indptr[1:], strict=False):
            yield held.indices[first:end][held.data[first:end] > 1]


def _vocabularies(run: Run, graph: Graph, found: Found, trends: _Trends) -> Iterator[Vocabulary]:
    names, frequencies = graph.sessions.terms, graph.sessions.frequencies
    communities = found.communities[:MAX_VOCABULARIES]
    adjacency = graph.build_adjacency(found.threshold)
    for community, presence in zip(communities, trends.of(communities), strict=True):
        terms = sorted(community, key=lambda term: (-frequencies[term], names[term]))
        drawn, members = terms[:GRAPH_TERMS], set(terms)
        pairs = sparse.triu(graph.pairs[drawn][:, drawn]).tocoo()
        yield Vocabulary(
            run=run,
            threshold=found.threshold,
            terms=[[names[term], int(frequencies[term])] for term in terms],
            pairs=[
                [names[drawn[pairs.row[n]]], names[drawn[pairs.col[n]]], int(pairs.data[n])]
                for n in np.argsort(-pairs.data, kind="stable")[:GRAPH_PAIRS]
            ],
            edges=[
                [names[first], names[second], session_count]
                for first in terms
                for second, session_count in adjacency.get(first, {}).items()
                if second in members
            ],
            **presence,
        )


def _suggestions(
    run: Run, sessions: Sessions, expander: expansion.Expander
) -> Iterator[Suggestions]:
    terms = expander.popular(len(sessions.terms))  # Of two with the same words, the commoner stays.
    methods = choices.BLEND, choices.NEIGHBOURS, choices.COMMUNITY
    answers = (expander.suggest(method, terms, KEPT) for method in methods)
    for term, *lists in zip(terms, *answers, strict=True):
        related = {
            m: [sessions.terms[t] for t in found] for m, found in zip(methods, lists, strict=True)
        }
        yield Suggestions(
            run=run,
            words=lookup_key(sessions.terms[term]),
            term=sessions.terms[term],
            related=related,
        )


def _store[Row: (Vocabulary, Suggestions)](run: Run, model: type[Row], rows: Iterable[Row]) -> None:
    for batch in _batch_by_size(rows):
        with transaction.atomic():
            _advance(run, run.percent)
            model.objects.bulk_create(batch, ignore_conflicts=True)


def _batch_by_size[Row: (Vocabulary, Suggestions)](rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch: list[Row] = []
    entry_count = 0
    for row in rows:
        batch.append(row)
        entry_count += ENTRIES_PER_ROW
        if isinstance(row, Vocabulary):
            entry_count += len(row.terms) + len(row.pairs) + len(row.edges or ())
        if entry_count >= MAX_BATCH_ENTRIES:
            yield batch
            batch, entry_count = [], 0
    yield batch


def _advance(run: Run, percent: int) -> None:
    jobs.pause()
    if not run.update_unless_deleted(state=Run.State.RUNNING, percent=percent):
        raise Refused(gettext("The run was deleted."))
