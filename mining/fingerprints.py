"""Recognises a search that was loaded before.

A fingerprint is computed only from columns that are stored beside it, so it confirms no guess
about a client or a session. Changing the computation needs a migration of the stored values.
"""

import hashlib
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime, time

from mining.logs.searches import Term

FORMATS_WITH_YEAR = ("CSV", "Web access log")  # YAZ's year is inferred, and can change on reload.
UNDATED_PREFIX_ROWS = 2000
_BUCKET_MASK = 0xFFFF


def hash_parts(*parts: object, key: bytes = b"") -> int:
    digest = hashlib.blake2b(ascii(parts).encode(), digest_size=8, key=key).digest()
    return int.from_bytes(digest, signed=True)


def has_time_of_day(at: datetime | None) -> bool:
    return at is not None and at.time() != time.min


class Fingerprinter:
    """Call `compute_fingerprint` for each search of one file, in the file's order."""

    def __init__(self) -> None:
        # Sorted arrays take 8 bytes a search, where a Counter would take about 100.
        self._content_hashes: dict[int, array[int]] = defaultdict(lambda: array("q"))
        self._previous_by_day: dict[date | None, int] = {}

    def compute_fingerprint(
        self,
        at: datetime | None,
        database: str,
        terms: Iterable[Term],
        log_format: str,
        encoding: str,
    ) -> int:
        text = "\0".join([database, *(f"{point}{negated}{term}" for point, term, negated in terms)])
        # A server's bytes stay the same when its log is loaded again in another encoding.
        content = text.encode((log_format != "CSV" and encoding) or "utf-8", "replace")
        if at is None:
            previous = self._previous_by_day.get(None, 0)
            digest = hash_parts(previous, content)
            prefix = (previous >> 50) + (digest % UNDATED_PREFIX_ROWS == 0)
        else:
            year = log_format in FORMATS_WITH_YEAR and at.year
            digest = hash_parts(year, at.month, at.day, at.hour, at.minute, at.second, content)
            prefix = at.month << 10 | at.day << 5 | at.hour
            if has_time_of_day(at):
                return _add_prefix(prefix, digest ^ self._count_repetition(digest))
            digest = hash_parts(self._previous_by_day.get(at.date(), 0), digest)
        # Without a time of day, a search is identified by all that precede it on its day.
        fingerprint = self._previous_by_day[at and at.date()] = _add_prefix(prefix, digest)
        return fingerprint

    def _count_repetition(self, digest: int) -> int:
        """Record `digest`, and return how often it was recorded before."""
        bucket = self._content_hashes[digest & _BUCKET_MASK]
        start, end = bisect_left(bucket, digest), bisect_right(bucket, digest)
        bucket.insert(end, digest)
        return end - start


def _add_prefix(prefix: int, digest: int) -> int:
    """Adjacent searches share their first 14 bits, so a batch touches few index pages."""
    return ((prefix + (1 << 13)) % (1 << 14) - (1 << 13)) << 50 | digest % (1 << 50)
