"""Durable jobs. A job is a row with a lease; Celery only carries its id to a worker."""

import json
import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string
from django.utils.translation import gettext

from core import clock, outages
from core.errors import Refused
from core.models import Job

logger = logging.getLogger(__name__)

SHORT = "short"  # Takes about a second, and waits for no outside server.
MAIL = "mail"  # Waits for the SMTP server.
NETWORK = "network"  # A user waits for it, and it waits for an outside server.
BATCH = "batch"  # Bulk work that a user started and waits for.
LONG = "long"  # Background work.
WORKER_QUEUES = {"short": (SHORT, MAIL, NETWORK), "long": (BATCH, LONG)}
QUEUES = (SHORT, MAIL, NETWORK, BATCH, LONG)
LEASE = timedelta(seconds=settings.JOB_LEASE_SECONDS)
RESEND_AFTER = LEASE * 2 / 3
RESEND_HEAD_AFTER = timedelta(seconds=2)
RESEND_WINDOW = 50
MAX_DELAY = timedelta(hours=1)
MAX_ATTEMPTS = 8
TIME_SLICE_SECONDS = 3
OUTAGE_PREFIX = "Unavailable: "

stopping = threading.Event()
_lease_lost: ContextVar[threading.Event | None] = ContextVar("lease_lost", default=None)
_time_slice: ContextVar[tuple[str, float] | None] = ContextVar("time_slice", default=None)
_tasks: dict[str, Task] = {}


class Later(Exception):
    """Raised by a task to run again at `when`, or within MAX_DELAY. It is not a failure."""

    def __init__(self, when: datetime | None = None) -> None:
        self.when = when or timezone.now()


@dataclass(frozen=True)
class Task:
    """A function of ids that may run more than once, but never beside itself for the same ids."""

    name: str
    queue: str
    function: Callable[..., None]

    def is_pending(self, *ids: int) -> bool:
        job = Job.objects.filter(name=self.name, arguments=json.dumps(ids))
        return job.exclude(state=Job.State.FAILED).exists()

    def get_jobs(self) -> QuerySet[Job]:
        return Job.objects.filter(name=self.name)

    def due_count(self) -> int:
        """Its jobs that are running, or waiting only for a worker."""
        due = Job.objects.filter(name=self.name, run_at__lte=timezone.now())
        return due.exclude(state=Job.State.FAILED).count()

    def enqueue(self, *ids: int) -> None:
        """Have a worker run the task once the caller's transaction commits."""
        with transaction.atomic():
            job, created = self._locked_job(ids)
            job.asked_again = True
            job.queue = self.queue  # An earlier release may have chosen another.
            revived = job.state == Job.State.FAILED
            if revived:
                job.state, job.attempts = Job.State.QUEUED, 0
            # A job that is backing off after a failure keeps its pause.
            waiting = job.state == Job.State.QUEUED and not job.attempts
            if created or revived or (waiting and job.run_at > timezone.now()):
                job.run_at = job.sent_at = timezone.now()
                transaction.on_commit(partial(_send, job.pk, job.queue))
            job.save()

    @contextmanager
    def running_here(self, *ids: int, on_wait: Callable[[], None]) -> Iterator[None]:
        """Hold the job's lease while the caller does its work, after waiting for any holder."""
        while True:
            with transaction.atomic():
                job = _claim(self._locked_job(ids)[0].pk, _lapsed() | ~Q(state=Job.State.RUNNING))
            if job:
                break
            on_wait()
            time.sleep(0.5)
        try:
            with _renewing(job):
                yield
        except Later:
            raise Refused(
                "This command stood still for so long that `cyclades serve` has taken its work "
                "over. Nothing is lost."
            ) from None
        finally:
            _finish(job)

    def _locked_job(self, ids: tuple[int, ...]) -> tuple[Job, bool]:
        return Job.objects.select_for_update().get_or_create(
            name=self.name, arguments=json.dumps(ids), defaults={"queue": self.queue}
        )


def task(name: str, queue: str = SHORT) -> Callable[[Callable[..., None]], Task]:
    """Register a task. The name is stored in rows, so it must outlive refactoring."""

    def register(function: Callable[..., None]) -> Task:
        _tasks[name] = Task(name, queue, function)
        return _tasks[name]

    return register


def pause(seconds: float = 0) -> None:
    """Sleep, and hand the job back if the worker is stopping or has lost its lease."""
    lost = _lease_lost.get()
    if stopping.wait(seconds) or (lost and lost.is_set()):
        raise Later


def yield_to_waiting_jobs() -> None:
    """`pause`, and requeue the job if its time slice is over and other jobs wait in its queue.

    Only for tasks that resume where they stopped. Call it between batches, outside a transaction.
    """
    pause()
    if time_slice := _time_slice.get():
        queue, deadline = time_slice
        if time.monotonic() >= deadline and get_due_jobs(queue).exists():
            raise Later


def get_due_jobs(queue: str) -> QuerySet[Job]:
    return Job.objects.filter(state=Job.State.QUEUED, queue=queue, run_at__lte=timezone.now())


