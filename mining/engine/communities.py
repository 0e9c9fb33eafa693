"""Communities in the graph of terms that sessions share."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from core.errors import Refused
from mining.engine.choices import CLIQUES, COMPONENTS
from mining.engine.sessions import Ids, Sessions

MAX_CLIQUES = 200_000
CLIQUE_SECONDS = 120
MAX_OVERLAPS = 2 * 10**9
GIANT_SIZE, GIANT_FACTOR = 50, 3

Community = list[int]


class Explosion(Refused):
    def __init__(self, threshold: float, bound: str) -> None:
        super().__init__(
            f"At threshold {threshold:g} the search for cliques stopped at its bound of {bound}. "
            "Raise the threshold or the number of sessions, or use components or Louvain."
        )


@dataclass(frozen=True)
class Found:
    threshold: float
    communities: list[Community]
    coverage: float
    overlap: float
    giant: Community = field(default_factory=list)


class Graph:
    """An edge weighs its sessions over those of the commoner of its two terms."""

    def __init__(self, sessions: Sessions, least: int) -> None:
        self.sessions, self.least = sessions, least
        self.pairs = sessions.shared_pairs(least)
        upper = sparse.triu(self.pairs).tocoo()
        self._first, self._second, self._counts = upper.row, upper.col, upper.data
        larger = np.maximum(sessions.frequencies[upper.row], sessions.frequencies[upper.col])
        self._weights = upper.data / larger

    def find(self, method: str, threshold: float, min_size: int) -> Found:
        giant: Community = []
        if method == COMPONENTS:
            communities, giant = self.components(threshold, min_size)
        elif method == CLIQUES:
            communities = self._cliques(threshold, min_size)
        else:
            communities = self._louvain(threshold, min_size)
        communities.sort(key=len, reverse=True)
        members = membership(communities, len(self.sessions.terms))
        holders = np.bincount(members.indices).astype(float)
        if holders @ (holders - 1) > MAX_OVERLAPS:
            raise Explosion(threshold, f"{MAX_OVERLAPS:,} overlaps")
        coverage = np.count_nonzero(holders) / (self.sessions.term_count or 1)
        return Found(threshold, communities, float(coverage), _overlap(members), giant)

    def components(self, threshold: float, min_size: int) -> tuple[list[Community], Community]:
        """Those that are more than one session's searches; and the giant one, if there is one."""
        first, second, _ = self._edges(threshold)
        labels, sizes = self._label(first, second)
        kept = (
            self._is_shown
            & (sizes >= min_size)[labels]
            & ~self._is_one_session(labels, sizes)[labels]
        )
        found = sorted(_groups(labels, kept), key=len, reverse=True)
        largest, runner_up, *_ = [*np.sort(sizes)[::-1][:2], 0, 0]
        if found and len(found[0]) == largest >= max(GIANT_SIZE, GIANT_FACTOR * runner_up):
            return found[1:], found[0]
        return found, []

    def build_adjacency(self, threshold: float) -> dict[int, dict[int, int]]:
        """The session count of each edge that reaches `threshold`, under its lower term id."""
        adjacency: dict[int, dict[int, int]] = defaultdict(dict)
        is_kept = self._weights >= threshold
        columns = (values[is_kept].tolist() for values in (self._first, self._second, self._counts))
        for first, second, session_count in zip(*columns, strict=True):
            adjacency[first][second] = session_count
        return adjacency

    @cached_property
    def _is_shown(self) -> Any:
        return self.sessions.shared_terms(self.least)

    def _edges(self, threshold: float) -> tuple[Ids, Ids, Any]:
        kept = self._weights >= threshold
        return self._first[kept], self._second[kept], self._weights[kept]

    def _label(self, first: Ids, second: Ids) -> tuple[Ids, Ids]:
        """Each term's component, and each component's size."""
        shape = (len(self.sessions.terms),) * 2
        edges = sparse.csr_array((np.ones(len(first), np.int8), (first, second)), shape)
        labels = connected_components(edges, directed=False)[1]
        return labels, np.bincount(labels)

    def _is_one_session(self, labels: Ids, sizes: Ids) -> Any:
        """Of each component: it equals a session, and no other holds two of its terms."""
        into = sparse.csr_array(
            (np.ones(len(labels), np.int32), (np.arange(len(labels)), labels)),
            (len(labels), len(sizes)),
        )
        held = (self.sessions.matrix @ into).tocoo()
        size = sizes[held.col]
        is_equal = (held.data == size) & (self.sessions.lengths[held.row] == size)
        holders = np.bincount(held.col[held.data >= np.minimum(size, 2)], minlength=len(sizes))
        return (holders == 1) & (np.bincount(held.col[is_equal], minlength=len(sizes)) > 0)

    def _cliques(self, threshold: float, min_size: int) -> list[Community]:
        first, second, _ = self._edges(threshold)
        # No term with too few neighbours is in a clique. Nearly all go in the first rounds.
        for _ in range(10):
            degrees = np.bincount(np.r_[first, second], minlength=len(self.sessions.terms))
            kept = (degrees[first] >= min_size - 1) & (degrees[second] >= min_size - 1)
            first, second = first[kept], second[kept]
        labels, sizes = self._label(first, second)
        is_complete = np.bincount(labels[first], minlength=len(sizes)) == sizes * (sizes - 1) // 2
        found = _groups(labels, self._is_shown & (is_complete & (sizes >= min_size))[labels])
        rest = ~is_complete[labels[first]]
        graph: nx.Graph[int] = nx.Graph()
        graph.add_edges_from(zip(first[rest].tolist(), second[rest].tolist(), strict=True))
        return found + [
            clique for clique in _bounded_cliques(graph, threshold) if len(clique) >= min_size
        ]

    def _louvain(self, threshold: float, min_size: int) -> list[Community]:
        first, second, weights = self._edges(threshold)
        labels, sizes = self._label(first, second)
        kept = sizes[labels[first]] >= min_size
        # In the order of the terms' names, so that the order of a log's lines changes nothing.
        names = self.sessions.terms
        edges = zip(
            first[kept].tolist(), second[kept].tolist(), weights[kept].tolist(), strict=True
        )
        graph: nx.Graph[int] = nx.Graph()
        graph.add_nodes_from(
            sorted({*first[kept].tolist(), *second[kept].tolist()}, key=names.__getitem__)
        )
        graph.add_weighted_edges_from(
            sorted(edges, key=lambda edge: sorted((names[edge[0]], names[edge[1]])))
        )
        found = nx.community.louvain_communities(graph, seed=0) if graph else []
        alone = _groups(labels, self._is_shown & (sizes == 1)[labels]) if min_size == 1 else []
        # Louvain can leave a community disconnected, after moving the term that joined it.
        parts = (part for group in found for part in nx.connected_components(graph.subgraph(group)))
        return [sorted(part) for part in parts if len(part) >= min_size] + alone


