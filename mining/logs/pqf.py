"""The terms of a query in YAZ's prefix notation."""

import re
from functools import lru_cache

from mining.logs.indexes import Leaf, access_point, as_typed
from mining.logs.searches import ANY, Term

_QUOTED = r'"(?:[^"\\]++|\\.)*+"'
_ATTRIBUTE = rf'@attr ++(?:[^ =]++ ++)?(\d++)=({_QUOTED}|[^ "]++) ++'
_START = re.compile(r" *(?:@attrset +[^ ]+ +)?")
_NODE = re.compile(
    rf"""(?P<attributes>(?:@attr[ ]++(?:[^ =]++[ ]++)?\d++=(?:{_QUOTED}|[^ "]++)[ ]++)*+)
    (?: @(?P<operator>and|or|not|prox(?:[ ]++[^ ]++){{6}})
      | (?:(?P<set>@set[ ]++)|@term[ ]++\w++[ ]++)?
        (?P<term>{_QUOTED}|\{{[^}}]*+\}}|[^ "@][^ "]*+)
    )(?:[ ]++|\Z)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)


def terms(query: str) -> tuple[Term, ...] | None:
    """None if it does not parse. There is no recursion, so any depth is read."""
    position = _START.match(query).end()  # type: ignore[union-attr]
    leaves, wanted = [], [(ANY, False)]  # The operands to come, each with what it inherits.
    while wanted:
        if not (node := _NODE.match(query, position)):
            return None
        position = node.end()
        attributes, operator, is_set, text = node.groups()
        inherited, is_negated = wanted.pop()
        point, is_weighted = _meaning(attributes)
        if operator:
            point = point or inherited
            wanted += (point, is_negated or operator == "not"), (point, is_negated)
        elif not is_set:
            text = text[1:-1] if text[0] in '"{' else text
            text = _ESCAPE.sub(r"\1", text) if "\\" in text else text
            leaves.append(Leaf(point or inherited, text, is_negated, is_weighted))
    return as_typed(leaves) if position == len(query) else None


@lru_cache(maxsize=256)
def _meaning(attributes: str) -> tuple[str, bool]:
    """The access point, if one is given, and whether the leaf has a weight for ranking."""
    values = dict(re.findall(_ATTRIBUTE, attributes))
    point = access_point(values["1"].strip('"')) if "1" in values else ""
    return point, values.get("2") == "102" and "9" in values
