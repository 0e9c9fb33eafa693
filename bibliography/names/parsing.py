"""Parses one name, in the orders and spellings that exports and archives use."""

import re
from functools import lru_cache
from typing import Any

from bibliography.names.csl import Name, person
from bibliography.names.initials import is_initials
from core.text import plain_text

MAX_LENGTH = 500  # Longer text is kept whole, as a literal name.
SUFFIX = re.compile(r"[JS]n?r\.?|II|III|IV|2nd|3rd|\dth")
CAPITALIZED_PARTICLES = frozenset(
    "Van Von De Del Della Der Den Di Da Dos Du La Le El Ten Ter".split()
)
CJK_LETTERS = "\u3005\u3040-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff"

_PARTICLE_PARTS = ("non-dropping-particle", "dropping-particle")
_ORGANISATION = re.compile(
    r"\b(?=[a-z])(?:(?:academy|administration|agency|alliance|associa[tcç]\w+|authority|bureau"
    r"|collaborat\w+|commission|committee|community|company|consortium|contributors|corporation"
    r"|depart[ae]?ment\w*|developers|facul[td]\w+|federation|f[ou]+nda[tcç]\w+|gmbh|group|inc"
    r"|initiative|in?stitut\w*|investigators|laborat[oó]\w+|llc|ltd|minist[eèé]?r\w+|nations"
    r"|network|organi[sz]ation|programme|project|society|team|trialists|universi\w+)"
    r"|(?P<surname>bank|board|cent(?:er|re)s?|college|council|force|hospital|library|museum"
    r"|office|panel|press|school|service|study|survey|union))\b",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"\[?(?:no authors? (?:name )?\w+|et\.? al\.?|others|n/a)\]?|[\W_]*", re.IGNORECASE
)
# Library catalogues append life dates and a role, and repositories an ORCID iD.
_ANNOTATION = re.compile(
    r"(?:,? \(?(?:(?:b|d|ca|fl)\. )?\d{4}\??-(?:\d{4}\??|\.{4})?\)?|, [bd]\. \d{4}"
    r"|,? [(\[](?:[Ee]ds?\.?|[Ee]ditors?|[Aa]uthor|Hrsg\.|[Oo]rg\.)[)\]]"
    r"|, (?:eds?\.|editors?|author|translator)"
    r"|,? [(\[]?(?:ORCID:? ?|https?://orcid\.org/)?(?:\d{4}-){3}\d{3}[\dX][)\]]?)\.?$"
)
_JOINED_INITIAL = re.compile(r"(?<![^\W\d_])[^\W\d_a-z]\.(?=[^\W\d_]['’]?[^\W\d_])")
_CJK_NAME = re.compile(rf"([{CJK_LETTERS}]+) ([{CJK_LETTERS}]+)")
_SIMPLE_INVERTED = re.compile(r"([A-Z][a-z]+), ([A-Z](?:[a-z]{3,}|\.)(?: [A-Z]\.)*)")


def parse_name(text: str) -> Name:
    """Return a CSL name, or an empty one for a placeholder such as "et al."."""
    return dict(_parse_name(text))


def split_name(text: str) -> tuple[str, str]:
    """Return the family name with its particles, and the given names, without a suffix."""
    name = _parse_name(text)
    family = name.get("family") or name.get("literal", "")
    if particles := _join_particles(name):
        family = f"{particles} {family}"
    return family, name.get("given", "")


def format_sort_name(text: str) -> str:
    """Return the form for alphabetical lists: "Deemter, Kees van" or "Daumé, Hal, III"."""
    name = _parse_name(text)
    if "family" not in name:
        return name.get("literal", text)
    given = f"{name.get('given', '')} {_join_particles(name)}".strip()
    return ", ".join(filter(None, [name["family"], given, name.get("suffix")]))


def tidy_name(name: Any) -> Name:
    """A CSL name from any JSON value, with Crossref's, DataCite's and Zotero's spellings."""
    if not isinstance(name, dict):
        return parse_name(name) if isinstance(name, str) else {}

    def get_text(*keys: str) -> str:
        values = (name.get(key) for key in keys)
        return next((plain_text(value) for value in values if value and type(value) is str), "")

    family = get_text("family", "familyName", "lastName")
    given = get_text("given", "givenName", "firstName")
    if literal := get_text("literal") or (not family and get_text("name")):
        return parse_name(literal) if name.get("nameType") == "Personal" else {"literal": literal}
    if not family:
        family, given = given, ""
    if not family:
        return {}
    result = person(family, given, get_text("suffix"))
    # A stated particle takes precedence over one inferred from the adjacent part.
    for part, adjacent_part, text in zip(
        _PARTICLE_PARTS, ("family", "given"), (family, given), strict=True
    ):
        if part in name and (particle := get_text(part)):
            result[part] = particle
            if text:
                result[adjacent_part] = text
    return result


