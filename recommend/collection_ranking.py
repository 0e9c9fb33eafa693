"""Which collections are worth searching for a folder."""

from typing import Any

import numpy as np
from django.db.models import BigIntegerField, Q
from django.db.models.functions import Coalesce

from catalog.models import Collection, Record
from recommend.engine import groups, paper, vectors
from recommend.engine.library import LIKED_FROM
from recommend.profiles import Subject
from search import collections, engine

KEPT = 20
MOST_DEFINED = 200


def rank(subject: Subject, ranked: list[int], method: str) -> list[dict[str, Any]]:
    """Each with how many of the folder's best recommendations, and of its own records, it holds."""
    owner = (
        Q(pk__in=[])
        if subject.folder.is_shared
        else Q(owner__memberships__root=subject.folder.root_id)
    )
    usable = (
        Collection.objects.filter(Q(is_shared=True) | owner).select_related("archive").distinct()
    )
    if subject.catalogue.without_samples:
        usable = usable.exclude(archive__is_sample=True)
    found = [
        *usable.exclude(archive=None),
        *usable.filter(archive=None).order_by("-pk")[:MOST_DEFINED],
    ]
    own = [pk for pk, rating in subject.ratings if rating >= LIKED_FROM]
    ids, scope = own + ranked, engine.Scope()
    sources = Record.objects.filter(Q(pk__in=ids) | Q(work__in=ids))
    held = set(
        sources.values_list(Coalesce("work", "pk", output_field=BigIntegerField()), "archive")
    )
    holds, sizes = np.zeros((len(found), len(ids)), bool), np.zeros(len(found))
    for row, collection in enumerate(found):
        if collection.archive:
            holds[row] = [(pk, collection.archive_id) in held for pk in ids]
            sizes[row] = collection.archive.record_count
        else:
            holds[row] = np.isin(
                ids, engine.matching_among(tree := collections.tree(collection), ids)
            )
            sizes[row] = engine.find(tree, scope, 1).count if holds[row].any() else 0
    of_own, of_ranked = holds[:, : len(own)], holds[:, len(own) :]
    if method == "paper" and found:
        scores = _cori(subject, found, sizes)
    else:
        scores = groups.collections(of_own, of_ranked, sizes)
    return [
        {
            "id": found[row].pk,
            "own": int(of_own[row].sum()),
            "ranked": int(of_ranked[row].sum()),
            "of": len(ranked),
        }
        for row in vectors.best(scores * holds.any(axis=1), KEPT).tolist()
    ]


def _cori(subject: Subject, found: list[Collection], sizes: vectors.Floats) -> vectors.Floats:
    """The paper selects among archives only."""
    weights = subject.catalogue.terms.weights(subject.topics.profiles)
    counts = [engine.holders_by_archive(term) for term in weights]
    holders = np.array(
        [[by_archive.get(c.archive_id or 0, 0) for by_archive in counts] for c in found], float
    )
    return paper.cori(holders, sizes, np.array([*weights.values()]))
