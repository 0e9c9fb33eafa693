"""Stands in for the other processes of the portal that runs in the test's own."""

import pkgutil

from click.testing import CliRunner
from django.utils import timezone

from catalog import store
from catalog.models import Archive
from core import jobs, scheduler
from core.models import Job
from cyclades.cli import COMMANDS
from harvest.dublin_core import describe
from search import index


def command(name, *arguments):
    """The command's standard output. A refusal is raised."""
    target = pkgutil.resolve_name(COMMANDS[name].target)
    result = CliRunner().invoke(target, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def work():
    """Do what the scheduler and the workers would, until nothing is due."""
    for check in scheduler.checks():
        check()
    due = Job.objects.filter(state="queued").order_by("pk")
    while job := due.filter(run_at__lte=timezone.now()).first():
        jobs.run(job.pk)
    failures = jobs.get_failing_jobs().exclude(error__startswith=jobs.OUTAGE_PREFIX)
    assert not [job.error for job in failures]


def stock(*records, archive="Stock"):
    """Add searchable records, each a title or its Dublin Core by element, and return their ids."""
    source = Archive.objects.filter(name=archive).first() or store.create_archive(archive)
    described = {}
    for number, record in enumerate(records, source.records.count()):
        elements = {"title": record} if isinstance(record, str) else dict(record)
        sets = elements.pop("sets", [])
        sent = {
            name: [(value, "") for value in ([values] if isinstance(values, str) else values)]
            for name, values in elements.items()
        }
        described[f"oai:stock:{number}"] = describe(f"oai:stock:{number}", sets, sent)
    store.apply(source, described)
    index.catch_up()
    ids = dict(source.records.values_list("identifier", "pk"))
    return [ids[identifier] for identifier in described]
