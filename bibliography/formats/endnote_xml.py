"""EndNote XML, as EndNote, Mendeley and Zotero write it."""

from collections.abc import Iterator

from bibliography.formats import ris
from bibliography.formats.entries import Entry, Reading
from bibliography.formats.fields import left_over, type_named
from bibliography.formats.tagged import Fields
from bibliography.formats.xml_records import Element, compile_start_pattern, get_text, read_records

START = compile_start_pattern(r"<ref-type[\s>]|<titles>\s*<title[\s>]|<xml>\s*<records")

# EndNote's RIS export gives these elements these tags.
_RIS_TAGS = {
    "contributors/authors/author": "AU",
    "contributors/secondary-authors/author": "A2",
    "contributors/tertiary-authors/author": "A3",
    "titles/title": "TI",
    "titles/secondary-title": "T2",
    "titles/tertiary-title": "T3",
    "titles/alt-title": "J2",
    "titles/short-title": "ST",
    "periodical/full-title": "JO",
    "periodical/abbr-1": "JA",
    "pages": "SP",
    "volume": "VL",
    "number": "IS",
    "issue": "IS",
    "edition": "ET",
    "keywords/keyword": "KW",
    "dates/year": "PY",
    "dates/pub-dates/date": "DA",
    "pub-location": "CY",
    "publisher": "PB",
    "isbn": "SN",
    "abstract": "AB",
    "label": "ID",
    "notes": "N1",
    "research-notes": "RN",
    "work-type": "M3",
    "urls/related-urls/url": "UR",
    "urls/web-urls/url": "UR",
    "custom3": "C3",
    "custom7": "C7",
    "electronic-resource-num": "DO",
    "language": "LA",
    "access-date": "Y2",
}
# For files whose ref-type has no name. Mendeley numbers its types differently, but names them.
_TYPES_BY_NUMBER = {
    "5": "chapter", "6": "book", "9": "software", "10": "paper-conference", "12": "webpage",
    "17": "article-journal", "19": "article-magazine", "23": "article-newspaper", "25": "patent",
    "27": "report", "28": "book", "32": "thesis", "47": "paper-conference", "59": "dataset",
}  # fmt: skip


def read(text: str) -> Reading:
    return read_records(text, "EndNote XML", ("record",), _build_entry)


def _build_entry(record: Element) -> Entry:
    fields: Fields = {}
    other_fields: Fields = {}
    for path, text in _iterate_values(record):
        if path in _RIS_TAGS:
            fields.setdefault(_RIS_TAGS[path], []).append(text.replace("\r", "\n"))
        elif path != "ref-type":
            other_fields.setdefault(path, []).append(text)
    ref_type = record.find("ref-type")
    if ref_type is not None and (name := ref_type.get("name")):
        csl_type = type_named(name)
    else:
        csl_type = _TYPES_BY_NUMBER.get(get_text(ref_type), "document")
    if csl_type == "article-journal" and "A2" in fields:
        fields["ED"] = fields.pop("A2")
    entry = ris.build_entry_of_type(csl_type, fields)
    accession_number = other_fields.get("accession-num", [""])[0]
    provider = other_fields.get("remote-database-provider", [""])[0]
    if accession_number.isdecimal() and provider == "NLM":
        entry.csl["PMID"] = accession_number
    entry.extra |= left_over("endnote", other_fields)
    return entry


def _iterate_values(parent: Element, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield the path and text of each field. Formatting divides a text into `style` elements."""
    for child in parent.iterchildren("*"):
        path = prefix + str(child.tag)
        if len(child) and path not in _RIS_TAGS and child.find("style") is None:
            yield from _iterate_values(child, f"{path}/")
        elif text := get_text(child):
            yield path, text
