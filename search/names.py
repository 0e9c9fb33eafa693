"""The forms under which a creator is indexed. `bibliography.names` parses the name."""

import re
from functools import lru_cache
from typing import NamedTuple

from bibliography.names import expand_initials, parse_name
from core.text import words
from search.analysis import normalize_letters
from search.variants import get_text_variants

# No name of such words has a variant.
_PLAIN_NAME = re.compile(r"(?:(?:[A-Za-z][a-z]*+)[.,]?(?: |$))++")


class NameForms(NamedTuple):
    """Folded text. A phrase matches any part of a form, so "ada naxos ada" has both orders."""

    sort_key: str
    full: tuple[str, ...]
    abbreviated: tuple[str, ...]  # For the author field only, or "vitamin D" would find any Dora.


@lru_cache(maxsize=50_000)
def get_name_forms(creator: str) -> NameForms:
    forms = _build_forms(creator)
    if _PLAIN_NAME.fullmatch(creator):
        return forms
    for variant in get_text_variants(creator):
        other = _build_forms(variant)
        full = tuple(dict.fromkeys(forms.full + other.full))
        abbreviated = tuple(dict.fromkeys(forms.abbreviated + other.abbreviated))
        forms = NameForms(forms.sort_key, full, abbreviated)
    return forms


def _build_forms(creator: str) -> NameForms:
    name = parse_name(creator)
    main = _fold_words(name.get("family") or name.get("literal", creator))
    written_given = name.get("given", "")
    given = spaced_given = _fold_words(written_given)
    if not written_given.istitle():  # "JRR" is three initials.
        spaced_given = _fold_words(expand_initials(name).get("given", ""))
    if len(name) == 2 and given and " " not in spaced_given:  # Most names have just two parts.
        short_form = (f"{given[0]} {main} {given[0]}",) if given[1:] else ()
        return NameForms(f"{main} {given}", (f"{given} {main} {given}",), short_form)
    dropping = name.get("dropping-particle", "")
    particles = _fold_words(_join_words(dropping, name.get("non-dropping-particle", "")))
    suffix = _fold_words(name.get("suffix", ""))
    family = f"{particles} {main}" if particles else main
    full = [_join_words(given, family, given, particles, suffix)]
    if suffix:
        full.append(_join_words(given, family, suffix, given))
    if " " in given:
        full.append(f"{given.partition(' ')[0]} {family}")
    initials = " ".join([word[0] for word in spaced_given.split()])
    abbreviated = []
    if initials != given:
        abbreviated.append(_join_words(initials, family, initials, particles))
        if " " in initials:
            abbreviated.append(f"{initials[0]} {family}")
    return NameForms(_join_words(main, spaced_given, particles), tuple(full), tuple(abbreviated))


def _fold_words(text: str) -> str:
    if text.isascii() and text.replace(" ", "a").replace(".", "a").isalpha():
        return " ".join(text.lower().replace(".", " ").split())
    return normalize_letters(" ".join(words(text))) if text else ""


def _join_words(*parts: str) -> str:
    return " ".join(filter(None, parts))
