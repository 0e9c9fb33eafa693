"""How well each method finds a hidden folder's owner, its community and its collections.

Usage: recommend_quality.py DIR..., each in the format of `cyclades recommend batch`. For
collections, records need a `collection`. Hidden records leave all of their group's folders.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from core import home
from recommend.engine import evaluation, files, groups, paper, vectors
from recommend.engine.fusion import Fusion
from recommend.engine.library import Library, Targets, Topics
from recommend.engine.methods import Recommender


def members_by(keys):
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    rows.pop(None, None)
    return vectors.from_rows(list(rows.values()), 1.0, len(keys))


def table_one(ranks):
    """The paper's measures. Each case has one right user, so precision is recall over n."""
    print(
        "  users     "
        + "".join(f"  P@{n:<2}  R@{n:<2} F1@{n:<2}" for n in (1, 2, 5, 10))
        + "  mean rank  unranked  reciprocal"
    )
    for method, own in ranks.items():
        cells = (
            (recall / n, recall, 2 * recall / (n + 1))
            for n in (1, 2, 5, 10)
            for recall in [(own <= n).mean()]
        )
        measures = "".join(f"  {p:.2f}  {r:.2f}  {f:.2f} " for p, r, f in cells)
        mean_rank, unranked = own[np.isfinite(own)].mean(), np.isinf(own).mean()
        print(f"  {method:10}{measures} {mean_rank:9.1f} {unranked:9.0%} {(1 / own).mean():11.3f}")


def communities(catalogue, data):
    """Each tree is a community."""
    roots = np.arange(len(data.parents))
    while (above := data.parents[roots] >= 0).any():
        roots = np.where(above, data.parents[roots], roots)
    members = members_by(roots.tolist())
    ranks = evaluation.group_ranks(
        catalogue, data.ratings, data.parents, members, ("default", "paper")
    )
    remaining, asked, right = evaluation.hide_folders(data.ratings, data.parents, members, 600)
    sizes = members @ np.diff(remaining.indptr)
    ranks["size"] = evaluation.ranks(sizes * ~evaluation.holders(asked, remaining, members), right)
    print(
        f"  communities, reciprocal rank over {len(right)} folders:",
        *(f"{m} {(1 / r).mean():.3f}" for m, r in ranks.items()),
    )


def collections(catalogue, data, labels):
    """An owner's records are one folder, less a hidden fifth, whose collections are the answers."""
    rng, holds = np.random.default_rng(0), members_by(labels)
    sizes, of_record = holds.sum(axis=1), holds.T.tocsr()
    holders = (holds @ vectors.with_data(catalogue.terms, np.ones(catalogue.terms.nnz))).tocsc()
    owned = members_by(data.owners) @ data.ratings
    recommender = Recommender(catalogue, Library.empty(len(labels)), np.zeros(0, int), Fusion())
    found = defaultdict(list)
    for row in rng.permutation(np.flatnonzero(np.diff(owned.indptr) >= 5))[:600]:
        records = rng.permutation(vectors.columns_of(owned, row))
        hidden, own = np.split(records, [round(len(records) / 5)])
        targets = Targets(
            vectors.from_rows([own.tolist()], 3.0, len(labels)), np.zeros((1, 0), bool)
        )
        topics = Topics(catalogue, targets.ratings)
        [ranked], _ = recommender.records("default", targets, topics, 100)
        scores = {
            "default": groups.collections(
                *(of_record[part].T.toarray() > 0 for part in (own, ranked)), sizes
            ),
            "paper": paper.cori(
                holders[:, topics.profiles.indices].toarray(), sizes, topics.profiles.data
            ),
            "size": sizes,
        }
        right = of_record[hidden].indices
        for method, own_scores in scores.items():
            found[method].append(
                (1 / evaluation.ranks(np.tile(own_scores, (len(right), 1)), right)).mean()
            )
    print(
        f"  collections, reciprocal rank over {len(found['size'])} folders:",
        *(f"{m} {np.mean(r):.3f}" for m, r in found.items()),
    )


for folder in map(Path, sys.argv[1:]):
    data = files.read(folder)
    catalogue = files.catalogue_of(data.texts, home.prepare())
    ranks = evaluation.group_ranks(catalogue, data.ratings, data.parents, members_by(data.owners))
    print(f"{folder.name}: {len(ranks['default'])} hidden folders")
    table_one(ranks)
    if (data.parents >= 0).any():
        communities(catalogue, data)
    with (folder / "records.jsonl").open() as lines:
        if any(labels := [json.loads(line).get("collection") for line in lines]):
            collections(catalogue, data, labels)
