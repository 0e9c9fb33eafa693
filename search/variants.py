"""Other spellings of a text, which `search.analysis` cannot unify word by word.

The index holds a word's variants beside it, and a query matches its own variants too. So "Müller"
finds "Muller" and "Mueller" and is found by both, while those two do not find each other.
"""

import re
import unicodedata
from functools import lru_cache

from search.analysis import get_term, tokenize_text

MAX_CHUNK_LENGTH = 100

# Not in a range of numbers, a possessive or a contraction ("we're" is not "were").
_JOINER = re.compile(
    r"(?<=[^\W\d_])[-‐‑](?=[^\W_])|(?<=\d)[-‐‑](?=[^\W\d_])"
    r"|(?<=[^\W\d_])['’](?!(?i:s|d|m|ll|re|ve)\b)(?=[^\W\d_])"
)
# In capitals only, since "i.e." is not "IE".
_DOTTED_ACRONYM = re.compile(r"(?<![\w.])(?:[A-Z][a-z]?\.){1,8}[A-Z][a-z]?\b")
_ACRONYM_PLURAL = re.compile(r"(?<=\w[A-Z])s\b")
_UMLAUTS = str.maketrans(
    {"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"}
    | {"Ä": "Ae", "Ö": "Oe", "Ü": "Ue", "Å": "Aa", "Ø": "Oe"}
)
_TEX_UMLAUT = re.compile(r'\{?\\" ?\{?([AOUaou])\}*')
_NUMBER_SUFFIX = re.compile(r"(?<=[A-Za-z]{2})(?=\d+\b)")
# As a variant of "U.S." or "ITs", these would match nearly every record.
_STOP_WORDS = frozenset("am an as at be by do if in is it me no of on or so to us we who".split())


def close_compounds(text: str) -> str:
    """COVID-19, O'Dowley and U.S.A. as single words."""
    text = _JOINER.sub("", text)
    if "." in text:
        text = _DOTTED_ACRONYM.sub(lambda match: match[0].replace(".", ""), text)
    return text


def expand_umlauts(text: str) -> str:
    text = _TEX_UMLAUT.sub(r"\1e", text) if "\\" in text else text
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_UMLAUTS)


def get_text_variants(text: str) -> list[str]:
    """The spellings that differ from `text`."""
    variants = close_compounds(text), expand_umlauts(text), _ACRONYM_PLURAL.sub("", text)
    return [variant for variant in dict.fromkeys(variants) if variant != text]


def get_query_variants(text: str) -> list[tuple[str, ...]]:
    """The folded words of each other spelling of a query's word or phrase."""
    typed_words = tuple(tokenize_text(text))
    spellings = [*get_text_variants(text), _NUMBER_SUFFIX.sub(" ", text)]
    return [
        variant
        for variant in dict.fromkeys(tuple(tokenize_text(spelling)) for spelling in spellings)
        if variant != typed_words and not _STOP_WORDS.issuperset(variant)
    ]


def get_variant_terms(chunk: str) -> tuple[str, ...]:
    """The additional index terms for `chunk`, a run of text without spaces."""
    return _compute_variant_terms(chunk) if len(chunk) <= MAX_CHUNK_LENGTH else ()


@lru_cache(maxsize=50_000)
def _compute_variant_terms(chunk: str) -> tuple[str, ...]:
    if not (variants := get_text_variants(chunk)):
        return ()
    first, *others = chunk.split("-")
    if len(others) > 1 and len(others[0]) > 3:  # "pre-training-based" holds "pretraining".
        variants.append(close_compounds(f"{first}-{others[0]}"))
    own_terms = set(map(get_term, tokenize_text(chunk)))
    terms = dict.fromkeys(map(get_term, tokenize_text(" ".join(variants))))
    return tuple(term for term in terms if term not in own_terms)
