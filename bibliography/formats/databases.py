"""The tagged formats that we only read: MEDLINE and Web of Science."""

import re

from bibliography.formats.dates import date_of, parse_date
from bibliography.formats.entries import Entry, Reading
from bibliography.formats.fields import (
    distinct,
    finish,
    left_over,
    page_range,
    take,
    take_first,
    type_named,
)
from bibliography.formats.tagged import Fields, records
from bibliography.identifiers import find_doi
from bibliography.names import Name, parse_name

MEDLINE_START = re.compile(r"^(?:PMID- ?\d|OWN - )", re.MULTILINE)
WOS_START = re.compile(r"^PT [A-Z] *\n+[A-Z][A-Z0-9] ", re.MULTILINE)

_MEDLINE_TAG = re.compile(r"(?=.{4}-)([A-Z][A-Z0-9]{1,3}) *- ?")
_MEDLINE = {
    "title": ("TI", "BTI", "TT"),
    "container-title": ("JT", "BTI", "TA"),
    "container-title-short": ("TA",),
    "volume": ("VI",),
    "issue": ("IP",),
    "page": ("PG",),
    "publisher": ("PB",),
    "ISBN": ("ISBN",),
    "PMID": ("PMID",),
    "PMCID": ("PMC",),
    "language": ("LA",),
    "abstract": ("AB",),
}
_WOS_TAG = re.compile(r"(?!FN|VR)([A-Z][A-Z0-9])(?: |$)")
WOS_TAGS = {
    "title": ("TI",),
    "container-title": ("SO",),
    "container-title-short": ("JI",),
    "collection-title": ("SE",),
    "event-title": ("CT",),
    "volume": ("VL",),
    "issue": ("IS",),
    "number": ("AR",),
    "publisher": ("PU",),
    "publisher-place": ("PI",),
    "ISSN": ("SN", "EI"),
    "ISBN": ("BN",),
    "DOI": ("DI",),
    "PMID": ("PM",),
    "language": ("LA",),
    "abstract": ("AB",),
}
_WOS_TYPES = {"J": "article-journal", "C": "paper-conference", "B": "book", "P": "patent"}


def read_medline(text: str) -> Reading:
    reading = Reading("MEDLINE")
    first = "PMID" if "PMID-" in text else "OWN"  # ERIC writes this format too.
    for line, fields, original in records(text, _MEDLINE_TAG, first):
        if "PMID" in fields or "TI" in fields:
            reading.add(_medline_entry(fields, original), line, original)
    return reading


def read_wos(text: str) -> Reading:
    reading = Reading("Web of Science")
    for line, fields, original in records(text, _WOS_TAG, "PT", "ER"):
        if "PT" in fields or "TI" in fields:
            reading.add(wos_entry(fields), line, original)
    return reading


def wos_entry(fields: Fields) -> Entry:
    kind = _WOS_TYPES.get(take_first(fields, "PT"), "chapter")
    described = "".join(fields.get("DT", ())).lower()
    if kind != "article-journal" and ("proceedings" in described or "chapter" in described):
        kind = type_named(described)
    csl = {"type": kind} | take(fields, WOS_TAGS)
    csl["author"] = _people(fields, "AF", "AU") + _organisations(fields.pop("CA", []))
    csl["editor"] = _people(fields, "BE", "ED")
    # An early-access article has no year of publication yet.
    csl["issued"] = date_of(take_first(fields, "PY", "EA"), take_first(fields, "PD"))
    csl["page"] = page_range(take_first(fields, "BP"), take_first(fields, "EP"))
    keywords = distinct(";".join(fields.pop("DE", []) + fields.pop("ID", [])).split(";"))
    return Entry(finish(csl), keywords=keywords, extra=left_over("wos", fields))


def _medline_entry(fields: Fields, original: str) -> Entry:
    fields = {tag: [text.replace("\n", " ") for text in texts] for tag, texts in fields.items()}
    kind = "article-journal" if "BTI" not in fields else "chapter" if "TI" in fields else "book"
    links = fields.get("LID", []) + fields.get("AID", [])
    csl = take(fields, _MEDLINE) | {
        "type": "article" if "Preprint" in fields.get("PT", ()) else kind,
        "author": _take_medline_authors(fields, original),
        "editor": _people(fields, "FED", "ED"),
        "issued": parse_date(take_first(fields, "DP")),
        "DOI": next((find_doi(link) for link in links if link.endswith("[doi]")), ""),
        "ISSN": ", ".join(distinct(number.partition(" ")[0] for number in fields.pop("IS", ()))),
    }
    terms = fields.pop("OT", []) + fields.pop("MH", [])
    keywords = distinct(term.replace("*", "") for term in terms)
    return Entry(finish(csl), keywords=keywords, extra=left_over("medline", fields))


def _take_medline_authors(fields: Fields, original: str) -> list[Name]:
    """People and groups have different tags, so their order comes from the record's text."""
    person_tag = "FAU" if "FAU" in fields else "AU"
    values = {tag: iter(fields.get(tag, [])) for tag in (person_tag, "CN")}
    authors = []
    for tag in re.findall(rf"^({person_tag}|CN) *- *\S", original, re.MULTILINE):
        value = next(values[tag], "")
        authors += _organisations([value]) if tag == "CN" else _parse_name_lines([value])
    for tag in "FAU", "AU", "CN":
        fields.pop(tag, None)
    return authors


def _parse_name_lines(values: list[str]) -> list[Name]:
    return [*filter(None, map(parse_name, re.split("[\n;]", "\n".join(values))))]


def _people(fields: Fields, full: str, short: str) -> list[Name]:
    in_full, in_short = fields.pop(full, []), fields.pop(short, [])
    return _parse_name_lines(in_full or in_short)


def _organisations(values: list[str]) -> list[Name]:
    return [{"literal": name} for name in distinct(re.split("[\n;]", "\n".join(values)))]
