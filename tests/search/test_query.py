from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.errors import Refused
from search.query import ANY, AllOf, AnyOf, Key, Not, Words, parse, sought

PIECES = [
    *'()"*:-\\ \0[]',
    " AND ",
    " OR ",
    " NOT ",
    "title:",
    "year:",
    "doi:",
    "..",
    "10.1000/",
    "图",
]
queries = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map("".join)

leaves = st.text("abc", min_size=1, max_size=2).map(lambda word: Words(ANY, (word,)))
trees = st.recursive(
    leaves,
    lambda parts: (
        st.builds(Not, parts)
        | st.builds(AllOf, st.tuples(parts, parts))
        | st.builds(AnyOf, st.tuples(parts, parts))
    ),
    max_leaves=8,
)


def spell(node):
    match node:
        case Words(_, (word,)):
            return word
        case Not(part):
            return f"NOT ({spell(part)})"
    joint = " OR " if isinstance(node, AnyOf) else " AND "
    return joint.join(f"({spell(part)})" for part in node.parts)


def holds(node, words):
    match node:
        case Words(_, (word,)):
            return word in words
        case Not(part):
            return not holds(part, words)
        case Key():
            return False
    return (any if isinstance(node, AnyOf) else all)(holds(part, words) for part in node.parts)


@given(trees, st.sets(st.text("abc", min_size=1, max_size=2)))
def test_a_spelt_out_tree_parses_to_the_same_meaning(tree, words):
    assert holds(parse(spell(tree), variants=False), words) == holds(tree, words)


@given(queries)
def test_any_text_parses_to_real_words_or_is_refused(text):
    with suppress(Refused):
        for leaf in sought(parse(text)):
            assert all(leaf.words) if isinstance(leaf, Words) else leaf.start


def test_and_binds_tighter_than_or():
    tree = parse("a b OR c NOT d")
    cases = [{"a", "b", "d"}, {"c"}, {"a"}, {"c", "d"}]
    assert [holds(tree, words) for words in cases] == [True, True, False, False]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("x" * 2001, "2,000 characters"),
        ("(" * 30, "20 deep"),
    ],
)
def test_limits_and_mistakes_are_explained(text, problem):
    with pytest.raises(Refused, match=problem):
        parse(text)
