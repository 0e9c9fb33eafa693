"""BibTeX's lists of names, in which braces hold words together."""

import re
from functools import lru_cache

from bibliography import names
from bibliography.formats.tex_reading import from_tex
from bibliography.formats.tex_writing import to_tex
from bibliography.names import Name
from core.text import plain_text

OTHERS = "others"

# Private-use characters stand in for the spaces and commas inside braces.
_HIDE = str.maketrans(" ,", "\ue000\ue001")
_SHOW = str.maketrans("\ue000\ue001", " ,")
_BRACES = re.compile(r"([{}])")
_AND = re.compile(r" and(?= |$)", re.IGNORECASE)
_LABELLED = re.compile(r"(?:^|,) ?(family|given|prefix|suffix) ?=([^,]*)")
_COMMAND_SPACE = re.compile(r"(\\(?:[A-Za-z]+|\W))\ue000")


def read(tex: str) -> tuple[list[Name], bool]:
    """The names, and whether the list ends in "and others"."""
    tex = " ".join(tex.split())
    parts = [part.strip() for part in _AND.split(_hidden(tex) if "{" in tex else tex)]
    return [dict(name) for part in parts for name in _names(part)], parts[-1] == OTHERS


def write(people: list[Name]) -> str:
    return " and ".join(map(_written, people))


def _hidden(tex: str) -> str:
    pieces, depth = [], 0
    for piece in _BRACES.split(tex):
        depth = max(depth + (piece == "{") - (piece == "}"), 0)
        pieces.append(piece.translate(_HIDE) if depth else piece)
    return _COMMAND_SPACE.sub(r"\1 ", "".join(pieces))


@lru_cache(maxsize=50_000)
def _names(tex: str) -> list[Name]:
    if _is_one_group(tex):
        return [{"literal": text}] if (text := _text(tex)) else []
    if "=" in tex and "family" in (parts := dict(_LABELLED.findall(tex))):
        family = _text(f"{parts.get('prefix', '')} {parts['family']}")
        found = [
            names.person(family, _text(parts.get("given", "")), _text(parts.get("suffix", "")))
        ]
    else:
        text = from_tex(tex).rstrip(", ")
        # People also type lists with commas or semicolons, which BibTeX itself rejects.
        if text.count(",") > 3:
            found = names.parse_names(text)
        else:
            found = names.parse_name_field(text, drop_affiliation=False)
    return [_shown(name) if "{" in tex else name for name in found if name]


def _is_one_group(tex: str) -> bool:
    if not (tex.startswith("{") and tex.endswith("}")):
        return False
    depth = 0
    for brace in _BRACES.findall(tex[:-1]):
        depth += 1 if brace == "{" else -1
        if depth == 0:
            return False
    return True


def _text(tex: str) -> str:
    return plain_text(from_tex(tex.translate(_SHOW)))


def _shown(name: Name) -> Name:
    shown = {part: plain_text(text.translate(_SHOW)) for part, text in name.items()}
    if "literal" in shown:
        return shown
    return names.person(names.family_of(shown), names.given_of(shown), shown.get("suffix", ""))


def _written(name: Name) -> str:
    if name.get("literal"):
        return f"{{{to_tex(name['literal'])}}}"
    parts = [names.family_of(name), name.get("suffix", ""), names.given_of(name)]
    if not parts[2]:
        whole = " ".join(filter(None, parts))
        return (
            to_tex(whole) if whole.isalpha() and whole.lower() != "and" else f"{{{to_tex(whole)}}}"
        )
    return ", ".join(
        f"{{{to_tex(part)}}}" if "," in part or _AND.search(f" {part}") else to_tex(part)
        for part in parts
        if part
    )
