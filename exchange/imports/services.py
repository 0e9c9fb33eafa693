"""What people do with imports."""

import uuid
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext, ngettext

from accounts.models import User
from accounts.services import require_admin
from bibliography import identifiers
from bibliography.formats.reading import MAX_BYTES
from bibliography.formats.spreadsheet_columns import FIELD_LABELS
from catalog.models import Archive
from catalog.selectors import archives
from core import limits
from core.clock import MAX_CLOCK_SKEW
from core.errors import Conflict, Refused
from core.uploads import delete_unused
from core.validation import check, tidy
from exchange.imports import planning, running, undoing
from exchange.models import Import, ImportLine
from folders import events, policy
from folders.policy import Action

STORAGE_FOLDER = "imports"
LARGE_BYTES = 300_000
LARGE_LOOKUP = 50
# An undo within these counts finishes before the reply.
MAX_IMMEDIATE_UNDO_ITEMS = 1000
MAX_IMMEDIATE_UNDO_FOLDERS = 50
MAX_PASTED, MAX_PASTED_A_DAY, MAX_PASTED_LENGTH = 2000, 10_000, 1_000_000
MAX_OPEN = 20
LOOK_UPS = limits.Allowance("look-ups", at_once=600, seconds_each=5)
PREVIEW_KEPT, REPORT_KEPT = timedelta(days=7), timedelta(days=90)

State, Outcome = Import.State, ImportLine.Outcome


def visible(actor: User) -> QuerySet[Import]:
    """A report is for whoever made the import; one into the catalogue is for admins."""
    own = Q(created_by=actor, folder__in=policy.folders(actor).values("pk"))
    return Import.objects.filter(own | Q(folder=None) if actor.is_admin else own).order_by("-pk")


def one(actor: User, import_id: int) -> Import:
    if not (job := get_object_or_404(visible(actor), pk=import_id)).folder_id:
        require_admin(actor)  # For the admin log.
    return job


def loaded_archives(actor: User) -> QuerySet[Archive]:
    require_admin(actor)
    return archives().filter(source=None, is_sample=False)


def into_folder(
    actor: User,
    folder_id: int,
    file: File[Any],
    *,
    preview: bool,
    is_large: bool = False,
    column_overrides: Mapping[int, str] | None = None,
) -> Import:
    folder = policy.folder(actor, folder_id, Action.CONTRIBUTE)
    if (
        Import.objects.filter(created_by=actor, state__in=[State.READING, State.PREVIEW]).count()
        >= MAX_OPEN
    ):
        raise Refused(
            gettext("%(max_open)s of your imports are still open. Confirm or cancel some first.")
            % {"max_open": MAX_OPEN}
        )
    return _start(
        Import(
            created_by=actor,
            folder=folder,
            wants_preview=preview,
            is_large=is_large,
            column_overrides=column_overrides or {},
        ),
        file,
    )


def into_catalogue(
    actor: User | None,
    name: str,
    file: File[Any],
    *,
    preview: bool,
    is_large: bool = False,
    column_overrides: Mapping[int, str] | None = None,
) -> Import:
    """With no actor it is the command's, whose user runs the machine."""
    if actor:
        require_admin(actor)
    check(Archive(name=(name := tidy(name))))
    archive = archives().filter(name__iexact=name).first()
    if archive and (archive.is_sample or hasattr(archive, "source")):
        raise Refused(
            gettext(
                "“%(archive)s” is not an archive that was loaded from files. Choose another name."
            )
            % {"archive": archive}
        )
    job = Import(
        created_by=actor,
        archive=archive,
        archive_name=name,
        wants_preview=preview,
        is_large=is_large,
        column_overrides=column_overrides or {},
    )
    return _start(job, file)


@transaction.atomic
def by_identifiers(actor: User, folder_id: int, text: str) -> Import:
    folder = policy.folder(actor, folder_id, Action.CONTRIBUTE)
    found, without = identifiers.find(text[:MAX_PASTED_LENGTH])
    if not found:
        raise Refused(
            gettext("No DOI or arXiv id was found. They look like 10.1000/xyz123 and 2101.00001.")
        )
    if len(text) > MAX_PASTED_LENGTH or len(found) + len(without) > MAX_PASTED:
        raise Refused(
            gettext("Paste at most %(max_pasted)s identifiers at a time.")
            % {"max_pasted": f"{MAX_PASTED:,}"}
        )
    today = ImportLine.objects.filter(
        of__created_by=actor,
        of__format="",
        of__created_at__range=(timezone.now() - timedelta(1), timezone.now() + MAX_CLOCK_SKEW),
    )
    if today.count() + len(found) > MAX_PASTED_A_DAY:
        raise Refused(
            gettext(
                "You can look up %(max_pasted_a_day)s identifiers a day. Import a file instead."
            )
            % {"max_pasted_a_day": f"{MAX_PASTED_A_DAY:,}"}
        )
    LOOK_UPS.spend(actor.pk)
    name = ngettext("%(count)s pasted identifier", "%(count)s pasted identifiers", len(found)) % {
        "count": f"{len(found):,}"
    }
    job = Import.objects.create(
        created_by=actor,
        folder=folder,
        name=name,
        state=State.RUNNING,
        is_large=len(found) > LARGE_LOOKUP,
    )
    lines = [ImportLine(identifier=each, title=each, outcome=Outcome.WAITING) for each in found]
    reason = gettext("This line has no DOI or arXiv id.")
    lines += [
        ImportLine(title=each[:300], outcome=Outcome.REFUSED, reason=reason, is_done=True)
        for each in without
    ]
    for number, line in enumerate(lines, 1):
        line.of, line.number = job, number
    ImportLine.objects.bulk_create(lines)
    running.task_for(job).enqueue(job.pk)
    return job


