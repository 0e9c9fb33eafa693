"""Opens an install's data: sets up what is empty, and migrates what is old only when asked to."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click
import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from core import home, locks, memory
from core.errors import Refused
from portal.operations import schema


def open_current(*, migrate: bool = False, back_up: bool = True) -> None:
    memory.collect_rarely()  # Loading modules makes no garbage.
    _set_django_up()
    unfinished = settings.HOME / "setting-up"
    is_upgrade = False
    with _schema_lock() as executor:
        loader = executor.loader
        if executor.migration_plan(loader.graph.leaf_nodes()):
            if not loader.applied_migrations:
                unfinished.touch()  # So that a first set-up that is cut short can go on.
            elif not unfinished.exists():
                if not migrate:
                    raise Refused("This data is from an older Cyclades. Run `cyclades upgrade`.")
                if back_up:
                    _back_up()
                is_upgrade = True
            _migrate()
        unfinished.unlink(missing_ok=True)
    if migrate:
        _update_index(is_upgrade=is_upgrade)
    memory.collect_rarely()


@click.command()
@click.option("--no-backup", is_flag=True, help="You have made a backup yourself.")
def upgrade(no_backup: bool) -> None:
    """Back up, then migrate the data to this version."""
    open_current(migrate=True, back_up=not no_backup)
    click.echo("The data is up to date.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Load a backup into an install that holds no data, and rebuild the index."""
    _set_django_up()
    from accounts import audit
    from portal.operations.restore import opened
    from search import index

    memory.collect_rarely()
    running = "`cyclades serve` is running on this install. Restore into a stopped, empty one."
    with home.alone(settings.HOME, running), opened(file) as backup:
        with _schema_lock():
            backup.load()
            _migrate()
        audit.note_command("Restore a backup")
        if os.environ.get("CYCLADES_SECRET_KEY", "") not in ("", backup.secret):
            click.echo(
                "CYCLADES_SECRET_KEY is not the backup's key, so sessions and mailed links end. "
                f"To keep them, set it to the content of {settings.HOME / 'secret-key'}.",
                err=True,
            )
        click.echo("The data is restored. Rebuilding the index.", err=True)
        index.rebuild()
    click.echo("The install is ready.", err=True)


def _set_django_up() -> None:
    try:
        django.setup()
    except (ImproperlyConfigured, ValueError) as error:
        raise Refused(f"A setting in the environment is wrong: {error}") from None
    except OSError as error:
        raise Refused(f"CYCLADES_HOME cannot be used: {error}") from None


@contextmanager
def _schema_lock() -> Iterator[MigrationExecutor]:
    with ExitStack() as held:
        try:
            held.enter_context(locks.everywhere("migrate"))
            executor = MigrationExecutor(connection)
        except DatabaseError as error:
            cause = " ".join(str(error).split())
            raise Refused(f"The database cannot be opened: {cause}") from None
        if schema.is_newer(executor.loader.applied_migrations, executor.loader):
            raise Refused("This data was written by a newer Cyclades. Install that version.")
        yield executor


def _migrate() -> None:
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _update_index(*, is_upgrade: bool) -> None:
    """Searches answer 503 while the index has an old layout, or is missing and records exist."""
    from catalog import store
    from search import index

    try:
        if not store.latest_change():
            index.catch_up()  # Creates the empty index before the first harvest can start.
        elif is_upgrade and index.is_behind():
            click.echo("Updating the search index.", err=True)
            index.catch_up()
    except Refused as error:
        click.echo(f"A worker will update the search index later. {error}", err=True)


def _back_up() -> None:
    from portal.operations import retention

    try:
        file = retention.make(retention.BEFORE_UPGRADE, show_progress=True)
    except Refused as refusal:
        advice = "Or make a backup yourself, and run `cyclades upgrade --no-backup`."
        raise Refused(f"Nothing was migrated. {refusal} {advice}") from None
    click.echo(f"Backed up to {file}", err=True)
