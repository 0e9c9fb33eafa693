"""The paper's table of sessions by terms, and how many sessions and people hold a term or pair."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mining.engine.choices import PRIVATE_BELOW
from mining.engine.terms import MAX_LENGTH, term_key
from mining.logs.searches import ANY, INTERESTS, Term

ROBOT_ABOVE = 50

Ids = NDArray[np.int64]


@dataclass(frozen=True)
class Sessions:
    matrix: Any  # A row a session and a column a term, with ones.
    terms: list[str]  # Each in its commonest spelling.
    clients: Ids  # Of each session; -1 where the log does not tell.
    robots: int = 0

    def __len__(self) -> int:
        return int(self.matrix.shape[0])

    def subset(self, rows: Any) -> Sessions:
        return replace(self, matrix=self.matrix[rows], clients=self.clients[rows])

    @cached_property
    def frequencies(self) -> Ids:
        return np.bincount(self.matrix.indices, minlength=len(self.terms))

    @property
    def term_count(self) -> int:
        return int(np.count_nonzero(self.frequencies))

    @cached_property
    def lengths(self) -> Ids:
        return np.diff(self.matrix.indptr)

    def shared_terms(self, least: int) -> NDArray[np.bool_]:
        """Which terms enough sessions hold, from enough clients."""
        enough = self.frequencies >= least
        if least > 1 and self._tells_people_apart:
            _, term_of = self._by_client(self.matrix)
            enough &= np.bincount(term_of, minlength=len(enough)) >= min(least, PRIVATE_BELOW)
        return enough

    def shared_pairs(self, least: int) -> Any:
        """For the pairs that enough sessions hold, from enough clients: how many sessions do."""
        matrix = self.matrix.copy()
        matrix.data[
            (self.frequencies < least)[matrix.indices] | np.repeat(self.lengths < 2, self.lengths)
        ] = 0
        matrix.eliminate_zeros()
        pairs = (matrix.T @ matrix).T  # It is symmetric, and this way round it is stored by row.
        own_row = np.repeat(np.arange(len(self.terms)), np.diff(pairs.indptr))
        pairs.data[(pairs.data < least) | (pairs.indices == own_row)] = 0
        if least > 1 and self._tells_people_apart:
            own, term_of = self._by_client(matrix)
            back = _ones(np.arange(len(term_of)), term_of, (len(term_of), len(self.terms)))
            people = back.T @ (own.T @ own > 0).astype(np.int32) @ back
            pairs = pairs.multiply(people >= min(least, PRIVATE_BELOW)).tocsr()
        pairs.eliminate_zeros()
        return pairs

    def people(self, rows: Ids) -> int:
        return len(np.unique(self._persons[rows]))

    @property
    def _tells_people_apart(self) -> bool:
        return bool((self.clients >= 0).any())

    @cached_property
    def _persons(self) -> Ids:
        return np.where(self.clients < 0, -1 - np.arange(len(self)), self.clients) + len(self)

    def _by_client(self, matrix: Any) -> tuple[Any, Ids]:
        """The matrix with a column for each client's use of a term, and each column's term."""
        rows, columns = matrix.nonzero()
        uses, use = np.unique(self._persons[rows] * len(self.terms) + columns, return_inverse=True)
        return _ones(rows, use, (len(self), len(uses))), uses % max(len(self.terms), 1)


class Tally:
    """Collects searches, and makes `Sessions` of them."""

    def __init__(self, points: Collection[str] = INTERESTS) -> None:
        self._points = frozenset(points)
        self._spellings: dict[str, int] = defaultdict(count().__next__)
        # For each use of a term. Sorting hashes is several times faster than numbering by a dict.
        self._sessions, self._clients, self._columns = array("q"), array("q"), array("i")

    def add(self, session: Hashable, terms: Iterable[Term], client: Hashable = None) -> None:
        for point, text, is_negated in terms:
            if point in self._points and not is_negated:
                self._sessions.append(hash(session))
                self._clients.append(hash(client) if client else 0)
                self._columns.append(self._spellings[text])

    def add_many(self, sessions: Iterable[Hashable], texts: Sequence[str]) -> None:
        """Terms with no access point, from clients that the log does not name."""
        if ANY in self._points:
            self._sessions.fromlist([*map(hash, sessions)])
            self._clients.frombytes(bytes(self._clients.itemsize * len(texts)))
            self._columns.fromlist([*map(self._spellings.__getitem__, texts)])

    def sessions(
        self,
        headings: Mapping[str, str] | None = None,
        hidden: Collection[str] = (),
    ) -> Sessions:
        """`headings` gives the preferred form by key, and then no other term counts."""
        (rows, number), spelt = _numbered(np.asarray(self._sessions)), np.asarray(self._columns)
        spellings = list(self._spellings)
        # A robot is known by all that it asked, before the authority file thins that out.
        term_of, size = _fold(spellings, ())
        matrix = _ones(rows, term_of[spelt], (number, size))
        is_robot = np.diff(matrix.indptr) > ROBOT_ABOVE
        if headings is not None or hidden:
            if headings is not None:
                spellings = [headings.get(term_key(text), "") for text in spellings]
            term_of, size = _fold(spellings, hidden)
            matrix = _ones(rows, term_of[spelt], (number, size))
        is_told = np.asarray(self._clients) != 0
        people, _ = _numbered(np.asarray(self._clients)[is_told])
        clients = np.full(number, -1)
        clients[rows[is_told]] = people
        kept = ~is_robot & (np.diff(matrix.indptr) > 0)
        uses = np.bincount(spelt[kept[rows]], minlength=len(spellings))
        terms = _commonest(spellings, term_of, uses, size)
        return Sessions(matrix[kept], terms, clients[kept], int(is_robot.sum()))


def _numbered(hashes: Ids) -> tuple[Ids, int]:
    """Numbers in the order of first appearance, and how many there are."""
    order = np.argsort(hashes)
    is_new = np.diff(hashes[order], prepend=hashes[order[:1]] - 1) != 0
    first = np.minimum.reduceat(order, np.flatnonzero(is_new))
    numbers = np.empty(len(hashes), np.int64)
    numbers[order] = (np.cumsum(np.bincount(first)) - 1)[first][np.cumsum(is_new) - 1]
    return numbers, len(first)


def _fold(spellings: Sequence[str], hidden: Collection[str]) -> tuple[Ids, int]:
    """The term of each spelling, or -1 for one that does not count; and the number of terms."""
    keys = np.fromiter(map(hash, map(term_key, spellings)), np.int64, len(spellings))
    counts = np.fromiter(map(len, spellings), np.int64, len(spellings)) <= MAX_LENGTH
    counts &= ~np.isin(keys, [*map(hash, ["", *hidden])])
    term_of = np.full(len(spellings), -1)
    term_of[counts], size = _numbered(keys[counts])
    return term_of, size


def _commonest(spellings: list[str], term_of: Ids, uses: Ids, size: int) -> list[str]:
    order = np.argsort(-uses, kind="stable")[::-1]
    order = order[term_of[order] >= 0]
    best = np.zeros(size, np.int64)
    best[term_of[order]] = order  # The last to be written stays.
    return np.array(spellings, object)[best].tolist()


def _ones(rows: Any, columns: Any, shape: tuple[int, int]) -> Any:
    counted = columns >= 0
    places = rows[counted].astype(np.int32), columns[counted].astype(np.int32)
    matrix = sparse.csr_array((np.ones(len(places[0]), np.int32), places), shape)
    matrix.data[:] = 1
    return matrix
