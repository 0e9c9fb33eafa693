"""Tables as lines of JSON that mean the same on SQLite and on PostgreSQL."""

import base64
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from itertools import batched
from typing import Any

import orjson
from django.db import connection, connections, models
from django.db.backends.base.base import BaseDatabaseWrapper

ROWS_AT_ONCE = 500


@contextmanager
def snapshot() -> Iterator[BaseDatabaseWrapper]:
    """A connection that sees one moment, and keeps no writer waiting."""
    with closing(connections.create_connection("default")) as own:
        with own.cursor() as cursor:
            is_sqlite = own.vendor == "sqlite"
            cursor.execute("BEGIN" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        yield own


def columns(model: type[models.Model]) -> list[str]:
    return list(_fields(model))


def read(source: BaseDatabaseWrapper, model: type[models.Model]) -> Iterator[bytes]:
    options = orjson.OPT_NAIVE_UTC | orjson.OPT_APPEND_NEWLINE
    with source.chunked_cursor() as cursor:
        cursor.execute(f"SELECT {_quoted(columns(model))} FROM {_quoted([model._meta.db_table])}")
        while rows := cursor.fetchmany(ROWS_AT_ONCE):
            yield b"".join(orjson.dumps(row, _encode, options) for row in rows)


def write(model: type[models.Model], names: list[str], lines: Iterable[bytes]) -> None:
    decoders = [(at, d) for at, name in enumerate(names) if (d := _decoder(_fields(model)[name]))]
    insert = f"INSERT INTO {_quoted([model._meta.db_table])} ({_quoted(names)}) VALUES "
    marks = f"({', '.join(['%s'] * len(names))})"
    with connection.cursor() as cursor:
        for rows in batched(map(orjson.loads, lines), ROWS_AT_ONCE):
            for row in rows:
                for at, decode in decoders:
                    row[at] = None if row[at] is None else decode(row[at])
            values = [value for row in rows for value in row]
            cursor.execute(insert + ", ".join([marks] * len(rows)), values)


def last_id(source: BaseDatabaseWrapper, model: type[models.Model]) -> int:
    """The highest id ever given out. Cursors may stand at it, so it must not be given again."""
    if not (key := model._meta.auto_field):
        return 0
    with source.cursor() as cursor:
        if source.vendor == "sqlite":
            cursor.execute(
                "SELECT seq FROM sqlite_sequence WHERE name = %s", [model._meta.db_table]
            )
        else:
            query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
            cursor.execute(query, [_quoted([model._meta.db_table]), key.column])
        drawn = (cursor.fetchone() or [0])[0]
        cursor.execute(
            f"SELECT MAX({_quoted([key.column])}) FROM {_quoted([model._meta.db_table])}"
        )
        return max(int(drawn or 0), cursor.fetchone()[0] or 0)


def set_last_id(model: type[models.Model], value: int) -> None:
    if not (value and (key := model._meta.auto_field)):
        return
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, value])
        else:
            query = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
            cursor.execute(query, [_quoted([table]), key.column, value])


def _fields(model: type[models.Model]) -> dict[str, models.Field[Any, Any]]:
    own = model._meta.local_concrete_fields
    return {str(field.column): field for field in own if not field.generated}


def _quoted(names: Iterable[str | None]) -> str:
    return ", ".join(connection.ops.quote_name(str(name)) for name in names)


def _encode(value: object) -> str | int:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value // timedelta(microseconds=1) if isinstance(value, timedelta) else str(value)


def _decoder(field: models.Field[Any, Any]) -> Callable[[Any], Any] | None:
    """None for what goes in as it is: numbers, text, and JSON, which stays text throughout."""
    while isinstance(field, models.ForeignKey):
        field = field.target_field
    if isinstance(field, models.BinaryField):
        return base64.b64decode
    if isinstance(field, models.DurationField):
        return lambda value: field.get_db_prep_save(timedelta(microseconds=value), connection)
    if isinstance(field, models.DateField | models.TimeField | models.UUIDField):
        return lambda value: field.get_db_prep_save(field.to_python(value), connection)
    return None
