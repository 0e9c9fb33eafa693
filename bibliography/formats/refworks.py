"""RefWorks' tagged text and XML, which use the same tags."""

import re

from bibliography.formats import ris
from bibliography.formats.entries import Entry, Reading
from bibliography.formats.fields import left_over, take_first, type_named
from bibliography.formats.tagged import Fields, records
from bibliography.formats.xml_records import Element, compile_start_pattern, get_text, read_records

_RIS_TAGS = {
    "A1": "AU", "A2": "ED", "T1": "TI", "T2": "T2", "T3": "T3", "JF": "JF", "JO": "JA", "ST": "ST",
    "YR": "PY", "FD": "DA", "VO": "VL", "IS": "IS", "SP": "SP", "OP": "EP", "K1": "KW", "AB": "AB",
    "NO": "N1", "ED": "ET", "PB": "PB", "PP": "CY", "SN": "SN", "LA": "LA", "DO": "DO", "UL": "UR",
    "LK": "LK", "RD": "Y2",
}  # fmt: skip
# Only known tags start a field, because a wrapped line may start with two capitals.
_OTHER_TAGS = "RT SR ID A[3-6] AD AN AV CL CN CR DB DS IP LL OL OT SF SL U1?[0-9] WP WT WV PMC?ID"
_TAG_NAMES = "|".join([*_RIS_TAGS, *_OTHER_TAGS.split()])
_TAG = re.compile(rf"[ \t]*+({_TAG_NAMES})(?:[ \t\xa0]|$)")

START = re.compile(rf"^[ \t]*+RT[ \t\xa0]++\w.*\n\s*+(?:{_TAG_NAMES})\s", re.MULTILINE)
XML_START = compile_start_pattern(r"<refworks[\s>]")


def read(text: str) -> Reading:
    reading = Reading("RefWorks")
    for line, fields, original in records(text, _TAG, "RT"):
        if "RT" in fields or "T1" in fields:
            reading.add(_build_entry(fields), line, original)
    return reading


def read_xml(text: str) -> Reading:
    def build_entry(reference: Element) -> Entry:
        fields: Fields = {}
        for child in reference.iterchildren("*"):
            if value := get_text(child):
                fields.setdefault(str(child.tag).upper(), []).append(value)
        return _build_entry(fields)

    return read_records(text, "RefWorks XML", ("reference",), build_entry)


def _build_entry(fields: Fields) -> Entry:
    csl_type = type_named(take_first(fields, "RT"))
    ris_fields = {_RIS_TAGS[tag]: fields.pop(tag) for tag in [*fields] if tag in _RIS_TAGS}
    entry = ris.build_entry_of_type(csl_type, ris_fields)
    for variable in "PMID", "PMCID":
        if value := take_first(fields, variable):
            entry.csl[variable] = value.split()[0]
    entry.extra |= left_over("refworks", fields)
    return entry
