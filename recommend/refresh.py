"""Computes folders' profiles and their four kinds of recommendation, and stores them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from django.utils import timezone

from core import counters, jobs
from folders.models import Folder
from recommend import collection_ranking, privacy, shelf
from recommend.engine import vectors
from recommend.engine.fusion import Fusion
from recommend.engine.library import Library, Targets, liking
from recommend.engine.signals import reach
from recommend.engine.vectors import Ints, Matrix
from recommend.models import FILED, Kind, Profile, Recommendations
from recommend.profiles import Subject, save_unless_outdone
from recommend.shelf import Grouping, Snapshot
from recommend.stored_catalogue import NotEmbedded, StoredCatalogue

RECORDS_KEPT, GROUPS_KEPT = 100, 30
TERMS_IN_REASON, RECORDS_IN_REASON = 3, 2
RELATED = 0.1  # The least CSim of a folder that shares no record.
CLOSE = 0.08  # Below this cosine, a reason does not call two records close.

Entry = dict[str, Any]


def refresh(folders: Iterable[Folder], may_embed: float) -> list[Folder]:
    """Returns those that had to make do with terms, as too much was still to embed."""
    folders, unfinished = list(folders), []
    with shelf.taken() as current:
        for folder in folders:
            jobs.pause()
            try:
                _store_profile(Subject.read(folder, current.catalogue(may_embed)))
            except NotEmbedded:
                _store_profile(Subject.read(folder, current.catalogue(None)))
        snapshots = cache(lambda with_sample: current.snapshot(with_sample=with_sample))
        for folder in folders:
            jobs.pause()
            snapshot = snapshots(not privacy.holds_real_records(folder))
            try:
                found = _recommend(folder, current.catalogue(may_embed), snapshot)
            except NotEmbedded:
                found = _recommend(folder, current.catalogue(None), snapshot)
                unfinished.append(folder)
            save_unless_outdone(found)
    return unfinished


def _store_profile(subject: Subject) -> None:
    folder = subject.folder
    before = Profile.objects.filter(folder=folder).values_list("ratings", flat=True).first() or []
    shown = Recommendations.objects.filter(folder=folder).values_list("lists", flat=True).first()
    if save_unless_outdone(subject.profile()) and shown:
        added = dict(subject.ratings).keys() - dict(before).keys()
        if taken := len(added & {entry["id"] for entry in shown[Kind.RECORDS]}):
            counters.add(FILED, taken)


def _recommend(folder: Folder, catalogue: StoredCatalogue, snapshot: Snapshot) -> Recommendations:
    subject = Subject.read(folder, replace(catalogue, unlisted=snapshot.unlisted), snapshot.width)
    topics = subject.topics
    stored = Recommendations(
        folder=folder, as_of_event=subject.as_of_event, computed_at=timezone.now()
    )
    stored.lists, stored.by_content, stored.lenders = {kind: [] for kind in Kind.values}, [], []
    if not topics.profiles.nnz:
        return stored
    recommender = snapshot.recommender(subject.catalogue)
    targets = replace(subject.targets, allowed=snapshot.allowed_for(folder))
    [ranking], lenders = recommender.records(
        snapshot.setup.record_method, targets, topics, RECORDS_KEPT
    )
    alone = replace(recommender, library=Library.empty(snapshot.width), fusion=Fusion())
    [by_content] = (
        alone.records("default", subject.targets, topics, RECORDS_KEPT)[0]
        if lenders.nnz
        else [ranking]
    )
    spelt = subject.profile().spellings
    evidence = _record_evidence(subject, np.union1d(ranking, by_content), spelt)
    stored.lenders = snapshot.folders[lenders.indices].tolist()
    stored.by_content = [evidence[pk] for pk in by_content.tolist()]
    stored.lists = {
        Kind.RECORDS: [evidence[pk] for pk in ranking.tolist()],
        Kind.USERS: _groups(subject, snapshot, snapshot.users, targets, spelt),
        Kind.COMMUNITIES: _groups(subject, snapshot, snapshot.communities, targets, spelt),
        Kind.COLLECTIONS: collection_ranking.rank(
            subject, by_content.tolist(), snapshot.setup.record_method
        ),
    }
    return stored


def _record_evidence(subject: Subject, records: Ints, spelt: dict[str, str]) -> dict[int, Entry]:
    """For each record, the folder's own that it is closest to, and the terms that they share."""
    terms, meanings = subject.catalogue.describe(records)
    topics, own = subject.topics, subject.topics.liked_in(0)
    closeness = (terms @ vectors.widened(topics.terms[own], terms.shape[1]).T).toarray()
    if meanings is not None and topics.meanings is not None:
        closeness = (closeness + meanings @ topics.meanings[own].T) / 2
    shared = _shared_terms(subject, terms, spelt)
    return {
        pk: {
            "id": pk,
            "terms": shared[row],
            "like": topics.records[
                own[vectors.best(closeness[row] - CLOSE, RECORDS_IN_REASON)]
            ].tolist(),
        }
        for row, pk in enumerate(records.tolist())
    }


def _groups(
    subject: Subject,
    snapshot: Snapshot,
    grouping: Grouping,
    targets: Targets,
    spelt: dict[str, str],
) -> list[Entry]:
    if not grouping.ids:
        return []
    library = snapshot.library
    # Any two folders share some words, so the best of a few strangers would be shown otherwise.
    is_near = (library.content_similarity(subject.topics.profiles)[0] >= RELATED) | (
        reach(library, liking(targets.ratings))[0] > 0
    )
    is_related = grouping.members @ is_near > 0
    rows = vectors.best(grouping.score(targets, subject.topics)[0] * is_related, GROUPS_KEPT)
    members = grouping.members[rows]
    shared = _shared_terms(subject, members @ library.profiles, spelt)
    return [
        {
            "id": grouping.ids[row],
            "terms": shared[place],
            "lenders": snapshot.folders[vectors.columns_of(members, place)].tolist(),
        }
        for place, row in enumerate(rows.tolist())
    ]


def _shared_terms(subject: Subject, others: Matrix, spelt: dict[str, str]) -> list[list[str]]:
    width = len(subject.catalogue.terms)
    both = (
        vectors.widened(others, width)
        .multiply(vectors.widened(subject.topics.profiles, width))
        .tocsr()
    )
    heaviest = (
        list(subject.catalogue.terms.weights(both, row))[:TERMS_IN_REASON]
        for row in range(both.shape[0])
    )
    return [[spelt.get(term, term) for term in terms] for terms in heaviest]
