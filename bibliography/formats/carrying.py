"""One further field, in JSON, carries whatever a format has no place for.

A writer reads its own fields back and packs what came out differently. Where the packed value
replaces a written one, a checksum of that goes along, so an edit in another program wins."""

import zlib
from typing import Any

import orjson

from bibliography.formats.entries import Entry
from bibliography.formats.fields import VARIABLES, distinct, storable, tidy

FIELD = "cyclades"
_CHECKS = "replaces"
_EXTRA = "extra."


def pack(entry: Entry, read_back: Entry) -> dict[str, Any]:
    wanted, found = _flat(entry), _flat(read_back)
    packed = {name: value for name, value in wanted.items() if value != found.get(name)}
    packed |= {name: None for name in found if name not in wanted}
    if checks := {name: _checksum(found[name]) for name in packed if name in found}:
        packed[_CHECKS] = checks
    return packed


def pack_text(entry: Entry, read_back: Entry) -> str:
    return orjson.dumps(packed).decode() if (packed := pack(entry, read_back)) else ""


def unpack(entry: Entry, packed: Any) -> Entry:
    """Anyone can write this field, so its values are checked like any others."""
    if not isinstance(packed, dict):
        return entry
    found, checks = _flat(entry), packed.get(_CHECKS)
    for name, value in packed.items():
        check = checks.get(name) if isinstance(checks, dict) else None
        if check != (_checksum(found[name]) if name in found else None):
            continue
        if name in VARIABLES:
            entry.csl[name] = tidy(name, value)
            if not entry.csl[name]:
                del entry.csl[name]
        elif name == "keywords":
            entry.keywords = distinct(_texts(value))
        elif name == "notes":
            entry.notes = _texts(value)
        elif name == "groups" and isinstance(value, list):
            entry.groups = [*filter(None, map(_texts, value))]
        elif name.startswith(_EXTRA):
            entry.extra.pop(name.removeprefix(_EXTRA), None)
            if value and isinstance(value, dict):
                entry.extra[name.removeprefix(_EXTRA)] = value
    return entry


def unpack_text(entry: Entry, text: str) -> Entry:
    if not text:
        return entry
    try:
        return unpack(entry, storable(orjson.loads(text)))
    except orjson.JSONDecodeError:  # As when a spreadsheet cut the cell short.
        entry.extra["unreadable"] = {FIELD: text}
        return entry


def _flat(entry: Entry) -> dict[str, Any]:
    flat = {name: value for name, value in entry.csl.items() if name in VARIABLES}
    flat |= {"keywords": entry.keywords, "notes": entry.notes, "groups": entry.groups}
    flat |= {_EXTRA + form: fields for form, fields in entry.extra.items()}
    return {name: value for name, value in flat.items() if value}


def _checksum(value: Any) -> int:
    return zlib.crc32(orjson.dumps(value, option=orjson.OPT_SORT_KEYS))


def _texts(value: Any) -> list[str]:
    return [text for text in value if text and isinstance(text, str)] if type(value) is list else []
