"""The index: a rebuildable copy of the catalogue that follows its change sequence."""

import heapq
import logging
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from itertools import groupby
from operator import itemgetter
from types import TracebackType
from typing import TYPE_CHECKING, NamedTuple, Self

from django.conf import settings

from catalog import store
from core import locks
from core.errors import Unavailable
from search import changes
from search.engines import tantivy_index
from search.engines.contract import (
    LAYOUT_VERSION,
    Index,
    Position,
    Writer,
    database_mark,
    require_complete,
)
from search.errors import IndexRebuilding

if TYPE_CHECKING:
    from search.stem_table import StemTable

logger = logging.getLogger(__name__)

COMMIT_SECONDS = 3


def complete_id() -> int:
    """A cursor for new arrivals that steps over none, even while a harvest is under way."""
    position = _get_valid_position()
    require_complete(position)
    return position.complete_id


def get_rebuild_progress() -> int | None:
    """The percentage that is done, or None if the index answers queries."""
    try:
        require_complete(_get_valid_position())
    except IndexRebuilding as error:
        return error.percent
    return None


def find_damaged_files() -> list[str]:
    """Verify the checksum of every file of the index."""
    return _index().find_damaged_files()


def invalidate_if_damaged() -> None:
    """Verify the files that changed, and the others once a day: not all damage fails a query."""
    if names := _index().find_damaged_files(incremental=True):
        logger.error("The search index has damaged files: %s", ", ".join(names))
        _index().invalidate_index()


def is_behind() -> bool:
    position = _index().position()
    return not _fits(position) or position.change != store.latest_change()


def lag() -> int:
    """The number of changes that are not searchable yet."""
    followed = _get_valid_position().change
    return store.latest_change() - followed


def catch_up() -> None:
    """Return when every change stored so far is searchable, through this writer or another."""
    try:
        _wait_for_change(store.latest_change())
    except IndexRebuilding:  # The writer found damage, so the next one starts from an empty index.
        _wait_for_change(store.latest_change())


def _wait_for_change(target: int) -> None:
    while not _fits(position := _index().position()) or position.change < target:
        with Follower() as follower:
            if not follower.follow():
                time.sleep(0.05)


def run_when_searchable[T](query: Callable[[], T]) -> T:
    """For commands, which must work without a worker: update or rebuild the index, then query."""
    invalidate_if_damaged()
    try:
        with Follower() as follower:
            follower.follow()
        return query()
    except IndexRebuilding:
        catch_up()
        return query()


def repair_index() -> bool:
    """Rebuild the index if it is damaged or differs from the database. Return whether it was."""
    with suppress(Unavailable, ValueError):  # tantivy reports every failure as a ValueError.
        if not find_damaged_files() and get_rebuild_progress() is None:
            catch_up()
            if not compare().wrong:
                return False
    rebuild()
    return True


def rebuild() -> None:
    with _index().lock(wait=True):
        _index().clear()
    catch_up()


class Comparison(NamedTuple):
    records: int
    wrong: set[int]  # Ids that are missing, stale, there twice, or that should not be there.


def compare() -> Comparison:
    """Hold the index against the database, as far as it claims to have followed it."""
    if not (followed := _get_valid_position().change):
        return Comparison(0, set())
    held = ((record_id, change, 1) for record_id, change in _index().contents())
    expected = ((record_id, change, -1) for record_id, change in changes.findable(followed))
    records, wrong = 0, set()
    for (record_id, _), same in groupby(heapq.merge(held, expected), itemgetter(0, 1)):
        signs = [sign for _, _, sign in same]
        records += signs.count(1)
        if sum(signs):
            wrong.add(record_id)
    return Comparison(records, wrong - changes.records_after(followed) if wrong else wrong)


class Follower:
    """Feeds stored changes to the index, which may work on them while the caller goes on.

    It is the index's one writer from `follow` until `release`.
    """

    def __init__(self) -> None:
        self._open = ExitStack()
        self._writer: Writer | None = None
        self._position = Position()
        self._stems: StemTable | None = None
        self._committed_at = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.release()

    def follow(self) -> bool:
        """False if there is nothing to do, or another writer is at it."""
        try:
            if not (self._writer or self._start_writing()):
                return False
            while True:
                was_complete = self._position.is_complete
                more = self._feed()
                ends_rebuild = self._position.is_complete and not was_complete
                if ends_rebuild or time.monotonic() - self._committed_at > COMMIT_SECONDS:
                    self._commit()
                if not more:
                    return True
        except BaseException:
            self._stems = None
            self._stop_writing()  # Half a batch must not be committed.
            raise

    def release(self) -> None:
        """Commit, and let other writers in."""
        try:
            if self._writer:
                self._commit()
        except BaseException:
            self._stems = None  # Its latest words were not saved.
            raise
        finally:
            self._stop_writing()

    def _commit(self) -> None:
        assert self._writer
        self._writer.commit(self._position)
        self._committed_at = time.monotonic()

    def _start_writing(self) -> bool:
        if not is_behind():
            return False
        try:
            self._open.enter_context(_index().lock(wait=False))
        except locks.Taken:
            return False
        self._position = _index().position()
        if not _fits(self._position):
            _index().clear()
            self._position = Position(
                database_mark(), LAYOUT_VERSION, rebuild_target=store.latest_change()
            )
            self._stems = None
        self._writer = self._open.enter_context(_index().writer(self._position))
        self._committed_at = time.monotonic()
        return True

    def _stop_writing(self) -> None:
        self._writer = None
        self._open.close()

    def _feed(self) -> bool:
        """Hand over one batch, and tell whether more may be waiting."""
        assert self._writer
        position, head = self._position, store.latest_change()
        if batch := changes.Batch(position.change):
            stems = self._stems = self._stems or _stem_table()
            self._writer.write(batch.analysed(stems), position.highest_id)
            self._writer.write_words(stems.take_new_words())
            position.change = batch.last_change
            position.highest_id = max(position.highest_id, batch.highest_id)
        if not batch.is_full:
            position.change, position.complete_id = max(position.change, head), position.highest_id
            position.rebuild_target = 0
        return batch.is_full


def _stem_table() -> StemTable:
    from search.stem_table import StemTable  # Only what writes the index loads NumPy.

    return StemTable()


def _index() -> Index:
    if settings.OPENSEARCH_URL:
        from search.engines import opensearch_index  # Its HTTP client is slow to load.

        return opensearch_index
    return tantivy_index


def _get_valid_position() -> Position:
    position = _index().position()
    return position if _fits(position) else Position()


def _fits(position: Position) -> bool:
    """False for an index of another database, or of one that was since set back."""
    return (
        position.layout == LAYOUT_VERSION
        and position.database == database_mark()
        and position.change <= store.latest_change()
    )
