"""Finds candidates for a block of folders, and measures each by terms, meaning and co-filing."""

from dataclasses import dataclass

import numpy as np

from recommend.engine import vectors
from recommend.engine.library import LIKED_FROM, Catalogue, Library, Targets, Topics, liking
from recommend.engine.vectors import Floats, Ints, Matrix

NEIGHBOURS, ALIKE_NEIGHBOURS, CLOSEST_NEIGHBOURS, SEEDS = 150, 50, 30, 15
BY_CONTENT, BY_VOTES = 60, 100
MOST_COMPARED = 200
BENEFIT_OF_DOUBT = 0.75  # Nearness to a liked record cancels this much nearness to a disliked one.
# As in RP3beta: a record that many hold, or a folder that holds much, says less.
ALPHA, BETA = 0.6, 0.3

# Sums of the weights of folders that hold the candidate.
VOTES = ("walk", "kin", "onward", "alike")
# Cosines: to the folder's profile and centre, to its nearest records, and to its neighbours'.
COSINES = (
    "terms",
    "meaning",
    "nearest",
    "nearest_three",
    "kin_terms",
    "kin_meaning",
    "alike_meaning",
)


@dataclass
class Measured:
    """Arrays have a row a target and a column a candidate."""

    records: Ints  # Padded with -1.
    signals: dict[str, Floats]
    holders: Floats
    lengths: Ints
    sizes: Ints  # Of the targets.
    aversion: Floats  # How near it is to something disliked, rather than to something liked.
    lenders: Matrix  # By target and library folder: those that had a say.


def measure(
    catalogue: Catalogue,
    library: Library,
    targets: Targets,
    topics: Topics,
    *,
    only_new: bool = False,
    count: int = BY_CONTENT,
) -> Measured:
    """`only_new` takes candidates from the catalogue alone, as nobody has filed them yet."""
    liked = liking(targets.ratings)
    centres = None if topics.centres is None else vectors.unit(topics.centres)
    held = targets.excluded
    walk, alike = _walk(library, targets, liked), _alike(library, targets, topics, centres)
    kin = vectors.with_data(walk, vectors.scaled_rows(walk, vectors.row_maxima(walk)).data ** 3)
    lenders, voters = walk + alike, {}
    found = [catalogue.closest(topics.profiles, centres, held, count * 2 if only_new else count)]
    if not only_new:
        votes = walk @ library.liked
        spread = np.maximum(library.holders[votes.indices], 1) ** -BETA
        walked = without(vectors.with_data(votes, votes.data * spread), held)
        walked = vectors.heaviest(walked, BY_VOTES)
        onward = _walk(library, targets, vectors.heaviest(walked, SEEDS))
        lenders, voters = (
            lenders + onward,
            dict(zip(VOTES, (walk, kin, onward, alike), strict=True)),
        )
        found += [
            vectors.top_of_sparse(walked, BY_VOTES),
            vectors.top_of_sparse(without(alike @ library.liked, held), count),
        ]
    records = _distinct(np.hstack(found))
    ids: Ints
    ids, places = np.unique(
        np.maximum(records, records.max() * (records < 0)).clip(0), return_inverse=True
    )
    places = places.reshape(records.shape)
    terms, meanings = catalogue.describe(ids)
    signals: dict[str, Floats] = {
        name: np.zeros(records.shape, np.float32) for name in VOTES + COSINES
    }
    if voters:
        sums = vectors.products_at(list(voters.values()), library.liked_by[ids], places)
        signals |= zip(voters, sums, strict=True)
    holders = library.holders[ids][places]
    if targets.counted is not None:
        holders = holders - (np.take_along_axis(targets.counted[:, ids].toarray(), places, 1) > 0)
    signals["walk"] *= np.maximum(holders, 1) ** -BETA
    kin_profiles = vectors.heaviest(vectors.heaviest(kin, CLOSEST_NEIGHBOURS) @ library.profiles)
    profiles = [
        vectors.widened(vectors.unit_rows(own), terms.shape[1])
        for own in (topics.profiles, kin_profiles)
    ]
    signals["terms"], signals["kin_terms"] = vectors.products_at(profiles, terms, places)
    if centres is not None and meanings is not None:
        around = [
            np.zeros_like(centres)
            if library.directions is None
            else vectors.unit(weights @ library.directions)
            for weights in (walk, alike)
        ]
        _compare_meanings(signals, topics, np.stack([centres, *around], 1), meanings, places)
    aversion = _aversion(catalogue, targets, topics, terms, meanings, places)
    signals = {name: values * (records >= 0) for name, values in signals.items()}
    sizes = np.diff(liked.indptr)
    return Measured(
        records, signals, holders, np.diff(terms.indptr)[places], sizes, aversion, lenders
    )


