"""Runs bulk operations in batches, each one short transaction.

The first batch runs in the request, so a small operation is immediate and atomic. If work remains,
the operation is stored and a job continues it. Every step checks access again.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from fractions import Fraction

from django.db.models import Q, QuerySet
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext

from accounts.models import User
from core import jobs, outages
from core.errors import Refused, Unavailable
from folders import events
from folders.models import BulkOperation

State = BulkOperation.State

OPERATION_RETENTION = timedelta(days=7)
COMPLETE_NOTICE_DURATION = timedelta(minutes=10)

# Processes a prefix of the ids and returns its length. A shorter prefix ends the batch.
type StepFunction = Callable[[BulkOperation, list[int]], int]


@dataclass(frozen=True)
class Step:
    name: str
    batch_size: int
    function: StepFunction


_steps: dict[str, Step] = {}


def register_step(name: str, batch_size: int) -> Callable[[StepFunction], Step]:
    """`name` is stored in rows. `batch_size` ids should take well under 200 ms."""

    def register(function: StepFunction) -> Step:
        _steps[name] = Step(name, batch_size, function)
        return _steps[name]

    return register


def start_operation(
    operation: BulkOperation, phases: Iterable[tuple[Step, Sequence[int]]]
) -> BulkOperation:
    """Run the first batch of an unsaved `operation`, which the caller has validated as a whole."""
    operation.phases = [[step.name, list(ids)] for step, ids in phases if ids]
    operation.total_count = sum(len(ids) for _, ids in operation.phases)
    with events.changing():
        _run_batch(operation)
        if operation.state == State.RUNNING:
            operation.save()
            continue_operation.enqueue(operation.pk)
    return operation


@jobs.task("folders.continue_operation", jobs.BATCH)
def continue_operation(operation_id: int) -> None:
    try:
        while run_next_batch(operation_id):
            jobs.yield_to_waiting_jobs()
    except jobs.Later:
        raise
    except Exception as error:
        # After an outage the job resumes. Any other error would recur, behind a progress bar.
        if not outages.explain(error):
            _mark_failed(operation_id, gettext("An internal error stopped it."))
        raise


def wait_for_operation(operation: BulkOperation) -> None:
    """Run the remaining batches in this process, or wait for the worker that is running them."""
    if operation.state == State.RUNNING:
        try:
            with continue_operation.running_here(operation.pk, on_wait=lambda: None):
                while run_next_batch(operation.pk):
                    pass
        except Exception:
            continue_operation.enqueue(operation.pk)  # `running_here` has removed the job.
            raise
        operation.refresh_from_db()


def run_next_batch(operation_id: int) -> bool:
    """Return whether work remains. The progress commits together with the batch."""
    running = BulkOperation.objects.filter(pk=operation_id, state=State.RUNNING)
    try:
        with events.changing():
            if not (operation := running.select_related("actor").first()):
                return False
            if not operation.actor.is_active:
                raise Refused(gettext("The account was suspended."))
            _run_batch(operation)
            operation.save()
            return operation.state == State.RUNNING
    except Unavailable:
        raise
    except Refused as refusal:
        error = str(refusal)
    except Http404:
        error = gettext("A folder or trash entry that it needs is gone, or you lost access to it.")
    _mark_failed(operation_id, error)
    return False


def _mark_failed(operation_id: int, error: str) -> None:
    BulkOperation.objects.filter(pk=operation_id, state=State.RUNNING).update(
        state=State.FAILED, error=error, finished_at=timezone.now(), phases=[], parameters={}
    )


def _run_batch(operation: BulkOperation) -> None:
    remaining_budget = Fraction(1)
    phase_start = 0
    for step_name, ids in operation.phases:
        step = _steps[step_name]
        offset = operation.done_count - phase_start
        phase_start += len(ids)
        if offset >= len(ids):
            continue
        batch_ids = ids[offset : offset + int(remaining_budget * step.batch_size)]
        processed_count = step.function(operation, batch_ids) if batch_ids else 0
        operation.done_count += processed_count
        if operation.done_count < phase_start:
            return
        remaining_budget -= Fraction(processed_count, step.batch_size)
    operation.state = State.COMPLETE
    operation.finished_at = timezone.now()
    operation.phases = []
    operation.parameters = {}


def get_operations(user: User) -> QuerySet[BulkOperation]:
    return BulkOperation.objects.filter(actor=user).defer("phases", "parameters").order_by("-pk")


def get_displayed_operations(user: User) -> QuerySet[BulkOperation]:
    """Those that run, have failed or have just completed, until the user dismisses them."""
    is_old = Q(state=State.COMPLETE, finished_at__lt=timezone.now() - COMPLETE_NOTICE_DURATION)
    return get_operations(user).filter(is_dismissed=False).exclude(is_old)


def dismiss_operation(actor: User, operation_id: int) -> None:
    get_operations(actor).filter(pk=operation_id).update(is_dismissed=True)


def purge_expired_operations() -> None:
    BulkOperation.objects.filter(finished_at__lt=timezone.now() - OPERATION_RETENTION).delete()
