"""Creators and subjects are indexed as numbers, which take less time to write and count than text.

A number is a key's first two bytes and then its hash, so keys that begin alike lie together.
"""

from struct import Struct

from xxhash import xxh3_64_digest

INITIALS = 2
_read_number = Struct(">q").unpack_from


def number_of(key: str) -> int:
    data = key.encode()
    number: int = _read_number(data[:INITIALS] + xxh3_64_digest(data))[0]
    return number


def beginning_like(start: str) -> range:
    """Holds the number of every key that begins so, and of others with the same initials."""
    initials = start.encode()[:INITIALS]
    first, last = (_read_number(initials + filler * 8)[0] for filler in (b"\0", b"\xff"))
    return range(first, last + 1)
