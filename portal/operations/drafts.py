"""Atomic writes of backup files. A writer locks its draft, so an unlocked draft is abandoned."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

SUFFIX = ".cyclades.draft"


@contextmanager
def replace_atomically(file: Path) -> Iterator[IO[bytes]]:
    delete_abandoned_drafts(file.parent)
    while True:
        descriptor, name = tempfile.mkstemp(SUFFIX, f".{file.name}.", file.parent)
        try:
            with os.fdopen(descriptor, "wb") as draft:
                fcntl.flock(draft, fcntl.LOCK_EX)
                if not Path(name).exists():  # Another process deleted it before it was locked.
                    continue
                yield draft
                draft.flush()
                os.fsync(descriptor)
                Path(name).replace(file)
                return
        finally:
            Path(name).unlink(missing_ok=True)


def delete_abandoned_drafts(directory: Path, pattern: str = f".*{SUFFIX}") -> None:
    for path in directory.glob(pattern):
        with suppress(OSError), path.open("r+b") as draft:
            fcntl.flock(draft, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.unlink()
