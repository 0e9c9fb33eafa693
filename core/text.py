"""Text normalisation: plain text out of markup, and the words that search and profiles count."""

import html
import html.entities
import re
import string
import sys
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache

import regex
import Stemmer

# Indexes and profiles hold what `words` and `stem` return. Change this when either changes.
ANALYSIS_VERSION = f"2-{Stemmer.version()}"
MAX_WORD_LENGTH = 80
MAX_STEMS = 300_000

_BLOCK_TAGS = (
    "p|br|div|li|ul|ol|h[1-6]|hr|table|thead|tbody|tr|td|th|blockquote|pre|dl|dt|dd|title|sec"
    "|abstract|list|list-item|html|body"
)
_INLINE_TAGS = (
    "a|b|i|u|em|strong|sub|sup|inf|span|font|small|big|code|tt|cite|img|italic|bold|sc|scp"
    "|underline|ext-link|inline-formula|tex-math|math|mi|mo|mn|mrow|msub|msup|mtext"
)
# Attributes need a value, so that "x<a and b>y" stays.
_ATTRIBUTES = r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s<>"']+))*+"""
# As Pandoc tells TeX from prices: no space inside the dollars, and no digit after them.
_TEX = r"(?=\S)(?:(?!</)[^$]){1,200}(?<=\S)\$(?!\d)"
# Here and in _TEX_LETTER each branch starts with a fixed character, so a search skips all others.
_TAG = re.compile(
    rf"\$(?P<tex>{_TEX})|<(?P<power>(?<=\d<)(?:jats:)?sup>(?=[-−–+]?\d))|"
    rf"</?(?:(?:jats:)?(?:(?P<block>{_BLOCK_TAGS})|{_INLINE_TAGS})|(?:jats|mml|o):[\w-]+)"
    rf"{_ATTRIBUTES}\s*/?>",
    re.IGNORECASE,
)
_SPACES = re.compile("  +")
_ENTITY = re.compile(r"&(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{2,31});")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ufeff\ufffe\uffff]")
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PRINTABLE = bytes(chr(code).isprintable() for code in range(256))
_ESCAPE_DEPTH = 4

# Scripts without spaces are indexed a character at a time, and searched for as phrases.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
_UNSPACED_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]&&[{_UNSPACED}]]"
WORD = regex.compile(rf"{_WORD_LETTER}+|{_UNSPACED_LETTER}", regex.V1)
_WORD_GROUP = regex.compile(rf"({_WORD_LETTER}+)|({_UNSPACED_LETTER}+)", regex.V1)
# Accents, Hebrew and Arabic vowel points, and invisible joiners. Indic vowel signs are letters.
_IGNORED = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u064b-\u065f\u0670\u0640"
    "\u00ad\u200c\u200d\u2060\ufe00-\ufe0f\ufe20-\ufe2f]"
)
_UNDECOMPOSED = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
_ACCENTED = r"""\\(?:[`'^~=."]|[uvHcdbkr](?=[ {])) ?\{?\\?([A-Za-z])\}*"""
_TEX_LETTER = re.compile(rf"\{{{_ACCENTED}|{_ACCENTED}|\{{\\(ss|ae|oe|[iloLO])\}}")
_FOOTNOTE = re.compile(r"(?<=[^\W\d]{4})(?=[¹²³⁴-⁹])")
_POSSESSIVE = re.compile(r"'[sSſ]\b")
TEXTS_APART = "|"  # Written as the byte 255, which no UTF-8 holds, until punctuation is gone.
_ASCII_WORDS = (
    bytes(
        code if code > 127 or chr(code) in string.ascii_lowercase + string.digits else 32
        for code in bytes(range(255)).lower()
    )
    + TEXTS_APART.encode()
)
_english = Stemmer.Stemmer("english", 0)


