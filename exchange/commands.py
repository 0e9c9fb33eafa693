import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import click
from django.core.files import File
from tqdm import tqdm

from accounts.options import ID
from accounts.services import user_with_address
from bibliography.formats import writing
from bibliography.formats.entries import Entry
from bibliography.formats.reading import MAX_BYTES
from catalog.models import Record
from catalog.selectors import LISTED, archive_named
from core.errors import Refused
from exchange import exports
from exchange.file_commands import column_option, report_unmapped_columns, resolve_column_choices
from exchange.imports import running, services
from exchange.models import Import, ImportLine
from folders import policy


def _place(command: Callable[..., None]) -> Callable[..., None]:
    folder = click.option(
        "--folder", "folder_id", type=ID, metavar="FOLDER", help="A folder, with --user."
    )
    return folder(
        click.option("--user", "email", metavar="EMAIL", help="Act as this account.")(command)
    )


@click.command()
@click.option("--archive", metavar="NAME", help="Only this archive.")
@_place
@click.option(
    "--to", "form", type=click.Choice(list(writing.FORMATS), case_sensitive=False), required=True
)
def export(archive: str | None, folder_id: int | None, email: str | None, form: str) -> None:
    """Write the catalogue's live records, or a folder with its subfolders, to standard output."""
    if (folder_id is None) != (email is None) or (archive and email):
        raise click.UsageError("Give --archive, or --folder with --user, or none of them.")
    if email:
        folder = policy.folder(user := user_with_address(email), folder_id or 0)
        items = exports.get_folder_items(user, folder, subfolders=True)
        entries: Iterable[Entry] = exports.get_item_entries(items, folder, form)
    else:
        live = Record.objects.filter(
            LISTED, **{"archive": archive_named(archive)} if archive else {}
        )
        entries = exports.of_records(live.order_by("pk"))
    sys.stdout.buffer.writelines(text.encode() for text in writing.write(entries, form))


@click.command("import")
@click.argument(
    "path", metavar="FILE", type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@_place
@click.option("--archive", metavar="NAME", help="Into the shared catalogue, as this archive.")
@click.option("--preview", is_flag=True, help="Only say what would happen.")
@column_option
def import_file(
    path: Path,
    folder_id: int | None,
    email: str | None,
    archive: str | None,
    preview: bool,
    column_choices: tuple[str, ...],
) -> None:
    """Import a bibliography into a user's folder, or into the catalogue."""
    if (folder_id is None) != (email is None) or bool(archive) == bool(email):
        raise click.UsageError("Give either --folder with --user, or --archive.")
    with path.open("rb") as content:
        overrides = {}
        if column_choices:
            overrides = resolve_column_choices(content.read(MAX_BYTES + 1), column_choices)
        if email:
            job = services.into_folder(
                user_with_address(email),
                folder_id or 0,
                File(content),
                preview=preview,
                is_large=True,
                column_overrides=overrides,
            )
        else:
            job = services.into_catalogue(
                None,
                archive or "",
                File(content),
                preview=preview,
                is_large=True,
                column_overrides=overrides,
            )
    with (
        running.task_for(job).running_here(job.pk, on_wait=lambda: None),
        tqdm(unit=" entries", disable=None, leave=False) as bar,
    ):

        def show() -> None:
            bar.total = bar.total or job.lines.count()
            bar.update(job.lines.filter(is_done=True).count() - bar.n)

        running.advance(job.pk, show)
    _report(Import.objects.get(pk=job.pk))


def _report(job: Import) -> None:
    if job.error:
        suffix = f" Items added before that: {job.items_added:,}." if job.items_added else ""
        raise Refused(job.error + suffix)
    for line in job.lines.filter(outcome=ImportLine.Outcome.REFUSED).order_by("pk"):
        click.echo(f"Line {line.number} is refused: {line.reason}", err=True)
    for warning in job.warnings:
        click.echo(warning, err=True)
    report_unmapped_columns(job.columns)
    summary = ", ".join(
        f"{job.counts[outcome]:,} {outcome}" for outcome in ("imported", "matched", "refused")
    )
    click.echo(f"{job.format}: {summary}{', if it were no preview' if job.wants_preview else ''}")
    if job.wants_preview:
        services.delete_import(job)
