"""Django's SQLite backend, with a queue for writers.

A writer that finds SQLite locked only looks again now and then, so beside a harvest it may miss its
turn for seconds. Here it waits in a doorway that every writer must pass, and so goes next.
"""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

from django.db.backends.sqlite3 import base
from filelock import FileLock

_WRITES = ("BEGIN IMMEDIATE", "INSERT", "UPDATE", "DELETE")


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._in_turn)

    def _in_turn(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        if self.connection.in_transaction or not sql.startswith(_WRITES):
            return execute(sql, *arguments)
        doorway = FileLock(f"{self.settings_dict['NAME']}-doorway")
        with ExitStack() as held:
            with suppress(OSError):  # A time-out too. SQLite's own lock keeps the data safe.
                held.enter_context(doorway.acquire(timeout=5, poll_interval=0.002))
            return execute(sql, *arguments)