def get_failing_jobs() -> QuerySet[Job]:
    """Jobs whose last attempt ended in an error, whether or not they will be retried."""
    return Job.objects.exclude(error="")


def run(job_id: int) -> None:
    """Run a delivered job, unless it is done, not due or in other hands."""
    job = _claim(job_id, Q(state=Job.State.QUEUED, run_at__lte=timezone.now()))
    if job is None:
        return
    time_slice = job.queue, time.monotonic() + TIME_SLICE_SECONDS
    try:
        with _renewing(job), _time_slice.set(time_slice):
            _tasks[job.name].function(*json.loads(job.arguments))
    except Later as later:
        run_at = min(later.when, timezone.now() + MAX_DELAY)
        _release(_held(job), run_at=run_at, attempts=0, error="")
    except Exception as error:
        if outage := outages.explain(error):  # An outage does not count toward MAX_ATTEMPTS.
            logger.warning("Job %s%s waits: %s", job.name, job.arguments, type(error).__name__)
            run_at = timezone.now() + LEASE / 3
            _release(_held(job), run_at=run_at, attempts=0, error=f"{OUTAGE_PREFIX}{outage}")
            return
        logger.exception("Job %s%s failed", job.name, job.arguments)
        _release(
            _held(job),
            state=Job.State.QUEUED if job.attempts < MAX_ATTEMPTS else Job.State.FAILED,
            run_at=timezone.now() + min(timedelta(seconds=3 ** min(job.attempts, 8)), MAX_DELAY),
            error=f"{type(error).__name__}: {error}"[:1000],
        )
    else:
        _finish(job)
        logger.info("Job %s%s is done", job.name, job.arguments)


def retry(failing_jobs: QuerySet[Job]) -> int:
    """Make jobs that are not running due now. The sweep delivers them."""
    return failing_jobs.exclude(state=Job.State.RUNNING).update(
        state=Job.State.QUEUED, attempts=0, run_at=timezone.now(), sent_at=None, error=""
    )


def sweep() -> None:
    """Take back jobs whose worker died, and deliver those that are due or were lost on the way."""
    lapsed = Job.objects.filter(_lapsed())
    if lapsed.exists():
        died = gettext("Its worker stopped without finishing.")
        _release(lapsed.filter(attempts__gte=MAX_ATTEMPTS), state=Job.State.FAILED, error=died)
        _release(lapsed, error=died)
    now = timezone.now()
    misdated = Job.objects.filter(
        state=Job.State.QUEUED, run_at__gt=now + MAX_DELAY + clock.MAX_CLOCK_SKEW
    )
    if misdated.exists():  # They were scheduled while the clock was ahead.
        misdated.update(run_at=now, sent_at=None)
    for queue in QUEUES:
        # Only the first jobs are resent, or a backlog would flood the broker with copies.
        for index, job in enumerate(get_due_jobs(queue).order_by("run_at")[:RESEND_WINDOW]):
            # A busy worker drops the message, while an idle one could start the job.
            interval = RESEND_AFTER if index else RESEND_HEAD_AFTER
            if clock.has_interval_elapsed(job.sent_at, interval):
                Job.objects.filter(pk=job.pk).update(sent_at=now)
                _send(job.pk, queue)


def _send(job_id: int, queue: str) -> None:
    try:
        import_string(settings.CELERY_APP).send_task("run_job", [job_id], queue=queue, retry=False)
    except Exception as error:  # The row is safe, and the sweep sends it again.
        logger.warning("The broker did not take job %s: %s", job_id, type(error).__name__)


def _lapsed() -> Q:
    return Q(state=Job.State.RUNNING) & clock.build_due_filter("lease_until", LEASE)


def _held(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, lease=job.lease)


def _claim(job_id: int, free: Q) -> Job | None:
    lease = uuid.uuid4()
    Job.objects.filter(free, pk=job_id).update(
        state=Job.State.RUNNING,
        lease=lease,
        lease_until=timezone.now() + LEASE,
        asked_again=False,
        attempts=F("attempts") + 1,
    )
    return Job.objects.filter(pk=job_id, lease=lease).first()


def _release(jobs: QuerySet[Job], state: str = Job.State.QUEUED, **fields: object) -> None:
    jobs.update(state=state, lease=None, lease_until=None, sent_at=None, **fields)


def _finish(job: Job) -> None:
    with transaction.atomic():
        held = _held(job).select_for_update().first()
        if held and held.asked_again:
            _release(_held(job), attempts=0, run_at=timezone.now(), error="")
        elif held:
            held.delete()


@contextmanager
def _renewing(job: Job) -> Iterator[None]:
    done, lost = threading.Event(), threading.Event()

    def renew() -> None:
        while not done.wait(LEASE.total_seconds() / 6):
            try:
                if not _held(job).update(lease_until=timezone.now() + LEASE):
                    lost.set()
            except DatabaseError as error:
                logger.warning(
                    "Could not renew the lease of job %s: %s", job.pk, type(error).__name__
                )
            finally:
                connection.close()

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    previous = _lease_lost.set(lost)
    try:
        yield
    finally:
        _lease_lost.reset(previous)
        done.set()
        renewer.join()
