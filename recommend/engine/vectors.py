"""Term vectors and profiles as rows of sparse matrices, and picking the best of each row."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from math import isqrt
from typing import Any

import numpy as np
import numpy.typing as npt
import scipy.sparse as sp

PROFILE_TERMS = 100

Matrix = Any  # A SciPy csr_array; its stubs cannot follow slicing and products.
Floats = npt.NDArray[np.floating]
Ints = npt.NDArray[np.integer]
Flags = npt.NDArray[np.bool_]


class Vocabulary(dict[str, int]):
    """Gives each term the next free column."""

    def __init__(self) -> None:
        self.terms: list[str] = []

    def __missing__(self, term: str) -> int:
        self[term] = len(self.terms)
        self.terms.append(term)
        return self[term]

    def matrix(self, rows: Sequence[Mapping[str, float]]) -> Matrix:
        columns = [list(map(self.__getitem__, row)) for row in rows]
        return from_rows(columns, [row.values() for row in rows], len(self))


def from_rows(
    columns: Sequence[Sequence[int]], values: Iterable[Iterable[float]] | float, width: int
) -> Matrix:
    starts = np.cumsum([0, *map(len, columns)], dtype=np.int32)
    indices = np.fromiter(chain.from_iterable(columns), np.int32)
    data = (
        np.full(len(indices), values, np.float32)
        if isinstance(values, float)
        else np.fromiter(chain.from_iterable(values), np.float32)
    )
    return sp.csr_array((data, indices, starts), (len(columns), width))


def with_data(matrix: Matrix, data: Floats) -> Matrix:
    """The same cells with other values."""
    return sp.csr_array((data.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape)


def without_cells(matrix: Matrix, is_dropped: Flags) -> Matrix:
    rest = with_data(matrix, matrix.data * ~is_dropped).copy()
    rest.eliminate_zeros()
    return rest


def widened(matrix: Matrix, width: int) -> Matrix:
    return sp.csr_array((matrix.data, matrix.indices, matrix.indptr), (matrix.shape[0], width))


def row_of_cells(matrix: Matrix) -> Ints:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def columns_of(matrix: Matrix, row: int) -> Ints:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def row_maxima(matrix: Matrix) -> Floats:
    highest = np.zeros(matrix.shape[0], np.float32)
    np.maximum.at(highest, row_of_cells(matrix), matrix.data)
    return highest


def scaled_rows(matrix: Matrix, divisors: Floats) -> Matrix:
    return with_data(matrix, matrix.data / np.maximum(divisors, 1e-12)[row_of_cells(matrix)])


def unit_rows(matrix: Matrix) -> Matrix:
    return scaled_rows(matrix, np.sqrt(with_data(matrix, matrix.data**2).sum(axis=1)))


def mean_rows(matrix: Matrix) -> Matrix:
    """Rows that sum to one, which average whatever they multiply."""
    return scaled_rows(matrix, matrix.sum(axis=1))


def unit(rows: Floats) -> Floats:
    scaled: Floats = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)
    return scaled


def tfidf(counts: Matrix, holders: Floats, total: int) -> Matrix:
    """Sublinear tf-idf rows of unit length; `holders` of the `total` records have each term."""
    rarity = np.log((1 + total) / (1 + np.minimum(holders[counts.indices], total))) + 1
    return unit_rows(with_data(counts, (1 + np.log(counts.data)) * rarity))


def heaviest(matrix: Matrix, count: int = PROFILE_TERMS) -> Matrix:
    """Each row cut to its largest cells."""
    cut = matrix.copy()
    for row in np.flatnonzero(np.diff(cut.indptr) > count):
        cells = cut.data[cut.indptr[row] : cut.indptr[row + 1]]
        cells[np.argpartition(-cells, count)[count:]] = 0
    cut.eliminate_zeros()
    return cut


def top(scores: Floats, count: int) -> Ints:
    """For each row, the columns of its highest scores in no order, or -1 for one not above 0."""
    rows, width = scores.shape
    columns = np.broadcast_to(np.arange(width), scores.shape)
    if (depth := isqrt(width // max(count, 1))) > 2:
        # The best cells lie in the groups with the best maxima, and maxima are quick to find.
        groups = width // depth
        maxima = scores[:, : groups * depth].reshape(rows, depth, groups).max(axis=1)
        chosen = _highest(maxima, count)[:, None] + groups * np.arange(depth)[:, None]
        columns = np.hstack([chosen.reshape(rows, depth * count), columns[:, groups * depth :]])
        scores = np.take_along_axis(scores, columns, 1)
    if scores.shape[1] > count:
        places = _highest(scores, count)
        scores = np.take_along_axis(scores, places, 1)
        columns = np.take_along_axis(columns, places, 1)
    return np.where(scores > 0, columns, -1)


def _highest(scores: Floats, count: int) -> Ints:
    return np.argpartition(-scores, count, axis=1)[:, :count]


def products(rows: Matrix, by_column: Matrix) -> Floats:
    """`rows @ by_column` as an array. Few cells stay zero, so a dense factor is quicker."""
    used = _used_columns(rows)
    return np.ascontiguousarray((by_column[used].T @ rows[:, used].T.toarray(order="C")).T)


def products_at(blocks: Sequence[Matrix], others: Matrix, places: Ints) -> list[Floats]:
    """For each block, each row's dot products with the rows of `others` that `places` names."""
    used = _used_columns(*blocks)
    picked = others[:, used][places.ravel()]
    # With each row's choices moved to columns of their own, one product with a vector does all.
    shifts = np.arange(len(places), dtype=np.int32) * len(used)
    columns = picked.indices + np.repeat(shifts, np.diff(picked.indptr[:: places.shape[1]]))
    apart = sp.csr_array(
        (picked.data, columns, picked.indptr), (places.size, len(places) * len(used))
    )
    return [(apart @ rows[:, used].toarray().ravel()).reshape(places.shape) for rows in blocks]


def _used_columns(*matrices: Matrix) -> Ints:
    return np.flatnonzero(np.bincount(np.concatenate([matrix.indices for matrix in matrices])))


def top_of_sparse(scores: Matrix, count: int) -> Ints:
    """Like `top`, in time that does not depend on the matrix's width."""
    cut, columns = heaviest(scores, count), np.full((scores.shape[0], count), -1)
    rows = row_of_cells(cut)
    columns[rows, np.arange(cut.nnz) - cut.indptr[rows]] = np.where(cut.data > 0, cut.indices, -1)
    return columns


def kept(scores: Floats, columns: Ints) -> Matrix:
    """Only these cells of each row."""
    is_cell = columns >= 0
    data = np.take_along_axis(scores, columns, 1)[is_cell].astype(np.float32)
    starts = np.concatenate([[0], is_cell.sum(axis=1).cumsum()]).astype(np.int32)
    return sp.csr_array((data, columns[is_cell].astype(np.int32), starts), scores.shape)


def best(scores: Floats, count: int) -> Ints:
    """The positions of the highest positive scores, highest first."""
    positive = np.flatnonzero(scores > 0)
    return positive[np.argsort(-scores[positive], kind="stable")[:count]]
