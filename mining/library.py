"""The loaded logs and authority files, and the rules for keeping them."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from itertools import batched
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext

from accounts.models import User
from accounts.services import require_admin
from core import clock, counters, jobs
from core.bulk import insert
from core.errors import Refused
from core.uploads import delete_unused
from core.validation import check
from mining import batches, ingest, overlaps
from mining.logs.reading import check_encoding
from mining.models import Authority, Heading, Log, Policy, Run, Work

STORAGE_FOLDER = "logs"  # Backups leave it out.
MAX_INLINE_DELETION = 5000  # Searches. A worker deletes a larger log.


def logs(actor: User) -> QuerySet[Log]:
    require_admin(actor)
    return Log.objects.order_by("-pk")


def authorities(actor: User) -> QuerySet[Authority]:
    require_admin(actor)
    return Authority.objects.filter(is_deleted=False).order_by("-pk")


def get_usable_authorities() -> QuerySet[Authority]:
    return Authority.objects.filter(is_deleted=False, state=Work.State.COMPLETE)


def databases() -> list[str]:
    real = Log.objects.exclude(source=Log.Source.SAMPLE)
    return sorted({name for names in real.values_list("databases", flat=True) for name in names})


def upload_log(
    actor: User,
    file: File[Any],
    encoding: str = "",
    date_order: str = "",
    last_day: date | None = None,
) -> Log:
    require_admin(actor)
    log = Log(encoding=encoding and check_encoding(encoding), date_order=date_order)
    if last_day:
        log.written_by = datetime.combine(last_day, time(12), UTC)
    return _stored(log, file, load_log)


def upload_authority(actor: User, file: File[Any]) -> Authority:
    require_admin(actor)
    return _stored(Authority(), file, load_authority)


def load_file(
    path: Path,
    encoding: str = "",
    date_order: str = "",
    last_day: datetime | None = None,
    on_progress: Callable[[int], None] = lambda _: None,
) -> Log:
    """The file is its owner's, and stays. A refusal is on the log that is returned."""
    with path.open("rb") as file:
        modified_at = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        log = Log.objects.create(
            name=path.name.encode(errors="replace").decode()[:255],
            encoding=encoding and check_encoding(encoding),
            date_order=date_order,
            written_by=last_day or min(modified_at, timezone.now()),
        )
        try:
            with suppress(Refused):
                ingest.load(log, file, on_progress)
        finally:
            if log.is_active:
                log.update_unless_deleted(
                    state=Log.State.FAILED,
                    error=gettext("It was interrupted. Load the file again."),
                )
    return log


@jobs.task("mining.load_log", jobs.BATCH)
def load_log(log_id: int) -> None:
    for log in Log.objects.filter(pk=log_id).exclude(stored_as=""):
        if _is_there(log):
            with default_storage.open(log.stored_as) as file, suppress(Refused):
                ingest.load(log, file, lambda _: jobs.pause())
        _discard_file(log)


@jobs.task("mining.load_authority", jobs.BATCH)
def load_authority(authority_id: int) -> None:
    from mining.engine.authorities import read  # Its libraries are large, and seldom needed.

    for authority in Authority.objects.filter(pk=authority_id).exclude(stored_as=""):
        if _is_there(authority):
            authority.update_unless_deleted(state=Work.State.RUNNING)
            try:
                with default_storage.open(authority.stored_as) as file:
                    _store_headings(authority, read(file.read()))
            except Refused as refusal:
                authority.note(state=Work.State.FAILED, error=str(refusal))
        _discard_file(authority)


def remove_log(actor: User, log_id: int) -> bool:
    """True if it is gone already. A large one is left to a worker."""
    log = get_object_or_404(logs(actor), pk=log_id)
    if log.searches.all()[MAX_INLINE_DELETION:].exists():
        with transaction.atomic():
            _mark_as_deleting(log)
            delete_large_log.enqueue(log.pk)
        return False
    delete_log(log)
    return True


@jobs.task("mining.delete_log", jobs.BATCH)
def delete_large_log(log_id: int) -> None:
    for log in Log.objects.filter(pk=log_id):
        delete_log(log)


def delete_log(log: Log) -> None:
    """Searches that another log holds stay. `expire` resumes an interrupted call."""
    _mark_as_deleting(log)
    _discard_file(log)
    overlaps.delete_searches(log)
    log.delete()


@transaction.atomic
def _mark_as_deleting(log: Log) -> None:
    counters.lock(batches.WRITE_LOCK)  # From here on, no search is stored in it or moved to it.
    log.note(state=Log.State.DELETING, percent=0)