def reach(library: Library, start: Matrix) -> Floats:
    """How much of a walk from these records arrives at each folder."""
    spread = start.data * np.maximum(library.holders[start.indices], 1) ** -ALPHA
    reached: Floats = (vectors.with_data(start, spread) @ library.liked_by).toarray()
    return reached * library.sizes**-ALPHA


def _walk(library: Library, targets: Targets, start: Matrix) -> Matrix:
    reached = reach(library, start) * targets.allowed
    return vectors.kept(reached, vectors.top(reached, NEIGHBOURS))


def likeness(library: Library, topics: Topics, centres: Floats | None) -> Floats:
    """Of each target to each folder, by content."""
    by_terms = library.content_similarity(topics.profiles)
    if centres is None or library.directions is None:
        return by_terms
    both: Floats = (by_terms + np.maximum(centres @ library.directions.T, 0)) / 2
    return both


def _alike(library: Library, targets: Targets, topics: Topics, centres: Floats | None) -> Matrix:
    alike = likeness(library, topics, centres) * targets.allowed
    return vectors.kept(alike**2 * library.sizes**-BETA, vectors.top(alike, ALIKE_NEIGHBOURS))


def without(scores: Matrix, held: Matrix) -> Matrix:
    rest = scores - vectors.with_data(held, np.full(held.nnz, 1e9))
    return vectors.without_cells(rest, rest.data <= 0)


def _distinct(records: Ints) -> Ints:
    records = np.sort(records, axis=1)
    records[:, 1:][records[:, 1:] == records[:, :-1]] = -1
    records = -np.sort(-records, axis=1)
    return records[:, : max((records >= 0).sum(axis=1).max(), 1)]


def _compare_meanings(
    signals: dict[str, Floats], topics: Topics, centres: Floats, meanings: Floats, places: Ints
) -> None:
    assert topics.meanings is not None
    for row in range(len(places)):
        if len(own := topics.liked_in(row)[-MOST_COMPARED:]):
            known = np.vstack([centres[row], topics.meanings[own]])
            cosines = (meanings.take(places[row], 0) @ known.T).T
            for name, values in zip(
                ("meaning", "kin_meaning", "alike_meaning"), cosines, strict=False
            ):
                signals[name][row] = values
            nearest = np.sort(cosines[3:], axis=0)[-3:]
            signals["nearest"][row], signals["nearest_three"][row] = (
                nearest[-1],
                nearest.mean(axis=0),
            )


def _aversion(
    catalogue: Catalogue,
    targets: Targets,
    topics: Topics,
    candidates: Matrix,
    meanings: Floats | None,
    places: Ints,
) -> Floats:
    aversion = np.zeros(places.shape, np.float32)
    disliked = vectors.without_cells(targets.ratings, targets.ratings.data >= LIKED_FROM)
    if targets.dismissed is not None:
        disliked = disliked + targets.dismissed

    def nearest(terms: Matrix, own_meanings: Floats | None, row: int) -> Floats:
        cosines = (
            vectors.widened(terms, candidates.shape[1]) @ candidates[places[row]].T
        ).toarray()
        if meanings is not None and own_meanings is not None:
            cosines = (cosines + own_meanings @ meanings[places[row]].T) / 2
        cosines[cosines > 0.999] = 0  # One member's dismissal must not hide it from the others.
        highest: Floats = cosines.max(axis=0, initial=0)
        return highest

    for row in np.flatnonzero(np.diff(disliked.indptr)).tolist():
        bad_terms, bad_meanings = catalogue.describe(
            vectors.columns_of(disliked, row)[-MOST_COMPARED:]
        )
        own = topics.liked_in(row)[-MOST_COMPARED:]
        good = nearest(
            topics.terms[own], None if topics.meanings is None else topics.meanings[own], row
        )
        bad = nearest(bad_terms[:, : candidates.shape[1]], bad_meanings, row)
        aversion[row] = np.maximum(bad - BENEFIT_OF_DOUBT * good, 0)
    return aversion