def is_organisation(text: str) -> bool:
    """William H. Press and "Bank, Ada" are people."""
    head, _, rest = text.partition(",")
    if " " not in head or not (keyword := _ORGANISATION.search(head)):
        return False
    words = head.split()
    if any("." in word and is_initials(word) for word in [words[-1], *rest.split()]):
        return False
    return not keyword["surname"] or sum(not is_initials(word) for word in words) > 2


def has_organisation_keyword(text: str) -> bool:
    return any(not match["surname"] for match in _ORGANISATION.finditer(text))


def strip_annotations(text: str) -> str:
    for _ in range(3):
        if not (match := _ANNOTATION.search(text, max(len(text) - 60, 1))):
            break
        text = text[: match.start()].rstrip(", ")
    return text


def _join_particles(name: Name) -> str:
    return f"{name.get('dropping-particle', '')} {name.get('non-dropping-particle', '')}".strip()


@lru_cache(maxsize=50_000)
def _parse_name(text: str) -> Name:
    if simple := _SIMPLE_INVERTED.fullmatch(text):
        return {"family": simple[1], "given": simple[2]}
    text = plain_text(text).replace("，", ",").replace("،", ",")
    if _PLACEHOLDER.fullmatch(text):
        return {}
    if len(text) > MAX_LENGTH or is_organisation(text) or _has_organisation_marker(text):
        return {"literal": text.removesuffix(",").replace(",,", ",").strip()}
    parts = _split_parts(strip_annotations(text))
    if not 0 < len(parts) <= 3:
        return {"literal": text}
    if len(parts) == 1 and (cjk_name := _CJK_NAME.fullmatch(parts[0])):
        return person(cjk_name[1], cjk_name[2])
    suffix = ""
    if len(parts) == 3:
        suffix = parts.pop(1 if SUFFIX.fullmatch(parts[1]) else 2)
    elif len(parts) == 2 and " " in parts[0] and SUFFIX.fullmatch(parts[1]):
        suffix = "" if parts[1] in ("II", "IV") else parts.pop()  # These two are also initials.
    if len(parts) == 1 and "." in parts[0]:
        parts[0] = _JOINED_INITIAL.sub(r"\g<0> ", parts[0])
    word_lists = [part.split() for part in parts]
    for words in word_lists:
        if not suffix and len(words) > (1 if len(parts) > 1 else 2) and SUFFIX.fullmatch(words[-1]):
            suffix = words.pop()
    family, given = word_lists if len(parts) == 2 else _split_words(word_lists[0])
    return person(" ".join(family), " ".join(given), suffix)


def _split_parts(text: str) -> list[str]:
    return [part for piece in text.split(",") if (part := piece.strip())]


def _has_organisation_marker(text: str) -> bool:
    """EndNote ends an organisation with a comma, but "Tesk, A.," is a person."""
    if not text.endswith(","):
        return False
    parts = _split_parts(text)
    return not (len(parts) > 1 and is_initials(parts[1].split()[-1]))


def _split_words(words: list[str]) -> tuple[list[str], list[str]]:
    """Return the words of the family name and of the given names, where no comma divides them."""
    end = len(words)
    while end > 1 and is_initials(words[end - 1]):
        end -= 1
    if end < len(words):
        is_upper_case = words[0].isupper() and len(words[-1]) > 2 and "." not in words[-1]
        starts_with_initial = "." in words[0] and is_initials(words[0])
        if not is_upper_case and not starts_with_initial:
            return words[:end], words[end:]
    for start, word in enumerate(words[:-1]):
        is_particle = word.islower() and not word.endswith(".") and words[-1][:1].isupper()
        if word in ("y", "i") and start > 1:  # "José Ortega y Gasset".
            return words[start - 1 :], words[: start - 1]
        if is_particle or (start and word in CAPITALIZED_PARTICLES):
            return words[start:], words[:start]
    first = words[0]
    if first.isupper() and first.isalpha() and not is_initials(first) and not words[-1].isupper():
        count = next(index for index, word in enumerate(words) if not word.isupper())
        return words[:count], words[count:]  # "DUPONT Marie".
    return words[-1:], words[:-1]
