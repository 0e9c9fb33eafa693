"""Turns the rows of a CSV file or a worksheet into entries."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from decimal import Decimal

from bibliography.formats import carrying
from bibliography.formats.databases import WOS_TAGS, wos_entry
from bibliography.formats.dates import MONTHS, date_of, parse_date
from bibliography.formats.entries import ColumnMapping, Csl, Entry, Reading
from bibliography.formats.fields import (
    TEXTS,
    clean,
    distinct,
    finish,
    left_over,
    note_text,
    page_range,
    split_keywords,
    type_named,
)
from bibliography.formats.spreadsheet_columns import (
    FIELD_LABELS,
    HEADINGS,
    find_fields,
    map_columns,
    normalize_heading,
)
from bibliography.formats.tagged import Fields
from bibliography.names import family_of, parse_names, split_run_together
from core.tables import from_cell

MAX_HEADING_LENGTH = 200
MAX_EXAMPLE_LENGTH = 100
TEXT_FIELDS = [field for field in HEADINGS if field in TEXTS]

Row = tuple[int, list[str], str]  # The line number, the cells and the original text.

_LOCATOR_FIELDS = ("volume", "issue", "page", "first page", "last page")
_NUMBER_FIELDS = frozenset({*_LOCATOR_FIELDS, "number", "PMID", "edition", "ISBN"})
_DATE_FIELDS = ("date", "year", "accessed")
_EXPONENT = re.compile(r"\d(?:\.\d{1,15})?E\+\d\d")
_MISSING_VALUES = frozenset(
    {"[No abstract available]", *"NA N/A NULL null #N/A #DIV/0! #REF! #VALUE! #NAME?".split()}
)
_DATABASE_NAMES = frozenset(
    {"scopus", "pubmed", "medline", "embase", "web of science", "google scholar", "crossref"}
)
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|count):?", re.IGNORECASE)
_MONTH = "|".join(month[:3] for month in MONTHS)
# A spreadsheet converts the range "5-9" to a date.
_CONVERTED_RANGE = re.compile(
    rf"\d\d?-(?:{_MONTH})|(?:{_MONTH})-\d\d|\d{{4}}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{{4}}"
)
_PUBMED_CITATION = re.compile(
    r"\d{4}[^;.]{0,20};(?P<volume>[^(:.;]*)(?:\((?P<issue>[^)]*)\))?(?::(?P<page>[^.\s]+))?"
)
_TYPES_UNLIKE_CSL = ("article", "review")  # In CSL they are a preprint and a review of a work.
_WOS_FIELDS = {tag: field for field, tags in WOS_TAGS.items() for tag in tags} | {
    "PT": "type", "AU": "author", "AF": "author", "CA": "group author", "BE": "editor",
    "ED": "editor", "PY": "year", "EA": "year", "PD": "date", "BP": "first page",
    "EP": "last page", "DE": "keywords", "ID": "keywords",
}  # fmt: skip


def is_header(headings: list[str]) -> bool:
    fields = set(find_fields(headings)) - {""}
    has_subject = bool(fields & {"title", "DOI"}) and not _has_only_generic_title(headings, fields)
    return (has_subject and len(fields) > 1) or is_wos_header(headings)


def is_partial_header(headings: list[str]) -> bool:
    """Enough for the first row of a file. The user can map the remaining columns."""
    fields = set(find_fields(headings)) - {""}
    has_title = "title" in fields and not _has_only_generic_title(headings, fields)
    return has_title or "DOI" in fields or ("author" in fields and len(fields) > 1)


def is_wos_header(headings: list[str]) -> bool:
    return {"pt", "au", "ti", "so"} <= set(map(normalize_heading, headings))


def _has_only_generic_title(headings: list[str], fields: set[str]) -> bool:
    """A "Name" column is a title only in a table that has authors or DOIs."""
    other_headings = (heading for heading in headings if normalize_heading(heading) != "name")
    return fields.isdisjoint({"author", "DOI"}) and "title" not in find_fields(other_headings)


def read_rows(
    reading: Reading, headings: list[str], rows: Iterable[Row], overrides: Mapping[int, str]
) -> None:
    """Add the entries to `reading`, and report which field each column became."""
    parser = RowParser(headings, overrides)
    examples: dict[int, str] = {}
    used_indexes: set[int] = set()
    for line, cells, original in rows:
        if not any(map(str.strip, cells)) or cells == headings:
            continue
        if any(map(str.strip, cells[len(headings) :])):
            cause = "Put quotes round text that holds the separator."
            reading.refuse(line, f"The row has {len(cells)} cells, not {len(headings)}. {cause}")
            continue
        entry, unused_indexes = parser.parse(cells)
        is_remark = len(cells) == 1 < len(headings)
        if is_remark or not _is_reference(entry):
            reading.refuse(line, "The row is no reference, but a remark, a total or a fragment.")
            continue
        reading.add(entry, line, original)
        for index, cell in enumerate(cells):
            if index not in used_indexes and cell.strip():
                examples.setdefault(index, " ".join(cell[:MAX_EXAMPLE_LENGTH].split()))
                if index not in unused_indexes:
                    used_indexes.add(index)
        for index in unused_indexes:
            if parser.fields[index] in _LOCATOR_FIELDS and _CONVERTED_RANGE.fullmatch(cells[index]):
                reading.warn(
                    line,
                    f"“{cells[index]}” under “{parser.headings[index]}” is a range that a "
                    "spreadsheet converted to a date. It is kept as another field.",
                )
    for index, (heading, field) in enumerate(zip(parser.headings, parser.fields, strict=True)):
        is_unused = index in examples and index not in used_indexes
        example = examples.get(index, "")
        reading.columns.append(ColumnMapping(index, heading, "" if is_unused else field, example))
        if is_unused and overrides.get(index):
            label = FIELD_LABELS[field]
            reading.warn(1, f"No value under “{heading}” could be used as “{label}”.")


class RowParser:
    def __init__(self, headings: list[str], overrides: Mapping[int, str]) -> None:
        self.headings = [
            from_cell(heading.strip())[:MAX_HEADING_LENGTH] or f"column {number}"
            for number, heading in enumerate(headings, 1)
        ]
        self.is_wos = is_wos_header(headings)
        self.is_springer = "itemtitle" in map(normalize_heading, headings)
        if self.is_wos:
            defaults = [_WOS_FIELDS.get(heading.upper(), "") for heading in self.headings]
        else:
            defaults = find_fields(headings)
        self.indexes = map_columns(headings, defaults, overrides)
        self.fields = [overrides.get(index, field) for index, field in enumerate(defaults)]
        self.overridden = {index for index in overrides if overrides[index] != defaults[index]}

    def parse(self, cells: list[str]) -> tuple[Entry, set[int]]:
        """Return the entry, and the indexes of the filled cells that became no modelled field."""
        values = {
            index: value
            for index, cell in enumerate(cells[: len(self.headings)])
            if cell and (value := from_cell(cell).strip())
            if not (self.fields[index] and value in _MISSING_VALUES)
        }
        if self.is_wos:
            return self._parse_wos_row(values)
        carried_indexes = [
            i for i in self.indexes.get("carried", ()) if values.get(i, "")[:1] == "{"
        ]
        carried_text = values.pop(carried_indexes[0]) if carried_indexes else ""
        return carrying.unpack_text(self._build_entry(values), carried_text), set(values)

    def _parse_wos_row(self, values: dict[int, str]) -> tuple[Entry, set[int]]:
        overridden_values = {index: values.pop(index) for index in self.overridden & values.keys()}
        tags: Fields = {}
        for index, value in values.items():
            tags.setdefault(self.headings[index].upper(), []).append(value)
        entry = wos_entry(tags)
        if overridden_values:
            overrides = self._build_entry(overridden_values)
            if not any(self.fields[index] == "type" for index in self.overridden):
                del overrides.csl["type"]
            entry.csl |= overrides.csl
            entry.key, entry.notes = overrides.key, overrides.notes
            entry.keywords = distinct(entry.keywords + overrides.keywords)
            entry.extra |= overrides.extra
        unused_indexes = {index for index in values if tags.get(self.headings[index].upper())}
        return entry, unused_indexes | overridden_values.keys()

    def _build_entry(self, values: dict[int, str]) -> Entry:
        """Remove from `values` what it uses. The rest becomes the entry's unmodelled fields."""

        def take_first(field: str) -> str:
            for index in self.indexes.get(field, ()):
                if index in values and (value := _clean_cell(field, values[index])):
                    del values[index]
                    return value
            return ""

        def take_all(field: str) -> list[str]:
            return [values.pop(index) for index in self.indexes.get(field, ()) if index in values]

        csl: Csl = {field: take_first(field) for field in TEXT_FIELDS if field in self.indexes}
        default_type = "article-journal" if csl.get("container-title") else "document"
        type_name = take_first("type")
        is_ambiguous = type_name.lower() in _TYPES_UNLIKE_CSL
        csl["type"] = default_type if is_ambiguous else type_named(type_name, default_type)
        authors = take_first("author")
        csl["author"] = parse_names(split_run_together(authors) if self.is_springer else authors)
        for name in distinct(take_first("group author").split(";")):
            if {"literal": name} not in csl["author"]:
                csl["author"].append({"literal": name})
        csl["editor"] = parse_names(take_first("editor"))
        csl["issued"] = date_of(take_first("year"), take_first("date"))
        csl["accessed"] = parse_date(take_first("accessed"))
        if not csl.get("page"):
            csl["page"] = page_range(take_first("first page"), take_first("last page"))
        if citation := _PUBMED_CITATION.search(take_first("citation")):
            for variable, value in citation.groupdict("").items():
                csl[variable] = csl.get(variable) or clean(variable, value)
        entry = Entry(finish(csl), " ".join(take_first("key").split()))
        keyword_lists = (cell.replace("|", ";") for cell in take_all("keywords"))
        entry.keywords = distinct(word for cell in keyword_lists for word in split_keywords(cell))
        entry.notes = [*filter(None, map(note_text, take_all("notes")))]
        other_fields: Fields = {}
        for index, value in values.items():
            other_fields.setdefault(self.headings[index], []).append(value)
        entry.extra = left_over("csv", {name: "; ".join(v) for name, v in other_fields.items()})
        return entry


