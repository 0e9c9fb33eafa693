"""What every reader gives and every writer takes."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Csl = dict[str, Any]

# These say where a user keeps the work, or through which proxy they found it.
_PRIVATE_VARIABLES = ("archive", "archive_location", "call-number", "source")
# Unmodelled BibTeX fields that describe the work. "@" is the entry type, and a role's field holds
# "and others". Any field that is not listed may be private.
_PUBLIC_BIBTEX_FIELDS = frozenset(
    """@ title author editor translator note howpublished eprint eprinttype eprintclass
    archiveprefix primaryclass organization institution school publisher address location type
    journal journaltitle booktitle booksubtitle bookauthor maintitle series month date number issue
    volume volumes part chapter edition addendum titleaddon eventdate venue origdate origtitle
    origlanguage pubstate entrysubtype holder langid collaboration reportnumber key sortkey
    shorthand""".split()
)
_LOCAL_PATH = re.compile(
    r"\bfile:|(?<![\w\\])[a-z]\\?:(?:\\|/(?!/)|\$\\backslash|\{\\textbackslash)"
    r"|(?<![\w./])(?:~|/home|/Users|/Volumes|/mnt|/media)/",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Entry:
    csl: Csl  # Bibliographic fields only, as plain text.
    key: str = ""
    line: int = 0
    keywords: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    groups: list[list[str]] = field(default_factory=list)  # Paths, from the top down.
    extra: dict[str, Any] = field(default_factory=dict)  # Fields that we do not model, by format.
    original: str = ""

    def public(self) -> Entry:
        """Return the bibliographic fields only: no annotations, keywords or file paths."""
        fields = {
            name: value
            for name, value in self.extra.get("bibtex", {}).items()
            if name in _PUBLIC_BIBTEX_FIELDS
            and (name == "title" or not _LOCAL_PATH.search(str(value)))
        }
        csl = {name: value for name, value in self.csl.items() if name not in _PRIVATE_VARIABLES}
        return Entry(csl, self.key, extra={"bibtex": fields} if fields else {})


class Problem(NamedTuple):
    line: int
    reason: str


class ColumnMapping(NamedTuple):
    index: int  # type: ignore[assignment]  # From 0. It hides tuple.index, which nobody needs.
    heading: str
    field: str  # A key of FIELD_LABELS. Empty if the column is kept as an unmodelled field.
    example: str  # The first value in the column.


@dataclass
class Reading:
    format: str
    entries: list[Entry] = field(default_factory=list)
    refused: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    columns: list[ColumnMapping] = field(default_factory=list)  # Only for a table.

    def add(self, entry: Entry, line: int, original: str) -> None:
        if not (entry.key or entry.notes or entry.extra or entry.csl.keys() - {"type"}):
            self.refuse(line, "The entry is empty.")
            return
        entry.line, entry.original = line, original
        self.entries.append(entry)
        if "title" not in entry.csl:
            self.warn(line, "The entry has no title.")
        date = entry.csl.get("issued", {}).get("literal", "")
        if any(map(str.isdigit, date)):
            self.warn(line, f"The date “{date[:40]}” has no four-digit year, so it stays text.")

    def refuse(self, line: int, reason: str) -> None:
        self.refused.append(Problem(line, reason))

    def warn(self, line: int, reason: str) -> None:
        self.warnings.append(Problem(line, reason))
