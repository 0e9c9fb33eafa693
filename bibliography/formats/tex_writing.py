"""Plain text as TeX that compiles, with formulas left as they are."""

import re
import unicodedata
from functools import lru_cache

from bibliography.formats import tex_symbols as symbols
from bibliography.formats.tex_reading import MATHS, single_dollars

_FORMULA = re.compile(rf"((?<!\\){MATHS})")
_UNTOUCHED = re.compile(rf"((?<!\\)(?:{MATHS}|\\(?:cite|url)\{{[^{{}}\\^]*\}}))")
_ACCENTED = (
    r"[0-9A-Za-z\xc0-\u024f][\u0300-\u036f]"  # A pair that Unicode has no one character for.
)
_NON_ASCII = re.compile(rf"{_ACCENTED}|[^\0-\x7f]")
_SPECIAL = re.compile(_ACCENTED + r"|[^ -~]|[\\{}$&%#_~^<>|`]|-(?=-)|'(?=')")
_BARE = re.compile(r"\\.|[&%#_^$]")
_COMMAND = re.compile(r"\\([A-Za-z]+|.|$)")
_CJK = re.compile("[\u3040-\u9fff\uac00-\ud7a3]")
_FULL_WIDTH = re.compile("[\uff01-\uff5e\u2160-\u217f]")  # Roman numerals too, for title_to_tex.
_WORD = re.compile(r"[^\W_]+")
_MARKS = {mark: name for name, mark in symbols.ACCENTS.items() if name != "k"}  # \k needs T1.
_CHARACTERS = (
    symbols.APPROXIMATIONS
    | {text: rf"{{\ensuremath{{\{name}}}}}" for name, text in symbols.MATHS.items()}
    | {text: rf"{{\{name}}}" for name, text in symbols.TEXT.items()}
    | {text: rf"\textsubscript{{{digit}}}" for digit, text in symbols.LOWERED.items()}
    | {text: rf"\textsuperscript{{{digit}}}" for digit, text in symbols.RAISED.items()}
    | {mark: f"\\{mark}" for mark in "$&%#_"}
    | {"-": "-{}", "'": "'{}", "−": "$-$", "‐": "-", "‑": "-", "ʼ": "'", "\n": "\n"}
)
# Only listed commands are passed on: an archive's text must not run \input in someone's paper.
_IN_TEXT = {*symbols.TEXT, *symbols.ACCENTS, *symbols.SPACES, *" &%#_$-/,;{}", "TeX", "LaTeX"}
_IN_TEXT |= {name for name in symbols.STYLES if not re.match("math|cal|left|right", name)}
_IN_MATHS = {*symbols.MATHS, *symbols.WORDS, *symbols.STYLES, *symbols.SPACES, *" &%#_,;:!|{}"}
_IN_MATHS |= set(
    """frac sqrt hat bar vec dot ddot tilde overline widetilde widehat over ldots cdots dots mid
    slash dagger bullet cong subseteq supset setminus emptyset mapsto lfloor rfloor lceil
    rceil not det dim sup inf bmod parallel mathbb mathfrak boldsymbol text operatorname
    lesssim gtrsim""".split()
)
_ENSURED = re.compile(r"\\ensuremath ?\{\\([A-Za-z]+)\}")
# Controls, direction marks, fillers, variation selectors, tags and private use: pdfLaTeX stops at
# each. The joiners stay inside Arabic and Indic words, whose spelling they are part of.
INVISIBLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180b-\u180f\u200b\u200e"
    "\u200f\u202a-\u202e\u2060-\u206f\u3164\ue000-\uf8ff\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffc"
    "\ufffe\uffff\U000e0000-\U0010ffff]|(?<![\u0600-\u0dff])[\u200c\u200d]"
)


def strip_invisible_characters(text: str) -> str:
    return text if text.isprintable() and text.isascii() else INVISIBLE.sub("", text)


def _normalize_characters(text: str) -> str:
    """Full-width forms stay in Chinese, Japanese and Korean text, which needs XeLaTeX anyway."""
    text = strip_invisible_characters(text)
    if text.isascii() or _CJK.search(text):
        return text
    return _FULL_WIDTH.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)


