"""Writes entries in any of the four formats, one at a time."""

import re
from collections.abc import Iterable, Iterator

from bibliography.formats.dates import first_parts
from bibliography.formats.entries import Csl, Entry
from bibliography.formats.registry import WRITERS
from bibliography.formats.tex_writing import strip_invisible_characters
from core.errors import Refused
from core.text import words

FORMATS = WRITERS
_NOT_IN_KEYS = re.compile(r"[\s,{}\\%#~\"\x00-\x1f]|@(?=.*\()")
_SMALL_WORDS = frozenset(
    "a an the on of in to for and at by from with is are der die das ein le la les l el un".split()
)


def write(entries: Iterable[Entry], format: str) -> Iterator[str]:
    if format not in FORMATS:
        raise Refused(f"The format must be one of {', '.join(FORMATS)}.")
    return FORMATS[format].write(_keyed(entries))


def sanitize_key(key: str) -> str:
    """Remove the characters that BibTeX or LaTeX cannot take in a citation key."""
    return _NOT_IN_KEYS.sub("", strip_invisible_characters(key))


def citation_key(csl: Csl) -> str:
    """Such as Ishwell2021Flour."""
    name = (csl.get("author") or csl.get("editor") or [{}])[0]
    family = words(name.get("family", ""))[:3] or _telling(name.get("literal", ""))
    year = [str(part) for part in first_parts(csl.get("issued"))[:1]]
    parts = family + year + _telling(csl.get("title", ""))
    return "".join(part[:30].capitalize() for part in parts if part.isascii()) or "Untitled"


def _telling(text: str) -> list[str]:
    return [word for word in words(text[:200]) if word not in _SMALL_WORDS][:1]


def _keyed(entries: Iterable[Entry]) -> Iterator[tuple[str, Entry]]:
    repeats: dict[str, int] = {}  # In lower case, as BibTeX compares them.
    for entry in entries:
        key = wanted = sanitize_key(entry.key) or citation_key(entry.csl)
        while key.lower() in repeats:
            repeats[wanted.lower()] += 1
            key = f"{wanted}-{repeats[wanted.lower()]}"
        repeats[key.lower()] = 1
        yield key, entry
