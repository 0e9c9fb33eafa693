"""Keeps the index up with a harvest: in between its pages or, if they come fast, beside it."""

import os
import select
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from typing import IO

from django.apps import apps
from django.db import OperationalError, connection

from core import memory
from core.errors import Unavailable
from search.errors import SearchBackendError

INDEX_ERRORS = (Unavailable, SearchBackendError)  # The harvest goes on; the index catches up later.
FAST_RECORDS = 1000
FAST_SECONDS = 3
# Indexing mostly waits for memory. So glibc takes it in huge pages, and keeps what is freed.
# It asks for huge pages only as far as the pad reaches, and a thread's heap has 64 MB.
TUNING = {
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864"
    ":glibc.malloc.mmap_threshold=33554432",
    "OPENBLAS_NUM_THREADS": "1",
}


class Indexing(ExitStack):
    def __init__(self) -> None:
        from search.index import Follower  # Needs Django, which the process below sets up first.

        super().__init__()
        self._follower = Follower()
        self.callback(self.idle)
        self._since, self._records = time.monotonic(), 0
        self._bell: IO[bytes] | None = None

    def stored(self, records: int) -> None:
        if self._bell:
            with suppress(BrokenPipeError):  # If it has ended, the index catches up later.
                self._bell.write(b".")
            return
        if time.monotonic() - self._since > FAST_SECONDS:
            self._since, self._records = time.monotonic(), 0
        self._records += records
        if self._records < FAST_RECORDS:
            with suppress(*INDEX_ERRORS):
                self._follower.follow()
            return
        # One interpreter cannot do both at this rate. The other ends when its input closes.
        command = [sys.executable, "-P", "-m", __name__]
        env = TUNING | dict(os.environ)
        process = subprocess.Popen(command, 0, stdin=subprocess.PIPE, process_group=0, env=env)
        self._bell = self.enter_context(process).stdin
        memory.prefer_speed()
        self.idle()

    def idle(self) -> None:
        with suppress(*INDEX_ERRORS):
            self._follower.release()


def _harvest_goes_on() -> bool:
    """Waits for its next page, but not for so long that a commit would be late."""
    is_quiet = not select.select([sys.stdin], [], [], 0.5)[0]
    return is_quiet or bool(os.read(sys.stdin.fileno(), 1 << 16))


if __name__ == "__main__":
    memory.collect_rarely()
    # Only the apps that it reads, as the others would take longer to load than a page to index.
    apps.populate(
        ["django.contrib.contenttypes", "django.contrib.auth", "core", "accounts", "catalog"]
    )
    from search.index import Follower

    with suppress(*INDEX_ERRORS, OperationalError), Follower() as follower:
        follower.follow()
        while _harvest_goes_on():
            follower.follow()
        follower.follow()
    connection.close()
    os._exit(0)  # The harvest waits for this process, and need not wait for its memory to be freed.
