"""The `cyclades` command. Each app brings its commands, and only the one asked for is imported."""

import os
import pkgutil
import sys
import warnings
from typing import NamedTuple

import click

from core.errors import Refused


class Entry(NamedTuple):
    target: str
    summary: str


COMMANDS = {
    "serve": Entry("cyclades.serving:serve", "Run the web server, the workers and the scheduler."),
    "user": Entry("accounts.commands:user", "Make and rescue accounts."),
    "archive": Entry("harvest.commands:archive", "Register and list OAI-PMH archives."),
    "harvest": Entry("harvest.commands:harvest", "Harvest archives now."),
    "search": Entry("portal.commands:search", "Search the catalogue."),
    "folder": Entry("folders.commands:folder", "Keep records in a user's folders."),
    "recommend": Entry("recommend.commands:recommend", "Show or recompute recommendations."),
    "export": Entry("exchange.commands:export", "Write out the catalogue."),
    "import": Entry("exchange.commands:import_file", "Load a bibliography."),
    "convert": Entry("exchange.file_commands:convert", "Write a bibliography in another format."),
    "duplicates": Entry("exchange.file_commands:duplicates", "Find a bibliography's duplicates."),
    "logs": Entry("mining.commands:logs", "Load and mine search logs."),
    "sample": Entry("portal.commands:sample", "Load or remove the invented sample library."),
    "backup": Entry("portal.operations.commands:backup", "Write everything into one file."),
    "restore": Entry("cyclades.install:restore", "Load a backup into an empty install."),
    "doctor": Entry("portal.operations.commands:doctor", "Check the install; repair the index."),
    "upgrade": Entry("cyclades.install:upgrade", "Back up, then migrate the data to this version."),
    "web": Entry("cyclades.serving:web", "Run only the web server."),
    "worker": Entry("cyclades.serving:worker", "Run only a worker."),
    "scheduler": Entry("cyclades.serving:scheduler", "Run only the scheduler."),
}
# These work on files alone, so they start without Django.
FILE_COMMANDS = {
    "convert": COMMANDS["convert"].target,
    "duplicates": COMMANDS["duplicates"].target,
    "logs mine": "mining.file_commands:mine",
    "logs parse": "mining.file_commands:parse",
    "logs suggest": "mining.file_commands:suggest",
    "recommend batch": "recommend.batch_command:batch",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, entry.summary) for name, entry in COMMANDS.items()])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        for length in 1, 2:
            if target := FILE_COMMANDS.get(name := " ".join(args[:length])):
                return name, pkgutil.resolve_name(target), args[length:]
        return super().resolve_command(ctx, args)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        target = COMMANDS[cmd_name].target
        # These set Django up themselves: they must know their address, or may migrate.
        if not target.startswith("cyclades."):
            from cyclades import install

            install.open_current()
        command: click.Command = pkgutil.resolve_name(target)
        return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="cyclades")
def cyclades() -> None:
    """A collaborative digital library. Its state lives in CYCLADES_HOME."""


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "cyclades.settings"
    # Python notes an odd escape in Sickle when it compiles it. Users can do nothing about that.
    warnings.filterwarnings("ignore", category=SyntaxWarning, module=".*sickle")
    try:
        cyclades(prog_name="cyclades")
    except Refused as refusal:
        sys.exit(f"Error: {refusal}")
    except Exception as error:
        if type(error).__name__ == "Http404":  # By name: importing Django would slow `--help`.
            sys.exit("Error: There is no such folder or item, or this user may not see it.")
        if os.environ.get("CYCLADES_DEBUG"):
            raise
        cause = " ".join(str(error).split())
        sys.exit(f"Error: {cause} ({type(error).__name__}; CYCLADES_DEBUG=1 shows where)")
