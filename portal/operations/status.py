"""The portal's vital signs, for the admin page, the metrics and the doctor."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from django.db.models import Count, Min, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy

from core import clock, counters, jobs, processes
from core.errors import Refused
from core.models import Job, Mail, Process
from portal import tasks
from portal.operations import retention
from search import index

SETUPS_DIFFER = gettext_lazy(
    "The processes differ in version, secret key, model, broker, search engine or bucket. "
    "Give them all the same environment. Without Redis, OpenSearch and S3 they must also share "
    "one home folder."
)
BACKUP_TASK_NAMES = (tasks.create_scheduled_backup.name, tasks.create_manual_backup.name)


@dataclass(frozen=True)
class Queue:
    name: str
    due: int
    later: int
    running: int
    failed: int
    retrying: int  # Also counted as due, later or running.
    longest_wait: int  # Seconds.


def queues() -> list[Queue]:
    now, found = timezone.now(), []
    due = Q(state=Job.State.QUEUED, run_at__lte=now)
    for name in jobs.QUEUES:
        counts = Job.objects.filter(queue=name).aggregate(
            due=Count("pk", filter=due),
            later=Count("pk", filter=Q(state=Job.State.QUEUED, run_at__gt=now)),
            running=Count("pk", filter=Q(state=Job.State.RUNNING)),
            failed=Count("pk", filter=Q(state=Job.State.FAILED)),
            retrying=Count("pk", filter=~Q(state=Job.State.FAILED) & ~Q(error="")),
            since=Min("run_at", filter=due, default=now),
        )
        waited = int((now - counts.pop("since")).total_seconds())
        found.append(Queue(name, longest_wait=waited, **counts))
    return found


def outbox() -> dict[str, int]:
    counted = dict(Mail.objects.values_list("state").annotate(Count("pk")))
    return {state: counted.get(state, 0) for state in Mail.State.values}


def index_lag() -> int | None:
    """None while search is down."""
    try:
        return index.lag()
    except Refused:
        return None


def get_search_failure() -> str | None:
    try:
        index.lag()
    except Refused as error:
        return str(error)
    return None


def absent_roles(running: Iterable[Process]) -> list[str]:
    present = {process.role for process in running}
    return [role for role in processes.ROLES if role not in present]


def get_last_backup_time(*, include_manual: bool = True) -> datetime | None:
    names = [retention.LAST_MADE]
    if include_manual:
        names.append(retention.LAST_MANUAL)
    times = [datetime.fromtimestamp(value, UTC) for value in map(counters.read, names) if value]
    return max((time for time in times if not clock.is_in_future(time)), default=None)


def get_backup_jobs() -> QuerySet[Job]:
    return Job.objects.filter(name__in=BACKUP_TASK_NAMES)


def is_backup_in_progress() -> bool:
    """Running or about to start, as opposed to waiting for a retry."""
    is_starting = Q(state=Job.State.QUEUED, error="", name=tasks.create_manual_backup.name)
    return get_backup_jobs().filter(Q(state=Job.State.RUNNING) | is_starting).exists()


def get_backup_failure() -> str | None:
    job = get_backup_jobs().exclude(error="").order_by("-run_at").first()
    return get_failure_reason(job) if job else None


def get_failure_reason(job: Job) -> str:
    """Only the exception's class, unless its message cannot quote a user's text."""
    if job.error.startswith(jobs.OUTAGE_PREFIX):
        return job.error.removeprefix(jobs.OUTAGE_PREFIX)
    if job.name in BACKUP_TASK_NAMES:
        return job.error.removeprefix(f"{Refused.__name__}: ")
    return job.cause
