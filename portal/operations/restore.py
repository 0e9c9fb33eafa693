"""Reads a backup into an install that holds no data, on either kind of database."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from tqdm import tqdm

from core import home
from core.errors import Refused
from portal.operations import rows, schema
from portal.operations.backup import FORMAT, MANIFEST, SECRET, TABLES, UPLOADS
from search.engines.contract import DATABASE_MARK

# What an install writes by itself, before anyone has used it.
BOOKKEEPING = (
    *("auth", "contenttypes", "sessions", "core.Counter", "core.Job", "core.Process"),
    *("accounts.OneTimeLink", "mining.Policy", "recommend.Setup"),
)


class Backup:
    """A backup file that has been read through once, and is whole."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.manifest: dict[str, Any] = orjson.loads(archive.read(MANIFEST))
        self.migrations = {(app, name) for app, name in self.manifest["migrations"]}
        if self.manifest["format"] > FORMAT or schema.is_newer(
            self.migrations, MigrationLoader(None)
        ):
            raise Refused(
                f"This backup is from a newer Cyclades ({self.manifest['version']}). "
                "Install that version."
            )
        self.secret = archive.read(SECRET).decode()
        for folder, names in (TABLES, self.manifest["tables"]), (UPLOADS, self.manifest["uploads"]):
            for name in names:
                archive.getinfo(folder + name)
        if archive.testzip():
            raise zipfile.BadZipFile

    def load(self) -> None:
        """The rows go last, in one transaction, so a restore that is cut short can be run again."""
        _require_empty()
        schema.start_over(self.migrations)
        for name in tqdm(self.manifest["uploads"], "Uploads", unit=" files", disable=None):
            with self.archive.open(UPLOADS + name) as content:
                default_storage.delete(name)
                default_storage.save(name, File(content))
        home.keep_secret_key(settings.HOME, self.secret)
        tables = schema.tables()
        with transaction.atomic(), connection.cursor() as cursor:
            for name in tables:
                cursor.execute(f"DELETE FROM {connection.ops.quote_name(name)}")
            for name, table in tqdm(self.manifest["tables"].items(), "Tables", disable=None):
                with self.archive.open(TABLES + name) as lines:
                    rows.write(tables[name], table["columns"], lines)
                rows.set_last_id(tables[name], table["last_id"])
            # The old install may live on, and its index is not ours.
            tables["core_counter"]._base_manager.filter(name=DATABASE_MARK).delete()
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("ANALYZE")


@contextmanager
def opened(file: Path) -> Iterator[Backup]:
    with file.open("rb") as content:
        try:
            backup = Backup(zipfile.ZipFile(content))
        except (
            *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
            *(KeyError, TypeError, ValueError),
        ):
            raise Refused(
                f"{file} is cut short, damaged, or not a Cyclades backup. Nothing was restored."
            ) from None
        yield backup


def _require_empty() -> None:
    for model in schema.tables().values():
        is_data = not {model._meta.app_label, model._meta.label} & {*BOOKKEEPING}
        if is_data and model._base_manager.exists():
            raise Refused(
                f"This install holds data ({model._meta.verbose_name_plural}). Restore into an "
                "empty one: a new CYCLADES_HOME and, on PostgreSQL, a new database."
            )
