"""The engine is imported inside each task, so that only workers pay for loading it."""

import math
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from catalog import store
from catalog.models import Record
from core import clock, counters, jobs, processes
from core.scheduler import TICK_SECONDS, every
from folders import events
from folders.models import Event, Folder, Item
from recommend import contacts  # noqa: F401  Workers write its mail.
from recommend.models import Profile, Recommendations, Setup

FULL_RUN_INTERVAL = timedelta(hours=6)
TUNING_INTERVAL = timedelta(days=1)
SHARD_SIZE = 100
NEXT_FOLDER = "recommend.next_folder"  # Where the periodic run stands, or 0.
EMBEDDED_AT_ONCE = 40  # What a short job may embed without keeping others waiting.
MAX_SHORT_REFRESH_COUNT = 10  # With more outdated folders, a tree goes to the long queue.
REFRESH_BATCH_SIZE = 50
BACKLOG_SLICE, BACKLOG_STEP = 5000, 250


@jobs.task("recommend.folder")
def refresh_folder(folder_id: int) -> None:
    from recommend.refresh import refresh

    if refresh(Folder.objects.filter(pk=folder_id), EMBEDDED_AT_ONCE):
        refresh_fully.enqueue(folder_id)


@jobs.task("recommend.folder_fully", jobs.LONG)
def refresh_fully(folder_id: int) -> None:
    from recommend.refresh import refresh

    refresh(Folder.objects.filter(pk=folder_id), math.inf)


@jobs.task("recommend.tree")
def refresh_tree(root_id: int) -> None:
    """One job for all changes in a tree, so that a bulk change cannot fill the short queue."""
    from recommend.refresh import refresh

    folders = _get_outdated_folders(root_id)[: MAX_SHORT_REFRESH_COUNT + 1]
    if len(folders) > MAX_SHORT_REFRESH_COUNT:
        refresh_tree_in_batches.enqueue(root_id)
    elif folders:
        for folder in refresh(folders, EMBEDDED_AT_ONCE):
            refresh_fully.enqueue(folder.pk)


@jobs.task("recommend.tree_in_batches", jobs.LONG)
def refresh_tree_in_batches(root_id: int) -> None:
    """A folder that someone opens meanwhile does not wait for this: `Panel` enqueues its own."""
    from recommend.refresh import refresh

    if folders := _get_outdated_folders(root_id)[:REFRESH_BATCH_SIZE]:
        refresh(folders, math.inf)
        raise jobs.Later


def _get_outdated_folders(root_id: int) -> QuerySet[Folder]:
    """The tree's folders that changed after their recommendations were computed."""
    stored = Recommendations.objects.filter(folder=OuterRef("pk"))
    changes = Event.objects.filter(
        folder=OuterRef("pk"), verb__in=events.CONTENT_VERBS, pk__gt=OuterRef("as_of_event")
    )
    folders = Folder.objects.filter(root=root_id)
    folders = folders.annotate(as_of_event=Coalesce(Subquery(stored.values("as_of_event")), 0))
    return folders.filter(Exists(changes)).order_by("pk")


@jobs.task("recommend.shard", jobs.LONG)
def refresh_shard(shard: int) -> None:
    from recommend.refresh import refresh

    ids = shard * SHARD_SIZE, (shard + 1) * SHARD_SIZE - 1
    refresh(Folder.objects.filter(pk__range=ids), math.inf)
    _hand_out_shards(ending=1)


@jobs.task("recommend.tune", jobs.LONG)
def tune() -> None:
    from recommend.tuning import tune_and_measure

    tune_and_measure()


@jobs.task("recommend.embed", jobs.LONG)
def embed_backlog() -> None:
    """Filed records first, then from the latest arrival backwards. Candidates go before both."""
    from recommend import embeddings

    if not embeddings.prepare():
        raise jobs.Later(timezone.now() + timedelta(hours=1))
    change = store.latest_change()
    for start in range(0, len(ids := lacking_embeddings()), BACKLOG_STEP):
        jobs.pause()
        if start and refresh_fully.due_count():
            raise jobs.Later(timezone.now() + timedelta(seconds=2))
        embeddings.make(ids[start : start + BACKLOG_STEP])
        embeddings.refit_if_grown()
    if ids:
        raise jobs.Later
    counters.write("recommend.embedded", change)


def lacking_embeddings() -> list[int]:
    lacking = Record.objects.filter(
        Q(embedding=None) | ~Q(embedding__digest=F("digest")), withdrawn=False
    )
    filed = lacking.filter(pk__in=Item.objects.exclude(record=None).values("record"))
    ids = (
        pk
        for rows in (filed, lacking)
        for pk in rows.order_by("-pk").values_list("pk", flat=True)[:BACKLOG_SLICE]
    )
    return list(dict.fromkeys(ids))


@every(TICK_SECONDS)
def follow_events() -> None:
    with events.new_since("recommend.events") as changed:
        root_ids = Folder.objects.filter(pk__in=changed).values_list("root", flat=True)
        for root_id in sorted(set(root_ids)):
            refresh_tree.enqueue(root_id)


@every(10)
def follow_catalogue() -> None:
    """The model is fetched when the first records arrive."""
    if (name := settings.EMBEDDING_MODEL) and (change := store.latest_change()):
        is_behind = change != counters.read("recommend.embedded") or Setup.current().model != name
        if is_behind and not embed_backlog.is_pending():
            embed_backlog.enqueue()


@every(60)
def start_periodic_work() -> None:
    with transaction.atomic():
        if clock.claim_periodic_run("recommend.full_run", FULL_RUN_INTERVAL):
            # A run that is still under way goes on, or its last folders would never have a turn.
            counters.write(NEXT_FOLDER, counters.lock(NEXT_FOLDER) or 1)
        _hand_out_shards()
        if Profile.objects.exists() and clock.claim_periodic_run(
            "recommend.tuning", TUNING_INTERVAL
        ):
            tune.enqueue()


@transaction.atomic
def _hand_out_shards(ending: int = 0) -> None:
    """One for each worker. All at once, they would keep harvests and imports waiting for hours."""
    first = counters.lock(NEXT_FOLDER)
    workers = processes.running().filter(role="worker-long").count() or 1
    for _ in range(workers + ending - refresh_shard.due_count() if first else 0):
        left = Folder.objects.filter(pk__gte=first).order_by("pk").values_list("pk", flat=True)
        if (folder_id := left.first()) is None:
            counters.write(NEXT_FOLDER, 0)
            return
        refresh_shard.enqueue(shard := folder_id // SHARD_SIZE)
        counters.write(NEXT_FOLDER, first := (shard + 1) * SHARD_SIZE)
