"""The terms of a CQL or CCL query. Both are clauses between operators, in brackets."""

import re
from dataclasses import dataclass

from mining.logs.indexes import Leaf, access_point, as_typed
from mining.logs.searches import ANY, OTHER, Term

_QUOTED = r'"(?:[^"\\]++|\\.)*+"'
_CQL_WORD = r'[^\s()=<>/"]++'
_CQL_MODIFIERS = rf"(?:\s*+/\s*+{_CQL_WORD}(?:\s*+[=<>]++\s*+(?:{_QUOTED}|{_CQL_WORD}))?)*+"
_WORD_ENDS = r'(?![^\s()"/])'
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)


@dataclass(frozen=True)
class Language:
    index: re.Pattern[str]  # What may stand at the start of a clause.
    word: re.Pattern[str]
    operator: re.Pattern[str]
    preamble: re.Pattern[str] = re.compile("")
    ending: re.Pattern[str] = re.compile(r"\s*\Z")


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.DOTALL)


CQL = Language(
    index=_pattern(
        rf"\s*+({_CQL_WORD})(?:\s*+(?:==|<>|[<>]=?|=)|\s++(?:cql\.)?"
        rf"(?:any|all|adj|exact|within|encloses|scr){_WORD_ENDS}(?!\s*+(?:\Z|\)))){_CQL_MODIFIERS}"
    ),
    word=_pattern(rf'\s*+({_QUOTED}|[^\s()=<>"]++)'),
    operator=_pattern(rf"\s*+(and|or|not|prox){_WORD_ENDS}{_CQL_MODIFIERS}"),
    preamble=_pattern(rf"(?:\s*+>\s*+(?:{_CQL_WORD}\s*+=\s*+)?(?:{_QUOTED}|{_CQL_WORD}))*+"),
    ending=_pattern(r"\s*+\Z|\s++sortby\s"),
)
CCL = Language(
    # Koha lets people write a colon after the name of an index.
    index=_pattern(r"\s*+([a-z][\w.-]*+(?:\s*+,\s*+[\w.-]++)*+)\s*+(?:<>|[<>]=?|=|:(?!\s))"),
    word=_pattern(rf'\s*+({_QUOTED}|[^\s()=<>"]++)'),
    operator=_pattern(rf"\s*+(and|or|not|andnot|[%!]\d*+){_WORD_ENDS}"),
)
_OPEN, _CLOSE = re.compile(r"\s*+\("), re.compile(r"\s*+\)")
_WEIGHT = re.compile(r",\s*r\d")
_RESULT_SETS = ("set", "cql.resultsetid")
# CCL qualifiers that say how to match, not where.
_MANNERS = {"rk", "wrdl", "phr", "ext", "rtrn", "fuzzy", "right-truncation"}


def terms(query: str, language: Language) -> tuple[Term, ...] | None:
    """None if it does not parse. There is no recursion, so any depth is read."""
    position, leaves = 0, []
    scopes, after_not = [("", False)], False  # The index and negation of each open bracket.
    while True:
        index, is_negated = scopes[-1][0], scopes[-1][1] or after_not
        position = language.preamble.match(query, position).end()  # type: ignore[union-attr]
        if named := language.index.match(query, position):
            index, position = named[1].lower(), named.end()
        if bracket := _OPEN.match(query, position):
            scopes.append((index, is_negated))
            position, after_not = bracket.end(), False
            continue
        text, position = _words(query, position, language)
        if text is None:
            return None
        if index not in _RESULT_SETS:
            leaves.append(Leaf(_point(index), text, is_negated, bool(_WEIGHT.search(index))))
        while scopes[1:] and (bracket := _CLOSE.match(query, position)):
            position = bracket.end()
            scopes.pop()
        if not (operator := language.operator.match(query, position)):
            is_whole = len(scopes) == 1 and language.ending.match(query, position)
            return as_typed(leaves) if is_whole else None
        position, after_not = operator.end(), operator[1].lower().endswith("not")


def _words(query: str, position: int, language: Language) -> tuple[str | None, int]:
    """Servers take several bare words as one term."""
    words = []
    while word := language.word.match(query, position):
        text, position = word[1], word.end()
        words.append(_ESCAPE.sub(r"\1", text[1:-1] if text[0] == '"' else text))
        if language.operator.match(query, position) or language.ending.match(query, position):
            break
    return " ".join(words) if words else None, position


def _point(index: str) -> str:
    name = index.partition(",")[0].strip()
    point = access_point(name)
    return ANY if point == OTHER and name in _MANNERS else point
