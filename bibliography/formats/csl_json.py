"""CSL-JSON, and its near relations from Crossref and DataCite."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from bibliography.formats import carrying
from bibliography.formats.crossref import normalize_crossref_fields
from bibliography.formats.entries import Csl, Entry, Reading
from bibliography.formats.fields import (
    VARIABLES,
    distinct,
    join_keywords,
    left_over,
    note_text,
    split_keywords,
    storable,
    tidy,
    with_subtitle,
)
from core.errors import Refused

_ASIDE = r"(?://|#|```)[^\n]*+"  # A comment, or the fence round pasted code.
START = re.compile(rf"\A(?:\s|{_ASIDE})*+" r'(?:\[\s*+(?:[{\]"\[]|null|\Z)|\{\s*+["}])')
_GAP = re.compile(rf"(?:[\s,]|{_ASIDE})*+")
_WRAPPERS = ("message", "items", "data", "attributes", "references", "records", "results")
_MAX_WRAPPING = 5
# Tried where the CSL variable itself is missing.
_OTHER_NAMES = {
    "title": ("titles",),
    "author": ("authors", "creators"),
    "issued": ("published", "published-print", "published-online", "posted", "date", "year",
               "publicationYear"),
    "container-title": ("journal", "publicationTitle"),
    "container-title-short": ("journalAbbreviation", "short-container-title"),
    "title-short": ("shortTitle", "short-title"),
    "event-title": ("event",),
    "publisher": ("institution",),
    "publisher-place": ("publisher-location",),
    "number": ("article-number",),
    "page": ("pages",),
    "abstract": ("descriptions", "abstractNote"),
    "DOI": ("doi",),
    "URL": ("url",),
}  # fmt: skip
_SPELLINGS = {name.lower(): name for name in (*VARIABLES, "id", "keyword", "note")}
_SIGNS = {"title", "titles", "author", "doi", "issued", "container-title", "citation-key"}
_OWN_KEY = re.compile(r"[^\s/]{1,100}")


def read(text: str) -> Reading:
    reading, line, counted = Reading("CSL-JSON"), 1, 0
    for start, end, value in _values(text):
        line += text.count("\n", counted, start)
        counted = start
        for item in unwrapped(value):
            if not _is_item(item):
                reading.refuse(line, "This is no reference: it has no title, author or DOI.")
                continue
            if _is_from_crossref(item):
                reading.format = "Crossref JSON"
            original = text[start:end] if item is value else orjson.dumps(item).decode()
            reading.add(to_entry(item), line, original)
    return reading


def unwrapped(value: Any, depth: int = 0) -> Iterator[Any]:
    """The items inside an API's envelope."""
    inner = None
    if isinstance(value, list):
        inner = value
    elif isinstance(value, dict) and not _is_item(value):
        inner = [value[name] for name in _WRAPPERS if isinstance(value.get(name), dict | list)][:1]
        if not inner and all(isinstance(part, dict | list) for part in value.values()):
            inner = list(value.values())  # Items by their ids.
        inner = inner or None
    if inner is None or depth > _MAX_WRAPPING:
        yield value
    else:
        for part in inner:
            yield from unwrapped(part, depth + 1)


