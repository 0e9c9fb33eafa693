import click

from accounts.models import User
from accounts.options import ID, acting_user
from core.errors import Refused
from folders import items, policy, selectors, tree


@click.group()
def folder() -> None:
    """Keep records in a user's folders."""


@folder.command("list")
@acting_user
def list_folders(actor: User) -> None:
    """Print each folder's id, kind, number of items and path."""
    for branch in selectors.walk(selectors.forest(actor)):
        click.echo(f"{branch.folder.pk}\t{branch.folder.kind}\t{branch.size}\t{branch.label}")


@folder.command()
@click.argument("name")
@click.option("--parent", type=ID, metavar="FOLDER", help="By default, the home folder.")
@acting_user
def add(actor: User, name: str, parent: int | None) -> None:
    """Make a folder and print its id."""
    click.echo(tree.create(actor, name, parent_id=parent).pk)


@folder.command()
@click.argument("folder_id", metavar="FOLDER", type=ID)
@acting_user
def show(actor: User, folder_id: int) -> None:
    """Print the record id and title of each item."""
    for item in selectors.contents(actor, policy.folder(actor, folder_id)).iterator(1000):
        click.echo(f"{item.record_id or ''}\t{item}")


@folder.command("file")
@click.argument("folder_id", metavar="FOLDER", type=ID)
@click.argument("record_ids", metavar="RECORD...", type=ID, nargs=-1, required=True)
@acting_user
def file_records(actor: User, folder_id: int, record_ids: tuple[int, ...]) -> None:
    """File records, by the ids that `cyclades search` prints."""
    policy.folder(actor, folder_id, policy.Action.CONTRIBUTE)
    if (
        unknown_ids := set(record_ids)
        - policy.records(actor).only("archive").in_bulk(record_ids).keys()
    ):
        raise Refused(f"There is no record {min(unknown_ids)}.")
    for record_id in record_ids:  # One transaction each, so that other writers do not wait.
        items.file_record(actor, folder_id, record_id)


@folder.command()
@click.argument("folder_id", metavar="FOLDER", type=ID)
@click.argument("record_id", metavar="RECORD", type=ID)
@acting_user
def unfile(actor: User, folder_id: int, record_id: int) -> None:
    """Take a record out of a folder."""
    held = policy.folder(actor, folder_id).items.filter(record=record_id).first()
    if held is None:
        raise Refused(f"Folder {folder_id} does not hold record {record_id}.")
    items.remove(actor, held.pk)
