"""The embedded index, in a directory."""

import json
import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, cast

import orjson
import tantivy
from django.conf import settings
from django.utils.translation import gettext

from core import locks
from core.errors import Unavailable
from search.documents import TEXT_FACETS, WRITTEN
from search.engines import tantivy_checksums
from search.engines.contract import LAYOUT_VERSION, NUMBERS, Change, Position, database_mark
from search.errors import IndexRebuilding
from search.query import TEXT_FIELDS

logger = logging.getLogger(__name__)

INVALID_MARKER = "invalid"  # A file, since a running writer would overwrite position.json.
WRITER_BYTES = 150_000_000  # Holds what a fast harvest brings between two commits.
IDS_AT_ONCE = 100_000


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in NUMBERS:
        builder.add_integer_field(name, indexed=name != "change", fast=True)
    for name in TEXT_FIELDS:
        builder.add_text_field(name, tokenizer_name="whitespace")
    # Only in documents that are no records: they hold the vocabulary, and have no id.
    builder.add_text_field(WRITTEN, tokenizer_name="whitespace", index_option="basic")
    builder.add_text_field("key", tokenizer_name="raw", index_option="basic")
    for name in TEXT_FACETS:
        builder.add_text_field(name, fast=True, tokenizer_name="raw", index_option="basic")
    return builder.build()


SCHEMA = _schema()


class View(NamedTuple):
    searcher: tantivy.Searcher
    documents: int  # As scores count them: with the deleted ones that no merge has dropped yet.
    position: Position


def searcher() -> tantivy.Searcher:
    return view().searcher


def view() -> View:
    """Of the last commit, by whichever process."""
    try:
        written_at = (_folder() / "position.json").stat().st_mtime_ns  # Tells a rebuild apart.
    except FileNotFoundError:
        written_at = 0
    return _view_at(_folder(), _position_text(), written_at)


def position() -> Position:
    with suppress(ValueError, TypeError):  # A missing or torn file means a rebuild.
        return Position(**json.loads(_position_text()))
    return Position()


def lock(*, wait: bool) -> AbstractContextManager[None]:
    return locks.on_this_machine("index", wait=wait)


def clear() -> None:
    (_folder() / "position.json").unlink(missing_ok=True)  # First, in case this is cut short.
    shutil.rmtree(_folder(), ignore_errors=True)
    _folder().mkdir()


def find_damaged_files(*, incremental: bool = False) -> list[str]:
    position_path = _folder() / "position.json"
    if not position_path.exists():
        return []
    names = tantivy_checksums.find_damaged_files(_folder(), incremental=incremental)
    return names if position_path.exists() else []  # `clear` may have started meanwhile.


def invalidate_index() -> None:
    with suppress(FileNotFoundError):
        (_folder() / INVALID_MARKER).touch()


@contextmanager
def open_for_reading() -> Iterator[Position]:
    with _detect_damage():
        yield view().position


def contents() -> Iterator[tuple[int, int]]:
    current = searcher()
    last = current.aggregate(tantivy.Query.all_query(), {"id": {"max": {"field": "id"}}})["id"]
    for first in range(0, int(last["value"] or 0) + 1, IDS_AT_ONCE):
        hits = current.search(_ids(first, first + IDS_AT_ONCE - 1), 2 * IDS_AT_ONCE).hits
        if addresses := [address for _, address in hits]:
            ids, changes = (current.fast_field_values(name, addresses) for name in ("id", "change"))
            yield from sorted(zip(cast(list[int], ids), cast(list[int], changes), strict=True))


class Writer:
    def __init__(self, opened: tantivy.IndexWriter) -> None:
        self._opened = opened

    def write(self, changes: Iterable[Change], highest_id: int) -> None:
        with _failures_explained():
            for _, record_id, document in changes:
                if record_id <= highest_id:
                    self._opened.delete_documents_by_term("id", record_id)
                if document:
                    self._opened.add_json(orjson.dumps(document).decode())

    def write_words(self, words: list[str]) -> None:
        if words:
            with _failures_explained():
                self._opened.add_json(orjson.dumps({WRITTEN: " ".join(words)}).decode())

    def commit(self, position: Position) -> None:
        if (_folder() / INVALID_MARKER).exists():
            raise IndexRebuilding
        with _failures_explained():
            self._opened.commit()
            draft = _folder() / "position.draft"
            draft.write_text(json.dumps(asdict(position)))
            draft.replace(_folder() / "position.json")


@contextmanager
def writer(position: Position) -> Iterator[Writer]:
    with _failures_explained():
        opened = tantivy.Index(SCHEMA, str(_folder())).writer(WRITER_BYTES, 1)
    try:
        # A writer may have died between its commit and noting its position.
        opened.delete_documents_by_query(_ids(position.highest_id + 1))
        yield Writer(opened)
    finally:
        with _failures_explained():
            opened.wait_merging_threads()


def _ids(first: int, last: int | None = None) -> tantivy.Query:
    return tantivy.Query.range_query(SCHEMA, "id", tantivy.FieldType.Integer, first, last)


@contextmanager
def _detect_damage() -> Iterator[None]:
    """After a failure in tantivy, verify the files, and invalidate the index if one is damaged."""
    try:
        yield
    except BaseException as error:
        # A Rust panic is a BaseException of a module that cannot be imported.
        is_failure = isinstance(error, ValueError) or type(error).__name__ == "PanicException"
        if not (is_failure and (names := find_damaged_files())):
            raise
        logger.error("The search index has damaged files: %s", ", ".join(names))
        invalidate_index()
        raise IndexRebuilding from error


@contextmanager
def _failures_explained() -> Iterator[None]:
    try:
        with _detect_damage():
            yield
    except (ValueError, OSError) as error:  # tantivy reports every failure as a ValueError.
        raise Unavailable(
            gettext(
                "The search index cannot be used: the disk is full, or the index is damaged. "
                "Folders still work. `cyclades doctor --repair` rebuilds it."
            )
        ) from error


def _folder() -> Path:
    return Path(settings.INDEX_DIR)


def _position_text() -> str:
    if not (_folder() / INVALID_MARKER).exists():
        with suppress(FileNotFoundError):
            return (_folder() / "position.json").read_text(errors="replace")
    return ""


@lru_cache(maxsize=1)
def _view_at(folder: Path, position_text: str, written_at: int) -> View:
    noted = position()
    # Until it is rebuilt, another database's index would name the wrong records.
    usable = noted.layout == LAYOUT_VERSION and noted.database == database_mark()
    with _failures_explained():
        index = tantivy.Index.open(str(folder)) if usable else tantivy.Index(SCHEMA)
        index.config_reader("manual")
        segments = json.loads((folder / "meta.json").read_text())["segments"] if usable else []
        document_count = sum(segment["max_doc"] for segment in segments)
        return View(index.searcher(), document_count, noted if usable else Position())