def to_entry(item: dict[str, Any], *, is_from_registry: bool = False) -> Entry:
    fields = {_SPELLINGS.get(name.lower(), name): value for name, value in item.items()}
    if is_from_registry or _is_from_crossref(item):
        normalize_crossref_fields(fields)
    stated = fields.pop("type", None) or fields.get("itemType") or _named(fields.get("types"))
    is_post = stated == "posted-content" and fields.get("subtype", "preprint") != "preprint"
    csl: Csl = {"type": "post" if is_post else tidy("type", stated)}
    for name in [name for name in fields if name in VARIABLES]:
        if value := tidy(name, fields[name]):
            csl[name] = value
            del fields[name]
    for variable, names in _OTHER_NAMES.items():
        for name in names if variable not in csl else ():
            if name in fields and (value := tidy(variable, _named(fields[name], variable))):
                csl[variable] = value
                del fields[name]
                break
    if subtitle := tidy("title", fields.pop("subtitle", None)):
        csl["title"] = with_subtitle(csl.get("title", ""), subtitle)
    entry = Entry(csl, tidy("title", fields.pop("citation-key", None)))
    name = tidy("title", fields.get("id"))
    if name == entry.key or (not entry.key and _OWN_KEY.fullmatch(name)):
        entry.key = name
        fields.pop("id", None)
    for name in "keyword", "keywords", "categories", "subject":
        words = fields.pop(name, None)
        if isinstance(words, list):
            entry.keywords += [word for word in words if isinstance(word, str)]
        elif isinstance(words, str):
            entry.keywords += split_keywords(words)
    entry.keywords = distinct(entry.keywords)
    notes = (fields.pop(name) for name in ("note", "annote") if isinstance(fields.get(name), str))
    entry.notes = [*filter(None, map(note_text, notes))]
    custom = fields.get("custom")
    packed = custom.pop(carrying.FIELD, None) if isinstance(custom, dict) else None
    entry.extra = left_over("csl-json", fields)
    return carrying.unpack(entry, packed)


def write(entries: Iterable[tuple[str, Entry]]) -> Iterator[str]:
    """A list with an entry a line."""
    yield "["
    for number, (key, entry) in enumerate(entries):
        item = orjson.dumps(_item(key, entry), option=orjson.OPT_SORT_KEYS)
        yield (",\n" if number else "\n") + item.decode()
    yield "\n]\n"


def _item(key: str, entry: Entry) -> dict[str, Any]:
    own = entry.extra.get("csl-json", {})
    item = {"id": key, "type": "document", **own, **entry.csl, "citation-key": key}
    read_back = Entry(entry.csl, extra={"csl-json": own})
    if entry.keywords:
        item["keyword"] = join_keywords(entry.keywords)
        read_back.keywords = split_keywords(item["keyword"])
    if entry.notes:
        item["note"] = "\n\n".join(entry.notes)
        read_back.notes = [*filter(None, [note_text(item["note"])])]
    if packed := carrying.pack(entry, read_back):
        custom = item.get("custom")
        item["custom"] = (custom if isinstance(custom, dict) else {}) | {carrying.FIELD: packed}
    return item


def _values(text: str) -> Iterator[tuple[int, int, Any]]:
    """The members of the list, or the objects of JSON Lines, each with its place in the text."""
    decoder, at, is_open = json.JSONDecoder(strict=False), 0, False
    while (gap := _GAP.match(text, at)) and (at := gap.end()) < len(text):
        if text[at] == ("]" if is_open else "["):
            at, is_open = at + 1, not is_open
            continue
        try:
            value, end = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise Refused(f"The JSON is broken at line {error.lineno}: {error.msg}.") from None
        except RecursionError, ValueError:
            raise Refused("The JSON is nested too deeply or holds an endless number.") from None
        yield at, end, storable(value)
        at = end
    if is_open:
        raise Refused("The JSON list has no closing bracket. The file may be cut short.")


def _is_from_crossref(item: dict[str, Any]) -> bool:
    """A CSL-JSON export of ours keeps Crossref's fields, but is normalised already."""
    return ("reference-count" in item or "member" in item) and "citation-key" not in item


def _is_item(value: Any) -> bool:
    return isinstance(value, dict) and not _SIGNS.isdisjoint(map(str.lower, value))


def _named(value: Any, variable: str = "") -> Any:
    """Crossref and DataCite wrap some texts in objects."""
    if variable in ("author", "issued"):
        return value
    first = value[0] if isinstance(value, list) and value else value
    if not isinstance(first, dict):
        return value
    return next(filter(None, map(first.get, ("citeproc", "name", "title", "description"))), None)