def membership(communities: list[Community], terms: int) -> Any:
    """A row a community and a column a term, with ones."""
    starts = np.cumsum([0, *map(len, communities)])
    members = np.fromiter(chain.from_iterable(communities), np.int64, starts[-1])
    return sparse.csr_array(
        (np.ones(len(members), np.int32), members, starts), (len(communities), terms)
    )


def _bounded_cliques(graph: nx.Graph[int], threshold: float) -> Iterator[Community]:
    most = max(MAX_CLIQUES, graph.number_of_edges())
    deadline = time.monotonic() + CLIQUE_SECONDS
    for number, clique in enumerate(nx.find_cliques(graph)):
        if number == most:
            raise Explosion(threshold, f"{most:,} cliques")
        if time.monotonic() > deadline:
            raise Explosion(threshold, f"{CLIQUE_SECONDS} seconds")
        yield clique


def _groups(labels: Ids, kept: Any) -> list[Community]:
    terms = np.flatnonzero(kept)
    terms = terms[np.argsort(labels[terms], kind="stable")]
    starts = np.flatnonzero(np.diff(labels[terms], prepend=-1, append=-1)).tolist()
    listed = terms.tolist()
    return [listed[start:end] for start, end in pairwise(starts)]


def _overlap(members: Any) -> float:
    """The mean Jaccard coefficient over all pairs, most of which share nothing."""
    count, sizes = members.shape[0], np.diff(members.indptr)
    if count < 2:
        return 0.0
    by_term = members.T.tocsr()
    work = np.cumsum(members @ np.diff(by_term.indptr).astype(np.int64))
    starts = [*np.unique(work // 5_000_000, return_index=True)[1], count]
    total = 0.0
    for start, end in pairwise(starts):
        shared = (members[start:end] @ by_term).tocoo()
        jaccard = shared.data / (sizes[shared.row + start] + sizes[shared.col] - shared.data)
        total += float(jaccard[shared.row + start != shared.col].sum())
    return total / (count * (count - 1))
