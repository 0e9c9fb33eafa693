"""Cuts BibTeX into entries and fields. A broken entry costs only itself."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bibliography.formats.dates import MONTHS
from bibliography.formats.entries import Reading
from core.errors import Refused

START = re.compile(r"@(?<![\w\\]@)[ \t]{0,9}([A-Za-z][\w-]{0,40})\s{0,9}([{(])")
_FALSE_STARTS = 3  # So many times a value may hold what looks like the start of an entry.
_MAX_GROWTH = 10  # Macros made of macros can double a text with each line.

_GAP = r"(?:[\s,]++|%[^\n]*+)*+"
_NESTED = r"(?:[^{}]++|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+"
_NAME = r"[^\s=,{}\"#%]++(?: [\w()-]++){0,4}+"  # Web of Science and Scopus put spaces in some.
_KEY = re.compile(r"\s*+([^,={}\n]*+)\s*+(?:,|(?=\}))|\s*+([^\s,{}]++),|\s*+([^\s,={}]++)(?= *\n)")
_FIELD = re.compile(rf"{_GAP}({_NAME})\s*+=\s*+(?:\{{({_NESTED})\}}(?!\s*+#))?")
_END = re.compile(rf"{_GAP}([}})]|\Z)")
_WORD = re.compile(r"[^\s,#{}\"()]*+")
_BARE_TEXT = re.compile(r"[^\n,#{}\"=]*+(?=,|\n|\})")
_JOIN = re.compile(r"\s*+#\s*+")
_MARKS = re.compile(r'[{}]|(?<!\\)"')
_UNESCAPED_MARKS = re.compile(r'\\.|[{}"]')
_MORE_FIELDS = re.compile(rf"[^\n%@]*+\n[ \t]*+{_NAME}[ \t]*+=")
_FIELD_LINE = re.compile(rf"^[ \t]*+({_NAME})[ \t]*+=[ \t]*+", re.MULTILINE)


class Block(NamedTuple):
    kind: str
    key: str
    fields: dict[str, str]
    line: int
    text: str


class _Broken(Exception):
    pass


class Parser:
    def __init__(self, text: str, reading: Reading) -> None:
        self.text, self.reading = text, reading
        self.comments: list[str] = []
        self.macros = {name.lower()[:size]: name for name in MONTHS for size in (3, 9)}
        self.allowance = _MAX_GROWTH * len(text) + 100_000
        self.undefined: set[str] = set()
        self.line = 1

    def blocks(self) -> Iterator[Block]:
        text, done, counted = self.text, 0, 0
        starts = [start for start in START.finditer(text) if not self._is_commented(start.start())]
        limits = [start.start() for start in starts[1:]] + [len(text)]
        for number, start in enumerate(starts):
            if start.start() < done:
                continue
            self.line += text.count("\n", counted, start.start())
            counted, kind = start.start(), start[1].lower()
            if kind == "comment":
                self.comments.append(text[start.end() : limits[number]])
            elif kind != "preamble":
                try:
                    key, fields, done = self._entry(
                        start, limits[number : number + 1 + _FALSE_STARTS]
                    )
                except _Broken as broken:
                    report = self.reading.warn if kind == "string" else self.reading.refuse
                    report(self.line, str(broken))
                    continue
                if kind == "string":
                    self.macros |= fields
                else:
                    yield Block(kind, key, fields, self.line, text[counted:done])

    def _is_commented(self, at: int) -> bool:
        return self.text[max(at - 80, 0) : at].rpartition("\n")[2].lstrip().startswith("%")

    def _entry(self, start: re.Match[str], limits: list[int]) -> tuple[str, dict[str, str], int]:
        key = _KEY.match(self.text, start.end(), limits[0])
        at, name = (
            (key.end(), (key[1] or key[2] or key[3] or "").strip()) if key else (start.end(), "")
        )
        for limit in limits:
            for marks in _MARKS, _UNESCAPED_MARKS:
                if found := self._fields(at, limit, marks):
                    return name, *found
        return name, self._fields_by_line(at, limits[0]), limits[0]

    def _fields(
        self, at: int, limit: int, marks: re.Pattern[str]
    ) -> tuple[dict[str, str], int] | None:
        pairs = []
        while field := _FIELD.match(self.text, at, limit):
            value, at = field[2], field.end()
            if value is None or marks is not _MARKS:
                start = at if value is None else field.start(2) - 1
                if not (found := self._value(start, limit, marks)):
                    return None
                value, at = found
            pairs.append((field[1].lower(), value))
        end = _END.match(self.text, at, limit)
        # Fields after the end mean that a stray brace closed the entry early.
        if not end or _MORE_FIELDS.match(self.text, end.end(), limit):
            return None
        if not end[1]:
            if not pairs:
                return None
            self.reading.warn(self.line, "The entry has no closing brace, and may be cut short.")
        return self._collect(pairs), end.end()

    def _collect(self, pairs: list[tuple[str, str]]) -> dict[str, str]:
        """A repeated field gets a number. Some publishers give each keyword a field."""
        fields = dict(pairs)
        if len(fields) < len(pairs):
            values: dict[str, dict[str, None]] = {}
            for name, value in pairs:
                values.setdefault(name, {})[value] = None
            for name, (first, *more) in values.items():
                fields[name] = first
                if name in ("keywords", "keyword", "author"):
                    fields[name] = (" and " if name == "author" else "; ").join(values[name])
                else:
                    fields |= {f"{name}{number}": value for number, value in enumerate(more, 2)}
        return fields

    def _value(self, at: int, limit: int, marks: re.Pattern[str]) -> tuple[str, int] | None:
        text, pieces = self.text, []
        while True:
            if text.startswith(("{", '"'), at, limit):
                if (end := self._closing(at, limit, marks)) is None:
                    return None
                pieces.append(text[at + 1 : end - 1])
            else:
                bare = _BARE_TEXT.match(text, at, limit)
                word = bare if bare and ")" not in bare[0] and "%" not in bare[0] else None
                word = word or _WORD.match(text, at, limit)
                assert word
                pieces.append(self._expand(word[0].strip()))
                end = word.end()
            if not (join := _JOIN.match(text, end, limit)):
                return "".join(pieces), end
            at = join.end()

    def _closing(self, at: int, limit: int, marks: re.Pattern[str]) -> int | None:
        closer, depth = "}" if self.text[at] == "{" else '"', 0
        for mark in marks.finditer(self.text, at + 1, limit):
            if depth == 0 and mark[0] == closer:
                return mark.end()
            depth += (mark[0] == "{") - (mark[0] == "}")
        return None

    def _expand(self, word: str) -> str:
        if (value := self.macros.get(word.lower())) is None:
            if word[:1].isalpha() and word not in self.undefined:
                self.undefined.add(word)
                self.reading.warn(
                    self.line, f"No @string defines “{word[:40]}”, so it stays as is."
                )
            return word
        self.allowance -= len(value)
        if self.allowance < 0:
            raise Refused(f"The @string macros grow too large at line {self.line}.")
        return value

    def _fields_by_line(self, at: int, limit: int) -> dict[str, str]:
        """Exporters that do not escape braces and quotes still start a line with each field."""
        body = self.text[at:limit].rstrip().rstrip(",")
        _, *parts = _FIELD_LINE.split(body[:-1])
        if not parts or not body.endswith(("}", ")")):
            raise _Broken("The entry cannot be read. Look for a missing brace, quote or “=”.")
        pairs = []
        for name, written in zip(parts[::2], parts[1::2], strict=True):
            value = written.strip().rstrip(",").rstrip()
            if value[:1] in ("{", '"'):
                value = value[1:].removesuffix("}" if value[0] == "{" else '"')
            else:
                value = self._expand(value)
            pairs.append((name.lower(), value))
        self.reading.warn(self.line, "The entry's braces or quotes do not pair up. Check its text.")
        return self._collect(pairs)
