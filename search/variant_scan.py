"""Finds the variant terms of many texts at once. NumPy locates the few words that can have any."""

import string
from collections.abc import Sequence

import numpy as np

from search.variants import get_variant_terms

_SEPARATOR = 0xFF  # No UTF-8 text holds this byte.
_CHUNK_BYTES = f"{string.ascii_letters}{string.digits}-'.".encode() + bytes(range(128, 256))
_TO_CHUNKS = bytes(code if code in _CHUNK_BYTES else ord(" ") for code in range(256))
# The last two are the first bytes of the umlauts, and of Unicode's hyphens and apostrophe.
_IS_TRIGGER = bytes(code in b"-'\xc3\xe2" for code in range(256))


def scan_variant_terms(texts: Sequence[str]) -> list[list[str]]:
    """For each text, its variant terms. A term comes once for each word that has it."""
    encoded = (text.encode(errors="replace") for text in ["", *texts, ""])
    data = b" \xff ".join(encoded).translate(_TO_CHUNKS)
    codes = np.frombuffer(data, np.uint8)
    triggers = np.flatnonzero(np.frombuffer(data.translate(_IS_TRIGGER), np.bool_))
    capitals = np.flatnonzero(codes - ord("A") < 26)  # Smaller codes wrap around.
    previous_codes = codes[capitals - 1]
    is_plural = (codes[capitals + 1] == ord("s")) & (previous_codes != ord(" "))
    acronyms = capitals[is_plural | (previous_codes == ord("."))]
    positions = np.sort(np.concatenate([triggers, acronyms]))
    text_indexes = np.searchsorted(np.flatnonzero(codes == _SEPARATOR), positions) - 1

    terms: list[list[str]] = [[] for _ in texts]
    end = 0
    for position, text_index in zip(positions.tolist(), text_indexes.tolist(), strict=True):
        if position >= end:
            end = data.find(b" ", position)
            chunk = data[data.rfind(b" ", 0, position) + 1 : end]
            terms[text_index] += get_variant_terms(chunk.decode())
    return terms
