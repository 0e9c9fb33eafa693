"""RIS, in the dialects of EndNote, Zotero, Mendeley, Scopus, Ovid and Web of Science."""

import re
from collections.abc import Iterable, Iterator

from bibliography.formats import carrying
from bibliography.formats.dates import date_of, date_text, first_parts, parse_date, year_text
from bibliography.formats.entries import Entry, Reading
from bibliography.formats.fields import (
    clean,
    distinct,
    finish,
    left_over,
    note_text,
    page_range,
    take,
    take_first,
)
from bibliography.formats.tagged import Fields, records
from bibliography.identifiers import parse_doi
from bibliography.names import marked_text, parse_name_field

_DASH = r"[ \xa0]{1,3}[-–—](?:\s|$)"  # Mail programs and word processors change both.
START = re.compile(rf"^[ \t]*+TY{_DASH}", re.MULTILINE | re.IGNORECASE)
_TAG = re.compile(rf"[ \t]*+([A-Z][A-Z0-9]|[A-Za-z][A-Za-z0-9](?=  )|DOI|PMID){_DASH}")
# The first of each is the one that we write.
_KINDS = {
    "article-journal": ("JOUR", "EJOUR", "JFULL", "ABST", "INPR"),
    "article-magazine": ("MGZN",),
    "article-newspaper": ("NEWS",),
    "book": ("BOOK", "EBOOK", "EDBOOK"),
    "chapter": ("CHAP", "ECHAP"),
    "paper-conference": ("CONF", "CPAPER"),
    "thesis": ("THES",),
    "report": ("RPRT", "GOVDOC"),
    "webpage": ("ELEC", "WEB"),
    "post-weblog": ("BLOG",),
    "dataset": ("DATA", "DBASE", "AGGR"),
    "software": ("COMP",),
    "patent": ("PAT",),
    "manuscript": ("UNPB", "MANSCPT"),
    "pamphlet": ("PAMP",),
    "entry-encyclopedia": ("ENCYC",),
    "entry-dictionary": ("DICT",),
    "standard": ("STAND",),
    "map": ("MAP",),
    "graphic": ("ART", "FIGURE"),
    "motion_picture": ("MPCT", "VIDEO"),
    "song": ("SOUND",),
    "speech": ("SLIDE",),
    "legal_case": ("CASE",),
    "legislation": ("STAT",),
    "bill": ("BILL",),
    "personal_communication": ("PCOMM", "ICOMM"),
    "document": ("GEN",),
}
_TYPES = {kind: name for name, kinds in _KINDS.items() for kind in kinds}
_TAGS = {
    "title": ("TI", "T1", "CT"),
    "title-short": ("ST",),
    "container-title": ("T2", "JF", "BT", "JO", "JA", "J1", "J2"),
    "container-title-short": ("J2", "JA"),
    "collection-title": ("T3",),
    "volume": ("VL",),
    "issue": ("IS", "CP"),
    "number": ("C7",),
    "publisher": ("PB",),
    "publisher-place": ("CY", "PP"),
    "DOI": ("DO", "DOI", "DI"),
    "URL": ("UR", "LK"),
    "language": ("LA",),
    "archive": ("DB",),
    "archive_location": ("AV",),
    "abstract": ("AB", "N2"),
}
_TAGS_BY_TYPE = {
    "article-journal": _TAGS,  # Here EndNote's ET is the date of the online version.
    "book": _TAGS
    | {"title": ("TI", "T1", "BT"), "container-title": (), "collection-title": ("T2", "T3")}
    | {"edition": ("ET",)},
    "thesis": _TAGS | {"genre": ("M3",)},
}
_OTHER_TAGS = _TAGS | {"edition": ("ET",)}
# In a journal article, Ovid fills A2 with the authors that it cites.
_EDITOR_TAGS = {"article-journal": ("ED",), "book": ("A3", "ED", "A2")}
_OTHER_DOI_TAGS = ("M3", "L3", "M1", "M2", "N1", "UR", "LK", "L2")
_ISSN = re.compile(r"\d{4}-?\d{3}[\dXx](?![\d-])")
_DATABASE_NOTE = re.compile(
    r"Export Date:|Cited By ?:|CODEN:|Correspondence Address:|Funding (?:details|text)|References:"
    r"|Chemicals/CAS:|Tradenames:|Manufacturers:|Conference code:|Times Cited|Sponsors:"
)
_CARRIER, _CARRIED = "U5", f"{carrying.FIELD}:"


