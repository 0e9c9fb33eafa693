"""Writes BibTeX that both BibTeX and Biber accept."""

import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from bibliography.formats import bibtex, bibtex_names, carrying, jabref
from bibliography.formats.dates import MONTHS, date_text, first_parts, year_text
from bibliography.formats.entries import Entry
from bibliography.formats.fields import clean, join_keywords
from bibliography.formats.tex_reading import from_tex
from bibliography.formats.tex_writing import (
    INVISIBLE,
    is_balanced,
    mended,
    strip_invisible_characters,
    title_to_tex,
    to_tex,
)

_NAME = re.compile(r"[a-z_][a-z0-9_:.+-]*")
_KIND = re.compile(r"(?!(?:comment|string|preamble)$)[a-z][a-z_]{0,30}")
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_JSON_ESCAPES = {ord(mark): f"\\u{ord(mark):04x}" for mark in "{}@"}
_MACROS = {name: name[:3].lower() for name in MONTHS}
# Styles print these, so they have to compile. Other extra fields go back as they came.
_PRINTED = frozenset(
    """note howpublished organization institution school publisher type address location journal
    booktitle series month number volume pages edition chapter addendum""".split()
)


def write(entries: Iterable[tuple[str, Entry]]) -> Iterator[str]:
    groups: set[tuple[str, ...]] = set()
    for key, entry in entries:
        groups.update(map(tuple, entry.groups))
        kind, fields = _fields(entry)
        read_back = bibtex.to_entry(kind, dict(fields))
        own = entry.extra.get("bibtex", {})
        if own and own.keys() == read_back.extra.get("bibtex", {}).keys():
            read_back.extra["bibtex"] = own  # Mended TeX says the same.
        if not entry.notes:
            read_back.notes = []  # `note` is bibliographic, although a reader also makes it a note.
        if packed := carrying.pack_text(entry, read_back):
            fields[carrying.FIELD] = _JSON_STRING.sub(_escape_json_string, packed)
        lines = "".join(f"  {name} = {_value(name, value)},\n" for name, value in fields.items())
        yield f"@{kind}{{{key},\n{lines}}}\n\n"
    if groups:
        yield jabref.tree(groups)


def _fields(entry: Entry) -> tuple[str, dict[str, str]]:
    csl = entry.csl
    extra = {n: v for n, v in entry.extra.get("bibtex", {}).items() if isinstance(v, str)}
    kind = extra.pop(bibtex.KIND, "")
    if not (_KIND.fullmatch(kind) and bibtex.is_kind_of_type(kind, csl.get("type", ""))):
        kind = bibtex.default_kind(csl)
    fields = {}
    for role in bibtex.ROLES:
        others = f" and {bibtex_names.OTHERS}" if extra.pop(role, "") else ""
        fields[role] = bibtex_names.write(csl[role]) + others if csl.get(role) else ""
    fields["title"] = _title(csl.get("title", ""), extra.pop("title", ""))
    if issued := csl.get("issued"):
        parts = first_parts(issued)
        fields["year"] = to_tex(year_text(issued))
        fields["month"] = MONTHS[int(parts[1]) - 1] if parts[1:] else ""
        if parts[2:] or issued.get("date-parts", [])[1:]:
            fields["date"] = date_text(issued)
    for variable, names in bibtex.fields_for(csl.get("type", "")).items():
        if text := str(csl.get(variable) or ""):
            if variable == "genre" and text == bibtex.THESIS_GENRES.get(kind):
                continue
            name = names[0]
            if (kind, variable) == ("manual", "publisher"):  # Its styles print no `institution`.
                name = "publisher" if "organization" in extra else "organization"
            fields[name] = _text(variable, text)
    if "eprint" not in extra:
        fields |= bibtex.build_eprint_fields(csl)
    fields["urldate"] = to_tex(date_text(csl.get("accessed") or {}))
    fields["keywords"] = to_tex(join_keywords(entry.keywords))
    fields["groups"] = ", ".join(jabref.label(path[-1]) for path in entry.groups if path)
    fields = {name: value for name, value in fields.items() if value}
    for written, value in extra.items():
        name = written.replace(" ", "_")
        if _NAME.fullmatch(name) and name not in (*fields, carrying.FIELD, "crossref"):
            fields[name] = _kept(name, value)
    printed = bibtex.read_note(fields.get("note", ""))
    for number, note in enumerate((note for note in entry.notes if note != printed), 1):
        fields[f"annote{number if number > 1 else ''}"] = to_tex(note)
    fields = {name: strip_invisible_characters(value) for name, value in fields.items()}
    # An @ would start an entry for programs that go by lines, and in our own reader.
    return kind, {name: re.sub(r"@(?=[ \t]*[\w-]+\s*[{(])", "{@}", v) for name, v in fields.items()}


def _title(title: str, own_tex: str) -> str:
    """The source's own TeX, for as long as it says the same as the title."""
    if not own_tex or clean("title", from_tex(own_tex)) != title:
        return title_to_tex(title)
    return mended(own_tex) or f"{{{to_tex(title)}}}"


def _text(variable: str, text: str) -> str:
    if variable in bibtex.VERBATIM:
        return re.sub(r"[{}\\]", lambda mark: quote(mark[0]), text)
    return to_tex(text).replace("-", "--") if variable == "page" else to_tex(text)


def _kept(name: str, tex: str) -> str:
    tex = strip_invisible_characters(tex)
    if name in _PRINTED:
        return mended(tex) or to_tex(from_tex(tex))
    return tex if is_balanced(tex) else to_tex(from_tex(tex))


def _value(name: str, value: str) -> str:
    return _MACROS[value] if name == "month" and value in _MACROS else f"{{{value}}}"


def _escape_json_string(string: re.Match[str]) -> str:
    escaped = string[0].translate(_JSON_ESCAPES)
    return INVISIBLE.sub(lambda character: json.dumps(character[0])[1:-1], escaped)