def _clean_cell(field: str, value: str) -> str:
    """Undo the conversions of spreadsheets and data frames. Return "" if `value` is unusable."""
    if field in _NUMBER_FIELDS or field in _DATE_FIELDS:
        value = unicodedata.normalize("NFKC", value)  # Full-width digits.
        if _EXPONENT.fullmatch(value):
            number = Decimal(value)
            if field in ("ISBN", "PMID") and number.as_tuple().exponent != 0:
                return ""  # "9.78E+12" has lost digits.
            value = str(int(number))
    if field in _DATE_FIELDS and re.fullmatch(r"[2-5]\d{4}", value):
        is_serial = field != "year" or value[0] != "2"  # 20201 is a mistyped year.
        return str(date(1899, 12, 30) + timedelta(int(value))) if is_serial else value
    if field in _NUMBER_FIELDS and re.fullmatch(r"\d+\.0", value):
        return value[:-2]
    if field in _LOCATOR_FIELDS and _CONVERTED_RANGE.fullmatch(value):
        return ""
    if field in ("PMID", "PMCID"):  # OpenAlex gives a URL, and EBSCO sometimes its own number.
        value = value.rstrip("/").rpartition("/")[2]
        return value if re.fullmatch(r"(?:PMC)?\d+", value) else ""
    if field in ("ISSN", "ISBN"):
        value = value.replace("|", ", ")
    if field == "container-title" and value.lower() in _DATABASE_NAMES:  # Under "Source".
        return ""
    if field == "citation":
        return value if _PUBMED_CITATION.search(value) else ""
    return clean(field, value) if field in TEXTS else value


def _is_reference(entry: Entry) -> bool:
    csl = entry.csl
    if entry.key or csl.keys() & {"DOI", "URL"}:
        return True
    names = [csl.get("title", ""), *map(family_of, csl.get("author", ()))]
    text = " ".join(filter(None, names))
    return bool(csl.keys() & {"title", "issued"}) and not _TOTAL.fullmatch(text)