def read(text: str) -> Reading:
    reading = Reading("RIS")
    for line, fields, original in records(text, _TAG, "TY", "ER"):
        if "TY" not in fields:
            if fields.keys() & {"TI", "T1", "AU", "A1"}:
                reading.warn(line, "The record has no TY line, so its type is unknown.")
            else:  # Ovid puts further tags after the end of a record.
                continue
        others = fields.pop(_CARRIER, [])
        fields[_CARRIER] = [value for value in others if not value.startswith(_CARRIED)]
        packed = next((value for value in others if value.startswith(_CARRIED)), "")
        entry = carrying.unpack_text(to_entry(fields), packed.removeprefix(_CARRIED))
        reading.add(entry, line, original)
    return reading


def to_entry(fields: Fields) -> Entry:
    written = take_first(fields, "TY").upper()
    kind = _TYPES.get(written, "document")
    if written != _KINDS[kind][0] and written:
        fields["TY"] = [written]
    event_title = _select_container_tag(kind, fields)
    if fields.keys().isdisjoint(_TAGS["DOI"]):
        fields["DO"] = _take_misplaced_doi(fields)
    for tag in "DO", "UR":  # EndNote gives each further address a line.
        fields[tag] = [
            *dict.fromkeys(v for value in fields.get(tag, ()) for v in value.split("\n"))
        ]
    if len(fields.get("AB", ())) > 1:
        fields["AB"] = [" ".join(fields["AB"])]
    csl = {"type": kind} | take(fields, _TAGS_BY_TYPE.get(kind, _OTHER_TAGS))
    csl["event-title"] = clean("event-title", event_title)
    if csl.get("title-short") == csl.get("title"):  # EndNote repeats the title there.
        csl.pop("title-short", None)
    csl["author"] = _names(fields, "AU", "A1")
    csl["editor"] = _names(fields, *_EDITOR_TAGS.get(kind, ("A2", "ED")))
    csl["issued"] = date_of(take_first(fields, "PY", "Y1", "YR"), take_first(fields, "DA", "Y1"))
    if "URL" in csl and kind != "paper-conference":  # There it is the date of the meeting.
        csl["accessed"] = parse_date(take_first(fields, "Y2"))
    pages = page_range(take_first(fields, "SP"), take_first(fields, "EP"))
    csl["number-of-pages" if kind == "book" and pages.isdigit() else "page"] = pages
    for number in fields.pop("SN", ()):
        variable = "ISSN" if _ISSN.match(number) else "ISBN"
        if variable in csl or sum(map(str.isdigit, number)) < (7 if variable == "ISSN" else 9):
            fields.setdefault("SN", []).append(number)
        else:
            csl |= take({"SN": [re.sub(r" \(IS[SB]N\)", "", number)]}, {variable: ["SN"]})
    entry = Entry(finish(csl), " ".join(take_first(fields, "ID").split()))
    words = re.split("[\n;]", "\n".join(fields.pop("KW", ())))
    entry.keywords = distinct(word.lstrip("*") for word in words)  # Ovid stars the main ones.
    notes = fields.pop("N1", []) + fields.pop("RN", [])
    fields["N1"] = [note for note in notes if _DATABASE_NOTE.match(note)]
    own = (note_text(note) for note in notes if not _DATABASE_NOTE.match(note))
    entry.notes = [*filter(None, own)]
    entry.extra = left_over("ris", fields)
    return entry


def build_entry_of_type(csl_type: str, fields: Fields) -> Entry:
    """For the formats whose fields map to RIS tags, but which have more types."""
    entry = to_entry({"TY": [tag_of(csl_type)], **fields})
    entry.csl["type"] = csl_type
    return entry


