"""Reads a Z39.50 server's log line by line. A dialect says what its lines mean."""

import re
from collections import OrderedDict
from collections.abc import Callable, Iterator
from functools import partial
from typing import ClassVar, NamedTuple

from mining.logs import infix, pqf
from mining.logs.lines import Lines
from mining.logs.searches import TORN, UNDECODED, WRONG_ENCODING, Report, Search, Term

MAX_OPEN = 20_000
MAX_QUERY_LINES = 60
LANGUAGES = r"RPN|CQL|CCL|Z39\.58"

_PARSERS: dict[str, Callable[[str], tuple[Term, ...] | None]] = {
    "rpn": pqf.terms,
    "pqf": pqf.terms,
    "cql": partial(infix.terms, language=infix.CQL),
    "ccl": partial(infix.terms, language=infix.CCL),
    "z39.58": partial(infix.terms, language=infix.CCL),
}
_CLOSED_QUOTES = re.compile(r'(?:[^"\\]++|\\.|"(?:[^"\\]++|\\.)*+")*+', re.DOTALL)
_ANOTHER_LINE = re.compile(r"[\d)] \[[a-z]+\] |\d+:\d+ \d+ \d+\.\d{6} ")


class Asked(NamedTuple):
    """A search whose query is still to be read."""

    search: Search
    language: str
    query: str
    answered_to: str = ""  # The connection on which a later line gives its hits.


class Answer(NamedTuple):
    connection: str
    hits: int | None


class Recent[Value](OrderedDict[str, Value]):
    """What is known of open connections. Logs do not always say when one closes."""

    def put(self, key: str, value: Value) -> Value:
        self[key] = value
        self.move_to_end(key)
        if len(self) > MAX_OPEN:
            self.popitem(last=False)
        return value


class Dialect:
    name: ClassVar[str]
    line: ClassVar[re.Pattern[str]]  # The start of any of its lines.
    signature: ClassVar[re.Pattern[str]]  # The start of lines that no other dialect writes.
    without_searches: ClassVar[str]

    def __init__(self, report: Report, encoding: str) -> None:
        self.report, self.encoding = report, encoding

    def look_ahead(self, first: list[str]) -> None:
        """Learn from the log's first lines, before they are read in turn."""

    def follow(self, number: int, start: re.Match[str]) -> Asked | Answer | None:
        raise NotImplementedError

    def finish(self) -> None:
        """Add advice to the report."""


def read(lines: Lines, dialect: Dialect) -> Iterator[Search]:
    report, match_line, follow = dialect.report, dialect.line.match, dialect.follow
    waiting: dict[str, Search] = {}
    for number, line in lines:
        if not (start := match_line(line)):
            if not line.isspace():
                report.skip(number, "This is no line of this server, or the rest of a torn one.")
        elif (event := follow(number, start)) is None:
            pass
        elif isinstance(event, Answer):
            if search := waiting.pop(event.connection, None):
                yield search._replace(hits=event.hits)
        elif search := _complete(event, number, lines, dialect):
            if not event.answered_to:
                yield search
                continue
            if unanswered := waiting.pop(event.answered_to, None):
                yield unanswered
            waiting[event.answered_to] = search
            if len(waiting) > MAX_OPEN:
                yield waiting.pop(next(iter(waiting)))
    yield from waiting.values()
    dialect.finish()


def _complete(asked: Asked, number: int, lines: Lines, dialect: Dialect) -> Search | None:
    parse = _PARSERS[asked.language.lower()]
    for more, text in _extents(asked.query, lines, dialect):
        query = text.removesuffix("\n").removesuffix("\r")
        if (terms := parse(query)) is not None:
            lines.drop(more)
            if not (query.isascii() and asked.search.database.isascii()) and UNDECODED.search(
                query + asked.search.database
            ):
                dialect.report.skip(number, WRONG_ENCODING)
                return None
            return Search(asked.search[0], terms, *asked.search[2:])
    dialect.report.skip(number, TORN)
    return None


def _extents(first: str, lines: Lines, dialect: Dialect) -> Iterator[tuple[int, str]]:
    """What the query may be, longest first, with the number of further lines that it takes.

    Line breaks in terms are written raw, so inside quotes even a line that looks like the
    server's may be the client's. If the whole does not parse, the first line was torn instead.
    """
    text, more = first, 0
    while more < MAX_QUERY_LINES and (following := lines.peek(more)) is not None:
        is_quoting = '"' in text and not _CLOSED_QUOTES.fullmatch(text)
        if not is_quoting and dialect.line.match(following):
            break
        text, more = text + following, more + 1
    # Another process's line, written into the middle of a term, may hold an address or a name.
    if more and not _ANOTHER_LINE.search(first):
        yield more, text
    yield 0, first
