"""The folder that holds all of an install's state."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from core.errors import Refused


def prepare() -> Path:
    home = (
        Path(os.environ.get("CYCLADES_HOME") or user_data_path("cyclades")).expanduser().resolve()
    )
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The database has a folder of its own, so that it is private in a home that is not.
    for name in "database", "queue", "queue/control":
        (home / name).mkdir(mode=0o700, exist_ok=True)
    return home


def secret_key(home: Path) -> str:
    file = home / "secret-key"
    with FileLock(home / "secret-key.lock"):
        if not file.exists() or not file.stat().st_size:
            file.touch(mode=0o600)
            file.write_text(secrets.token_urlsafe(50))
        return file.read_text().strip()


def keep_secret_key(home: Path, key: str) -> None:
    draft = home / "secret-key.draft"
    draft.touch(mode=0o600)
    draft.write_text(key)
    draft.replace(home / "secret-key")


@contextmanager
def alone(home: Path, refusal: str) -> Iterator[None]:
    """Keep `serve` and `restore` from running beside themselves or each other."""
    try:
        held = FileLock(home / "serve.lock").acquire(timeout=0)
    except Timeout:
        raise Refused(refusal) from None
    with held:
        yield


def last_address(home: Path) -> str:
    """Where `serve` last listened, so that links printed by other commands lead there."""
    file = home / "address"
    return file.read_text() if file.exists() else "http://127.0.0.1:8000"


def remember_address(home: Path, address: str) -> None:
    (home / "address").write_text(address)
