"""The default method for records, and how a library tunes it on its own folders."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from recommend.engine import fusion, vectors
from recommend.engine.fusion import Fusion
from recommend.engine.library import (
    BLOCK,
    UNRATED,
    Catalogue,
    InMemory,
    Library,
    Targets,
    Topics,
    blocks,
    library_of,
)
from recommend.engine.signals import Measured, measure
from recommend.engine.vectors import Floats, Ints

FEWEST_FOLDERS = 50
SMALLEST_FOLDER = 4
CASES = 1280
SMALL_SIZE = 3

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


def ranked(records: Ints, scores: Floats, count: int) -> list[Ints]:
    order = np.argsort(-scores, axis=1, kind="stable")[:, :count]
    return [row[row >= 0] for row in np.take_along_axis(records, order, 1)]


def teachers(library: Library) -> Ints:
    """The folders to learn from, or none if there are too few."""
    rows = np.flatnonzero(library.is_public & (library.sizes >= SMALLEST_FOLDER))
    return rows if len(rows) >= FEWEST_FOLDERS else rows[:0]


def held_out(
    library: Library, rows: Ints, cases: int, seed: int, block: int = BLOCK
) -> Iterator[tuple[Targets, list[Ints]]]:
    """Folders with a fifth of their records hidden; every fourth keeps only three."""
    rng = np.random.default_rng(seed)
    for _, targets in blocks(library, np.resize(rng.permutation(rows), cases), block):
        shown, hidden = [], []
        for row in range(targets.ratings.shape[0]):
            records = rng.permutation(vectors.columns_of(targets.ratings, row))
            keep = SMALL_SIZE if row % 4 == 3 else len(records) - round(len(records) / 5)
            shown.append(records[:keep].tolist())
            hidden.append(records[keep:])
        yield (
            replace(targets, ratings=vectors.from_rows(shown, UNRATED, library.ratings.shape[1])),
            hidden,
        )


def lesson(measured: Measured, hidden: list[Ints]) -> tuple[Measured, Floats]:
    shares = [
        np.isin(found, wanted) / max(len(wanted), 1)
        for found, wanted in zip(measured.records, hidden, strict=True)
    ]
    return measured, np.array(shares, np.float32)


def tune(
    catalogue: Catalogue,
    library: Library,
    cases: int = CASES,
    block: int = BLOCK,
    each: Mapper = map,
) -> Fusion:
    if not len(rows := teachers(library)):
        return Fusion()

    def learn(case: tuple[Targets, list[Ints]]) -> tuple[Measured, Floats]:
        targets, hidden = case
        return lesson(
            measure(catalogue, library, targets, Topics(catalogue, targets.ratings)), hidden
        )

    return fusion.fit(list(each(learn, held_out(library, rows, cases, 0, block))))


def tune_for_new(catalogue: InMemory, library: Library, each: Mapper = map) -> Fusion:
    """Takes a fifth of the filed records out of every folder, and learns to find them again."""
    if not len(teachers(library)):
        return Fusion()
    rng, ratings = np.random.default_rng(0), library.ratings
    is_new = (rng.random(ratings.shape[1]) < 0.2) & (library.holders > 0)
    before = vectors.without_cells(ratings, is_new[ratings.indices])
    earlier, arrivals = library_of(catalogue, before), catalogue.only(is_new)
    rows = np.flatnonzero((earlier.sizes > 1) & (earlier.sizes < library.sizes))

    def learn(case: tuple[Ints, Targets]) -> tuple[Measured, Floats]:
        block, targets = case
        measured = measure(
            arrivals, earlier, targets, Topics(catalogue, targets.ratings), only_new=True
        )
        held = [vectors.columns_of(ratings, row) for row in block]
        return lesson(measured, [records[is_new[records]] for records in held])

    lessons = list(each(learn, blocks(earlier, rng.permutation(rows)[:CASES])))
    return fusion.fit(lessons) if lessons else Fusion()
