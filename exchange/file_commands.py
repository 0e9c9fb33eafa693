"""Commands that work on a bibliography file alone, without Django."""

import gc
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click
import orjson

from bibliography.formats import reading, writing
from bibliography.formats.entries import Entry
from bibliography.formats.spreadsheet_columns import FIELD_LABELS
from core.errors import Refused

_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)

column_option = click.option(
    "--column",
    "column_choices",
    multiple=True,
    metavar="HEADING=FIELD",
    help="Read a table's column as this field. Can be repeated.",
)


def resolve_column_choices(content: bytes, choices: Sequence[str]) -> dict[int, str]:
    """Return the field by column index, for `choices` of the form HEADING=FIELD."""
    columns = reading.read(content).columns if choices else []
    indexes = {column.heading.casefold(): column.index for column in reversed(columns)}
    overrides = {}
    for choice in choices:
        heading, _, field = choice.rpartition("=")
        if heading.casefold() not in indexes:
            headings = ", ".join(column.heading for column in columns) or "none"
            raise Refused(f"--column {choice} names no column. The file's columns: {headings}.")
        if field not in FIELD_LABELS:
            fields = ", ".join(filter(None, FIELD_LABELS))
            raise Refused(f"--column {choice} names no field. The fields: {fields}.")
        overrides[indexes[heading.casefold()]] = field
    return overrides


def report_unmapped_columns(columns: Iterable[Mapping[str, Any]]) -> None:
    if headings := [each["heading"] for each in columns if each["example"] and not each["field"]]:
        click.echo(
            f"Kept as other fields (map them with --column): {', '.join(headings)}", err=True
        )


@click.command()
@click.argument("file", type=_FILE)
@click.option("--to", "form", type=click.Choice(list(writing.FORMATS)), required=True)
@column_option
def convert(file: Path, form: str, column_choices: tuple[str, ...]) -> None:
    """Write every entry of FILE in another format, in order and unmerged."""
    entries = _entries(file, column_choices)
    sys.stdout.buffer.writelines(text.encode() for text in writing.write(entries, form))


@click.command()
@click.argument("file", type=_FILE)
@click.option("--json", "as_json", is_flag=True, help="The certain groups, as positions from 0.")
def duplicates(file: Path, as_json: bool) -> None:
    """List the entries of FILE that are one work, and those that may be."""
    from bibliography.matching.facts import of_csl
    from bibliography.matching.grouping import group

    entries = _entries(file)
    certain, doubtful = group([of_csl(entry.csl) for entry in entries])
    if as_json:
        click.echo(orjson.dumps(certain))
        return
    for heading, groups in ("One work:", certain), ("Perhaps one work:", doubtful):
        for positions in groups:
            members = (entries[position] for position in positions)
            lines = (f"  line {one.line}: {one.csl.get('title', '(no title)')}" for one in members)
            click.echo("\n".join([heading, *lines]))
    click.echo(
        f"Entries: {len(entries):,}. Certain groups: {len(certain):,}. "
        f"Doubtful pairs: {len(doubtful):,}."
    )


def _entries(file: Path, column_choices: Sequence[str] = ()) -> list[Entry]:
    gc.disable()  # Nothing here forms cycles, so looking for them is wasted time.
    with click.open_file(file, "rb") as source:
        content = source.read(reading.MAX_BYTES + 1)
    found = reading.read(content, resolve_column_choices(content, column_choices))
    report_unmapped_columns(column._asdict() for column in found.columns)
    for kind, problems in ("Warning", found.warnings), ("Left out", found.refused):
        for line, reason in problems:
            click.echo(f"{kind}, line {line}: {reason}", err=True)
    return found.entries
