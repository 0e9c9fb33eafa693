"""Recall@20 of hidden records in four situations, against tf-idf, RP3beta, EASE and the paper.

Usage: recommend_recall.py DIR, in the format of `cyclades recommend batch`.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from core import home
from recommend.engine import files, vectors
from recommend.engine.library import UNRATED

TOP, EASE_PENALTY = 20, 30


def situations(data):
    """Each with the records that every folder shows, those that it hides, and which are new."""
    rng, (count, width) = np.random.default_rng(0), data.ratings.shape
    whole = [rng.permutation(vectors.columns_of(data.ratings, row)) for row in range(count)]
    hidden = [own[: len(own) // 5] for own in whole]
    shown = [own[len(own) // 5 :] for own in whole]
    yield "warm", shown, hidden, None
    few = [own if row % 3 else own[:3] for row, own in enumerate(shown)]
    yield "small", few, [own[:0] if row % 3 else own for row, own in enumerate(hidden)], None
    is_new = rng.random(width) < 0.2
    yield "new", [own[~is_new[own]] for own in whole], [own[is_new[own]] for own in whole], is_new
    early = rng.choice(np.flatnonzero([*map(len, hidden)]), 300, replace=False)
    yield "young", [shown[row] for row in early], [hidden[row] for row in early], None


def peers(held, terms, is_new):
    """By name, what scores all records for some rows of `held`."""
    found = {"tf-idf": lambda rows: (held[rows] @ terms @ terms.T).toarray()}
    if is_new is not None:
        return found
    holders = np.maximum(held.sum(axis=0), 1)
    outward, back = (vectors.mean_rows(step).power(0.6) for step in (held.T.tocsr(), held))
    found["RP3beta"] = lambda rows: (held[rows] @ outward @ back).toarray() / holders**0.3
    # EASE by ridge regression over folders, which are fewer than records.
    kernel = (held @ held.T).toarray() + EASE_PENALTY * np.eye(held.shape[0], dtype=np.float32)
    fitted = np.linalg.inv(kernel) @ held
    leverage = held.multiply(fitted).sum(axis=0)
    found["EASE"] = lambda rows: fitted[rows] / (leverage - 1)
    return found


def rankings_by(score, held, targets, is_new):
    for rows in np.array_split(targets, len(targets) // 500 + 1):
        barred = held[rows].toarray() > 0 if is_new is None else ~is_new
        yield from np.argpartition(np.where(barred, np.inf, -score(rows)), TOP)[:, :TOP]


data = files.read(Path(sys.argv[1]))
terms, width = files.catalogue_of(data.texts, None).terms, len(data.record_ids)
for name, shown, hidden, is_new in situations(data):
    held = vectors.from_rows([sorted(own) for own in shown], 1.0, width)
    targets = np.flatnonzero(
        [len(a) >= 3 and len(b) > 0 for a, b in zip(shown, hidden, strict=True)]
    )
    split = replace(
        data,
        record_ids=range(width),
        folder_ids=range(len(shown)),
        parents=np.full(len(shown), -1),
        ratings=held * UNRATED,
        targets=targets,
        is_new=is_new,
    )
    rankings = {
        method: [
            found
            for _, found in files.recommend(
                split, "records", method, TOP, is_new is not None, home.prepare()
            )
        ]
        for method in ("default", "paper")
    }
    for method, score in peers(held, terms, is_new).items():
        rankings[method] = rankings_by(score, held, targets, is_new)
    recall = {
        method: np.mean(
            [np.isin(hidden[row], found).mean() for row, found in zip(targets, own, strict=True)]
        )
        for method, own in rankings.items()
    }
    ours, *others = recall.values()
    print(
        f"{name}:",
        *(f"{method} {value:.3f}," for method, value in recall.items()),
        f"ratio {ours / max(others):.2f}",
    )
