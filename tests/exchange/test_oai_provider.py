import shutil
import subprocess
from datetime import UTC, datetime

import pytest
from django.test import Client
from lxml import etree

from catalog import store
from catalog.models import Archive, Record
from exchange import oai_provider
from tests.support import topics
from tests.support.portal import stock, work

pytestmark = pytest.mark.django_db
DC = {"metadataPrefix": "oai_dc"}


def ask(verb, **arguments):
    return etree.fromstring(Client().get("/oai", {"verb": verb, **arguments}).content)


def listed(page=None, **arguments):
    """Each record's title, or None if it is deleted."""
    found, page = [], ask("ListRecords", **DC, **arguments) if page is None else page
    while True:
        found += [record.findtext(".//{*}title") for record in page.iterfind(".//{*}record")]
        if not (token := page.findtext(".//{*}resumptionToken")):
            return found
        page = ask("ListRecords", resumptionToken=token)


def test_records_come_in_pages_with_deletions(monkeypatch):
    monkeypatch.setattr(oai_provider, "PAGE_SIZE", 2)
    [first, *_] = stock("A & \x0b\ufffe", "B", "C", "D", "E")
    assert listed() == []
    store.offer(archive := Archive.objects.get(), True)
    store.apply(archive, {"oai:stock:1": None})
    assert listed() == ["A &   ", "C", "D", "E", None]
    assert listed(until="2000-01-01") == listed(**{"from": "2999-01-01T00:00:00Z"}) == []
    assert (
        ask("GetRecord", identifier=f"oai:testserver:{first}", **DC)
        .findtext(".//{*}title")
        .startswith("A")
    )
    assert len(ask("ListIdentifiers", **DC).findall(".//{*}header")) == 2


def test_a_folder_is_a_set_while_its_manager_wants(owner):
    first, second = stock("A", "B")
    folder = owner.folder("Chosen", [first])
    item = owner.file(folder, second)
    owner.call("PUT", f"folders/{folder}/publication/")
    work()
    assert ask("ListSets").find("{*}error").get("code") == "noSetHierarchy"
    owner.call("PUT", f"folders/{folder}/publication/", {"oai_set": True})
    work()
    assert ask("ListSets").findtext(".//{*}setName") == "Chosen"
    assert listed(set=f"folder-{folder}") == listed() == []
    assert ask("GetRecord", identifier=f"oai:testserver:{first}", **DC).find("{*}error") is not None
    store.offer(Archive.objects.get(name="Stock"), True)
    assert listed(set=f"folder-{folder}") == ["A", "B"]
    owner.call("DELETE", f"items/{item}/")
    work()
    assert listed(set=f"folder-{folder}") == ["A", None]
    owner.call("DELETE", f"folders/{folder}/publication/")
    assert listed(set=f"folder-{folder}") == []


def test_a_page_ends_early_when_its_records_have_many_authors(monkeypatch):
    monkeypatch.setattr(oai_provider, "MAX_PAGE_VALUES", 100)
    stock(*({"title": title, "creator": ["Tesk, A."] * 60} for title in "ABCDE"))
    store.offer(Archive.objects.get(), True)
    assert len(ask("ListRecords", **DC).findall(".//{*}record")) == 2
    assert listed() == [*"ABCDE"]


def test_an_archive_that_is_offered_later_is_new_to_harvesters(admin, archive):
    archive.put(1, title="Old news")
    followed = admin.call("POST", "archives/", {"name": "A", "url": archive.url})["id"]
    work()
    Record.objects.update(changed_at=datetime(2020, 1, 1, tzinfo=UTC))
    admin.call("PATCH", f"archives/{followed}/", {"is_offered": True})
    work()
    assert len(listed(**{"from": "2021-01-01"})) == 1


def test_records_that_are_restamped_between_two_pages_come_again_and_none_is_lost(monkeypatch):
    monkeypatch.setattr(oai_provider, "PAGE_SIZE", 2)
    stock(*"ABCDE")
    store.offer(archive := Archive.objects.get(), True)
    first_page = ask("ListRecords", **DC)
    store.restamp_all(archive, lambda: None)
    assert listed(first_page) == [*"AB", *"ABCDE"]


def test_an_archive_from_a_file_is_offered_by_choice_and_has_no_provenance(admin):
    stock("A")
    archive_id = Archive.objects.get().pk
    assert "Needs sign-in" in admin.sees("/admin/archives/")
    admin.submits(f"/admin/archives/{archive_id}/offer/", is_offered="yes")
    assert listed() == ["A"]
    assert ask("ListRecords", **DC).find(".//{*}about") is None
    admin.call("PUT", f"archives/{archive_id}/offer/", {"is_offered": False})
    assert listed() == []


def test_sample_records_are_never_offered(owner):
    folder = owner.folder("Chosen", stock("Invented"))
    Archive.objects.update(is_sample=True, is_offered=True)
    owner.call("PUT", f"folders/{folder}/publication/", {"oai_set": True})
    work()
    assert listed() == []


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ("", "badVerb"),
        ("verb=Identify&verb=Identify", "badVerb"),
        ("verb=Identify&x=1", "badArgument"),
        ("verb=ListRecords", "badArgument"),
        ("verb=ListRecords&metadataPrefix=oai_dc&from=2020-13-01", "badArgument"),
        (
            "verb=ListRecords&metadataPrefix=oai_dc&from=2020-01-01&until=2021-01-01T00:00:00Z",
            "badArgument",
        ),
        ("verb=ListRecords&metadataPrefix=oai_dc&resumptionToken=x", "badArgument"),
        ("verb=ListRecords&metadataPrefix=%00", "badArgument"),
        ("verb=ListRecords&metadataPrefix=marc", "cannotDisseminateFormat"),
        ("verb=ListRecords&resumptionToken=x", "badResumptionToken"),
        ("verb=ListRecords&metadataPrefix=oai_dc&set=a", "noSetHierarchy"),
        ("verb=ListRecords&metadataPrefix=oai_dc&until=9999-12-31", "noRecordsMatch"),
        ("verb=ListMetadataFormats&identifier=a_b:c", "badArgument"),
        ("verb=ListMetadataFormats&identifier=a://x:y", "badArgument"),
        ("verb=ListMetadataFormats&identifier=oai:x:1", "idDoesNotExist"),
    ],
)
def test_errors(query, code):
    assert (
        etree.fromstring(Client().get(f"/oai?{query}").content).find("{*}error").get("code") == code
    )


def test_an_independent_client_harvests_the_portal(install, archive):
    if not shutil.which("oai_pmh"):
        pytest.skip("oai_pmh, from Perl's HTTP::OAI, is not installed")
    archive.page_size = 1000
    archive.fill(4000)  # Fast enough to be indexed by a second process.
    topics.publish(archive)
    install.run("archive", "add", "example", archive.url, "--delay", 0)
    # From the start: if it were offered later, records would be restamped while the client reads.
    install.python("from catalog.models import Archive; Archive.objects.update(is_offered=True)")
    install.run("harvest")
    assert '"count": 4000' in install.run("search", "café", "--json")
    install.serve()
    command = ["oai_pmh", "--metadataPrefix", "oai_dc", f"{install.url}/oai"]
    output = subprocess.run(command, capture_output=True, check=True, errors="replace").stdout
    assert output.count("<dc:title>") == 4030
