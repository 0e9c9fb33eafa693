"""Verifies the embedded index's files. tantivy writes a CRC-32 in each, but never checks it."""

import json
import os
import struct
import time
import zlib
from pathlib import Path

SEGMENT_EXTENSIONS = ("idx", "pos", "term", "store", "fast", "fieldnorm")
READ_BYTES = 1 << 20
REVERIFY_SECONDS = 24 * 3600
MAX_INCREMENTAL_BYTES = 256 << 20

# A file is its content, a JSON footer with the checksum, the footer's length and a magic number.
_TRAILER = struct.Struct("<II")
_MAGIC_NUMBER = 1337

# By path: the file's size and modification time when it was verified, and the monotonic time.
_verified_files: dict[Path, tuple[tuple[int, int], float]] = {}


def find_damaged_files(directory: Path, *, incremental: bool = False) -> list[str]:
    """The names of the missing or corrupt files of the last commit.

    With `incremental`, skip unchanged files that this process verified within REVERIFY_SECONDS,
    and stop after MAX_INCREMENTAL_BYTES; the next call continues.
    """
    try:
        paths = _list_segment_files(directory)
        for stale_path in _verified_files.keys() - paths:
            _verified_files.pop(stale_path, None)
        damaged_paths = _verify_files(paths, incremental=incremental)
        if damaged_paths:  # A concurrent merge deletes the files that it has replaced.
            damaged_paths &= _list_segment_files(directory)
    except FileNotFoundError, ValueError, KeyError, TypeError:
        return ["meta.json"]
    return sorted(path.name for path in damaged_paths)


def _list_segment_files(directory: Path) -> set[Path]:
    names = []
    for segment in json.loads((directory / "meta.json").read_bytes())["segments"]:
        segment_id = segment["segment_id"].replace("-", "")
        names += [f"{segment_id}.{extension}" for extension in SEGMENT_EXTENSIONS]
        if deletes := segment["deletes"]:
            names.append(f"{segment_id}.{deletes['opstamp']}.del")
    return {directory / name for name in [*names, ".managed.json"]}


def _verify_files(paths: set[Path], *, incremental: bool) -> set[Path]:
    damaged_paths = set()
    byte_count = 0
    for path in paths:
        if incremental and byte_count > MAX_INCREMENTAL_BYTES:
            break
        try:
            status = path.stat()
            version = status.st_size, status.st_mtime_ns
            if incremental and _is_recently_verified(path, version):
                continue
            byte_count += status.st_size
            _verify_file(path)
            _verified_files[path] = version, time.monotonic()
        except FileNotFoundError, ValueError, KeyError, TypeError:
            damaged_paths.add(path)
    return damaged_paths


def _is_recently_verified(path: Path, version: tuple[int, int]) -> bool:
    verified_version, verified_at = _verified_files.get(path, (None, 0.0))
    return verified_version == version and time.monotonic() - verified_at < REVERIFY_SECONDS


def _verify_file(path: Path) -> None:
    if path.suffix == ".json":
        json.loads(path.read_bytes())
        return
    with path.open("rb") as file:
        footer_end = file.seek(0, os.SEEK_END) - _TRAILER.size
        file.seek(max(footer_end, 0))
        footer_length, magic_number = _TRAILER.unpack(file.read().ljust(_TRAILER.size))
        if magic_number != _MAGIC_NUMBER or footer_length > footer_end:
            raise ValueError(f"{path.name} has no valid footer")
        content_length = file.seek(footer_end - footer_length)
        expected_checksum = json.loads(file.read(footer_length))["crc"]
        file.seek(0)
        checksum = 0
        for offset in range(0, content_length, READ_BYTES):
            checksum = zlib.crc32(file.read(min(READ_BYTES, content_length - offset)), checksum)
    if checksum != expected_checksum:
        raise ValueError(f"{path.name} has checksum {checksum}, expected {expected_checksum}")
