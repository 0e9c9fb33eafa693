"""The methods of Avancini and Straccia (2005); docs/recommendations.md settles its gaps."""

import numpy as np

from recommend.engine import vectors
from recommend.engine.groups import Groups
from recommend.engine.library import UNRATED, Library, Targets, Topics
from recommend.engine.vectors import Floats, Matrix

ALPHA = 0.5
NEIGHBOURS = 100


def profiles(topics: Topics) -> Matrix:
    """The plain mean of each folder's records, whatever their ratings, cut to 100 terms."""
    own = vectors.with_data(topics.own, np.ones(topics.own.nnz))
    return vectors.heaviest(vectors.mean_rows(own) @ topics.terms)


def rating_similarity(library: Library, targets: Targets) -> Floats:
    """RSim: Pearson's r over the records that both hold; 0 with fewer than two or no variance."""
    if (targets.ratings.data == UNRATED).all():
        return np.zeros(targets.allowed.shape)
    ours, theirs = (ratings.astype(np.float64) for ratings in (targets.ratings, library.ratings))

    def total(own_power: int, other_power: int) -> Floats:
        first, second = ours.copy(), theirs.copy()
        first.data, second.data = first.data**own_power, second.data**other_power
        return (first @ second.T).toarray()

    shared, own, other = total(0, 0), total(1, 0), total(0, 1)
    own_spread, other_spread = shared * total(2, 0) - own**2, shared * total(0, 2) - other**2
    is_defined = (own_spread > 1e-6) & (other_spread > 1e-6)
    spread = np.sqrt(np.where(is_defined, own_spread * other_spread, 1))
    return np.where(is_defined, (shared * total(1, 1) - own * other) / spread, 0)


def neighbours(library: Library, targets: Targets, own_profiles: Matrix) -> Matrix:
    """Sim to the 100 most similar folders."""
    content = library.content_similarity(own_profiles)
    similarity = (
        ALPHA * content + (1 - ALPHA) * rating_similarity(library, targets)
    ) * targets.allowed
    return vectors.kept(similarity, vectors.top(similarity, NEIGHBOURS))


def records(library: Library, similar: Matrix) -> Matrix:
    """Summed Sim of the neighbours that hold each record, weighted by their rating."""
    return similar @ library.ratings / UNRATED


def communities(groups: Groups, similar: Matrix) -> Floats:
    return (similar @ groups.members.T).toarray()


def users(algorithm: int, groups: Groups, similar: Matrix, own_profiles: Matrix) -> Floats:
    """Algorithms 1 to 3; the fourth is in `shrinkage`."""
    hits = communities(groups, vectors.with_data(similar, np.ones(similar.nnz)))
    if algorithm == 1:
        return hits * communities(groups, similar)
    content = groups.as_folders.content_similarity(own_profiles)
    return content * (hits > 0) if algorithm == 2 else content


def cori(holders: Floats, sizes: Floats, weights: Floats) -> Floats:
    """Source selection by CORI: `holders` counts records by collection and term of the profile."""
    collections = len(sizes)
    frequency = holders / (holders + 50 + 150 * (sizes / np.maximum(sizes.mean(), 1))[:, None])
    rarity = np.log((collections + 0.5) / np.maximum((holders > 0).sum(axis=0), 1)) / np.log(
        collections + 1
    )
    belief: Floats = (frequency * rarity) @ weights
    return belief
