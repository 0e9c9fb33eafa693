"""The paper's fourth algorithm for users: naive Bayes, shrunk along each folder's path."""

import numpy as np
import scipy.sparse as sp

from recommend.engine import vectors
from recommend.engine.groups import Groups
from recommend.engine.library import Topics
from recommend.engine.vectors import Floats, Ints, Matrix

EM_STEPS = 30


class Shrinkage:
    """`own` marks each folder's records among the rows of `terms`. A root's parent is -1."""

    def __init__(self, own: Matrix, terms: Matrix, parents: Ints, vocabulary_size: int) -> None:
        self.uniform = 1 / max(vocabulary_size, 1)
        count = own.shape[0]
        paths = [_path(folder, parents) for folder in range(count)]
        own = vectors.with_data(own, np.ones(own.nnz))
        sums = (own @ terms).astype(np.float64)
        below = vectors.from_rows(
            [[f, *path] for f, path in enumerate(paths)], 1.0, count
        ).T.tocsr()
        # Rows: each folder's own records, then each folder's whole subtree.
        self.counts = sp.vstack([sums, below @ sums], format="csr")
        self.counts.sort_indices()
        self.totals = self.counts.sum(axis=1)
        levels = [[folder, *(count + above for above in path)] for folder, path in enumerate(paths)]
        weights = [self._fit(rows, terms[vectors.columns_of(own, rows[0])]) for rows in levels]
        self.uniform_weights = np.array([weight[-1] for weight in weights])
        mixing = vectors.from_rows(levels, [weight[:-1] for weight in weights], 2 * count)
        self.estimates = mixing @ vectors.scaled_rows(self.counts, self.totals)

    def scores(self, groups: Groups, topics: Topics) -> Floats:
        """The likelihood of a target's records, per unit of term weight, under each user's mean."""
        mean = vectors.mean_rows(groups.members)
        floors = np.maximum(mean @ self.uniform_weights, 1e-30) * self.uniform
        estimates = mean @ self.estimates
        gains = vectors.with_data(
            estimates, np.log1p(estimates.data / floors[vectors.row_of_cells(estimates)])
        )
        own = vectors.with_data(topics.own, np.ones(topics.own.nnz))
        asked = vectors.mean_rows(own @ topics.terms)
        width = max(asked.shape[1], gains.shape[1])
        likelihood = (vectors.widened(asked, width) @ vectors.widened(gains, width).T).toarray()
        likelihood += np.log(floors)
        has_both = np.outer(np.diff(asked.indptr) > 0, np.diff(groups.members.indptr) > 0)
        return np.where(has_both, np.exp(likelihood), 0)

    def _fit(self, rows: list[int], records: Matrix) -> Floats:
        """EM for the weights of the path and the uniform parent, each record left out in turn."""
        weights = np.full(len(rows) + 1, 1 / (len(rows) + 1))
        if not records.nnz:
            return weights
        lengths = records.sum(axis=1)[vectors.row_of_cells(records)]
        chances = np.full((len(weights), records.nnz), self.uniform)
        for level, row in enumerate(rows):
            cells = slice(self.counts.indptr[row], self.counts.indptr[row + 1])
            counts = self.counts.data[cells][
                np.searchsorted(self.counts.indices[cells], records.indices)
            ]
            rest = self.totals[row] - lengths
            chances[level] = np.where(
                rest > 1e-4, np.maximum(counts - records.data, 0) / np.maximum(rest, 1e-4), 0
            )
        for _ in range(EM_STEPS):
            weights = weights * (chances @ (records.data / (weights @ chances)))
            weights /= weights.sum()
        return weights


def _path(folder: int, parents: Ints) -> list[int]:
    path = []
    while (folder := int(parents[folder])) >= 0:
        path.append(folder)
    return path