@events.changing()
def proceed(actor: User, import_id: int) -> Import:
    """Confirm a preview, or try the look-ups again that have failed."""
    job = one(actor, import_id)
    if job.folder_id:
        policy.folder(actor, job.folder_id, Action.CONTRIBUTE)
    if job.state not in (State.PREVIEW, State.RUNNING, State.COMPLETE):
        raise Conflict(
            gettext("This import is %(state)s, so there is nothing to confirm.")
            % {"state": job.get_state_display().lower()}
        )
    retry_count = 0
    if not job.format:
        LOOK_UPS.spend(actor.pk)
        failed = job.lines.filter(outcome__in=[Outcome.REFUSED, Outcome.WAITING])
        retry_count = failed.exclude(identifier="").update(
            outcome=Outcome.WAITING, is_done=False, attempts=0, retry_at=timezone.now()
        )
    if retry_count or job.state != State.COMPLETE:
        Import.objects.filter(pk=job.pk).update(state=State.RUNNING)
        running.task_for(job).enqueue(job.pk)
    return one(actor, import_id)


@events.changing()
def map_columns(actor: User, import_id: int, fields: Mapping[int, str]) -> Import:
    """Read a previewed table again, with `fields` giving the field of some columns by index."""
    job = one(actor, import_id)
    if job.state != State.PREVIEW or not job.stored_as:
        raise Conflict(gettext("Columns can be changed only in the preview of a table."))
    current_fields = {column["index"]: column["field"] for column in job.columns}
    for index, field in fields.items():
        if index not in current_fields:
            raise Refused(gettext("The table has no column %(index)s.") % {"index": index})
        if field not in FIELD_LABELS:
            raise Refused(gettext("There is no field “%(field)s”.") % {"field": field[:60]})
    changes = {str(i): field for i, field in fields.items() if field != current_fields[i]}
    if changes:
        job.column_overrides |= changes
        job.state = State.READING
        job.error = ""
        job.save(update_fields=["column_overrides", "state", "error"])
        running.task_for(job).enqueue(job.pk)
    return job


def undo(actor: User, import_id: int) -> Import | None:
    """Cancel a preview and return None, or take out what the import added.

    A small import into a folder is undone on return. Any other is `undoing` until its job ends.
    """
    with events.changing():
        job = one(actor, import_id)
        is_preview = job.state in (State.READING, State.PREVIEW)
        if job.state == State.UNDONE:
            return job
        if job.folder_id and not is_preview:
            policy.folder(actor, job.folder_id, Action.CONTRIBUTE)
        job.state = State.UNDONE if is_preview else State.UNDOING
        job.error = ""
        job.save(update_fields=["state", "error"])
        if not is_preview:
            running.advance_large.enqueue(job.pk)
    if is_preview:
        delete_import(job)
        return None
    is_small = (
        max(job.items_added, job.counts["total"]) <= MAX_IMMEDIATE_UNDO_ITEMS
        and len(job.created_folder_ids) <= MAX_IMMEDIATE_UNDO_FOLDERS
    )
    while job.folder_id and is_small and undoing.undo_batch(job.pk):
        pass
    return one(actor, import_id)


def tidy_up() -> None:
    """Delete old previews and reports, and files whose import is gone."""
    now = timezone.now()
    is_old_preview = Q(state=State.PREVIEW, created_at__lt=now - PREVIEW_KEPT)
    expired = Import.objects.filter(is_old_preview | Q(created_at__lt=now - REPORT_KEPT))
    for job in expired:
        if expired.filter(pk=job.pk).update(state=State.UNDONE, created_at=now - REPORT_KEPT):
            delete_import(job)
    fail_abandoned_imports()
    open_imports = Import.objects.filter(state__in=[State.READING, State.PREVIEW])
    delete_unused(STORAGE_FOLDER, open_imports.values_list("stored_as", flat=True))


def fail_abandoned_imports() -> None:
    """Mark as failed each active import whose job has failed for good or is gone."""
    active = Import.objects.filter(state__in=[State.READING, State.RUNNING, State.UNDOING])
    for job in active:
        if not any(task.is_pending(job.pk) for task in running.TASKS):
            error = (
                gettext("It is only partly undone. Undo it again.")
                if job.state == State.UNDOING
                else gettext("An internal error stopped it. Import the file again to add the rest.")
            )
            running.fail_import(job.pk, error, expected_state=job.state)


def delete_import(job: Import) -> None:
    planning.delete_lines(job)
    job.delete()
    if job.stored_as:
        default_storage.delete(job.stored_as)


def _start(job: Import, file: File[Any]) -> Import:
    if file.size > MAX_BYTES:
        raise Refused(
            gettext("A bibliography can have at most %(max_bytes)s MB. Split the file.")
            % {"max_bytes": MAX_BYTES >> 20}
        )
    job.name = (file.name or "A file").rpartition("/")[2].encode(errors="replace").decode()[:255]
    job.is_large |= file.size > LARGE_BYTES
    job.stored_as = default_storage.save(f"{STORAGE_FOLDER}/{uuid.uuid4().hex}", file)
    with transaction.atomic():
        job.save()
        running.task_for(job).enqueue(job.pk)
    return job
