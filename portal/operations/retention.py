"""Backups in the backup directory. Each kind has its own retention count."""

import shutil
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext

from core import clock
from core.errors import Refused
from portal.operations import backup, drafts

SCHEDULED = "scheduled"
MANUAL = "manual"
BEFORE_UPGRADE = "before-upgrade"
# Counters of Unix times.
LAST_ASKED = "backups.asked"
LAST_MADE = "backups.made"
LAST_MANUAL = "backups.manual"
_NAME_FORMAT = "{kind}-%Y%m%d-%H%M%S.backup"


def make(kind: str, *, show_progress: bool = False) -> Path:
    """Older backups of `kind` are deleted only after the new one is complete."""
    directory: Path = settings.BACKUP_FOLDER
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise backup.build_write_error(directory, error) from None
    delete_abandoned_drafts()
    _rename_future_backups(kind)
    sizes = [
        files[-1].stat().st_size
        for each_kind in (SCHEDULED, MANUAL, BEFORE_UPGRADE)
        if (files := list(_list_backups(each_kind)))
    ]
    if shutil.disk_usage(directory).free < 2 * max(sizes, default=0):
        raise Refused(
            gettext("A backup would fill the disk that holds %(folder)s. Make room there.")
            % {"folder": directory}
        )
    file = _build_path(kind, timezone.now())
    backup.write(file, show_progress=show_progress)
    older_files = [path for path in _list_backups(kind) if path != file]
    for path in older_files[::-1][settings.BACKUPS_KEPT - 1 :]:
        path.unlink(missing_ok=True)
    return file


def delete_abandoned_drafts() -> None:
    drafts.delete_abandoned_drafts(settings.BACKUP_FOLDER)
    for kind in SCHEDULED, BEFORE_UPGRADE:  # The names that 0.1.0 used.
        drafts.delete_abandoned_drafts(settings.BACKUP_FOLDER, f".{kind}-*.draft")


def _build_path(kind: str, created_at: datetime) -> Path:
    return Path(settings.BACKUP_FOLDER, created_at.strftime(_NAME_FORMAT.format(kind=kind)))


def _list_backups(kind: str) -> dict[Path, datetime]:
    """Creation times by path, oldest first. A file that an admin renamed is not included."""
    backups = {}
    name_format = _NAME_FORMAT.format(kind=kind)
    for path in sorted(settings.BACKUP_FOLDER.glob(f"{kind}-*.backup")):
        with suppress(ValueError):
            backups[path] = datetime.strptime(path.name, name_format).replace(tzinfo=UTC)
    return backups


def _rename_future_backups(kind: str) -> None:
    """Files named while the clock was ahead would outrank every later backup."""
    timestamp = timezone.now()
    for path, created_at in reversed(_list_backups(kind).items()):
        if clock.is_in_future(created_at):
            timestamp -= timedelta(seconds=1)
            while _build_path(kind, timestamp).exists():
                timestamp -= timedelta(seconds=1)
            path.rename(_build_path(kind, timestamp))
