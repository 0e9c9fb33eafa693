"""What each engine provides. `search.engine` and `search.index` say what the functions do."""

import secrets
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from catalog.models import Record
from catalog.selectors import LISTED
from core.models import Counter
from core.text import ANALYSIS_VERSION
from search.errors import IndexRebuilding
from search.query import Node

LAYOUT_VERSION = f"8-{ANALYSIS_VERSION}"
DATABASE_MARK = "search.database"
TITLE_BOOST = 0.7
KEY_SCORE = 1000.0
NUMBERS = ("id", "change", "archive", "year", "creator", "topic", "venue_key")

# A change, its record's id, and its document or None.
Change = tuple[int, int, dict[str, Any] | None]


@dataclass(frozen=True)
class Scope:
    """The part of the catalogue to look in. It takes no part in ranking."""

    within: Node | None = None
    records: Collection[int] | None = None
    without_records: Collection[int] = ()


@dataclass(frozen=True)
class Hits:
    count: int
    ids: list[int]
    scores: list[float]


class Sort(NamedTuple):
    field: str | None
    is_ascending: bool = False


@dataclass
class Position:
    """How far the index has followed which database."""

    database: int = 0
    layout: str = ""
    change: int = 0
    highest_id: int = 0
    complete_id: int = 0  # Every live record up to this id is in the index.
    rebuild_target: int = 0  # The latest change when the rebuild began; 0 once it has caught up.

    @property
    def is_complete(self) -> bool:
        """False for a missing index, and for a new one until it has caught up once."""
        return self.layout == LAYOUT_VERSION and not self.rebuild_target

    @property
    def rebuild_percent(self) -> int:
        return min(100 * self.change // self.rebuild_target, 99) if self.rebuild_target else 0


class Writer(Protocol):
    def write(self, changes: Iterable[Change], highest_id: int) -> None:
        """Records above `highest_id` have not been written before."""

    def write_words(self, words: list[str]) -> None:
        """For `written_words`, which gives each once however often it was written."""

    def commit(self, position: Position) -> None: ...


class Index(Protocol):
    def position(self) -> Position: ...

    def lock(self, *, wait: bool) -> AbstractContextManager[None]: ...

    def clear(self) -> None: ...

    def writer(self, position: Position) -> AbstractContextManager[Writer]: ...

    def contents(self) -> Iterator[tuple[int, int]]:
        """Each document's record and change, in order."""

    def find_damaged_files(self, *, incremental: bool = False) -> list[str]: ...

    def invalidate_index(self) -> None:
        """Report no position from now on, so that the next writer rebuilds the index."""


class Queries(Protocol):
    def open_for_reading(self) -> AbstractContextManager[Position]:
        """Wraps each query, and gives the position of the index that answers it."""

    def find(
        self,
        tree: Node | None,
        scope: Scope,
        limit: int,
        offset: int,
        sort: Sort,
        topic: Mapping[str, float] | None,
    ) -> Hits: ...

    def count_by(
        self, fields: Iterable[str], tree: Node | None, scope: Scope, size: int
    ) -> dict[str, list[tuple[Any, int]]]: ...

    def count_upwards(
        self, field: str, tree: Node | None, scope: Scope, first: int, size: int
    ) -> list[tuple[int, int]]: ...

    def holders_of(self, field: str, numbers: Collection[int]) -> set[int]: ...

    def written_words(self, start: str) -> list[str]: ...

    def matching_among(self, tree: Node, records: Collection[int]) -> list[int]: ...

    def closest(self, weights: Mapping[str, float], scope: Scope, limit: int) -> list[int]: ...

    def document_frequencies(self, stems: Iterable[str]) -> tuple[int, dict[str, int]]: ...

    def holders_by_archive(self, term: str) -> dict[int, int]: ...


def require_complete(position: Position) -> None:
    """Raise IndexRebuilding, unless the index is complete or there is nothing to index."""
    if not position.is_complete and Record.objects.filter(LISTED).exists():
        raise IndexRebuilding(position.rebuild_percent)


def database_mark() -> int:
    """A random number by which an index knows its database."""
    mark, _ = Counter.objects.get_or_create(
        name=DATABASE_MARK, defaults={"value": secrets.randbits(62)}
    )
    return mark.value