def _select_container_tag(kind: str, fields: Fields) -> str:
    """Move the container's title to the front of T2. Return the event's title, if T2 held it."""
    secondary_titles = fields.get("T2", [])
    if kind.startswith("article-") and fields.get("JF"):  # EBSCO has a subtitle in T2.
        journal = take_first(fields, "JF")
        fields["T2"] = [journal, *(title for title in secondary_titles if title != journal)]
    elif kind == "paper-conference" and fields.get("C3"):  # Zotero and Scopus have the event in T2.
        proceedings, event = take_first(fields, "C3"), take_first(fields, "T2")
        fields["T2"] = [proceedings, *secondary_titles]
        return event if event != proceedings else ""
    return ""


def _take_misplaced_doi(fields: Fields) -> list[str]:
    for tag in _OTHER_DOI_TAGS:
        for value in fields.get(tag, ()):
            if doi := parse_doi(value, whole=True):
                if tag not in ("UR", "LK"):
                    fields[tag].remove(value)
                return [doi]
    return []


def tag_of(kind: str) -> str:
    return _KINDS.get(kind, ("GEN",))[0]


def write(entries: Iterable[tuple[str, Entry]]) -> Iterator[str]:
    for key, entry in entries:
        fields = _fields(key, entry)
        read_back = to_entry({tag: list(values) for tag, values in fields.items()})
        if packed := carrying.pack_text(entry, read_back):
            fields.setdefault(_CARRIER, []).append(_CARRIED + packed)
        lines = (f"{tag}  - {value}\n" for tag, values in fields.items() for value in values)
        yield "".join(lines) + "ER  - \n\n"


def _names(fields: Fields, *tags: str) -> list[dict[str, str]]:
    tag = next((tag for tag in tags if fields.get(tag)), "")
    lines = [line for value in fields.pop(tag, ()) for line in value.split("\n")]
    return [name for line in lines for name in parse_name_field(line, drop_affiliation=False)]


def _fields(key: str, entry: Entry) -> Fields:
    csl, fields = entry.csl, Fields()

    def add(tag: str, *values: object) -> None:
        for value in filter(None, values):
            # A further line must not look like a tag.
            lines = [line for part in str(value).splitlines() if (line := part.strip())]
            if text := (" " if any(map(_TAG.match, lines[1:])) else "\n").join(lines):
                fields.setdefault(tag, []).append(text)

    extra = {t: v for t, v in entry.extra.get("ris", {}).items() if v and isinstance(v, list)}
    own = str(extra.pop("TY", [""])[0])
    written = tag_of(csl.get("type", ""))
    kind = _TYPES[written]
    add("TY", own if own.isalpha() and _TYPES.get(own, "document") == kind else written)
    add("AU", *map(marked_text, csl.get("author", ())))
    add(_EDITOR_TAGS.get(kind, ("A2",))[0], *map(marked_text, csl.get("editor", ())))
    for variable, tags in _TAGS_BY_TYPE.get(kind, _OTHER_TAGS).items():
        if tags:
            add(tags[0], csl.get(variable))
    if issued := csl.get("issued"):
        add("PY", year_text(issued))
        if first_parts(issued)[1:]:
            add("DA", date_text(issued).partition("/")[0].replace("-", "/"))
    if "URL" in csl and kind != "paper-conference":
        add("Y2", date_text(csl.get("accessed") or {}).replace("-", "/"))
    first, _, last = str(csl.get("page", "")).partition("-")
    add("SP", first or (kind == "book" and csl.get("number-of-pages")))
    add("EP", last)
    add("SN", csl.get("ISSN"), csl.get("ISBN"))
    add("KW", *entry.keywords)
    add("N1", *entry.notes)
    add("ID", key)
    for tag, values in extra.items():
        if re.fullmatch(r"(?!ER)[A-Z][A-Z0-9]", tag):
            add(tag, *(value for value in values if not str(value).startswith(_CARRIED)))
    return fields
