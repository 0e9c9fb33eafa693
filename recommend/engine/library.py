"""What the methods work on. Matrices have a row a folder, and a column a record or a term."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
import scipy.sparse as sp

from recommend.engine import vectors
from recommend.engine.vectors import Flags, Floats, Ints, Matrix

UNRATED, LIKED_FROM = 3.0, 2.5
BLOCK = 256


class Catalogue(Protocol):
    """The records: in memory for files, behind the index and the database in the portal."""

    def describe(self, records: Ints) -> tuple[Matrix, Floats | None]:
        """Their tf-idf vectors, and their embeddings as `meaning.Projection` gives them."""

    def closest(self, profiles: Matrix, centres: Floats | None, held: Matrix, count: int) -> Ints:
        """For each row, records to consider besides the held ones, padded with -1."""


def liking(ratings: Matrix) -> Matrix:
    """How much each record stands for its folder: 1 if unrated, next to nothing if disliked."""
    return vectors.with_data(
        ratings, np.where(ratings.data < LIKED_FROM, 1e-3, ratings.data / UNRATED)
    )


@dataclass
class Library:
    """The folders that may lend their records to others."""

    ratings: Matrix
    profiles: Matrix
    centres: Floats | None  # The mean embedding of each folder's records.
    is_public: Flags  # The others count only for the targets that allow them.

    @classmethod
    def empty(cls, width: int) -> Library:
        return cls(
            sp.csr_array((0, width), dtype=np.float32),
            sp.csr_array((0, 0), dtype=np.float32),
            None,
            np.zeros(0, bool),
        )

    @cached_property
    def liked(self) -> Matrix:
        return liking(self.ratings)

    @cached_property
    def liked_by(self) -> Matrix:
        return self.liked.T.tocsr()

    @cached_property
    def sizes(self) -> Floats:
        return np.maximum(np.diff(self.ratings.indptr), 1).astype(np.float32)

    @cached_property
    def holders(self) -> Floats:
        is_counted = self.is_public[vectors.row_of_cells(self.ratings)]
        return np.bincount(
            self.ratings.indices[is_counted], minlength=self.ratings.shape[1]
        ).astype(np.float32)

    @cached_property
    def directions(self) -> Floats | None:
        return None if self.centres is None else vectors.unit(self.centres)

    @cached_property
    def _by_term(self) -> Matrix:
        return vectors.unit_rows(self.profiles).T.tocsr()

    def content_similarity(self, profiles: Matrix) -> Floats:
        """CSim of each profile to each folder. A term that came later is in no folder's."""
        known = self._by_term.shape[0]
        unit = vectors.unit_rows(profiles)
        unit = unit[:, :known] if unit.shape[1] > known else vectors.widened(unit, known)
        return vectors.products(unit, self._by_term)


@dataclass
class Targets:
    """A block of folders to recommend for."""

    ratings: Matrix
    allowed: Flags  # By target and library folder.
    counted: Matrix | None = None  # What the targets themselves add to `Library.holders`.
    dismissed: Matrix | None = None  # Examples of what is not wanted.
    hidden: Matrix | None = None  # Not to be recommended, besides the records held.
    muted: list[list[int]] | None = None  # Term columns.

    @property
    def excluded(self) -> Matrix:
        return self.ratings if self.hidden is None else self.ratings + self.hidden


class Topics:
    """What a block of folders is about."""

    def __init__(
        self, catalogue: Catalogue, ratings: Matrix, muted: list[list[int]] | None = None
    ) -> None:
        self.records, positions = np.unique(ratings.indices, return_inverse=True)
        self.terms, self.meanings = catalogue.describe(self.records)
        shape = ratings.shape[0], len(self.records)
        # Like `ratings`, with a column for each of `records` only.
        self.own = sp.csr_array((ratings.data, positions.astype(np.int32), ratings.indptr), shape)
        weights = vectors.mean_rows(liking(self.own))
        self.means: Matrix = weights @ self.terms
        for row, columns in enumerate(muted or []):
            cells = slice(self.means.indptr[row], self.means.indptr[row + 1])
            self.means.data[cells][np.isin(self.means.indices[cells], columns)] = 0
        self.centres = None if self.meanings is None else weights @ self.meanings

    def liked_in(self, row: int) -> Ints:
        """The places in `records` of a folder's records, less those that it rates low."""
        cells = slice(self.own.indptr[row], self.own.indptr[row + 1])
        return self.own.indices[cells][self.own.data[cells] >= LIKED_FROM]

    @cached_property
    def profiles(self) -> Matrix:
        return vectors.heaviest(self.means)


def library_of(catalogue: Catalogue, ratings: Matrix) -> Library:
    topics = Topics(catalogue, ratings)
    return Library(ratings, topics.profiles, topics.centres, np.ones(ratings.shape[0], bool))


def blocks(library: Library, rows: Ints, size: int = BLOCK) -> Iterator[tuple[Ints, Targets]]:
    """These folders of the library as targets, each allowed to use all the others."""
    for start in range(0, len(rows), size):
        block = rows[start : start + size]
        allowed = np.tile(library.is_public, (len(block), 1))
        allowed[np.arange(len(block)), block] = False
        yield block, Targets(ratings := library.ratings[block], allowed, counted=ratings)


@dataclass
class InMemory:
    """A catalogue small enough to hold whole."""

    terms: Matrix
    meanings: Floats | None
    eligible: Flags | None = None  # The records that may be recommended.

    def describe(self, records: Ints) -> tuple[Matrix, Floats | None]:
        return self.terms[records], None if self.meanings is None else self.meanings[records]

    def closest(self, profiles: Matrix, centres: Floats | None, held: Matrix, count: int) -> Ints:
        ids, by_term, meanings = self._choice
        is_held = held[:, ids].nonzero() if self.eligible is not None else held.nonzero()
        by_terms = vectors.products(profiles, by_term)
        found = []
        for scores in (
            [by_terms] if centres is None or meanings is None else [by_terms, centres @ meanings.T]
        ):
            scores[is_held] = 0
            found.append(vectors.top(scores, count))
        columns = np.hstack(found)
        return np.where(columns >= 0, ids[columns], -1)

    def only(self, eligible: Flags) -> InMemory:
        return replace(self, eligible=eligible)

    @cached_property
    def _choice(self) -> tuple[Ints, Matrix, Floats | None]:
        ids = (
            np.arange(self.terms.shape[0])
            if self.eligible is None
            else np.flatnonzero(self.eligible)
        )
        terms, meanings = self.describe(ids)
        return ids, terms.T.tocsr(), meanings
