"""Stems many texts at once.

A dictionary of a catalogue's words outgrows the processor's caches, so each look-up waits for
memory. NumPy makes a whole batch's look-ups in one array, and they wait together.
"""

from collections.abc import Iterable

import numpy as np

from core.text import MAX_WORD_LENGTH, TEXTS_APART, chunks, stems, words_in
from search.analysis import normalize_stem

WIDTH, SLOT_BITS, MOST_LONG = 16, 20, 50_000
_MASKS = np.tril(np.full((WIDTH + 1, WIDTH), 0xFF, np.uint8), -1).view(np.uint64)  # By length.
_MIXERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
_MARKS = "/", TEXTS_APART
_GAP = b"%s"  # Stands for what is too long for a row, and is filled in later.


class StemTable:
    """A cache before `stems`. A row has a chunk of text and its stems, each in WIDTH bytes."""

    def __init__(self) -> None:
        self._rows = np.zeros((1 << SLOT_BITS, 4), np.uint64)
        self._long: dict[bytes, bytes] = {}
        self._new_words: list[str] = []

    def stemmed(self, texts: Iterable[str]) -> list[str]:
        """For each text, the index terms of its words, each with a space after it."""
        data = chunks(["", *texts, ""]) + b" " * WIDTH
        is_chunk = np.frombuffer(data, np.uint8) != ord(" ")
        starts, ends = (np.flatnonzero(is_chunk[1:] != is_chunk[:-1]) + 1).reshape(-1, 2).T

        def chunks_at(places: np.ndarray) -> list[bytes]:
            spans = zip(starts[places].tolist(), ends[places].tolist(), strict=True)
            return [data[start:end] for start, end in spans]

        lengths = np.minimum(ends - starts, WIDTH)
        windows = np.ndarray(len(data) - WIDTH + 1, f"V{WIDTH}", data, strides=1)
        keys = windows[starts].view(np.uint64).reshape(-1, 2) & _MASKS.take(lengths, 0)
        slots = (keys[:, 0] * _MIXERS[0] + keys[:, 1] * _MIXERS[1]) >> (64 - SLOT_BITS)
        rows = self._rows.take(slots.view(np.int64), 0)
        missed = np.flatnonzero(_differ(rows, keys))
        crowded = missed[rows[missed, 0] != 0]  # These get the next row, in the same cache line.
        slots[crowded] ^= 1
        rows[crowded] = self._rows[slots[crowded]]
        missed = missed[_differ(rows[missed], keys[missed])]
        found = self._stems(chunks_at(missed))
        fresh = np.array([_GAP if each[WIDTH:] else each for each in found], f"S{WIDTH}")
        fresh[lengths[missed] == WIDTH] = _GAP
        rows[missed] = np.hstack([keys[missed], fresh.view(np.uint64).reshape(-1, 2)])
        self._rows[slots[missed]] = rows[missed]
        with_gaps = rows.view(f"V{WIDTH}")[:, 1].copy().view(np.uint8)
        gaps = self._long_stems(chunks_at(np.flatnonzero(with_gaps[::WIDTH] == _GAP[0])))
        whole: bytes = with_gaps.compress(with_gaps != 0).tobytes() % gaps
        return whole.decode().split(TEXTS_APART)[1:-1]

    def take_new_words(self) -> list[str]:
        """As written, since "translatio*" is no prefix of a stem. A word may come a second time."""
        found, self._new_words = self._new_words, []
        return [word[:MAX_WORD_LENGTH] for word in dict.fromkeys(found) if word not in _MARKS]

    def _long_stems(self, wanted: list[bytes]) -> tuple[bytes, ...]:
        if len(self._long) > MOST_LONG:
            self._long.clear()
        new = [chunk for chunk in wanted if chunk not in self._long]
        self._long.update(zip(new, self._stems(new), strict=True))
        return tuple(map(self._long.__getitem__, wanted))

    def _stems(self, wanted: list[bytes]) -> list[bytes]:
        """A chunk may hold any number of words, so slashes keep the chunks apart."""
        written = words_in(b" / ".join([*wanted, b""]))
        self._new_words += written
        spaced = " ".join([*map(normalize_stem, stems(written)), ""]).replace(
            f"{TEXTS_APART} ", TEXTS_APART
        )
        return spaced.encode().split(b"/ ")[:-1]


def _differ(rows: np.ndarray, keys: np.ndarray) -> np.ndarray:
    differ: np.ndarray = (rows[:, 0] != keys[:, 0]) | (rows[:, 1] != keys[:, 1])
    return differ
