"""Turns text into index terms, for documents and queries alike.

A term is a function of the `core.text` stem alone, so stems that other apps have stored (the
recommender's profiles) map to terms without a migration. Raise LAYOUT_VERSION after a change here,
and refresh the stored `search_text` columns.
"""

import re
from functools import lru_cache

from core.text import stem, stems, words
from search.british_spelling import americanize_stem

# C++ and F# are words of their own. UNet++ is also found as UNet.
_SYMBOL_NAME = re.compile(
    r"(?<![^\W_])(?:([A-Za-z])(\+\+|#)|([A-Za-z0-9]{2,40})\+\+)(?![+#A-Za-z])"
)
_SYMBOL_WORDS = {"++": "plusplus", "#": "sharp"}
_ACRONYM_PLURAL = re.compile(r"(?!https)[b-df-hj-np-tv-xz]{2,5}[b-df-hj-np-rtv-xz]s|[cgnt]pus")
_MODIFIER_LETTERS = "ʹʺʻʼʽʾʿˈ"  # Apostrophe-like marks of romanised text.
_LETTER_VARIANTS = str.maketrans(
    "ةىیکۀ٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹", "هييكه01234567890123456789", _MODIFIER_LETTERS
)
# Repeated, since a word may itself start with these letters once its hamza is folded.
_ARABIC_ARTICLE = re.compile(r"^(?:[وف]?(?:[بك]?ال|لل)(?=.{3})|ال(?=..))+")


def spell_out_symbols(text: str) -> str:
    """Keep "++" and "#" in names, which tokenization would drop as punctuation."""
    if "++" not in text and "#" not in text:
        return text
    return _SYMBOL_NAME.sub(_replace_symbol_name, text)


def _replace_symbol_name(match: re.Match[str]) -> str:
    return f"{match[1]}{_SYMBOL_WORDS[match[2]]} " if match[1] else f"{match[3]} plusplus "


def tokenize_text(text: str) -> list[str]:
    """The folded words of `text`, in order."""
    return words(spell_out_symbols(text))


def normalize_letters(folded: str) -> str:
    """Unify Arabic letter variants and drop modifier letters. Never returns an empty word."""
    return folded if folded.isascii() else folded.translate(_LETTER_VARIANTS) or folded


def normalize_stem(word_stem: str) -> str:
    """The index term for a stem from `core.text`."""
    if not word_stem.isascii():
        normalized = normalize_letters(word_stem)
        if not normalized.isascii():
            return _ARABIC_ARTICLE.sub("", normalized)
        word_stem = stems([normalized])[0]
    if word_stem.endswith("s") and _ACRONYM_PLURAL.fullmatch(word_stem):
        return word_stem[:-1]  # The stemmer keeps the s of a word without a vowel.
    return americanize_stem(word_stem)


@lru_cache(maxsize=100_000)
def get_term(folded_word: str) -> str:
    return normalize_stem(stem(folded_word))
