"""Every method by name, for the portal, the batch command and the benchmarks alike."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from recommend.engine import paper, records, vectors
from recommend.engine.fusion import Fusion
from recommend.engine.groups import Groups
from recommend.engine.library import UNRATED, Catalogue, Library, Targets, Topics
from recommend.engine.shrinkage import Shrinkage
from recommend.engine.signals import BY_CONTENT, measure, without
from recommend.engine.vectors import Floats, Ints, Matrix


@dataclass
class Recommender:
    catalogue: Catalogue
    library: Library
    parents: Ints  # Of each library folder, as a row; -1 for a root.
    fusion: Fusion

    def records(
        self, method: str, targets: Targets, topics: Topics, count: int, *, only_new: bool = False
    ) -> tuple[list[Ints], Matrix]:
        """Each target's ranking, and by target and library folder, those that had a say."""
        if method == "default":
            measured = measure(
                self.catalogue,
                self.library,
                targets,
                topics,
                only_new=only_new,
                count=max(BY_CONTENT, count // 2),
            )
            return records.ranked(
                measured.records, self.fusion.scores(measured), count
            ), measured.lenders
        similar = paper.neighbours(self._plain, targets, paper.profiles(topics))
        pooled = without(paper.records(self._plain, similar), targets.excluded)
        rows = (
            slice(start, end) for start, end in zip(pooled.indptr, pooled.indptr[1:], strict=False)
        )
        return [pooled.indices[row][vectors.best(pooled.data[row], count)] for row in rows], similar

    def groups(self, method: str, members: Matrix) -> GroupScorer:
        """Scores users or, with the methods of records, communities."""
        if method == "default":
            return Groups(self.library, members).scores
        groups = Groups(self._plain, members)

        def score(targets: Targets, topics: Topics) -> Floats:
            if method == "paper-4":
                return self._shrinkage.scores(groups, topics)
            own = paper.profiles(topics)
            similar = paper.neighbours(self._plain, targets, own)
            if method == "paper":
                return paper.communities(groups, similar)
            return paper.users(int(method[-1]), groups, similar, own)

        return score

    @cached_property
    def _plain(self) -> Library:
        """The paper's profiles ignore ratings, so those of rated folders are made anew."""
        ratings = self.library.ratings
        rated = np.unique(vectors.row_of_cells(ratings)[ratings.data != UNRATED])
        if not len(rated):
            return self.library
        plain = paper.profiles(Topics(self.catalogue, ratings[rated]))
        order = np.arange(ratings.shape[0])
        order[rated] = len(order) + np.arange(len(rated))
        stacked = sp.vstack(
            [vectors.widened(self.library.profiles, plain.shape[1]), plain], format="csr"
        )
        return replace(self.library, profiles=stacked[order])

    @cached_property
    def _shrinkage(self) -> Shrinkage:
        ratings = self.library.ratings
        # A folder that does not count must not reach others through its ancestors.
        counted = vectors.without_cells(
            ratings, ~self.library.is_public[vectors.row_of_cells(ratings)]
        )
        topics = Topics(self.catalogue, counted)
        return Shrinkage(
            topics.own, topics.terms, self.parents, len(np.unique(topics.terms.indices))
        )


GroupScorer = Callable[[Targets, Topics], Floats]
