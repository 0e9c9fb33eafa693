"""Dates as exports spell them, to CSL dates and back."""

import re
from typing import Any

from core.text import plain_text

MONTHS = (
    "January February March April May June July August September October November December"
).split()
_MONTH_NUMBERS = {name[:3].lower(): number for number, name in enumerate(MONTHS, 1)}
_MONTH = re.compile(rf"(?<![a-z])({'|'.join(_MONTH_NUMBERS)})", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?!\d)(?:[-/.](\d\d?)(?!\d))?|(\d\d)(\d\d)\b)?")
_RANGE = re.compile(r"(\d{4}(?:-\d\d){0,2})/(\d{4}(?:-\d\d){0,2})")
_YEAR_LAST = re.compile(r"(?:(\d\d?)[-/.] ?)?(\d\d?)[-/.] ?\d{4}")
_YEAR = re.compile(r"(?<!\d)(?:1\d|2[01])\d\d(?=(?:\d{4})?(?!\d))")
_GROUPED_YEAR = re.compile(r"([12])[,.' \u202f](\d{3})(?:[.,]0+)?")  # A spreadsheet's "2,019".
_DAY = re.compile(r"(?<![\d:])\d\d?(?![\d:])")
_UNKNOWN = re.compile(r"n\.? ?[da]\.?|n/a|unknown|null|none|nan|[\W0]*", re.IGNORECASE)


def parse_date(text: str) -> dict[str, Any]:
    """Only what is certain: 01/02/2024 gives the year alone. Text without a year stays text."""
    if len(text) == 4 and text.isdecimal() and text[0] != "0":
        return {"date-parts": [[int(text)]]}
    text = plain_text(text)[:200]
    if span := _RANGE.fullmatch(text):
        return {"date-parts": [_parts(*map(int, end.split("-"))) for end in span.groups()]}
    if grouped := _GROUPED_YEAR.fullmatch(text):
        text = grouped[1] + grouped[2]
    if not (year := _YEAR.search(text)):
        return {} if _UNKNOWN.fullmatch(text) else {"literal": text}
    numbers: list[int] = []
    if (first := _YEAR_FIRST.match(text, year.start())) and any(first.groups()[1:]):
        numbers = [int(number) for number in first.groups()[1:] if number]
    elif month := _MONTH.search(text):
        numbers = [_MONTH_NUMBERS[month[1].lower()], *map(int, _DAY.findall(text)[:1])]
    elif last := _YEAR_LAST.match(text):
        numbers = sorted(int(number) for number in last.groups() if number)
        if len(set(numbers)) == 2 and numbers[1] <= 12:
            numbers = []
    return {"date-parts": [_parts(int(year[0]), *numbers)]}


def date_of(year: str, within: str) -> dict[str, Any]:
    """From a year and a second field, which may hold a month, a day or the whole date."""
    date = parse_date(year or within)
    parts = first_parts(date)
    if year and within and len(parts) == 1 == len(date["date-parts"]):
        whole = within if _YEAR.search(within) else f"{parts[0]}-{within}"
        if (finer := first_parts(parse_date(whole)))[:1] == parts:
            return {"date-parts": [finer]}
    return date


def tidy_date(date: Any) -> dict[str, Any]:
    """A CSL date from any JSON value."""
    if not isinstance(date, dict):
        return parse_date(str(date)) if isinstance(date, str | int) else {}
    ends = date.get("date-parts")
    ends = ends if isinstance(ends, list) else []
    found = []
    for end in ends[:2] if ends and isinstance(ends[0], list) else [ends]:
        if isinstance(end, list) and end and re.fullmatch(r"-?[1-9]\d{0,3}", str(end[0])):
            rest = [int(str(part)) if re.fullmatch(r"\d\d?", str(part)) else 0 for part in end[1:3]]
            found.append(_parts(int(end[0]), *rest))
    if found:
        marks = {name: date[name] for name in ("season", "circa") if date.get(name)}
        return {"date-parts": found, **marks}
    text = date.get("raw") or date.get("literal")
    return parse_date(text) if isinstance(text, str) else {}


def first_parts(date: Any) -> list[int]:
    """Year, month and day, as far as a tidy date has them."""
    return list((date.get("date-parts") or [[]])[0]) if isinstance(date, dict) else []


def date_text(date: dict[str, Any]) -> str:
    """As ISO 8601 writes it."""
    ends = ("-".join(f"{part:0>2}" for part in end) for end in date.get("date-parts", ()))
    return "/".join(ends) or str(date.get("literal", ""))


def year_text(date: dict[str, Any]) -> str:
    return str(parts[0]) if (parts := first_parts(date)) else date_text(date)


def _parts(year: int, month: int = 0, day: int = 0) -> list[int]:
    if not 1 <= month <= 12:
        return [year]
    return [year, month, day] if 1 <= day <= 31 else [year, month]
