"""Fits the default method to this install, and measures every method, on its public folders."""

import math

import numpy as np
from django.utils import timezone

from recommend import shelf
from recommend.engine import evaluation, records, vectors
from recommend.engine.fusion import FEATURES
from recommend.models import Setup

CASES, MEASURED, MOST_USERS, BLOCK = 600, 200, 300, 8


def tune_and_measure() -> None:
    with shelf.taken() as shared:
        own = shelf.Shelf()  # This takes minutes, during which others need the shared one.
        own.nearby = shared.nearby
    snapshot = own.snapshot(with_sample=False)
    library, catalogue = snapshot.library, own.catalogue(math.inf)
    rng = np.random.default_rng(0)
    rows = rng.permutation(
        np.flatnonzero(library.is_public & (library.sizes >= records.SMALLEST_FOLDER))
    )
    fitted = None
    if len(records.teachers(library)):
        weights = vars(records.tune(catalogue, library, CASES, BLOCK))
        fitted = {
            "features": FEATURES,
            "has_meaning": bool(catalogue.projection),
            "weights": {name: values.tolist() for name, values in weights.items()},
        }
    Setup.change(fusion=fitted)
    snapshot.setup = Setup.current()
    recall = evaluation.record_recall(snapshot.recommender(catalogue), rows[:MEASURED], BLOCK)

    members = snapshot.users.members[rng.permutation(len(snapshot.users.ids))[:MOST_USERS]]
    is_theirs = np.isin(np.arange(len(snapshot.folders)), members.indices)
    theirs = vectors.without_cells(
        library.ratings, ~is_theirs[vectors.row_of_cells(library.ratings)]
    )
    ranks = evaluation.group_ranks(catalogue, theirs, snapshot.parents, members)
    measured = {
        "records": {"cases": min(len(rows), MEASURED), "recall": recall},
        "users": {
            "cases": len(ranks.get("default", ())),
            "recall": {name: float((own <= 5).mean()) for name, own in ranks.items()},
        },
    }
    Setup.change(evaluation=measured, evaluated_at=timezone.now())
