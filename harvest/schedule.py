"""How a harvest ended, and so when the next one is due."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F, Prefetch, QuerySet
from django.utils import timezone
from django.utils.translation import gettext, gettext_noop

from accounts.services import mail_admins
from core import clock, jobs, mail
from core.errors import Refused
from harvest.client import Blocked, Postponed
from harvest.models import Run, Sighting, Source

FIRST_RETRY = timedelta(minutes=5)
FAILURES_BEFORE_MAIL = 4
RUNS_KEPT = 100
DEFAULT_PERIOD = timedelta(days=30)

_PROGRESS = (
    *("is_full", "legs", "archive_time", "seen", "expected", "added", "updated", "withdrawn"),
    *("skipped", "skip_reasons", "repairs", "empty_sets", "enrichment_requests", "warning"),
)


class CalledOff(Refused):
    """An admin paused, changed or removed the archive while it was being harvested."""


def get_sources() -> QuerySet[Source]:
    latest = Prefetch("runs", Run.objects.order_by("-pk")[:1], to_attr="latest_runs")
    return (
        Source.objects.select_related("archive").prefetch_related(latest).order_by("archive__name")
    )


def get_due_sources() -> list[Source]:
    return [source for source in get_sources().filter(paused=False) if source.is_due]


@transaction.atomic
def discard_future_state(source: Source) -> None:
    """Reset the times that were stored while the clock was ahead, which forces a full pass."""
    now, changes = timezone.now(), dict[str, object]()
    for run in source.runs.filter(state__in=Run.UNFINISHED):
        if clock.is_in_future(max(run.started_at, run.archive_time or run.started_at)):
            source.runs.filter(pk=run.pk).update(state=Run.State.ABANDONED, finished_at=now)
    for name in "complete_until", "last_full_at":
        if (timestamp := getattr(source, name)) and clock.is_in_future(timestamp):
            changes[name] = None
    if source.since and clock.is_in_future(source.archive.created_at):
        # `since` was computed from the wrong date, so keep only the period's length.
        period = max(source.archive.created_at.date() - source.since, DEFAULT_PERIOD)
        changes |= {"since": min(source.since, now.date() - period), "complete_until": None}
        source.archive.created_at = now
        source.archive.save(update_fields=["created_at"])
    elif source.since and source.since > now.date():
        changes |= {"since": now.date() - DEFAULT_PERIOD, "complete_until": None}
    for name, value in changes.items():
        setattr(source, name, value)
    Source.objects.filter(pk=source.pk).update(**changes)


def save_progress(run: Run) -> None:
    _running(run).update(**{name: getattr(run, name) for name in _PROGRESS})


def require_unchanged(run: Run) -> None:
    if not _running(run).exists():
        raise CalledOff(gettext("An admin paused or changed the archive during the harvest."))


@transaction.atomic
def note_completion(run: Run) -> None:
    run.state, run.finished_at, source = Run.State.COMPLETE, timezone.now(), run.source
    if not _running(run).update(state=run.state, finished_at=run.finished_at):
        require_unchanged(run)
    Source.objects.filter(pk=source.pk).update(
        complete_until=run.archive_time,
        last_full_at=run.started_at if run.is_full else F("last_full_at"),
        next_at=run.finished_at + timedelta(hours=source.interval_hours),
        failures=0,
    )
    Sighting.objects.filter(run__source=source).delete()
    source.runs.filter(
        pk__in=list(source.runs.order_by("-pk").values_list("pk", flat=True)[RUNS_KEPT:])
    ).delete()


@transaction.atomic
def note_interruption(run: Run, cause: BaseException, *, advanced: bool) -> None:
    source, sources = run.source, Source.objects.filter(pk=run.source_id)
    if isinstance(cause, Postponed):
        _running(run).update(state=Run.State.WAITING, error=str(cause))
        sources.update(next_at=cause.until)
        if advanced:
            sources.update(failures=0)
        else:
            _count_failure(source, str(cause))
    elif isinstance(cause, jobs.Later | CalledOff) or not isinstance(cause, Exception):
        if _running(run).update(state=Run.State.WAITING):
            sources.update(next_at=timezone.now())
    else:
        known = isinstance(cause, Refused)
        error = (
            str(cause) if known else gettext("The portal met an internal error; its log says more.")
        )
        _running(run).update(state=Run.State.FAILED, error=error)
        pause, is_blocked = timedelta(hours=source.interval_hours), isinstance(cause, Blocked)
        if not is_blocked:
            pause = min(FIRST_RETRY * 2 ** min(source.failures, 12), pause)
        sources.update(next_at=timezone.now() + pause)
        _count_failure(source, error, is_urgent=is_blocked)


def _count_failure(source: Source, error: str, *, is_urgent: bool = False) -> None:
    Source.objects.filter(pk=source.pk).update(failures=F("failures") + 1)
    if source.failures + 1 == FAILURES_BEFORE_MAIL or (is_urgent and not source.failures):
        mail_admins(
            gettext_noop("Archive is failing"),
            mail.compose("archive_failing", source=source, error=error),
        )


def _running(run: Run) -> QuerySet[Run]:
    return Run.objects.filter(pk=run.pk, state=Run.State.RUNNING)
