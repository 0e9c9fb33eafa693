"""The syntax tree of a query: its terms as they were typed, and the operators between them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from core.errors import Refused
from core.text import words

MAX_LENGTH = 2000
MAX_DEPTH = 20

ANY = "any"
TITLE = "title"
AUTHOR = "author"
SUBJECT = "subject"
VENUE = "venue"
YEAR = "year"
DOI = "doi"
ISBN = "isbn"
FIELDS = {name: name for name in (TITLE, AUTHOR, SUBJECT, VENUE, YEAR, DOI, ISBN)} | {
    "creator": AUTHOR,
    "journal": VENUE,
}

# A minus before a digit is a sign, and one inside a word or before a space is a hyphen or a dash.
MINUS = re.compile(r'-(?<![^\s(:]-)(?=[^\W\d_]|["“„(])')
_QUOTES = re.compile('["“”„]')
_TOKEN = re.compile(
    rf"""(?P<minus>(?u:{MINUS.pattern}))
    | (?P<field>(?i:{"|".join(FIELDS)})):\s*
    | ["“”„](?P<phrase>[^"“”„]*)["“”„]?
    | (?P<text>[^\s()"“”„]*\b10\.\d{{4,9}}/[^\s"()“”„]*(?:\([^\s"()“”„]*\)[^\s"()“”„]*)*
        | [^\s()"“”„]+)
    | (?P<bracket>[()])""",
    re.VERBOSE | re.ASCII,
)
_OPERATORS = ("AND", "OR", "NOT")

type Operator = Literal["AND", "OR"]


@dataclass(frozen=True)
class Term:
    field: str
    text: str
    is_quoted: bool = False


@dataclass(frozen=True)
class Group:
    operator: Operator
    parts: tuple[Expression, ...]


@dataclass(frozen=True)
class Negation:
    part: Expression


type Expression = Term | Group | Negation


def parse_expression(text: str, field: str = ANY) -> Expression | None:
    """None if `text` has no words. Stray operators and brackets are ignored."""
    if len(text) > MAX_LENGTH:
        raise Refused(f"A query can have at most {MAX_LENGTH:,} characters. Shorten it.")
    text = " ".join(text.encode(errors="replace").decode().split())
    text = re.sub(r"(?i)\barxiv: (?=\S)", "arXiv:", text)
    tokens = [
        (str(match.lastgroup), match[str(match.lastgroup)]) for match in _TOKEN.finditer(text)
    ]
    return _parse_tokens(tokens[::-1], field, depth=0)


def create_phrase(field: str, text: str) -> Term | None:
    text = " ".join(_QUOTES.sub(" ", text).split())
    return Term(field, text, is_quoted=True) if words(text) else None


def combine_expressions(
    operator: Operator, expressions: Iterable[Expression | None]
) -> Expression | None:
    parts = tuple(filter(None, expressions))
    return Group(operator, parts) if len(parts) > 1 else next(iter(parts), None)


def format_expression(expression: Expression) -> str:
    """Query text that parses to `expression`."""
    match expression:
        case Term(field, text, is_quoted):
            label = "" if field == ANY else f"{field}:"
            needs_quotes = is_quoted or MINUS.match(text)  # As the "-based" of "(BERT)-based".
            return f'{label}"{text}"' if needs_quotes else f"{label}{text}"
        case Negation(Negation() as part):
            return f"NOT ({format_expression(part)})"
        case Negation(part):
            return f"NOT {_format_operand(part)}"
        case Group(operator, parts):
            return (" OR " if operator == "OR" else " ").join(map(_format_operand, parts))


def _format_operand(expression: Expression) -> str:
    text = format_expression(expression)
    return f"({text})" if isinstance(expression, Group) else text


def _parse_tokens(stack: list[tuple[str, str]], field: str, depth: int) -> Expression | None:
    """OR binds loosest, then AND, which may be left out, then NOT."""
    if depth > MAX_DEPTH:
        raise Refused(f"Brackets can be nested at most {MAX_DEPTH} deep.")
    alternatives: list[list[Expression]] = [[]]
    is_negated = False
    next_field = field
    while stack:
        kind, value = stack.pop()
        if kind == "field":
            next_field = FIELDS[value.lower()]
        elif kind == "minus":
            is_negated = not is_negated
        elif kind == "text" and value in _OPERATORS and next_field == field:
            if value == "NOT":
                is_negated = not is_negated
            elif value == "OR":
                alternatives.append([])
        elif (kind, value) == ("bracket", ")"):
            if depth:
                break
        else:
            if kind == "bracket":
                operand = _parse_tokens(stack, next_field, depth + 1)
            elif kind == "phrase":
                operand = create_phrase(next_field, value)
            else:
                operand = Term(next_field, value) if words(value) else None
            if operand:
                alternatives[-1].append(Negation(operand) if is_negated else operand)
                is_negated = False
                next_field = field
    return combine_expressions("OR", (combine_expressions("AND", each) for each in alternatives))
