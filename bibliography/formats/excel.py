"""Excel workbooks, as .xlsx and as the older .xls that Web of Science exports."""

import io
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import IO, Any
from xml.parsers import expat

from bibliography.formats import table
from bibliography.formats.entries import Reading
from bibliography.formats.source import MAX_BYTES, OLE_SIGNATURE, ZIP_SIGNATURE, Source
from core.errors import Refused
from core.tables import HEADER_WITHIN

MAX_UNPACKED_BYTES = 250 * 1024 * 1024
MAX_MEMBER_COUNT = 2000
MAX_CELL_COUNT = 5_000_000

Sheet = tuple[str, list[list[str]]]  # The name and the rows.


class _RootElementReached(Exception):
    pass


def find_start(source: Source) -> int | None:
    content = source.content
    is_xlsx = content.startswith(ZIP_SIGNATURE) and b"xl/workbook.xml" in content
    is_xls = content.startswith(OLE_SIGNATURE) and "Workbook".encode("utf-16-le") in content
    return 0 if is_xlsx or is_xls else None


def read(source: Source) -> Reading:
    """Read the first sheet that has a header row, and the other sheets with the same headings."""
    sheets = _load_sheets(source.content)
    header_indexes = [_find_header_index(rows, table.is_header) for _, rows in sheets]
    if all(index is None for index in header_indexes):
        header_indexes = [
            _find_header_index(rows[:1], table.is_partial_header) for _, rows in sheets
        ]
    reading = Reading("Excel")
    headings: list[str] = []
    data_rows: list[table.Row] = []
    for (name, rows), index in zip(sheets, header_indexes, strict=True):
        if index is not None and headings in ([], rows[index]):
            headings = rows[index]
            numbered_rows = enumerate(rows[index + 1 :], index + 2)
            data_rows += [(number, row, "\t".join(row)) for number, row in numbered_rows if row]
        elif any(rows):
            reading.warn(1, f"The sheet “{name[:60]}” has other columns, and was not read.")
    if not headings:
        raise Refused("No sheet of this workbook has a header row with a Title column.")
    # A worksheet stores no trailing empty cells, and a column may have no heading.
    width = max([len(headings), *(len(row) for _, row, _ in data_rows)])
    if width * len(data_rows) > MAX_CELL_COUNT:
        raise _build_size_error()
    padded_rows = ((line, _pad_row(row, width), text) for line, row, text in data_rows)
    table.read_rows(reading, _pad_row(headings, width), padded_rows, source.column_overrides)
    return reading


def _pad_row(row: list[str], width: int) -> list[str]:
    return row + [""] * (width - len(row))


def _find_header_index(rows: list[list[str]], is_header: Callable[[list[str]], bool]) -> int | None:
    return next((index for index, row in enumerate(rows[:HEADER_WITHIN]) if is_header(row)), None)


def _build_size_error() -> Refused:
    return Refused(
        f"A workbook can have at most {MAX_CELL_COUNT:,} cells and {MAX_BYTES >> 20} MB of text. "
        "Split it, or save it as CSV."
    )


def _load_sheets(content: bytes) -> list[Sheet]:
    iterate_sheets = _iterate_xlsx if content.startswith(ZIP_SIGNATURE) else _iterate_xls
    sheets: list[Sheet] = []
    cell_count = character_count = 0
    try:
        for name, rows in iterate_sheets(content):
            sheets.append((name, []))
            for values in rows:
                row = [_format_cell(value) for value in values]
                # Skipped rows and columns count, and so does each use of a shared string.
                cell_count += len(row) or 1
                character_count += sum(map(len, row))
                if cell_count > MAX_CELL_COUNT or character_count > MAX_BYTES:
                    raise _build_size_error()
                while row and not row[-1]:
                    row.pop()
                sheets[-1][1].append(row)
    except Refused:
        raise
    except Exception as error:  # Both libraries raise arbitrary exceptions on a damaged file.
        raise Refused(
            "This Excel workbook is damaged or has a password. Save it again, or as CSV."
        ) from error
    return sheets


def _format_cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime):
        return value.date().isoformat()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).replace("_x000D_", "").replace("\0", "").encode(errors="ignore").decode()


def _iterate_xlsx(content: bytes) -> Iterator[tuple[str, Iterable[Iterable[Any]]]]:
    import openpyxl

    _check_archive(content)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # About styles.
        workbook = openpyxl.load_workbook(
            io.BytesIO(content), read_only=True, data_only=True, keep_links=False
        )
    sheet: Any
    for sheet in workbook.worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # Some exporters declare the size A1:A1.
            yield sheet.title, sheet.iter_rows(values_only=True)


def _iterate_xls(content: bytes) -> Iterator[tuple[str, Iterable[Iterable[Any]]]]:
    import xlrd

    workbook = xlrd.open_workbook(
        file_contents=content, logfile=io.StringIO(), on_demand=True, ragged_rows=True
    )

    def get_value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, workbook.datemode)
        return None if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    for index in range(workbook.nsheets):
        sheet = workbook.sheet_by_index(index)
        if not sheet.visibility:
            yield sheet.name, (map(get_value, row) for row in sheet.get_rows())
        workbook.unload_sheet(index)


def _check_archive(content: bytes) -> None:
    """zipfile reads no more than a member's declared size, so the declared sizes are a bound."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        unpacked_bytes = sum(member.file_size for member in members)
        if len(members) > MAX_MEMBER_COUNT or unpacked_bytes > MAX_UNPACKED_BYTES:
            raise Refused(
                f"A workbook can unpack to at most {MAX_UNPACKED_BYTES >> 20} MB in "
                f"{MAX_MEMBER_COUNT:,} parts. Split it, or save it as CSV."
            )
        for member in members:
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("Other methods decompress without a bound on memory.")
            with archive.open(member) as stream:
                _reject_doctype(stream)


def _reject_doctype(stream: IO[bytes]) -> None:
    def refuse(*_: object) -> None:
        raise Refused("The workbook declares a DTD, which Excel never writes. Save it again.")

    def stop(*_: object) -> None:
        raise _RootElementReached

    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler = refuse
    parser.StartElementHandler = stop
    with suppress(_RootElementReached, expat.ExpatError):  # Images are members too.
        parser.ParseFile(stream)
