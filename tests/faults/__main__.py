import json
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import click

from tests.faults.run import Run
from tests.faults.setups import Embedded, Several

SETUPS = {"embedded": Embedded, "several": Several}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(SETUPS)))
@click.option("--kills", default=100, show_default=True)
@click.option("--rounds", default=3, show_default=True, help="Of every kind of outage.")
def main(names, kills, rounds):
    """Print each set-up's figures, and fail if anything was lost."""
    problems = []
    for name in names or SETUPS:
        with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
            figures = Run(SETUPS[name](Path(folder)), kills, rounds).go()
        click.echo(json.dumps({"set-up": name, **figures}, indent=2))
        problems += figures["problems"]
    sys.exit(bool(problems))


main()
