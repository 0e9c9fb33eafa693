import io
from collections.abc import Callable, Iterator
from typing import IO

from mining.logs.searches import Report

MAX_LINE = 1_000_000


class Lines:
    """A log's numbered lines, in bounded memory, with a look at those ahead."""

    def __init__(self, text: IO[str], report: Report, *, may_grow: bool) -> None:
        self._text, self._report, self._may_grow = text, report, may_grow
        self._ahead: list[tuple[int, str]] = []
        self._given_back: list[str] = []
        self._source = self._read()

    def __iter__(self) -> Iterator[tuple[int, str]]:
        ahead = self._ahead
        for numbered in self._source:
            yield numbered
            while ahead:
                yield ahead.pop(0)

    def peek(self, distance: int) -> str | None:
        """The line that follows the current one, at distance 0, or a later one."""
        while len(self._ahead) <= distance:
            if not (numbered := next(self._source, None)):
                return None
            self._ahead.append(numbered)
        return self._ahead[distance][1]

    def drop(self, count: int) -> None:
        del self._ahead[:count]

    def offer(self, size: int, take: Callable[[str], int]) -> None:
        """Hand over whole lines a block at a time, for as long as `take` says how many it took."""
        while not (self._ahead or self._given_back) and (block := self._text.read(size)):
            block += (end := self._text.readline(MAX_LINE))
            if taken := len(end) < MAX_LINE and take(block):
                self._report.lines += taken
            else:
                self._given_back = io.StringIO(block, "").readlines()[::-1]

    def _piece(self) -> str:
        return self._given_back.pop() if self._given_back else self._text.readline(MAX_LINE)

    def _read(self) -> Iterator[tuple[int, str]]:
        report = self._report
        while line := self._piece():
            report.lines += 1
            if line[-1] not in "\r\n":
                if len(line) >= MAX_LINE:
                    while (rest := self._piece()) and rest[-1] not in "\r\n":
                        pass
                    report.skip(report.lines, f"The line is over {MAX_LINE:,} characters long.")
                    continue
                if self._may_grow:  # Or its two halves would count as two searches.
                    report.skip(report.lines, "The last line is unfinished.")
                    break
            yield report.lines, line
