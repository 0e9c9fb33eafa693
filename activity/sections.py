"""The parts of the activity report. Upper apps register theirs by name when they are ready."""

from collections.abc import Callable
from dataclasses import dataclass, field

# Each takes a user and returns a Section, and marks what it told in `on_sent`, not before.
writers = ["activity.reports.changes_by_others"]


def register(dotted_name: str) -> None:
    writers.append(dotted_name)


@dataclass(frozen=True)
class Line:
    lead: str
    title: str
    path: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Group:
    heading: str
    path: str
    lines: list[Line]
    more: int = 0


@dataclass(frozen=True)
class Section:
    groups: list[Group] = field(default_factory=list)
    on_sent: Callable[[], object] = lambda: None
