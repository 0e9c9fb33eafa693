import re

import pytest

from catalog.models import Record
from core.errors import Refused
from harvest.models import HostTurn, Source
from tests.harvest.conftest import exported
from tests.support.archive import Archive, oai_error, reply
from tests.support.portal import command

EXPECTED = {"container-title": "Tides", "volume": "12", "issue": "3", "page": "45-60"}
DOAJ = "http://doaj.org/features/oai_doaj/1.0/"
FORMATS = {
    DOAJ: "<journalTitle>Tides</journalTitle><volume>12</volume><issue>3</issue>"
    "<startPage>45</startPage><endPage>60</endPage>",
    "https://jats.nlm.nih.gov/ns/archiving/1.3/": "<journal-meta><journal-title-group>"
    "<journal-title><italic>Tides</italic></journal-title></journal-title-group></journal-meta>"
    "<ref><volume>99</volume></ref><article-meta><volume>12</volume><issue>3</issue>"
    "<fpage>45</fpage><lpage>60</lpage></article-meta>",
    "http://prismstandard.org/namespaces/pam/2.0/": "<publicationName>Tides</publicationName>"
    "<volume>12</volume><number>3</number><startingPage>45</startingPage>"
    "<endingPage>60</endingPage>",
    "http://namespace.openaire.eu/schema/oaire/": "<citationTitle>Tides</citationTitle>"
    "<citationVolume>12</citationVolume><citationIssue>3</citationIssue>"
    "<citationStartPage>45</citationStartPage><citationEndPage>60</citationEndPage>",
    "http://www.loc.gov/mods/v3": '<relatedItem type="host"><titleInfo><title>Tides</title>'
    '</titleInfo><part><detail type="volume"><number>12</number></detail><detail type="issue">'
    "<number>3</number></detail><extent><start>45</start><end>60</end></extent></part>"
    "</relatedItem>",
    "http://www.loc.gov/MARC21/slim": '<datafield tag="773"><subfield code="t">Tides</subfield>'
    '<subfield code="g">Vol. 12, no. 3 (2021), p. 45-60</subfield></datafield>',
    "http://datacite.org/schema/kernel-4": '<relatedItem relationType="IsPublishedIn"><titles>'
    "<title>Tides</title></titles><volume>12</volume><issue>3</issue><firstPage>45</firstPage>"
    "<lastPage>60</lastPage></relatedItem>",
}


class RichArchive(Archive):
    """Also serves the prefix "rich". `tamper_rich(query)` may return another answer for it."""

    namespace = DOAJ
    rich_request_count = 0

    def tamper_rich(self, query):
        return None

    def on_ListMetadataFormats(self, query):
        return reply(
            "<ListMetadataFormats><metadataFormat><metadataPrefix>rich</metadataPrefix>"
            f"<metadataNamespace>{self.namespace}</metadataNamespace></metadataFormat>"
            "</ListMetadataFormats>"
        )

    def on_ListRecords(self, query):
        body = super().on_ListRecords(query)
        if "rich" not in str(query) or isinstance(body, tuple):
            return body
        self.rich_request_count += 1
        metadata = f'<record xmlns="{self.namespace}">{FORMATS[self.namespace]}</record>'.encode()
        return self.tamper_rich(query) or re.sub(rb"<oai_dc:dc.*?</oai_dc:dc>", metadata, body)


@pytest.fixture
def rich_archive(db):
    with RichArchive() as archive:
        command("archive", "add", "example", archive.url, "--delay", 0)
        for index in range(25):
            archive.put(index, title=f"Seals {index}", type="Text")
        yield archive


@pytest.mark.parametrize("namespace", FORMATS)
def test_venues_come_from_a_richer_format(rich_archive, namespace):
    rich_archive.namespace = namespace
    rich_archive.put("photograph", title="Seal", type="Image")
    command("harvest")
    entries = exported()
    assert "container-title" not in entries.pop("photograph")
    assert len(entries) == 25
    for entry in entries.values():
        assert entry.items() >= (EXPECTED | {"type": "article-journal"}).items()


def test_a_complete_dublin_core_list_is_read_only_once(rich_archive):
    for index in range(25):
        rich_archive.put(index, title="Seals", type="Article", source="Dunes, 1(2), 3-4, (2021)")
    command("harvest")
    assert rich_archive.rich_request_count == 0


@pytest.mark.parametrize("response", [(500, {}, b""), oai_error("cannotDisseminateFormat")])
def test_a_broken_richer_format_loses_nothing(rich_archive, admin, response):
    command("harvest")
    rich_archive.tamper_rich = lambda _: response
    rich_archive.put(0, title="Corrected", type="Text")
    rich_archive.put("new", title="New", type="Text")
    assert "1 added, 1 updated" in command("harvest")
    assert Record.objects.get(title="Corrected").venue == "Tides"
    assert "from the format rich" in admin.sees(Source.objects.get().get_absolute_url())
    rich_archive.tamper_rich = lambda _: None
    Source.objects.update(last_full_at=None)
    Record.objects.update(enrichment=None)
    command("harvest")
    assert exported()["new"].items() >= EXPECTED.items()


def test_enrichment_resumes_after_a_pause(rich_archive):
    pause = 503, {"Retry-After": 3600}, b""
    rich_archive.tamper_rich = lambda _: rich_archive.rich_request_count == 3 and pause
    with pytest.raises(Refused, match="pause"):
        command("harvest")
    HostTurn.objects.all().delete()
    command("harvest")
    assert rich_archive.rich_request_count == 4
    assert Record.objects.filter(venue="Tides").count() == 25
