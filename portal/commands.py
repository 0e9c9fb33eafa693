import json

import click

from catalog.serializers import RecordSerializer
from portal.sample import library
from search import index
from search.engine import DEEPEST_HIT, SORTS
from search.searching import Search


@click.command(context_settings={"ignore_unknown_options": True})  # `-word` excludes a word.
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", default=20, show_default=True, type=click.IntRange(1, DEEPEST_HIT))
@click.option("--json", "as_json", is_flag=True, help="Print the count and the records as JSON.")
@click.option("--sort", default="relevance", show_default=True, type=click.Choice(list(SORTS)))
def search(query: tuple[str, ...], limit: int, sort: str, as_json: bool) -> None:
    """Search the catalogue, and print each match's id, year and title."""
    found = index.run_when_searchable(lambda: Search(" ".join(query), sort=sort).run(limit))
    if as_json:
        results = RecordSerializer(found.records, many=True).data
        click.echo(json.dumps({"count": found.count, "results": results}, ensure_ascii=False))
        return
    for record in found.records:
        click.echo(f"{record.pk}\t{record.year or ''}\t{record}")
    click.echo(f"{len(found.records)} of {found.count:,} matches", err=True)


@click.group()
def sample() -> None:
    """Load or remove the invented sample library."""


@sample.command()
def load() -> None:
    """Add invented records, accounts, folders and communities."""
    if not library.load():
        click.echo("The sample library is loaded already.", err=True)


@sample.command()
def remove() -> None:
    """Take all of it out again, also from users' folders."""
    if (kept_roots := library.remove()) is None:
        click.echo("No sample library is loaded.", err=True)
    for root in kept_roots or []:
        click.echo(f"The community “{root}” stays, because it holds real work.", err=True)
