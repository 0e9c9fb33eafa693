"""Terms to suggest for a term. They follow only from pairs and terms that may be shown."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from mining.engine.choices import BLEND, COMMUNITY, EXPANSIONS, NEIGHBOURS
from mining.engine.communities import Community, Explosion, Graph, membership
from mining.engine.sessions import Sessions

HITS_AT = 5
MAX_CASES = 20_000
STEP_WIDTH = 30
SECOND_STEP = 0.5


class Expander:
    def __init__(self, graph: Graph, communities: Sequence[Community] = ()) -> None:
        self._sessions, self._pairs, self._communities = graph.sessions, graph.pairs, communities
        self.is_known = graph.sessions.shared_terms(graph.least)
        self._popularity = graph.sessions.frequencies * self.is_known

    def suggest(self, method: str, terms: Sequence[int], limit: int) -> Iterator[list[int]]:
        """For each term, the related ones, best first. None is related by popularity alone."""
        for start in range(0, len(terms), 1000):
            block = np.asarray(terms[start : start + 1000])
            scores = self._scores(method, block).tocsr()
            for term, (first, end) in zip(block, pairwise(scores.indptr), strict=True):
                others = scores.indices[first:end]
                order = np.lexsort((others, -self._popularity[others], -scores.data[first:end]))
                yield [other for other in others[order[: limit + 1]].tolist() if other != term][
                    :limit
                ]

    def popular(self, limit: int) -> list[int]:
        best = np.argsort(-self._popularity, kind="stable")[:limit]
        return best[self.is_known[best]].tolist()

    def _scores(self, method: str, terms: Any) -> Any:
        if method == NEIGHBOURS:
            return self._pairs[terms]
        if method == COMMUNITY:
            members = membership(list(self._communities), len(self.is_known))
            fellows = (members.T.tocsr()[terms] @ members > 0).astype(float)
            return fellows + fellows.multiply(self._pairs[terms])
        if method == BLEND:
            steps, best_steps = self._steps
            return steps[terms] + SECOND_STEP * (best_steps[terms] @ best_steps)
        return sparse.csr_array((len(terms), len(self.is_known)))

    @cached_property
    def _steps(self) -> tuple[Any, Any]:
        """The chance of going from a term to another; and that of each term's likeliest steps."""
        matrix = self._sessions.matrix @ sparse.diags_array(self.is_known, dtype=float)
        # A long session says less of each of its pairs.
        damping = sparse.diags_array(1 / np.sqrt(np.maximum(self._sessions.lengths - 1, 1)))
        weights = (matrix.T @ damping @ matrix).multiply(self._pairs > 0).tocsr()
        steps = (sparse.diags_array(1 / np.maximum(weights.sum(axis=1), 1e-9)) @ weights).tocsr()
        best = steps.copy()
        for row in np.flatnonzero(np.diff(best.indptr) > STEP_WIDTH):
            values = best.data[best.indptr[row] : best.indptr[row + 1]]
            values[np.argsort(-values, kind="stable")[STEP_WIDTH:]] = 0
        best.eliminate_zeros()
        return steps, best


def filled(method: str, term: int, related: list[int], popular: list[int], limit: int) -> list[int]:
    """Two methods go on with popular terms where related ones run out."""
    if method in (NEIGHBOURS, COMMUNITY):
        return related
    return [other for other in dict.fromkeys([*related, *popular]) if other != term][:limit]


def hit_rates(
    sessions: Sessions, least: int, method: str, threshold: float, min_size: int, seed: int = 0
) -> tuple[dict[str, float], int]:
    """How often five suggestions for a held-out session's term hold another of its terms.

    A quarter of the sessions is held out. The second value is the number of cases.
    """
    chance = np.random.default_rng(seed)
    is_held_out = chance.random(len(sessions)) < 0.25
    tests = sessions.matrix[is_held_out & (sessions.lengths > 1)]
    tests = tests[chance.permutation(tests.shape[0])[:MAX_CASES]]
    cases = [chance.permutation(tests.indices[a:b]).tolist() for a, b in pairwise(tests.indptr)]
    if not cases:
        return {}, 0
    graph = Graph(sessions.subset(~is_held_out), least)
    try:
        communities = graph.find(method, threshold, min_size).communities
    except Explosion:
        communities = []
    expander, asked = Expander(graph, communities), [case[0] for case in cases]
    popular, rates = expander.popular(HITS_AT + 1), {}
    for name in EXPANSIONS:
        answers = zip(cases, expander.suggest(name, asked, HITS_AT), strict=True)
        rates[name] = sum(
            not set(case[1:]).isdisjoint(filled(name, case[0], related, popular, HITS_AT))
            for case, related in answers
        ) / len(cases)
    return rates, len(cases)
