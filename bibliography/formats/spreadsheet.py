"""CSV, from a database, a reference manager or a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator

from bibliography.formats import carrying, table
from bibliography.formats.dates import date_text, year_text
from bibliography.formats.entries import Entry, Reading
from bibliography.formats.source import Source
from bibliography.formats.spreadsheet_columns import HEADINGS
from bibliography.names import Name, marked_text, parse_names
from core.errors import Refused
from core.tables import HEADER_WITHIN, Header, as_cell, find_header

MAX_HEADER_OFFSET = 200_000


def find_start(source: Source) -> int | None:
    if not (header := _find_header(source.text)):
        return None
    preceding_lines = source.text[:MAX_HEADER_OFFSET].split("\n")[: header.line - 1]
    return sum(len(line) + 1 for line in preceding_lines)


def read(source: Source) -> Reading:
    header = _find_header(source.text)
    assert header
    is_wos = table.is_wos_header(header.names)
    rows = (
        (line, _realigned(cells, header.names), original)
        for line, cells, original in _rows(source.text, header, is_wos and header.delimiter == "\t")
    )
    reading = Reading("Web of Science" if is_wos else "CSV")
    table.read_rows(reading, header.written, rows, source.column_overrides)
    return reading


def write(entries: Iterable[tuple[str, Entry]]) -> Iterator[str]:
    yield "\ufeff" + _line(HEADINGS.values())  # Without the mark, Excel takes UTF-8 for ANSI.
    parser = table.RowParser([*HEADINGS.values()], {})
    for key, entry in entries:
        cells = _cells(key, entry)
        read_back, _ = parser.parse([as_cell(cells.get(field, "")) for field in HEADINGS])
        cells["carried"] = carrying.pack_text(entry, read_back)
        yield _line(as_cell(cells.get(field, "")) for field in HEADINGS)


def _find_header(text: str) -> Header | None:
    lines = text[:MAX_HEADER_OFFSET].split("\n", HEADER_WITHIN)[:HEADER_WITHIN]
    return find_header(lines, table.is_header) or find_header(lines[:1], table.is_partial_header)


def _rows(text: str, header: Header, is_unquoted: bool) -> Iterator[tuple[int, list[str], str]]:
    lines = io.StringIO(text).readlines()[header.line :]
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    rows = csv.reader(
        lines,
        delimiter=header.delimiter,
        skipinitialspace=True,
        quoting=csv.QUOTE_NONE if is_unquoted else csv.QUOTE_MINIMAL,
    )
    done = 0
    for cells in rows:
        own, line, done = lines[done : rows.line_num], header.line + done + 1, rows.line_num
        if len(own) > 1:  # An open quote would swallow the rows below it.
            try:
                next(csv.reader(own, rows.dialect, strict=True))
            except csv.Error:
                raise Refused(f"A quote in the row at line {line} is not closed.") from None
        yield line, cells, "".join(own).rstrip("\n")


def _realigned(cells: list[str], names: list[str]) -> list[str]:
    """Scopus gives a row as many funding texts as it has, whatever the header says."""
    if len(cells) == len(names) or "funding text 1" not in names or names[-1] != "eid":
        return cells
    start = names.index("funding text 1")
    after = sum(not name.startswith("funding text") for name in names[start:])
    if len(cells) < start + after or not cells[-1].startswith("2-s2.0-"):
        return cells
    blanks = [""] * (len(names) - start - after - 1)
    return [*cells[:start], " ".join(cells[start:-after]), *blanks, *cells[-after:]]


def _cells(key: str, entry: Entry) -> dict[str, str]:
    csl = entry.csl
    issued, keywords = csl.get("issued") or {}, "; ".join(entry.keywords)
    return {part: str(csl.get(part) or "") for part in table.TEXT_FIELDS} | {
        "key": key,
        "type": "preprint" if csl.get("type") == "article" else csl.get("type", ""),
        "author": _names(csl.get("author", [])),
        "editor": _names(csl.get("editor", [])),
        "year": year_text(issued),
        "date": date_text(issued) if date_text(issued) != year_text(issued) else "",
        "accessed": date_text(csl.get("accessed") or {}),
        "keywords": keywords + ";" * ("," in keywords and ";" not in keywords),
        "notes": "\n\n".join(entry.notes).replace("\r", ""),
    }


def _names(names: list[Name]) -> str:
    text = "; ".join(map(marked_text, names))
    # Alone, "Garcia Lopez, Maria Jose" could be two people.
    return f"{text};" if len(names) == 1 and parse_names(text) != names else text


def _line(cells: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()
