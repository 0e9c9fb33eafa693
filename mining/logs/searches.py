"""What every reader gives: searches, and an account of what it could not read."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

AUTHOR, TITLE, SUBJECT, ANY, OTHER = ACCESS_POINTS = ("author", "title", "subject", "any", "other")
INTERESTS = ACCESS_POINTS[:-1]  # The others are ISBNs, record numbers and the like.
LINES_LISTED = 20

UNDECODED = re.compile("[\udc80-\udcff]")
WRONG_ENCODING = "The search is not in the chosen encoding. Name the one that its client used."
TORN = "The query does not parse: it was mistyped, cut off or torn by another line."

# The access point, the term as typed, and whether it stands after NOT.
Term = tuple[str, str, bool]


class Search(NamedTuple):
    session: str  # Unique in its file.
    terms: tuple[Term, ...]
    database: str = ""
    client: str = ""  # Empty where the log does not tell.
    time: str = ""  # As written.
    hits: int | None = None
    is_paging: bool = False
    is_from_gateway: bool = False  # Then `client` is empty.


def split_databases(joined: str) -> list[str]:
    """YAZ joins a search's databases with "+". A search without one has the single name ""."""
    return [name for name in joined.split("+") if name] or [""]


@dataclass
class Report:
    """It never quotes the log."""

    format: str = ""
    lines: int = 0
    searches: int = 0
    skipped: dict[str, tuple[int, list[int]]] = field(default_factory=dict)
    advice: list[str] = field(default_factory=list)

    def skip(self, line: int, reason: str) -> None:
        count, lines = self.skipped.get(reason, (0, []))
        self.skipped[reason] = (count + 1, [*lines, line] if count < LINES_LISTED else lines)

    def problems(self) -> list[str]:
        return [
            f"{count:,} skipped, at line {', '.join(map(str, lines))}"
            f"{' and further on' if count > len(lines) else ''}: {reason}"
            for reason, (count, lines) in self.skipped.items()
        ]
