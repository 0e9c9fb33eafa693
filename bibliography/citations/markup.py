"""The formatter for citeproc-py, and its output as text and as HTML.

The library's HTML formatter does not escape variables. So formatting is marked with control
characters, which no input holds, and becomes tags only after the text is escaped.
"""

import html
import re
from collections.abc import Callable
from types import SimpleNamespace
from typing import NamedTuple

_TAGS = {
    "\x01": "<i>",
    "\x02": "</i>",
    "\x03": "<b>",
    "\x04": "</b>",
    "\x05": "<u>",
    "\x06": "</u>",
    "\x0e": "<sup>",
    "\x0f": "</sup>",
    "\x10": "<sub>",
    "\x11": "</sub>",
    "\x12": '<span class="small-caps">',
    "\x13": "</span>",
}
END_OF_QUOTE = "\x14"  # Precedes a closing quotation mark that takes in a comma or a full stop.
MARKERS = "".join(_TAGS) + END_OF_QUOTE
_CLOSERS = f"[{''.join(marker for marker, tag in _TAGS.items() if '/' in tag)}]*"
_PUNCTUATION_RULES = [
    (rf"{END_OF_QUOTE}([’”]+{_CLOSERS})([.,])", r"\2\1"),
    (rf"{END_OF_QUOTE}", ""),
    (rf"([?!]{_CLOSERS})\.(?!\.)", r"\1"),
    (rf"([?!]{_CLOSERS}),(?=”)", r"\1"),
    (rf"(?<!\.)(\.{_CLOSERS})\.(?!\.)", r"\1"),
    (r"(’)([.,])(?=”)", r"\2\1"),
    (rf" ([{MARKERS}]*) +", r" \1"),
]


class FormattedCitation(NamedTuple):
    text: str
    html: str


def _make_wrapper(opening_marker: str) -> Callable[[object], str]:
    return lambda text: f"{opening_marker}{text}{chr(ord(opening_marker) + 1)}"


FORMATTER = SimpleNamespace(
    preformat=str,
    Light=str,
    Italic=_make_wrapper("\x01"),
    Oblique=_make_wrapper("\x01"),
    Bold=_make_wrapper("\x03"),
    Underline=_make_wrapper("\x05"),
    Superscript=_make_wrapper("\x0e"),
    Subscript=_make_wrapper("\x10"),
    SmallCaps=_make_wrapper("\x12"),
)


def convert_markup(marked_text: str) -> FormattedCitation:
    for pattern, replacement in _PUNCTUATION_RULES:
        marked_text = re.sub(pattern, replacement, marked_text)
    marked_text = marked_text.strip()
    return FormattedCitation(
        text=marked_text.translate(str.maketrans("", "", MARKERS)),
        html=html.escape(marked_text, quote=False).translate(str.maketrans(_TAGS)),
    )
