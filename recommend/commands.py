import math

import click
from tqdm import tqdm

from accounts.models import User
from accounts.options import ID, acting_user
from folders import policy
from folders.models import Folder
from recommend.batch_command import batch
from recommend.models import Kind
from recommend.refresh import refresh
from recommend.selectors import Panel
from recommend.tasks import SHARD_SIZE


@click.group()
def recommend() -> None:
    """Show or recompute recommendations."""


recommend.add_command(batch)


@recommend.command()
@click.argument("folder_id", metavar="FOLDER", type=ID)
@click.option(
    "--kind", default=Kind.RECORDS.value, show_default=True, type=click.Choice(Kind.values)
)
@click.option("--limit", default=10, show_default=True, type=click.IntRange(1))
@acting_user
def show(actor: User, folder_id: int, kind: str, limit: int) -> None:
    """Bring a folder's recommendations up to date, and print each id, title and reason."""
    refresh([folder := policy.folder(actor, folder_id)], math.inf)
    for found in Panel(actor, folder).of(kind)[:limit]:
        click.echo(f"{found.thing.pk}\t{found.thing}\t{found.reason}")


@recommend.command("refresh")
def refresh_all() -> None:
    """Recompute every folder's recommendations now."""
    folders = list(Folder.objects.order_by("pk"))
    with tqdm(total=len(folders), unit=" folders", disable=None) as bar:
        for start in range(0, len(folders), SHARD_SIZE):
            refresh(shard := folders[start : start + SHARD_SIZE], math.inf)
            bar.update(len(shard))
