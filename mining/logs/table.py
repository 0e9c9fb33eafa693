"""CSV with a term a row, or Koha's search_history with a search a row."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from itertools import repeat
from operator import itemgetter

from core.tables import Header, from_cell
from mining.logs import web
from mining.logs.indexes import LIMIT, access_point
from mining.logs.lines import Lines
from mining.logs.searches import (
    ANY,
    LINES_LISTED,
    OTHER,
    UNDECODED,
    WRONG_ENCODING,
    Report,
    Search,
    Term,
)

NAME = "CSV"
WITHOUT_SEARCHES = "The table has a header but no row with both a session and a term."
MAX_ROW_LINES = 20
BLOCK = 50_000  # Characters.

# Takes sessions and their terms, side by side.
InBulk = Callable[[Iterable[str], Sequence[str]], None]

_COLUMNS = {
    "session": ("session", "sessionid", "session id"),
    "term": ("term", "search term", "query", "query desc"),
    "time": ("time", "timestamp", "date", "datetime"),
    "point": ("access point", "accesspoint"),
    "database": ("database", "collection", "type"),
    "client": ("client", "user", "userid", "user id"),
    "hits": ("hits", "total"),
    "address": ("query cgi",),
}
_MISSING_VALUES = ("", "-", "NULL", "\\N", "NAN", "NA", "N/A", "#N/A", "<NA>", "NONE")
_ANONYMOUS_CLIENTS = ("0", "0.0", "NULL", "\\N")
# A count is a whole number, so a separator before exactly three digits groups thousands.
_GROUPED_COUNT = re.compile(r"([1-9]\d{0,2}(?:[,.'’\s]\d{2,3}){0,4}[,.'’\s]\d{3})(?:[.,]0{1,2})?")
_DECIMAL_COUNT = re.compile(r"\d{1,18}(?:[.,]\d{0,18})?(?:[eE]\+?\d{1,2})?")


def is_header(names: list[str]) -> bool:
    return all(set(_COLUMNS[needed]) & set(names) for needed in ("session", "term"))


def read(
    lines: Lines, header: Header, report: Report, in_bulk: InBulk | None = None
) -> Iterator[Search]:
    """Rows that say no more than a session and a term go to `in_bulk`, three times as fast."""
    width = len(header.names)
    # A column that is missing is read from an empty cell after the last.
    places = {
        column: next((header.names.index(name) for name in names if name in header.names), width)
        for column, names in _COLUMNS.items()
    }
    pick = itemgetter(*places.values())
    is_bare = all(places[column] == width for column in ("point", "client", "address"))

    def take(block: str) -> int:
        if not (in_bulk and (columns := _spotless(block, header))):
            return 0
        sessions, terms = [*map(str.strip, columns[places["session"]])], columns[places["term"]]
        is_odd = header.written[places["session"]] in sessions or "\n'" in "\n".join(["", *terms])
        if is_odd or not (all(sessions) and all(terms)):
            return 0
        in_bulk(sessions, terms)
        report.searches += len(terms)
        return len(terms)

    invalid_count_lines: list[int] = []
    for number, row in _rows(lines, header, report):
        if len(row) == width:
            row.append("")
        elif any(row[width:]):
            report.skip(number, "The row has more cells than the header. Put its term in quotes.")
            continue
        else:
            row += [""] * (width + 1 - len(row))
        session, text, time, point, database, client, hits, address = pick(row)
        session = session.strip()
        if not (session and text):
            if session or text.strip():
                report.skip(number, "The row lacks a session or a term.")
            continue
        terms: tuple[Term, ...] = (
            (_point(point) if point else ANY, from_cell(text) if text[0] == "'" else text, False),
        )
        if address:
            terms = web.koha(web.parameters(address, "utf-8")) or terms
            if any(UNDECODED.search(text) for _, text, _ in terms):
                report.skip(number, WRONG_ENCODING)
                continue
        hit_count = _parse_hit_count(hits) if hits else None
        if hit_count is None and hits.strip().upper() not in _MISSING_VALUES:
            invalid_count_lines = [*invalid_count_lines, number][:LINES_LISTED]
        client = "" if (client := client.strip()).upper() in _ANONYMOUS_CLIENTS else client
        yield Search(session, terms, database.strip(), client, time, hit_count)
        if in_bulk and is_bare:
            lines.offer(BLOCK, take)
    if invalid_count_lines:
        report.advice.append(
            "Some hit counts are not whole numbers, so their searches are kept without a count. "
            f"The first are at line {', '.join(map(str, invalid_count_lines))}."
        )


@lru_cache(maxsize=4096)
def _parse_hit_count(cell: str) -> int | None:
    """Reads 1234, 1,234, 1 234, 1234.0 and 1.234E+03. None if `cell` is no whole number."""
    text = cell.strip().lstrip("'+")
    if grouped := _GROUPED_COUNT.fullmatch(text):
        text = re.sub(r"\D", "", grouped[1])
    if not _DECIMAL_COUNT.fullmatch(text):
        return None
    value = Decimal(text.replace(",", "."))
    return int(value) if value < 10**18 and value == int(value) else None


def _spotless(block: str, header: Header) -> Sequence[Sequence[str]] | None:
    """Its columns, if each line is one whole row with nothing to report."""
    text, delimiter, width = (
        block.replace("\r\n", "\n").removesuffix("\n"),
        header.delimiter,
        len(header.names),
    )
    if "\r" in text or (not text.isascii() and UNDECODED.search(text)):
        return None
    lines = text.split("\n")
    if '"' not in text and f"{delimiter} " not in text:
        cells = text.replace("\n", delimiter).split(delimiter)
        is_regular = set(map(str.count, lines, repeat(delimiter))) == {width - 1}
        return [cells[column::width] for column in range(width)] if is_regular else None
    with suppress(csv.Error):
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
        if len(rows) == len(lines) and set(map(len, rows)) == {width}:
            return list(zip(*rows, strict=True))
    return None


@lru_cache(maxsize=256)
def _point(cell: str) -> str:
    point = access_point("-".join(cell.split()))
    return OTHER if point == LIMIT else point


def _rows(lines: Lines, header: Header, report: Report) -> Iterator[tuple[int, list[str]]]:
    """Line by line, since one stray quote would make a CSV reader swallow all that follows."""
    delimiter, spaced = header.delimiter, f"{header.delimiter} "
    for number, line in lines:
        if number <= header.line:
            heading = line  # Files that were joined repeat it.
            continue
        if '"' in line or spaced in line:
            row, line = _quoted_row(line, lines, delimiter)
        else:
            row = line.rstrip("\r\n").split(delimiter)
        if row is None:
            report.skip(number, "A quote opens in this row and does not close.")
        elif not line.isascii() and UNDECODED.search(line):
            report.skip(number, WRONG_ENCODING)
        elif line != heading:
            yield number, row


def _quoted_row(line: str, lines: Lines, delimiter: str) -> tuple[list[str] | None, str]:
    text = line
    for more in range(MAX_ROW_LINES):
        with suppress(csv.Error):
            row = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True, strict=True))
            lines.drop(more)
            return row, text
        if text.count('"') % 2 == 0 or (following := lines.peek(more)) is None:
            break
        text += following
    with suppress(csv.Error):
        if line.count('"') % 2 == 0:  # As in: "Greek" literature
            return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)), line
    return None, line
