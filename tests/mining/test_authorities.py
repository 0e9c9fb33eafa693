import pymarc
import pytest

from core.errors import Refused
from mining.engine import authorities
from tests.support.logs import communities, loaded, mined, on_file, table
from tests.support.portal import work

HEADINGS = {
    "Izmir": "Smyrna",
    "Asia Minor -- History": "Anatolia -- History",
    "Ægean Sea": "Aigaio",
}
LIST = "".join(f"{form}\t{variant}\n" for form, variant in HEADINGS.items()).encode()
SKOS = "http://www.w3.org/2004/02/skos/core#"
SESSIONS = [
    ["smyrna", "Anatolia--history", "aigaio", "opening hours"],
    ["IZMIR", "Aigaio", "Asia Minor - History"],
] * 2


def field(tag, text):
    parts = text.split(" -- ")
    return pymarc.Field(
        tag, subfields=[pymarc.Subfield(*part) for part in zip("ax", parts, strict=False)]
    )


def records(heading, variant, control):
    for form, other in HEADINGS.items():
        yield pymarc.Record(
            fields=[control, field(heading, form), field(variant, other)], force_utf8=True
        )


MARC_21 = list(records("151", "451", pymarc.Field("008", data="860211i| anannbabn")))
UNIMARC = b"".join(
    record.as_marc()[:9] + b" " + record.as_marc()[10:]
    for record in records("215", "415", field("100", "20010101aengy50"))
)
FILES = {
    "list": LIST,
    "UTF-16 list": LIST.decode().encode("utf-16"),
    "MARC 21": b"".join(record.as_marc() for record in MARC_21),
    "MARCXML": b"<collection>%b</collection>" % b"".join(map(pymarc.record_to_xml, MARC_21)),
    "UNIMARC": UNIMARC,
    "Turtle": (
        f"@prefix s: <{SKOS}> .\n"
        + "".join(f'[] s:prefLabel "{v}"@el, "{f}"@en .\n' for f, v in HEADINGS.items())
    ).encode(),
    "RDF/XML": (
        f'<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="{SKOS}">'
        + "".join(
            f"<Concept><altLabel>{v}</altLabel><prefLabel>{f}</prefLabel></Concept>"
            for f, v in HEADINGS.items()
        )
        + "</r:RDF>"
    ).encode(),
}


@pytest.mark.parametrize("kind", FILES)
def test_vocabularies_keep_to_the_headings_in_their_preferred_form(tmp_path, kind):
    (tmp_path / "headings").write_bytes(FILES[kind])
    [found], _ = on_file(
        tmp_path, "mine", table(SESSIONS), "--authority", tmp_path / "headings", "--json"
    )
    assert found["results"][0]["communities"] == [sorted(HEADINGS)]


@pytest.mark.parametrize("kind", ["MARC 21", "MARCXML", "Turtle", "RDF/XML"])
def test_a_file_that_is_cut_short_is_refused(kind):
    with pytest.raises(Refused, match="damaged"):
        authorities.read(FILES[kind][:-9])


def test_in_the_portal_a_variant_leads_to_its_heading(admin):
    loaded(admin, table(SESSIONS))
    authority = admin.upload("mining/authorities/", LIST).json()["id"]
    admin.upload("mining/authorities/", b"<html></html>")
    work()
    page = admin.sees("/admin/mining/settings/")
    assert "3 headings" in page
    assert "The file has no headings" in page
    run = mined(admin, authority=authority)
    assert communities(admin, run) == [sorted(HEADINGS)]
    admin.call("PATCH", f"mining/runs/{run['id']}/", {"is_published": True})
    assert admin.list("expansions/", q="smyrna")[0]["term"] == "Izmir"
