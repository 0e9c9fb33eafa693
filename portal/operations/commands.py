import json
from pathlib import Path

import click
from django.template.defaultfilters import filesizeformat

from core.errors import Refused
from portal.operations import backup as backups
from portal.operations.doctor import Level, examine

COLOURS = {Level.OK: "green", Level.WARNING: "yellow", Level.DAMAGE: "red"}


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def backup(file: Path, force: bool) -> None:
    """Write the database, the uploads and the secret key into one file. The portal may run."""
    if file.exists() and not file.is_file():
        raise Refused(f"{file} is not an ordinary file.")
    if file.exists() and file.stat().st_size and not force:
        raise Refused(f"{file} exists. Choose another name, or replace it with --force.")
    backups.write(file, show_progress=True)
    click.echo(f"Wrote {filesizeformat(file.stat().st_size)} to {file}.", err=True)


@click.command()
@click.option("--repair", is_flag=True, help="Rebuild the index if it is damaged.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON line for each part.")
def doctor(repair: bool, strict: bool, as_json: bool) -> None:
    """Check the database, index, uploads, mail, proxy, workers, clock and backups.

    Fails on damage.
    """
    failing = []
    for finding in examine(repair=repair):
        level = click.style(f"{finding.level:8}", COLOURS[finding.level])
        line = f"{level} {finding.part:9} {finding.text}"
        click.echo(json.dumps(finding._asdict()) if as_json else line)
        if finding.level == Level.DAMAGE or (strict and finding.level == Level.WARNING):
            failing.append(finding.part)
    if failing:
        raise Refused(f"These need attention: {', '.join(failing)}.")
