"""The index on OpenSearch. It holds its own position, so one that is lost is rebuilt."""

import hashlib
import secrets
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from http import HTTPStatus
from typing import Any

import orjson

from core import locks
from core.errors import Unavailable
from search.documents import TEXT_FACETS, WRITTEN
from search.engines.contract import NUMBERS, Change, Position
from search.engines.opensearch_client import DOWN, alias, call, create_error, search
from search.query import TEXT_FIELDS

PAGE = 10_000
MAX_BULK_BYTES = 5 << 20
_KEYWORD = {"type": "keyword", "ignore_above": 8000}  # Lucene's longest term is 32,766 bytes.
DEFINITION = {
    "settings": {
        "number_of_shards": 1,  # So that counts and term statistics are exact.
        "auto_expand_replicas": "0-1",
        "max_result_window": 10_000_000,
        "max_terms_count": 10_000_000,
        "gc_deletes": "1h",  # So long a late write cannot bring a deleted record back.
    },
    "mappings": {
        "dynamic": "strict",
        "_source": {"includes": ["position"]},
        "properties": {
            **{name: {"type": "long"} for name in NUMBERS},
            **{name: {"type": "text", "analyzer": "whitespace"} for name in TEXT_FIELDS},
            **dict.fromkeys((*TEXT_FACETS, WRITTEN), _KEYWORD),
            "key": {**_KEYWORD, "doc_values": False},
            "position": {"type": "object", "enabled": False},
        },
    },
}


def position() -> Position:
    found = call("GET", f"{alias()}/_doc/position", seconds=10)
    return Position(**found["_source"]["position"]) if found else Position()


def open_for_reading() -> AbstractContextManager[Position]:
    return nullcontext(position())


def find_damaged_files(*, incremental: bool = False) -> list[str]:
    """OpenSearch verifies its own files, and takes a damaged shard offline."""
    return []


def invalidate_index() -> None:
    call("DELETE", f"{alias()}/_doc/position")


def lock(*, wait: bool) -> AbstractContextManager[None]:
    return locks.everywhere("index", wait=wait)


def clear() -> None:
    for old in call("GET", f"{alias()}-*/_alias") or ():
        call("DELETE", old)
    # Until its shard has started, a new index refuses readers. So it gets the alias afterwards.
    name = f"{alias()}-{secrets.token_hex(4)}"
    call("PUT", name, DEFINITION)
    call("PUT", f"{name}/_alias/{alias()}")


def contents() -> Iterator[tuple[int, int]]:
    last = 0
    while hits := search(
        {"query": {"range": {"id": {"gt": last}}}, "sort": ["id", "change"], "size": PAGE}
    )["hits"]["hits"]:
        yield from (tuple(hit["sort"]) for hit in hits)
        last = hits[-1]["sort"][0]


class Writer:
    """Each write has its change as its version, so a writer that lost the lock undoes nothing."""

    def __init__(self) -> None:
        self._alias = alias()

    def write(self, changes: Iterable[Change], highest_id: int) -> None:
        body = bytearray()
        for change, record_id, document in changes:
            target = _versioned(record_id, change)
            lines = [{"index": target}, document] if document else [{"delete": target}]
            body += _encode_lines(lines)
            if len(body) >= MAX_BULK_BYTES:
                self._send(bytes(body))
                body.clear()
        if body:
            self._send(bytes(body))

    def write_words(self, words: list[str]) -> None:
        if words:
            name = hashlib.sha256(" ".join(words).encode()).hexdigest()
            self._send(_encode_lines([{"index": {"_id": name}}, {WRITTEN: words}]))

    def commit(self, position: Position) -> None:
        refreshed = call("POST", f"{self._alias}/_refresh")
        if not refreshed or not refreshed["_shards"]["successful"]:
            raise Unavailable(DOWN)
        noted = {"position": asdict(position)}
        self._send(_encode_lines([{"index": _versioned("position", position.change)}, noted]))

    def _send(self, body: bytes) -> None:
        # Without `require_alias`, a write to a deleted index would make one with guessed fields.
        path = f"{self._alias}/_bulk?require_alias=true&filter_path=items.*.error,items.*.status"
        if (reply := call("POST", path, body)) is None:
            raise Unavailable(DOWN)
        for item in reply.get("items", ()):
            [result] = item.values()
            if "error" in result and result["status"] != HTTPStatus.CONFLICT:
                raise create_error(result["status"], result["error"])


def _encode_lines(lines: list[dict[str, Any]]) -> bytes:
    return b"".join(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE) for line in lines)


def writer(position: Position) -> AbstractContextManager[Writer]:
    return nullcontext(Writer())


def _versioned(name: int | str, change: int) -> dict[str, Any]:
    return {"_id": str(name), "version": change, "version_type": "external_gte"}
