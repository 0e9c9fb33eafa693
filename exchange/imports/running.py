"""The job that takes an import as far as it can go. It resumes where it was stopped."""

from collections.abc import Callable, Sequence
from itertools import batched

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F, Min
from django.http import Http404
from django.utils.translation import gettext

from catalog import duplicates
from core import clock, jobs
from core.errors import Refused
from exchange.imports import archive_loading, filing, lookups, planning, undoing
from exchange.models import Import, ImportLine
from folders import events
from search import index

BATCH = 200

State = Import.State
Outcome = ImportLine.Outcome

_UPDATED_FIELDS = [
    "title",
    "outcome",
    "reason",
    "is_done",
    "entry",
    "record",
    "reference",
    "twin",
    "made",
    "attempts",
    "retry_at",
]


def advance(
    import_id: int,
    each_batch: Callable[[], None] = jobs.yield_to_waiting_jobs,
    *,
    is_small_queue: bool = False,
) -> None:
    imports = Import.objects.filter(pk=import_id)
    try:
        for job in imports.filter(state=State.READING):
            _read_file(job)
        if is_small_queue and imports.filter(state=State.RUNNING, is_large=True).exists():
            advance_large.enqueue(import_id)
            return
        while (running_job := imports.filter(state=State.RUNNING).first()) and _step(running_job):
            each_batch()
        while undoing.undo_batch(import_id):
            each_batch()
    except Http404:
        fail_import(import_id, gettext("The folder is gone, or you can no longer open it."))
    except Refused as refusal:
        if refusal.status >= 500:  # Such as search being down.
            raise
        fail_import(import_id, str(refusal))
    # A table's preview keeps its file, to read it again with other columns.
    for job in imports.exclude(state=State.READING).exclude(stored_as=""):
        if not (job.state == State.PREVIEW and job.columns):
            default_storage.delete(job.stored_as)
            imports.update(stored_as="")


@jobs.task("exchange.import")
def advance_small(import_id: int) -> None:
    advance(import_id, is_small_queue=True)


advance_large = jobs.task("exchange.large_import", jobs.BATCH)(advance)
advance_lookups = jobs.task("exchange.lookups", jobs.NETWORK)(advance)
TASKS = advance_small, advance_large, advance_lookups


def task_for(job: Import) -> jobs.Task:
    if job.is_large:
        return advance_large
    is_lookup = not job.format and not job.stored_as
    return advance_lookups if is_lookup else advance_small


def fail_import(import_id: int, error: str, expected_state: str | None = None) -> None:
    """The lines that were not stored are refused first, so that a failed import's counts hold."""
    imports = Import.objects.filter(pk=import_id).exclude(state=State.UNDONE)
    if expected_state:
        imports = imports.filter(state=expected_state)
    while imports.exists() and undoing.refuse_pending_lines(import_id):
        pass
    imports.update(state=State.FAILED, error=error)


def _read_file(job: Import) -> None:
    try:
        with default_storage.open(job.stored_as) as file:
            planning.plan(job, file.read())
    except FileNotFoundError:
        raise Refused(gettext("The uploaded file is gone. Upload it again.")) from None
    except Refused as refusal:
        if refusal.status >= 500 or not job.columns:
            raise
        # The earlier preview still holds, so the user can choose other columns.
        job.column_overrides = {
            str(column["index"]): column["field"]
            for column in job.columns
            if str(column["index"]) in job.column_overrides
        }
        Import.objects.filter(pk=job.pk, state=State.READING).update(
            state=State.PREVIEW,
            column_overrides=job.column_overrides,
            error=gettext("The columns were not changed. %(reason)s") % {"reason": refusal},
        )


def _step(job: Import) -> bool:
    if job.last_reference_id is not None:
        for batch in batched(planning.rematch_lines(job), BATCH):
            _save_pending_lines(job, batch)
        Import.objects.filter(pk=job.pk).update(last_reference_id=None, error="")
    if _store_batch(job.pk):
        return True
    waiting_lines = job.lines.filter(is_done=False, outcome=Outcome.WAITING).order_by("pk")
    is_due = clock.build_due_filter("retry_at", lookups.MAX_RETRY_DELAY)
    if due_lines := list(waiting_lines.filter(is_due)[:BATCH]):
        lookups.look_here(job, due_lines)
        resolved_lines = [line for line in due_lines if line.outcome != Outcome.WAITING]
        _save_pending_lines(job, resolved_lines or lookups.ask(job, due_lines))
        return True
    if retry_at := waiting_lines.aggregate(first=Min("retry_at"))["first"]:
        raise jobs.Later(retry_at)
    duplicates.catch_up_if_quick()
    if not job.folder_id:
        index.catch_up()
    with events.changing():
        if job.lines.filter(is_done=False).exists():  # A user has just retried the look-ups.
            return True
        Import.objects.filter(pk=job.pk, state=State.RUNNING).update(state=State.COMPLETE, error="")
    return False


@events.changing()
def _store_batch(import_id: int) -> bool:
    """Return False if no line is ready. The state is read under the lock that an undo takes."""
    if not (job := Import.objects.filter(pk=import_id, state=State.RUNNING).first()):
        return False
    ready_lines = job.lines.filter(is_done=False).exclude(outcome=Outcome.WAITING).order_by("pk")
    lines: Sequence[ImportLine] = list(ready_lines[:BATCH])
    if not lines:
        return False
    if job.folder_id:
        lines = filing.limit_batch(lines)
        batch = filing.Batch(job, lines)
        if batch.create_subfolders():
            return True
        batch.file_entries()
    else:
        archive_loading.store_lines(job, lines)
        added_count = sum(line.outcome == Outcome.IMPORTED for line in lines)
        Import.objects.filter(pk=job.pk).update(items_added=F("items_added") + added_count)
    for line in lines:
        line.is_done = True
        line.entry = None
    _write_lines(lines)
    return True


@transaction.atomic
def _save_pending_lines(job: Import, lines: Sequence[ImportLine]) -> None:
    """Discard the lines' changes if the import was undone meanwhile."""
    if Import.objects.select_for_update().filter(pk=job.pk, state=State.RUNNING).exists():
        _write_lines(lines)


def _write_lines(lines: Sequence[ImportLine]) -> None:
    # Several times faster than bulk_update, which writes a CASE for each field.
    ImportLine.objects.bulk_create(
        lines, update_conflicts=True, unique_fields=["id"], update_fields=_UPDATED_FIELDS
    )
