"""MARC 21 bibliographic records in XML, alone or inside an SRU or OAI-PMH response."""

import re

from bibliography.formats.dates import parse_date
from bibliography.formats.entries import Csl, Entry, Reading
from bibliography.formats.fields import clean, distinct, finish, with_subtitle
from bibliography.formats.xml_records import (
    Element,
    compile_start_pattern,
    find_text,
    get_text,
    read_records,
)
from bibliography.identifiers import find_isbns, parse_doi
from bibliography.names import Name, parse_name
from core.errors import Refused

START = compile_start_pattern(r"<(?:\w{1,20}:)?datafield\s")

_NON_SORTING_MARKS = re.compile("[\x88\x89\x98\x9c]")
# ISBD punctuation. A full stop stays after an initial or a short abbreviation such as "ed.".
_TRAILING_PUNCTUATION = re.compile(r"(?:\s?[/:;,=]|(?<=[^\s.]{3})(?<!Inc|Ltd)\.|(?<=[\d)])\.)$")
_TYPES_BY_RECORD_TYPE = {
    "c": "musical_score", "d": "musical_score", "e": "map", "f": "map", "g": "motion_picture",
    "i": "song", "j": "song", "k": "graphic", "m": "software", "t": "manuscript",
}  # fmt: skip
_ROLE_PATTERNS = {
    "author": re.compile(r"^(?:aut|cre|joint author|verfasser)"),
    "editor": re.compile(r"^(?:edt|ed\b|eds\b|edit|éd|hrsg|herausgeber)"),
    "translator": re.compile(r"^(?:trl|tr\b|transl|trad|übers)"),
    "illustrator": re.compile(r"^ill"),
}
_HOST_PATTERNS = {
    "volume": re.compile(r"\b(?:vol(?:ume)?|v|bd|jg)\.? ?(\d+)|^(\d+) ?\(", re.IGNORECASE),
    "issue": re.compile(r"\b(?:no|nr|issue|heft|h)\.? ?(\d+(?:[-/]\d+)?)", re.IGNORECASE),
    "page": re.compile(r"\b(?:pp?|pages?|s)\.? ?(\w?\d+(?: ?[-–] ?\w?\d+)?)", re.IGNORECASE),
}
_ISSN = re.compile(r"\d{4}-\d{3}[\dX]")
_SUBJECT_TAGS = ("600", "610", "611", "630", "650", "651", "653")


class _Record:
    def __init__(self, element: Element) -> None:
        self.element = element
        self.fields: dict[str, list[Element]] = {}
        for field in element.iterfind("datafield"):
            self.fields.setdefault(field.get("tag", ""), []).append(field)

    def get_fields(self, *tags: str) -> list[Element]:
        return [field for tag in tags for field in self.fields.get(tag, ())]

    def get_values(self, tag: str, codes: str) -> list[str]:
        return [value for field in self.get_fields(tag) for value in _get_subfields(field, codes)]

    def get_first(self, *paths: str) -> str:
        """Return the first value among `paths`, each a tag and a subfield code such as "245a"."""
        return next((value for path in paths for value in self.get_values(path[:3], path[3])), "")


def read(text: str) -> Reading:
    return read_records(text, "MARCXML", ("record",), _build_entry)


def _build_entry(element: Element) -> Entry | None:
    record = _Record(element)
    if not record.fields:  # The `record` of an SRU or OAI-PMH envelope.
        return None
    if "245" not in record.fields and "200" in record.fields:
        raise Refused("These records are UNIMARC. Export them as MARC 21, RIS or BibTeX.")
    # Second indicator 1 marks the publisher, as against the printer or the copyright date.
    imprints = [field for field in record.get_fields("264") if field.get("ind2") == "1"]
    imprints += record.get_fields("260", "264")
    place, publisher, date = (
        next((value for field in imprints for value in _get_subfields(field, code)), "")
        for code in "abc"
    )
    control_field = element.findtext("controlfield[@tag='008']") or ""
    host = _read_host(record)
    dates = [date, record.get_first("773y", "502d", "269c"), control_field[7:11]]
    dates.append(record.get_first("773g", "773d"))
    texts = {
        "title": _read_title(record),
        "collection-title": record.get_first("490a", "830a", "440a"),
        "collection-number": record.get_first("490v", "830v", "440v"),
        "edition": record.get_first("250a"),
        "genre": record.get_first("502b"),
        "number": record.get_first("088a", "027a"),
        "publisher": record.get_first("502c") or _clean_imprint(publisher),
        "publisher-place": _clean_imprint(place),
        "ISBN": ", ".join(find_isbns("; ".join(record.get_values("020", "a")))),
        "ISSN": "".join(_ISSN.findall(record.get_first("022a", "773x"))[:1]),
        "DOI": next(filter(None, map(parse_doi, record.get_values("024", "a"))), ""),
        "URL": _read_url(record),
        "language": record.get_first("041a") or control_field[35:38].strip(" |#"),
        "abstract": find_text(element, "datafield[@tag='520']/subfield[@code='a']"),
    } | host
    csl: Csl = {"type": _read_type(record, host)}
    csl |= {variable: clean(variable, text) for variable, text in texts.items()}
    csl["issued"] = next((d for d in map(parse_date, dates) if "date-parts" in d), None)
    csl |= _read_contributors(record)
    subjects = (_get_subfields(field, "abxyz") for field in record.get_fields(*_SUBJECT_TAGS))
    return Entry(finish(csl), keywords=distinct(" -- ".join(parts) for parts in subjects))


