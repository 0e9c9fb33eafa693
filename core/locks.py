"""Locks that hold across machines, and that end with their holder however it dies."""

import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from django.conf import settings
from django.db import DatabaseError, connection, connections
from filelock import FileLock, Timeout


class Taken(Exception):
    """Another process holds the lock."""


@contextmanager
def on_this_machine(name: str, *, wait: bool = True) -> Iterator[None]:
    try:
        held = FileLock(settings.HOME / f"{name}.lock").acquire(timeout=-1 if wait else 0)
    except Timeout:
        raise Taken from None
    with held:
        yield


@contextmanager
def everywhere(name: str, *, wait: bool = True) -> Iterator[None]:
    if connection.vendor == "sqlite":
        with on_this_machine(name, wait=wait):
            yield
        return
    key = [zlib.crc32(name.encode())]
    # A connection of its own, since Django may close and reopen the usual one at any time.
    with closing(connections.create_connection("default")) as own, own.cursor() as cursor:
        cursor.execute(f"SELECT pg_{'' if wait else 'try_'}advisory_lock(%s)", key)
        if cursor.fetchone()[0] is False:
            raise Taken
        try:
            yield
        finally:
            with suppress(DatabaseError):  # Closing frees it too, but only a moment later.
                cursor.execute("SELECT pg_advisory_unlock(%s)", key)
