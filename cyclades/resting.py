"""Lets a worker that has had nothing to do give its memory back, by starting afresh."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_turn = threading.Lock()
_running, _last_ended = 0, 0.0


@contextmanager
def working() -> Iterator[None]:
    global _running, _last_ended
    with _turn:
        _running += 1
    try:
        yield
    finally:
        with _turn:
            _running, _last_ended = _running - 1, time.monotonic()


def start_watching(idle_seconds: float, stopping: threading.Event) -> None:
    def watch() -> None:
        while True:
            time.sleep(idle_seconds / 10)
            with _turn:
                # Whatever takes much memory loads NumPy, and Python cannot unload it.
                has_grown = _last_ended and "numpy" in sys.modules
                is_idle = not _running and time.monotonic() - _last_ended > idle_seconds
                if has_grown and is_idle and not stopping.is_set():
                    os.execv(sys.executable, sys.orig_argv)  # The sweep resends what just came.

    threading.Thread(target=watch, daemon=True).start()
