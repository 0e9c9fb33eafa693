"""Times as logs write them: in any format, often without a year, and by the server's own clock."""

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from dateutil import parser

from core.errors import Refused

DAY_FIRST, MONTH_FIRST = DATE_ORDERS = ("day-first", "month-first")
DISORDER = timedelta(days=31)  # A longer step back is a step into the next year.

_NO_YEAR = 1904  # A leap year.
_YAZ = re.compile(r"(\d\d):(\d\d):(\d\d)-(\d\d)/(\d\d)$")  # Syslog may precede it.
_TWO_NUMBERS = re.compile(r"(?<![\d/.-])(?<!\d:)(\d\d?)([/.-])(\d\d?)(?![\d:])")
_NUMBER = re.compile(r"(\d{9,10})(?:\d{3}|\.\d+)?|(\d{5}(?:\.\d+)?)")
_AFTER_CLOCK = re.compile(r"(?<=:\d\d)[-_]|(?<=\d)[-_:](?=\d\d:\d\d:\d\d)")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


class Clock:
    """Reads one file's times, in their order. Zones are ignored: days are the server's days."""

    def __init__(self, times: Iterable[str], written_by: datetime, order: str = "") -> None:
        """It looks through the times first, to settle the order of day and month, and the year."""
        self._end, self._parse = written_by, lru_cache(maxsize=4096)(self._parse_anew)
        samples = _first_of_each_day(times)
        self._is_day_first = (order or _date_order(samples)) == DAY_FIRST
        self._year = 0
        self._last: datetime | None = None
        latest = None
        for text in samples:
            if (moment := self._parse(text)) and moment.year == _NO_YEAR:
                self._step(latest := moment)
        is_this_year = latest and self._dated(latest, written_by.year) < written_by + timedelta(2)
        self._year, self._last = written_by.year - (not is_this_year) - self._year, None

    def read(self, text: str) -> datetime | None:
        moment = self._parse(text) if text else None
        if moment is None or moment.year != _NO_YEAR:
            return moment
        return self._dated(moment, self._step(moment))

    def _step(self, moment: datetime) -> int:
        """The year of a time that has none. Lines of two years may mingle around midnight."""
        last = self._last or moment
        if moment - last > timedelta(366) - DISORDER:
            return self._year - 1
        self._year += last - moment > DISORDER
        self._last = moment
        return self._year

    @staticmethod
    def _dated(moment: datetime, year: int) -> datetime:
        return moment.replace(year=year, day=1) + timedelta(moment.day - 1)  # Also 29 February.

    def _parse_anew(self, text: str) -> datetime | None:
        text = text.strip(" []")[:100]
        with suppress(ValueError, OverflowError):
            if yaz := _YAZ.search(text):
                hour, minute, second, day, month = map(int, yaz.groups())
                return datetime(_NO_YEAR, month, day, hour, minute, second, tzinfo=UTC)
            if number := _NUMBER.fullmatch(text):
                if number[1]:
                    return datetime.fromtimestamp(int(number[1]), UTC)
                return _SPREADSHEET_EPOCH + timedelta(seconds=round(86400 * float(number[2])))
            with suppress(ValueError):
                return datetime.fromisoformat(text).replace(tzinfo=UTC)
            today = datetime(_NO_YEAR, self._end.month, self._end.day, tzinfo=UTC)
            text = _AFTER_CLOCK.sub(" ", text)
            is_day_first = self._is_day_first and bool(_TWO_NUMBERS.search(text))
            with warnings.catch_warnings(action="ignore"):
                moment = parser.parse(text, default=today, dayfirst=is_day_first, ignoretz=True)
            return moment.replace(tzinfo=UTC)
        return None


def _first_of_each_day(times: Iterable[str]) -> list[str]:
    samples, day = [], None
    for text in times:
        if re.match(r"\d{4}-?\d\d-?\d\d|\d{5}", text):
            break  # These name their year, and need no look ahead.
        if day != (day := re.sub(r"\d\d?:\d\d(?::\d\d)?", "", text)):
            samples.append(text)
    return samples


def _date_order(samples: list[str]) -> str:
    open_to_doubt = False
    for text in samples:
        if not _YAZ.search(text) and (date := _TWO_NUMBERS.search(_AFTER_CLOCK.sub(" ", text))):
            first, second = int(date[1]), int(date[3])
            if first > 12 or second > 12 or date[2] == ".":
                return MONTH_FIRST if second > 12 else DAY_FIRST
            open_to_doubt |= first != second
    if open_to_doubt:
        raise Refused(
            "Its dates could have the day or the month first, like 01/02. Load it again and say "
            "which comes first."
        )
    return DAY_FIRST
