"""Measures the methods on a library's own folders, with the answers hidden."""

import numpy as np

from recommend.engine import records, vectors
from recommend.engine.choices import RECORD_METHODS, USER_METHODS
from recommend.engine.fusion import Fusion
from recommend.engine.library import BLOCK, UNRATED, Catalogue, Targets, Topics, library_of
from recommend.engine.methods import Recommender
from recommend.engine.vectors import Flags, Floats, Ints, Matrix

TOP = 20
SMALLEST_HIDDEN = 3


def record_recall(recommender: Recommender, rows: Ints, block: int = BLOCK) -> dict[str, float]:
    """The share of each folder's hidden records that is among the first 20, by method."""
    shares: dict[str, list[float]] = {method: [] for method in RECORD_METHODS}
    for targets, hidden in records.held_out(recommender.library, rows, len(rows), 1, block):
        topics = Topics(recommender.catalogue, targets.ratings)
        for method, own in shares.items():
            rankings, _ = recommender.records(method, targets, topics, TOP)
            own += (
                np.isin(wanted, found).mean()
                for wanted, found in zip(hidden, rankings, strict=True)
            )
    return {method: float(np.mean(own)) for method, own in shares.items() if own}


def hide_folders(
    ratings: Matrix, parents: Ints, members: Matrix, most: int
) -> tuple[Matrix, Matrix, Ints]:
    """Takes leaf folders from groups or, if a group has one folder, five of its records.

    They leave all of that group's folders, so nothing leaks into its profile. Returns what
    remains, what was hidden, and whose each was.
    """
    rng, has_children = np.random.default_rng(0), set(parents.tolist())
    rows = [vectors.columns_of(ratings, row).tolist() for row in range(ratings.shape[0])]
    hidden: list[list[int]] = []
    groups = []
    for group in rng.permutation(members.shape[0]):
        own = [row for row in vectors.columns_of(members, group) if rows[row]]
        total = len({record for row in own for record in rows[row]})
        leaves = [rows[row] for row in rng.permutation(own) if row not in has_children]
        choices = [rng.permutation(rows[own[0]])[:5].tolist()] if len(own) == 1 else leaves
        spare = total / 2 if len(own) == 1 else total / 3
        for taken in choices:
            if SMALLEST_HIDDEN <= len(taken) <= spare and len(hidden) < most:
                spare -= len(taken)
                for row in own:
                    rows[row] = [record for record in rows[row] if record not in taken]
                hidden.append(sorted(taken))
                groups.append(group)
    remaining, asked = (
        vectors.from_rows(part, UNRATED, ratings.shape[1]) for part in (rows, hidden)
    )
    return remaining, asked, np.array(groups, int)


def group_ranks(
    catalogue: Catalogue,
    ratings: Matrix,
    parents: Ints,
    members: Matrix,
    methods: tuple[str, ...] = USER_METHODS,
    most: int = 600,
) -> dict[str, Floats]:
    """By method, the rank from 1 of each hidden folder's group; infinite if it is not ranked."""
    remaining, asked, groups = hide_folders(ratings, parents, members, most)
    if not len(groups):
        return {}
    recommender = Recommender(catalogue, library_of(catalogue, remaining), parents, Fusion())
    targets, topics = (
        Targets(asked, np.ones((len(groups), ratings.shape[0]), bool)),
        Topics(catalogue, asked),
    )
    is_rival = ~holders(asked, remaining, members)
    return {
        method: ranks(recommender.groups(method, members)(targets, topics) * is_rival, groups)
        for method in methods
    }


def holders(asked: Matrix, remaining: Matrix, members: Matrix) -> Flags:
    """Groups that hold a hidden record are good answers that cannot be the right one, so no
    method is charged for ranking them."""
    return np.asarray((asked @ (members @ remaining).T).toarray() > 0)


def ranks(scores: Floats, right: Ints) -> Floats:
    own = scores[np.arange(len(right)), right]
    return np.where(own > 0, (scores >= own[:, None]).sum(axis=1), np.inf)
