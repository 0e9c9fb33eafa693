"""A search that several logs hold is stored once, and stays until the last of them is deleted.

It belongs to one log. Each of the others has a `LogOverlap` whose id range includes it.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from core import counters, jobs
from core.bulk import insert
from mining import batches
from mining.models import Log, LoggedSearch, LogOverlap
from mining.summaries import summarize_searches

MAX_RANGE_LENGTH = 1000  # Bounds the index scan for the ranges that include an id.


def record_overlaps(log: Log, search_ids: Iterable[int]) -> None:
    """Store `search_ids` as ranges, so that reloading a growing log adds few rows."""
    rows = []
    for _, group in groupby(
        enumerate(sorted(search_ids)),
        lambda entry: (entry[1] - entry[0], entry[1] // MAX_RANGE_LENGTH),
    ):
        consecutive_ids = [search_id for _, search_id in group]
        rows.append((log.pk, consecutive_ids[0], consecutive_ids[-1]))
    insert(LogOverlap, ("log_id", "first_search_id", "last_search_id"), rows)


def get_live_searches(logs: QuerySet[Log]) -> QuerySet[LoggedSearch]:
    """The searches of `logs`, without those that only logs under deletion hold."""
    live_ids: list[int] = []
    deleting_ids: list[int] = []
    for log_id, state in logs.values_list("pk", "state"):
        (deleting_ids if state == Log.State.DELETING else live_ids).append(log_id)
    condition = Q(log__in=live_ids)
    if deleting_ids:
        search_id = OuterRef("pk")
        condition |= Q(Exists(_get_overlaps(search_id, search_id)), log__in=deleting_ids)
    return LoggedSearch.objects.filter(condition)


def delete_searches(log: Log) -> None:
    """Delete the log's searches, and transfer those that another log holds to that log."""
    total_count, done_count = log.searches.count(), 0
    while True:
        jobs.pause()
        with transaction.atomic():
            counters.lock(batches.WRITE_LOCK)
            search_ids = list(
                log.searches.order_by("pk").values_list("pk", flat=True)[: batches.BATCH_SIZE]
            )
            if not search_ids:
                break
            for successor_id, shared_ids in _find_successors(search_ids).items():
                _transfer_searches(shared_ids, Log.objects.get(pk=successor_id))
            log.searches.filter(pk__in=search_ids).delete()
            done_count += len(search_ids)
            log.note(percent=100 * done_count // max(total_count, done_count))
    batches.delete_in_batches(log.overlaps.all())


def _get_overlaps(first_id: int | OuterRef, last_id: int | OuterRef) -> QuerySet[LogOverlap]:
    return LogOverlap.objects.filter(
        first_search_id__gt=first_id - MAX_RANGE_LENGTH,
        first_search_id__lte=last_id,
        last_search_id__gte=first_id,
    ).exclude(log__state=Log.State.DELETING)


def _find_successors(search_ids: list[int]) -> dict[int, list[int]]:
    """By log id, the sorted `search_ids` of which that log is the oldest remaining holder."""
    ranges = _get_overlaps(search_ids[0], search_ids[-1]).order_by("log")
    remaining_ids = set(search_ids)
    successors: dict[int, list[int]] = defaultdict(list)
    for log_id, first, last in ranges.values_list("log", "first_search_id", "last_search_id"):
        if not remaining_ids:
            break
        if shared_ids := remaining_ids.intersection(range(first, last + 1)):
            successors[log_id] += shared_ids
            remaining_ids -= shared_ids
    return successors


def _transfer_searches(search_ids: list[int], successor: Log) -> None:
    searches = LoggedSearch.objects.filter(pk__in=search_ids)
    summary = summarize_searches(searches)
    searches.update(log=successor)
    successor.note(
        added=successor.added + summary["added"],
        known=max(successor.known - summary["added"], 0),
        first_at=min(filter(None, (summary["first_at"], successor.first_at))),
        last_at=max(filter(None, (summary["last_at"], successor.last_at))),
        databases=sorted({*summary["databases"], *successor.databases}),
    )
