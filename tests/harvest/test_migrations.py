"""The data migrations, on rows as release 0.1.0 stored them."""

from importlib import import_module
from types import SimpleNamespace

from django.apps import apps
from django.db import connection

from catalog import duplicates, store
from catalog.models import Archive, Record
from harvest.models import Proposal, Run, Source
from tests.harvest.conftest import exported
from tests.support.portal import command, work

DOI = "10.5555/seal.1"


def run_migration(module_name, function_name):
    function = getattr(import_module(module_name), function_name)
    function(apps, SimpleNamespace(connection=connection))


def test_stored_records_are_mapped_again_without_a_harvest(followed, owner):
    common = {"creator": "Tesk, Anna", "date": "2021", "description": "We counted."}
    source = "Marés; v. 12 n. 3 (2021); 45-60"
    followed.put(1, title="Seal counts", type="Article", identifier=DOI, source=source, **common)
    followed.put(2, title="Data for: Seal counts", type="Dataset", relation=DOI, **common)
    command("harvest")
    expected = exported()
    article, dataset = Record.objects.order_by("pk")
    Record.objects.update(doi=DOI, publication=None, venue="", digest=1)
    store.touch({article.pk, dataset.pk})
    duplicates.catch_up()
    Record.objects.filter(pk=dataset.pk).update(work=article)
    store.touch({article.pk, dataset.pk})
    work()
    assert len(owner.finds("seal")) == 1
    followed.requests.clear()
    for _ in range(2):
        run_migration("harvest.migrations.0005_remap_records", "remap_records")
        work()
        assert exported() == expected
        assert len(owner.finds("seal")) == 2
    assert Record.objects.get(pk=article.pk).venue == "Marés"
    assert not [query for query in followed.requests if query["verb"] == "ListRecords"]
    Source.objects.update(last_full_at=None)
    assert "0 added, 0 updated" in command("harvest")


def test_offers_and_stored_credentials_are_withdrawn(owner):
    url = "http://librarian:hunter2@127.0.0.1/oai"
    command("archive", "add", "example", url, "--offer")
    Run.objects.create(source=Source.objects.get(), error=f"{url} is not usable.")
    Proposal.objects.create(url=url, proposed_by=owner.user)
    run_migration("catalog.migrations.0003_venues_and_offers", "stop_offering_archives")
    run_migration("harvest.migrations.0003_redact_credentials", "redact_credentials")
    assert not Archive.objects.get().is_offered
    assert Source.objects.get().url == url
    assert Run.objects.get().error == "http://***@127.0.0.1/oai is not usable."
    assert Proposal.objects.get().url == "http://***@127.0.0.1/oai"
