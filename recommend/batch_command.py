"""`cyclades recommend batch`, which needs neither Django nor a database."""

import sys
from pathlib import Path

import click
import orjson

from core import home
from core.errors import Refused
from recommend.engine import files
from recommend.engine.choices import RECORD_METHODS, USER_METHODS


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--kind", type=click.Choice(["records", "users"]), required=True)
@click.option(
    "--method", default="default", help="default; paper for records; paper-1 to paper-4 for users."
)
@click.option("--only-new", is_flag=True, help="Rank only the records marked new.")
@click.option("--limit", default=20, show_default=True, type=click.IntRange(1, 10_000))
def batch(folder: Path, kind: str, method: str, only_new: bool, limit: int) -> None:
    """Run the engine on DIR/records.jsonl and DIR/folders.jsonl; print a JSON line a target."""
    if method not in (known := RECORD_METHODS if kind == "records" else USER_METHODS):
        raise Refused(f"The methods for {kind} are {', '.join(known)}.")
    if only_new and kind == "users":
        raise Refused("--only-new is for records.")
    for key, ranking in files.recommend(
        files.read(folder), kind, method, limit, only_new, home.prepare()
    ):
        sys.stdout.buffer.write(orjson.dumps({"folder": key, "ranking": ranking}) + b"\n")
