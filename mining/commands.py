from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from accounts.options import ID
from core.errors import Refused
from mining import file_commands, library
from mining.logs.times import DATE_ORDERS
from mining.models import Log


@click.group(commands=[file_commands.parse, file_commands.mine, file_commands.suggest])
def logs() -> None:
    """Load and mine search logs."""


@logs.command()
@click.argument("files", metavar="FILE...", type=file_commands.FILE, nargs=-1, required=True)
@file_commands.encoding_option
@click.option("--dates", default=None, type=click.Choice(DATE_ORDERS), help="For dates like 01/02.")
@click.option(
    "--last-day",
    type=click.DateTime(["%Y-%m-%d"]),
    help="Gives the year where a log has none. By default, the day the file last changed.",
)
def load(
    files: tuple[Path, ...], encoding: str, dates: str | None, last_day: datetime | None
) -> None:
    """Store the searches of logs, for the dashboard. What is stored already is left out."""
    end, failures = last_day and last_day.replace(hour=12, tzinfo=UTC), []
    for path in files:
        with tqdm(total=100, unit="%", desc=path.name, disable=None, leave=False) as bar:
            log = library.load_file(
                path, encoding, dates or "", end, lambda percent: _show(bar, percent)
            )
        for line in *log.problems, *log.advice:
            click.echo(f"{log}: {line}", err=True)
        if log.error:
            failures.append(f"{log}: {log.error}")
        else:
            click.echo(f"{log}: {log.added:,} new searches, {log.known:,} loaded before")
    if failures:
        raise Refused("\n".join(failures))


@logs.command("list")
def list_logs() -> None:
    """Print each loaded log's id, state, number of searches and name."""
    for log in Log.objects.order_by("pk"):
        click.echo(f"{log.pk}\t{log.state}\t{log.added}\t{log}")


@logs.command()
@click.argument("log_id", metavar="LOG", type=ID)
def delete(log_id: int) -> None:
    """Delete a loaded log's searches."""
    if not (log := Log.objects.filter(pk=log_id).first()):
        raise Refused(f"There is no log {log_id}. `cyclades logs list` gives the ids.")
    library.delete_log(log)


def _show(bar: tqdm[Any], percent: int) -> None:
    bar.update(percent - bar.n)