def plain_text(text: str) -> str:
    """One line of text without leftover entities and tags. `p < 0.05` and TeX stay."""
    depth = 0
    while "&" in text and (depth := depth + 1) <= _ESCAPE_DEPTH:
        text = _ENTITY.sub(_unescape, text)
    if "<" in text:
        text = _TAG.sub(_untag, text)
    if "\n" in text:  # Many archives wrap their lines, and this spares those the splitting below.
        text = text.replace("\n", " ")
    if len(text) > 200 and text.isascii():  # Takes under half the time of isprintable.
        is_printable = 0 not in text.encode().translate(_PRINTABLE)
    else:
        is_printable = text.isprintable()
    if not is_printable:
        text = " ".join(text.split())
        if not text.isprintable():
            text = " ".join(_CONTROL.sub(" ", text).split())
    elif "  " in text:
        text = _SPACES.sub(" ", text)
    return text.strip() if text.isascii() else unicodedata.normalize("NFC", text).strip()


def _untag(tag: re.Match[str]) -> str:
    return tag[0] if tag["tex"] else "^" if tag["power"] else " " if tag["block"] else ""


def _unescape(entity: re.Match[str]) -> str:
    # html.unescape alone would also read the "&not" of "&notes;".
    known = entity[1].startswith("#") or f"{entity[1]};" in html.entities.html5
    return html.unescape(entity[0]) if known else entity[0]


def xml_safe(text: str) -> str:
    """Without the characters that no XML document may hold."""
    return NOT_XML.sub(" ", text)


def fold(text: str) -> str:
    """The text without differences of case, accents or Unicode form."""
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _IGNORED.sub("", decomposed)).translate(_UNDECOMPOSED)


def words(text: str) -> list[str]:
    """The folded words of a text, in order."""
    return words_in(chunks([text]))


def phrases(texts: Collection[str]) -> list[str]:
    """For each text, its words with a space between them."""
    parts = b" ".join(chunks(texts).split()).decode().split(TEXTS_APART) if texts else []
    return [part.strip() if part.isascii() else " ".join(_split(part)) for part in parts]


def chunks(texts: Iterable[str]) -> bytes:
    """In UTF-8, with spaces between them: ASCII words, and runs that `words_in` must split.

    Most words are ASCII, and bytes.translate is many times faster than a pattern.
    """
    plain = [
        (_respelt(t) if "'" in t or "’" in t or "\\" in t else t).encode("utf-8", "replace")
        for t in texts
    ]
    return b" \xff ".join(plain).translate(_ASCII_WORDS)


def words_in(chunked: bytes) -> list[str]:
    return _split(chunked.decode())


def _split(text: str) -> list[str]:
    if not text.isascii():
        text = " ".join([c if c.isascii() else _chunk_words(c) for c in text.split(" ")])
    return text.split()


@lru_cache(maxsize=50_000)
def _chunk_words(chunk: str) -> str:
    return " ".join(WORD.findall(fold(_FOOTNOTE.sub(" ", chunk))))


def _respelt(text: str) -> str:
    r"""Without possessives, and without accents as arXiv's authors type them: Fr\'echet."""
    if "\\" in text:
        text = _TEX_LETTER.sub(r"\1\2\3", text)
    return _POSSESSIVE.sub("", text.replace("’", "'"))


def word_groups(text: str) -> list[tuple[str, ...]]:
    """Like `words`, but each run of an unspaced script stays together."""
    found = _WORD_GROUP.findall(fold(_FOOTNOTE.sub(" ", _respelt(text))))
    return [(word,) if word else tuple(run) for word, run in found]


def stems(folded: Iterable[str]) -> list[str]:
    """Folded words without their English endings."""
    found: list[str] = _english.stemWords([word[:MAX_WORD_LENGTH] for word in folded])
    return found


class _Stems(dict[str, str]):
    """A lookup is much faster than stemming."""

    def __missing__(self, word: str) -> str:
        if len(self) > MAX_STEMS:
            self.clear()
        found = self[word] = sys.intern(stems([word])[0])
        return found


stem = _Stems().__getitem__