def to_tex(text: str) -> str:
    text = _normalize_characters(text)
    if "$" not in text and "\\(" not in text:
        return _escape(text)
    return "".join(part if is_maths else _escape(part) for part, is_maths in _split(text))


def title_to_tex(title: str) -> str:
    """With braces round the capitals that a style must not lower."""
    title = _normalize_characters(title)
    long_words = [word for word in _WORD.findall(title)[1:] if len(word) > 3]
    # In a title in sentence case, a capital marks a name.
    has_names = sum(word.islower() for word in long_words) * 2 > len(long_words)
    pieces: list[str] = []
    for part, is_maths in _split(title):
        if is_maths:
            pieces.append(f"{{{part}}}")
            continue
        end = 0
        for word in _WORD.finditer(part):
            tail = word[0] if has_names and (word.start() or pieces) else word[0][1:]
            if tail != tail.lower():
                pieces += _escape(part[end : word.start()]), f"{{{_escape(word[0])}}}"
                end = word.end()
        pieces.append(_escape(part[end:]))
    return "".join(pieces)


def mended(tex: str) -> str | None:
    """Someone's own TeX with its bare marks escaped, or None if it might not compile."""
    tex = _normalize_characters(tex)  # First, or the result could hold an unchecked command.
    parts = _UNTOUCHED.split(tex)
    for number, part in enumerate(parts):
        if number % 2:
            if part.startswith("$") and not _is_sound(part):
                return None
            continue
        rest = _ENSURED.sub(lambda match: "" if match[1] in symbols.MATHS else match[0], part)
        if not _IN_TEXT.issuperset(_COMMAND.findall(rest)) or "^^" in part:
            return None
        part = _BARE.sub(lambda match: _CHARACTERS.get(match[0], match[0]), part)
        parts[number] = _NON_ASCII.sub(lambda match: _character(match[0]), part)
    return "".join(parts) if is_balanced(tex) else None


def is_balanced(tex: str) -> bool:
    """For BibTeX, which counts every brace, and for TeX, which skips the escaped ones."""
    for braces in (r"[{}]", r"\\.|[{}]"):
        depth = 0
        for brace in re.findall(braces, tex):
            depth += (brace == "{") - (brace == "}")
            if depth < 0:
                return False
        if depth:
            return False
    return not tex.endswith("\\")


def _split(text: str) -> list[tuple[str, bool]]:
    parts = enumerate(_FORMULA.split(single_dollars(text)))
    return [(part, bool(number % 2) and _is_sound(part)) for number, part in parts]


def _is_sound(formula: str) -> bool:
    commands, script = _COMMAND.findall(formula), r"(?:\{[^{}]*\}|\w)"
    return (
        formula.isascii()
        and is_balanced(formula)
        and _IN_MATHS.issuperset(commands)
        and not re.search(rf"(?<!\\)[%#&]|[_^] *[_^$}}]|([_^]){script}\1", formula)
        and commands.count("left") == commands.count("right")
    )


def _escape(text: str) -> str:
    return _SPECIAL.sub(lambda match: _character(match[0]), text)


@lru_cache(maxsize=4096)
def _character(character: str) -> str:
    """Accents are commands, because BibTeX cuts a first name after its first byte."""
    if character in _CHARACTERS:
        return _CHARACTERS[character]
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _MARKS:
        return rf"{{\{_MARKS[marks[0]]}{{{letter}}}}}"
    if letter.isascii() and len(marks) == 2 and _MARKS.keys() >= set(marks):
        inner_mark, outer_mark = marks[::-1] if marks[0] == symbols.ACCENTS["d"] else marks
        base = unicodedata.normalize("NFC", letter + inner_mark)
        if base < "\u0180":  # pdfLaTeX knows the letters below this.
            return rf"{{\{_MARKS[outer_mark]}{{{base}}}}}"
    if len(character) == 2 and character[1] in _MARKS:
        return rf"{{\{_MARKS[character[1]]}{{{character[0]}}}}}"
    if character.isspace():
        return " "
    # Ligatures, Roman numerals, fractions and mathematical alphabets.
    compatible = unicodedata.normalize("NFKC", character)
    is_replaceable = character >= "\u2000" and not "\uff01" <= character <= "\uff5e"
    if is_replaceable and compatible != character:
        replacement = _escape(compatible)
        return replacement if replacement.isascii() else character
    return character
