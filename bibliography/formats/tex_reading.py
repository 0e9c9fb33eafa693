"""TeX as plain text. What is not understood stays as it was written."""

import re
import unicodedata
from functools import cache

from bibliography.formats import tex_symbols as symbols

# Two prices are no formula: without a command or a script, Pandoc's rule about spaces decides.
MATHS = (
    r"\$(?:(?=[^$]{0,200}?[\\^_])(?!\d[\d,.]*+ \w\w)[^$]{1,400}+(?<!\\)\$"
    r"|(?=\S)[^$]{1,200}+(?<![\s\\])\$(?!\d))"
)
_IS_TEX = re.compile(r"[\\{}$~]|--|``|''")
_TOKEN = re.compile(
    r"""(?=[\\{}$~`'-])(?:(?P<brace>[{}])
    |\\(?:(?P<mark>[`'^~=."])|(?P<named>[uvHcdbkr])(?![A-Za-z]))\ ?
        (?:\{\ ?(?P<inner>\\[ij]\ ?|[^\W_]|)\}
        |\{{0,2}(?P<letter>\\[ij](?![A-Za-z])\ ?|[^\W\d_]|(?<==)\d))
    |\\text(?P<script>sub|super)script\ ?\{(?P<digits>[-+=()0-9]{1,20})\}
    |\\(?:url|path|nolinkurl)\{(?P<link>[^{}]{0,2000})\}
    |\\(?:href|[vh]phantom|noopsort|[hv]space|textcolor)\{(?P<unseen>[^{}]{0,2000}|\\?[{}])\}
    |\\verb[+|!](?P<verbatim>[^+|!]{0,2000})[+|!]?|(?P<phantom>\\vphantom\\[{}])
    |\\(?:mkbibquote|enquote)\{(?P<quoted>[^{}\\]{0,500})\}
    |\\(?P<command>[A-Za-z]+)(?P<after>\ |\{\}|(?=(?P<argument>\{[^{}]{0,200}\})))?
    |\\(?P<escaped>.)"""
    rf"|(?P<maths>{MATHS.replace(' ', '[ ]')})"
    r"|(?P<ligature>---?|``|''|(?<![\s(])(?<!^)~|~(?!\d)))",
    re.VERBOSE,
)
_LIGATURES = {"--": "–", "---": "—", "``": "“", "''": "”", "~": " "}
_ESCAPED = {"\\": " ", ",": " ", ";": " ", ":": " "} | dict.fromkeys("-/!@", "")
_COMMANDS = (
    symbols.TEXT
    | symbols.MATHS
    | symbols.WORDS
    | symbols.JOURNALS
    | dict.fromkeys(symbols.SPACES, " ")
    | dict.fromkeys(symbols.STYLES | symbols.PACKAGE_STYLES, "")
    | {"BibTeX": "BibTeX", "hyphen": "-", "lt": "<", "gt": ">", "textquotedbl": '"'}
)
_MATHS_COMMAND = re.compile(r"\\([A-Za-z]+) ?|\\([,;:! %&#])")
_SCRIPT = re.compile(r"([_^]) ?(?:\{+([-+=()0-9]+)\}|([-+0-9]))")
_OTHER_MATHS = re.compile(r"(?<![^\s({-])\$\$([^$]{1,400})\$\$|\\\(([^$]{1,400}?)\\\)")
_DEGREE = re.compile(r"\^\{?∘")


def from_tex(tex: str) -> str:
    if not _IS_TEX.search(tex):
        return tex
    return _TOKEN.sub(_replace, single_dollars(" ".join(tex.split())))


def single_dollars(tex: str) -> str:
    """Springer and DBLP mark formulas in other ways."""
    if "$$" not in tex and "\\(" not in tex:
        return tex
    return _OTHER_MATHS.sub(lambda match: f"${(match[1] or match[2]).strip()}$", tex)


def _replace(token: re.Match[str]) -> str:
    kind = token.lastgroup
    if kind in ("brace", "unseen", "phantom"):
        return ""
    if name := token["command"]:
        return _command(name, token)
    if accent := token["mark"] or token["named"]:
        letter = (token["inner"] or token["letter"] or "").strip("\\ ")
        return unicodedata.normalize("NFC", letter + symbols.ACCENTS[accent]) if letter else accent
    if kind == "digits":
        return _script(token["script"] == "sub", token[kind])
    if kind == "escaped":
        return _ESCAPED.get(token[kind], token[kind])
    if kind == "maths":
        return _maths(token[0])
    if kind == "quoted":
        return f"“{token[kind]}”"
    if kind in ("link", "verbatim"):
        return token[kind].replace("\\", "")
    return _LIGATURES[token[0]]


def _command(name: str, token: re.Match[str]) -> str:
    if (text := _symbol(name)) is None:
        # An unknown command with an argument most likely styles it.
        return (" " if name.startswith("cite") else "") if token["argument"] else token[0]
    is_word = name in symbols.WORDS or name in symbols.JOURNALS
    return f"{text} " if is_word and token["after"] == " " else text


def _maths(formula: str) -> str:
    """In Unicode if all of it can be, and otherwise as TeX."""

    def command(match: re.Match[str]) -> str:
        if match[2]:
            return _ESCAPED.get(match[2], match[2])
        text = _symbol(match[1])
        return match[0] if text is None else f" {text} " if match[1] in symbols.WORDS else text

    text = _DEGREE.sub("°", _MATHS_COMMAND.sub(command, formula[1:-1]))
    text = _SCRIPT.sub(lambda match: _script(match[1] == "_", match[2] or match[3]), text)
    if any(mark in text for mark in "\\^_"):
        return formula
    return text.replace("{", "").replace("}", "").replace("~", " ").strip()


def _script(is_lowered: bool, digits: str) -> str:
    return "".join(map((symbols.LOWERED if is_lowered else symbols.RAISED).__getitem__, digits))


def _symbol(name: str) -> str | None:
    return _COMMANDS[name] if name in _COMMANDS else _rare_symbols().get(name)


@cache
def _rare_symbols() -> dict[str, str]:
    from pylatexenc.latexencode import get_builtin_uni2latex_dict

    command = re.compile(r"(?:\\ensuremath\{)?\\([A-Za-z]+)\}?")
    table = sorted(get_builtin_uni2latex_dict().items(), reverse=True)
    found = {match[1]: chr(code) for code, tex in table if (match := command.fullmatch(tex))}
    return found | {f"up{name}": text for name, text in symbols.MATHS.items() if text.isalpha()}
