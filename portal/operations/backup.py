"""Writes a backup: a zip file of the tables, the uploads and the secret key."""

import shutil
import zipfile
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import orjson
from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone
from django.utils.translation import gettext
from tqdm import tqdm

from core import storage
from core.errors import Refused
from portal.operations import drafts, rows, schema

FORMAT = 1
MANIFEST, SECRET, TABLES, UPLOADS = "manifest.json", "secret-key", "tables/", "uploads/"
NEVER_KEPT = "logs/"  # Uploaded search logs, which name people until they are parsed.
# The last two would trace logged searches to an address.
PASSING_TABLES = ("core_process", "mining_clientlink", "mining_clientlinkkey")


def write(file: Path, *, show_progress: bool = False) -> None:
    """The file appears whole or not at all, and only its owner can read it."""
    try:
        with (
            drafts.replace_atomically(file) as draft,
            zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            tqdm(
                desc="Backing up", unit="B", unit_scale=True, disable=_hidden(show_progress)
            ) as bar,
        ):
            manifest = {
                "format": FORMAT,
                "version": version("cyclades"),
                "made_at": timezone.now(),
                "migrations": schema.applied(),
                "tables": _write_tables(archive, bar),
                # After the tables: a file is stored before its row, so none of theirs is missed.
                "uploads": _write_uploads(archive, bar),
            }
            archive.writestr(SECRET, settings.SECRET_KEY)
            archive.writestr(MANIFEST, orjson.dumps(manifest))
    except OSError as error:
        raise build_write_error(file, error) from None


def build_write_error(path: Path, error: OSError) -> Refused:
    return Refused(
        gettext("The backup could not be written to %(file)s: %(strerror)s.")
        % {"file": path, "strerror": error.strerror}
    )


def _hidden(show_progress: bool) -> bool | None:
    return None if show_progress else True


def _write_tables(archive: zipfile.ZipFile, bar: tqdm[Any]) -> dict[str, Any]:
    described = {}
    with rows.snapshot() as source:
        for name, model in schema.tables().items():
            if name in PASSING_TABLES:
                continue
            with archive.open(TABLES + name, "w", force_zip64=True) as lines:
                for chunk in rows.read(source, model):
                    bar.update(lines.write(chunk))
            described[name] = {
                "columns": rows.columns(model),
                "last_id": rows.last_id(source, model),
            }
    return described


def _write_uploads(archive: zipfile.ZipFile, bar: tqdm[Any]) -> list[str]:
    kept = []
    for name in storage.files_under():
        if name.startswith(NEVER_KEPT):
            continue
        # Stored as they are: most are PDFs, which are packed already.
        entry = zipfile.ZipInfo(UPLOADS + name, timezone.now().timetuple()[:6])
        with suppress(FileNotFoundError), default_storage.open(name) as source:  # Just deleted.
            with archive.open(entry, "w", force_zip64=True) as target:
                shutil.copyfileobj(source, target)
            bar.update(entry.file_size)
            kept.append(name)
    return kept
