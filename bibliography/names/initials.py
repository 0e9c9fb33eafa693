"""Distinguishes initials ("JWMG") from names in upper case ("WANG")."""

import re

from bibliography.names.csl import Name
from core.text import fold

MAX_INITIAL_COUNT = 5

_ONSET = r"(?:[bcfgkp][lrh]|[dt][rhw]|s[chklmnptvwz]|sch|str|zh|ts|kw|hw|wh|ng|[^aeiou])"
_CODA = r"(?:n[gdkstzn]|r[^aeiouy]|l[dflmstz]|[cst]h|ck|s[st]|t[tz]|ff|mp|h[lmnr]|[^aeiouj])"
_PRONOUNCEABLE = re.compile(rf"(?:{_ONSET}?[aeiouy]{{1,3}}{_CODA}?)+")
_CYRILLIC_OR_GREEK = re.compile("[\u0370-\u052f]")
# Two letters are initials unless they are a common given name.
_TWO_LETTER_NAMES = frozenset(
    "BO DI FU GE HE HU JI JO JU KE LI LU NA QI SU WU XI XU YE YI YU".split()
)


def is_initials(word: str) -> bool:
    """Whether `word` reads as initials beside a family name in mixed case."""
    if not word.isupper():
        return False
    runs = word.replace("-", ".").split(".")
    if all(len(run) < 2 for run in runs):
        return True
    letters = "".join(runs)
    if not letters.isalpha() or len(letters) > MAX_INITIAL_COUNT:
        return False
    if _CYRILLIC_OR_GREEK.match(letters):
        return len(letters) == 2
    return len(letters) <= 3 or not is_pronounceable(letters)


def is_pronounceable(word: str) -> bool:
    """Only for words of a few letters: the pattern backtracks."""
    return bool(_PRONOUNCEABLE.fullmatch(fold(word[: MAX_INITIAL_COUNT + 1])))


def expand_initials(name: Name) -> Name:
    """Write each initial with a full stop: "JC" becomes "J. C.". "WANG, WEI" keeps its WEI."""
    if not name.get("given"):
        return name
    is_upper_case = name.get("family", "").isupper()
    words = []
    for word in re.sub(r"\. ?-", "-", name["given"]).replace(".", ". ").split():
        is_word = word in _TWO_LETTER_NAMES or (len(word) > 2 and is_pronounceable(word.strip(".")))
        has_syllables = "-" in word and all(len(part) > 1 for part in word.strip(".").split("-"))
        if not is_initials(word) or has_syllables or (is_upper_case and is_word):
            words.append(word)
        else:
            parts = filter(None, word.strip(".").split("-"))
            words.append("-".join(" ".join(f"{letter}." for letter in part) for part in parts))
    return name | {"given": " ".join(words)}
