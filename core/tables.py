"""CSV as spreadsheets save it, and as they open it."""

import csv
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

HEADER_WITHIN = 50
_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")


class Header(NamedTuple):
    line: int  # From 1.
    delimiter: str
    names: list[str]  # As `column_name` gives them.
    written: list[str]


def column_name(text: str) -> str:
    """The same for "Access_Point" and "access point"."""
    return re.sub(r"[\W_]+", " ", text.casefold()).strip()


def find_header(lines: Iterable[str], fits: Callable[[list[str]], bool]) -> Header | None:
    """The first line with fitting names, whatever stands above it and whatever separates them."""
    for number, line in enumerate(islice(lines, HEADER_WITHIN), 1):
        splits = []
        for delimiter in ",;\t|":
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                if fits(names := [column_name(cell) for cell in cells]):
                    splits.append(Header(number, delimiter, names, cells))
        if splits:
            return max(splits, key=lambda header: len(header.names))
    return None


def as_cell(text: str) -> str:
    """Text that no spreadsheet runs as a formula. `from_cell` gives it back unchanged."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
