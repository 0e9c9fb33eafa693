from datetime import datetime
from functools import cache

import click
from tqdm import tqdm

from catalog import duplicates
from catalog.selectors import archive_named
from core.errors import Refused
from harvest import harvester, schedule, services
from harvest.client import IN_COMMAND
from harvest.models import Run, Source
from harvest.tasks import harvest_archive, remove_archive
from search import index


@click.group()
def archive() -> None:
    """Register and list OAI-PMH archives."""


@archive.command()
@click.argument("name")
@click.argument("url")
@click.option("--set", "sets", multiple=True, metavar="SPEC", help="Only this set. Repeatable.")
@click.option(
    "--since", type=click.DateTime(["%Y-%m-%d"]), help="Only records changed since this day."
)
@click.option("--delay", type=float, metavar="SECONDS", help="The pause between requests.")
@click.option("--offer", is_flag=True, help="Serve its records to anyone at /oai.")
def add(
    name: str,
    url: str,
    sets: tuple[str, ...],
    since: datetime | None,
    delay: float | None,
    offer: bool,
) -> None:
    """Register an archive, without harvesting it."""
    source = services.register(name, url, delay, offer, sets=sets, since=since and since.date())
    click.echo(f"Registered {source.archive}. Run `cyclades harvest`, or let `serve` do it.")


@archive.command("list")
def list_archives() -> None:
    """Print each archive's name, live records, status and address."""
    for source in schedule.get_sources():
        columns = source.archive, source.archive.record_count, source.status, source.redacted_url
        click.echo("\t".join(map(str, columns)))


@archive.command()
@click.argument("name")
@click.confirmation_option(prompt="Remove it? Records that people filed stay in their folders.")
def remove(name: str) -> None:
    """Remove an archive and, unless people filed them, its records."""
    if (found := archive_named(name)).is_sample:
        raise Refused("This archive is part of the sample. Run `cyclades sample remove`.")
    archive_id = found.pk
    services.unregister(found)
    with harvest_archive.running_here(archive_id, on_wait=lambda: None):
        pass  # A harvest that is under way notices the removal at its next page.
    remove_archive.function(archive_id)


@click.command()
@click.argument("name", required=False)
def harvest(name: str | None) -> None:
    """Harvest the archive NAME, or all that are not paused, now."""
    chosen = Source.objects.filter(
        **{"archive": archive_named(name)} if name else {"paused": False}
    )
    if not chosen:
        raise Refused("There is nothing to harvest. Add an archive with `cyclades archive add`.")
    faults = []
    for source in chosen:
        try:
            run = _harvest_here(source)
        except Refused as fault:
            faults.append(f"{source.archive}: {fault}")
            continue
        if source.sweep_awaits_admin:
            cause = (
                "has stored records outside its changed address, sets or start date"
                if source.is_scope_changed
                else "no longer lists many records"
            )
            click.echo(f"{source.archive} {cause}. See its admin page.", err=True)
        if run.warning:
            click.echo(f"{source.archive}: {run.warning}", err=True)
        for set_spec in run.empty_sets:
            click.echo(
                f"{source.archive} sent no records for the set {set_spec!r}. Check its spelling.",
                err=True,
            )
        click.echo(
            f"{source.archive}: {run.added} added, {run.updated} updated, "
            f"{run.withdrawn} withdrawn, {run.skipped} skipped"
        )
        for identifier, reason in run.skip_reasons.items():
            click.echo(f"Skipped {identifier!r}. {reason}", err=True)
    if duplicates.catch_up_if_quick():
        index.catch_up()
    else:
        click.echo(
            "`cyclades serve` joins the duplicates among so many in the background.", err=True
        )
    if faults:
        raise Refused("\n".join([*faults, "What arrived is kept, and the next harvest goes on."]))


def _harvest_here(source: Source) -> Run:
    @cache
    def say_waiting() -> None:
        click.echo(f"{source.archive} is being harvested already; waiting for that.", err=True)

    with (
        harvest_archive.running_here(source.pk, on_wait=say_waiting),
        tqdm(desc=source.archive.name, unit=" records", disable=None, leave=False) as bar,
    ):

        def show(run: Run) -> None:
            bar.total = max(run.expected, run.seen) if run.expected else None
            bar.update(run.seen - bar.n)

        source.refresh_from_db()
        return harvester.harvest(source, IN_COMMAND, show)