def delete_authority(actor: User, authority_id: int) -> bool:
    """Return whether runs use it. They keep its headings, which new runs cannot select."""
    authority = get_object_or_404(authorities(actor), pk=authority_id)
    _discard_file(authority)
    with transaction.atomic():
        authority.note(is_deleted=True)
        purge_deleted_authorities.enqueue()
    return Run.objects.filter(authority=authority).exists()


@jobs.task("mining.purge_authorities", jobs.LONG)
def purge_deleted_authorities() -> None:
    for authority in Authority.objects.filter(is_deleted=True, run=None):
        authority.note(state=Work.State.DELETING)  # Stops a load that is still running.
        batches.delete_in_batches(authority.headings.all())
        authority.delete()


def set_policy(actor: User, **changes: Any) -> Policy:
    require_admin(actor)
    policy = Policy.current()
    vars(policy).update(changes)
    check(policy)
    return Policy.objects.update_or_create(pk=1, defaults=changes)[0]


def expire() -> None:
    """Old logs go, and so does an upload that its job never got to the end of."""
    now = timezone.now()
    # Logs that were loaded while the clock was ahead must not be kept longer than others.
    Log.objects.filter(created_at__gt=now + clock.MAX_CLOCK_SKEW).update(created_at=now)
    cutoff = now - timedelta(Policy.current().kept_days)
    expired = Log.objects.filter(created_at__lt=cutoff).exclude(source=Log.Source.SAMPLE)
    # Newest first, so that no search is transferred to a log that is deleted next.
    for log in (expired | Log.objects.filter(state=Log.State.DELETING)).order_by("-pk"):
        if not delete_large_log.is_pending(log.pk):
            delete_log(log)
    for model, task in (Log, load_log), (Authority, load_authority):
        for upload in model.objects.exclude(stored_as=""):
            if not task.is_pending(upload.pk):
                upload.note(
                    state=Work.State.FAILED, error=gettext("It could not be read. Upload it again.")
                )
                _discard_file(upload)
    waiting = [
        *Log.objects.values_list("stored_as", flat=True),
        *Authority.objects.values_list("stored_as", flat=True),
    ]
    delete_unused(STORAGE_FOLDER, waiting)


def load_watched_files() -> None:
    """Each file that is new or has changed. One that brings nothing new leaves no entry."""
    folder = Path(settings.LOG_FOLDER)
    if not folder.is_dir():
        raise Refused(gettext("CYCLADES_LOG_FOLDER is not a folder that the worker can read."))
    files = {
        path: path.stat() for path in folder.iterdir() if path.is_file() and path.name[0] != "."
    }
    seen = Policy.current().watched
    seen = {ascii(path.name): seen.get(ascii(path.name)) for path in files}
    for path, status in sorted(files.items(), key=lambda file: file[1].st_mtime):
        if seen[ascii(path.name)] != (mark := [status.st_size, status.st_mtime]) and status.st_size:
            try:
                log = load_file(path, on_progress=lambda _: jobs.pause())
            except OSError as error:
                log = Log.objects.create(
                    name=path.name[:255], state=Log.State.FAILED, error=f"{error.strerror}."
                )
            if log.known and not (log.added or log.error):
                delete_log(log)
            seen[ascii(path.name)] = mark
            Policy.objects.update_or_create(pk=1, defaults={"watched": seen})


def _stored[Upload: (Log, Authority)](upload: Upload, file: File[Any], task: jobs.Task) -> Upload:
    upload.name = (file.name or "upload")[:255]
    upload.stored_as = default_storage.save(f"{STORAGE_FOLDER}/{uuid.uuid4().hex}", file)
    with transaction.atomic():
        upload.save()
        task.enqueue(upload.pk)
    return upload


def _is_there(upload: Log | Authority) -> bool:
    if not (exists := default_storage.exists(upload.stored_as)) and upload.is_active:
        upload.note(state=Work.State.FAILED, error=gettext("The file is gone. Upload it again."))
    return exists


def _discard_file(upload: Log | Authority) -> None:
    if upload.stored_as:
        default_storage.delete(upload.stored_as)
        upload.note(stored_as="")


def _store_headings(authority: Authority, forms: dict[str, str]) -> None:
    for index, batch in enumerate(batched(forms.items(), batches.BATCH_SIZE)):
        percent = 100 * index * batches.BATCH_SIZE // len(forms)
        rows = [(authority.pk, key, preferred) for key, preferred in batch]
        with transaction.atomic():
            if not authority.update_unless_deleted(percent=percent):
                return
            insert(Heading, ("authority_id", "key", "preferred"), rows)
        jobs.pause()
    authority.update_unless_deleted(state=Work.State.COMPLETE, size=len(set(forms.values())))