def _get_subfields(field: Element, codes: str) -> list[str]:
    subfields = (child for child in field.iterfind("subfield") if child.get("code", "?") in codes)
    texts = (_NON_SORTING_MARKS.sub("", get_text(subfield)) for subfield in subfields)
    return [value for text in texts if (value := _TRAILING_PUNCTUATION.sub("", text).strip())]


def _clean_imprint(text: str) -> str:
    is_unknown = re.search(r"not identified|^\[?s\. ?[ln]\b", text, re.IGNORECASE)
    return "" if is_unknown else text.strip("[]")


def _read_title(record: _Record) -> str:
    title = with_subtitle(record.get_first("245a"), record.get_first("245b"))
    return ". ".join(filter(None, [title, *record.get_values("245", "np")]))


def _read_url(record: _Record) -> str:
    """Second indicator 2 marks a related resource, such as a cover or a table of contents."""
    links = (field for field in record.get_fields("856") if field.get("ind2") != "2")
    return next(filter(None, (find_text(link, "subfield[@code='u']") for link in links)), "")


def _read_host(record: _Record) -> dict[str, str]:
    """Field 773 names the journal or book. Invenio puts volume, issue and pages in $v, $n, $c."""
    hosts = [field for field in record.get_fields("773") if _get_subfields(field, "tp")]
    if not hosts:
        return {}
    values = {
        "container-title": (_get_subfields(hosts[0], "t") or _get_subfields(hosts[0], "p"))[0]
    }
    location = ", ".join(_get_subfields(hosts[0], "g"))
    for (variable, pattern), code in zip(_HOST_PATTERNS.items(), "vnc", strict=True):
        if match := pattern.search(location):
            values[variable] = match[match.lastindex or 0]
        elif subfields := _get_subfields(hosts[0], code):
            values[variable] = subfields[0]
    return values


def _read_type(record: _Record, host: dict[str, str]) -> str:
    leader = (record.element.findtext("leader") or "").ljust(8)
    if "502" in record.fields:
        return "thesis"
    if host:
        is_serial = record.get_first("773x") or "volume" in host or "issue" in host
        is_in_book = record.get_first("773z") or (leader[7] == "a" and not is_serial)
        return "chapter" if is_in_book else "article-journal"
    if leader[7] == "s":
        return "periodical"
    if leader[6] == "a" and (leader[7] == "m" or "020" in record.fields):
        return "report" if record.get_first("088a", "027a") else "book"
    return _TYPES_BY_RECORD_TYPE.get(leader[6], "document") if leader[7] != "c" else "document"


def _read_contributors(record: _Record) -> dict[str, list[Name]]:
    """An added entry without a relator is a co-author, unless the title page names editors."""
    responsibility = record.get_first("245c").lower()
    has_main_entry = bool(record.get_fields("100", "110"))
    is_edited = not has_main_entry and re.search(r"\bedit(?:ed|ors?)\b|\bhrsg", responsibility)
    contributors: dict[str, list[Name]] = {}
    for field in record.get_fields("100", "110", "700", "710"):
        tag = field.get("tag", "")
        relators = [text.lower().rpartition("/")[2] for text in _get_subfields(field, "e4")]
        is_person = tag.endswith("00")
        # $t makes the entry a related work. A body without a relator is often the publisher.
        if _get_subfields(field, "t") and tag[0] == "7":
            continue
        role = "editor" if is_edited else "author"
        if relators or tag == "710":
            roles = (
                role
                for role, pattern in _ROLE_PATTERNS.items()
                if any(map(pattern.match, relators))
            )
            role = next(roles, "author" if tag[0] == "1" else "contributor")
        text = ". ".join(_get_subfields(field, "a" if is_person else "ab"))
        if text and (name := parse_name(text) if is_person else {"literal": text}):
            contributors.setdefault(role, []).append(name)
    return contributors
