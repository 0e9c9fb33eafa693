"""The default method for users and communities, which are both groups of folders, and for
collections."""

from functools import cached_property

import numpy as np

from recommend.engine import vectors
from recommend.engine.library import UNRATED, Library, Targets, Topics, liking
from recommend.engine.signals import NEIGHBOURS, likeness, reach
from recommend.engine.vectors import Flags, Floats, Matrix

WEIGHTS = {"terms": 1.0, "meaning": 1.0, "best": 0.25, "walk": 1.25}
BREADTH = 0.15


class Groups:
    """`members` has a row a group, and marks its folders in the library."""

    def __init__(self, library: Library, members: Matrix) -> None:
        is_filled = np.diff(library.ratings.indptr) > 0
        self.library = library
        self.members = vectors.without_cells(members, ~is_filled[members.indices])

    @cached_property
    def as_folders(self) -> Library:
        """Each group as if it were one folder, whose profile is the mean of its folders'."""
        library, mean = self.library, vectors.mean_rows(self.members)
        held = self.members @ library.liked
        ratings = vectors.with_data(held, np.minimum(held.data, 1) * UNRATED)
        centres = None if library.centres is None else mean @ library.centres
        return Library(ratings, mean @ library.profiles, centres, np.ones(mean.shape[0], bool))

    def scores(self, targets: Targets, topics: Topics) -> Floats:
        """A sum of standard scores; not above 0 where nothing speaks for a group."""
        whole = self.as_folders
        centres = None if topics.centres is None else vectors.unit(topics.centres)
        signals = {"terms": whole.content_similarity(topics.profiles), "walk": self._walk(targets)}
        if centres is not None and whole.directions is not None:
            signals["meaning"] = centres @ whole.directions.T
        signals["best"] = self._best_of(likeness(self.library, topics, centres))
        total = sum(WEIGHTS[name] * _standard(values) for name, values in signals.items())
        is_related = (signals["terms"] > 0) | (signals["walk"] > 0)
        return np.where(is_related, np.exp(np.clip(total / 10, -20, 20)), 0)

    def _walk(self, targets: Targets) -> Floats:
        """From a folder's records, through the groups that hold them, to those that hold theirs."""
        whole = self.as_folders
        first = reach(whole, liking(targets.ratings))
        return reach(whole, vectors.kept(first, vectors.top(first, NEIGHBOURS)) @ whole.liked)

    def _best_of(self, by_folder: Floats) -> Floats:
        best = np.zeros((len(by_folder), self.members.shape[0]), np.float32)
        if len(filled := np.flatnonzero(np.diff(self.members.indptr))):
            starts = self.members.indptr[filled]
            best[:, filled] = np.maximum.reduceat(
                by_folder[:, self.members.indices], starts, axis=1
            )
        return best


def _standard(values: Floats) -> Floats:
    if not values.size:
        return values
    scaled: Floats = (values - values.mean(axis=1, keepdims=True)) / (
        values.std(axis=1, keepdims=True) + 1e-9
    )
    return scaled


def collections(holds_own: Flags, holds_ranked: Flags, sizes: Floats) -> Floats:
    """By collection and record: which of the folder's own it holds, and which of its best
    recommendations, in order. A broad collection holds many by chance, so it counts for less."""
    by_rank = 1 / np.sqrt(np.arange(holds_ranked.shape[1]) + 10.0)
    of_ranked = holds_ranked @ by_rank / max(by_rank.sum(), 1e-9)
    of_own = holds_own.sum(axis=1) / max(holds_own.shape[1], 1)
    scores: Floats = (of_ranked + of_own) / np.maximum(sizes, 1) ** BREADTH
    return scores
