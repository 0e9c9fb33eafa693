import logging
from datetime import timedelta

from django.utils import timezone

from catalog import duplicates, store
from catalog.models import Archive
from core import clock, jobs
from core.errors import Refused
from core.scheduler import every
from harvest import harvester, schedule, sweep
from harvest.client import IN_WORKER
from harvest.models import Source
from search import index

logger = logging.getLogger(__name__)

DELETIONS_KEPT = timedelta(days=60)


@jobs.task("harvest.archive", jobs.LONG)
def harvest_archive(archive_id: int) -> None:
    source = schedule.get_sources().filter(pk=archive_id, paused=False).first()
    if source and source.is_due:
        try:
            harvester.harvest(source, IN_WORKER)
        except Refused as fault:  # It is on the archive's page, and the schedule tries again.
            logger.warning("Harvest of %s stopped: %s", source.archive, fault)


@every(5)
def start_due_harvests() -> None:
    for source in schedule.get_due_sources():
        if not harvest_archive.is_pending(source.pk):
            harvest_archive.enqueue(source.pk)


@jobs.task("harvest.reset_future_timestamps", jobs.LONG)
def reset_future_timestamps() -> None:
    store.reset_future_timestamps(jobs.pause)


@every(60)
def check_future_timestamps() -> None:
    if store.get_future_records().exists():
        reset_future_timestamps.enqueue()


@jobs.task("harvest.withdraw_missing", jobs.LONG)
def withdraw_missing(archive_id: int) -> None:
    for source in Source.objects.filter(pk=archive_id):
        sweep.withdraw_missing(source)
        index.catch_up()


@jobs.task("harvest.announce", jobs.LONG)
def announce(archive_id: int) -> None:
    for archive in Archive.objects.filter(pk=archive_id, is_offered=True):
        store.restamp_all(archive, jobs.pause)


@jobs.task("harvest.remove", jobs.LONG)
def remove_archive(archive_id: int) -> None:
    """Its records stay a while as deletions, for those who harvest this portal."""
    for archive in Archive.objects.filter(pk=archive_id, removed_at__isnull=False):
        if harvest_archive.is_pending(archive_id):
            raise jobs.Later(timezone.now() + timedelta(seconds=2))
        store.withdraw_all(archive, jobs.pause)
        duplicates.catch_up_if_quick()
        index.catch_up()
        kept_for = DELETIONS_KEPT if archive.is_offered else timedelta()
        if clock.has_interval_elapsed(archive.removed_at, kept_for):
            duplicates.purge_archive(archive)


@every(24 * 3600)
def finish_removals() -> None:
    now = timezone.now()
    Archive.objects.filter(removed_at__gt=now + clock.MAX_CLOCK_SKEW).update(removed_at=now)
    for archive_id in Archive.objects.filter(
        removed_at__lt=timezone.now() - DELETIONS_KEPT
    ).values_list("pk", flat=True):
        remove_archive.enqueue(archive_id)
