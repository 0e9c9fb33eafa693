"""Each query language gives back the terms of a tree that was written in it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mining.logs import infix, pqf

INDEXES = {
    "author": ("1003", "dc.creator", "au"),
    "title": ("4", "dc.title", "ti,phr"),
    "subject": ("Subject-heading", "dc.subject", "su"),
    "any": ("1016", "cql.serverChoice", "kw"),
    "other": ("7", "bath.isbn", "isbn"),
}
texts = st.text(min_size=1) | st.sampled_from(
    ["@and", "and", "not", 'a"b', "\\", "{x}", "(", "a=b"]
)
trees = st.recursive(
    st.tuples(st.sampled_from(sorted(INDEXES)), texts),
    lambda inner: st.tuples(st.sampled_from(["and", "or", "not"]), inner, inner),
    max_leaves=12,
)


def terms_of(tree, negated=False):
    if len(tree) == 2:
        return ((*tree, negated),)
    return terms_of(tree[1], negated) + terms_of(tree[2], negated or tree[0] == "not")


def escaped(text):
    return text.replace("\\", "\\\\").replace('"', '\\"')


def as_pqf(tree):
    if len(tree) == 3:
        return f"@{tree[0]} {as_pqf(tree[1])} {as_pqf(tree[2])}"
    term = escaped(tree[1])
    term = f'"{term}"' if set(term) & set(' "{') else f"\\{term}" if term[0] == "@" else term
    return f"@attr 4=1 @attr 1={INDEXES[tree[0]][0]} {term}"


def as_infix(tree, column):
    if len(tree) == 3:
        return f"({as_infix(tree[1], column)}) {tree[0]} ({as_infix(tree[2], column)})"
    return f'{INDEXES[tree[0]][column]} = "{escaped(tree[1])}"'


@given(trees)
def test_a_tree_is_read_back_from_each_language(tree):
    assert pqf.terms(f"@attrset Bib-1 {as_pqf(tree)}") == terms_of(tree)
    assert infix.terms(as_infix(tree, 1), infix.CQL) == terms_of(tree)
    assert infix.terms(as_infix(tree, 2), infix.CCL) == terms_of(tree)


PIECES = [
    "@and",
    "@attr",
    "1=4",
    "@set",
    "@prox",
    "@term",
    "and",
    "not",
    "any",
    "sortby",
    *'()"\\=/>{} a',
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)), st.sampled_from(["", " "]))
def test_any_text_gives_terms_or_none(pieces, joint):
    query = joint.join(pieces)
    for found in pqf.terms(query), infix.terms(query, infix.CQL), infix.terms(query, infix.CCL):
        assert all(
            point in INDEXES and len(text) <= 2 * len(query) for point, text, _ in found or ()
        )


def test_depth_is_no_limit():
    assert len(pqf.terms("@or " * 5000 + "a " * 5001)) == 5001
    assert infix.terms("(" * 5000 + "a" + ")" * 5000, infix.CQL) == (("any", "a", False),)


@pytest.mark.parametrize(
    ("query", "language", "terms"),
    [
        ("@attr 1=4 @and sea {deep water}", None, "title:sea title:deep water"),
        ("@and @set 1 @prox 0 3 1 2 k 2 @attr GILS 1=1 a @term numeric 7", None, "author:a any:7"),
        ("@not @attr 1=4 sea @attr 1=9011 1", None, "title:sea"),
        ("@or @attr 2=102 @attr 9=30 cats @attr 2=102 @attr 9=20 dogs", None, "any:cats any:dogs"),
        (
            "@or @or @attr 1=36 @attr 9=32 @attr 2=102 boats @attr 9=16 @attr 2=102 boats "
            '@attr 9=14 @attr 2=102 "boat? "',
            None,
            "any:boats",
        ),
        ("@and one", None, None),
        ("one two", None, None),
        (
            '> dc = "x" dc.title any/stem "a b" prox/unit=word c sortby d/ascending',
            infix.CQL,
            "title:a b any:c",
        ),
        (
            "dc.title=(sea or lake) and old harbour",
            infix.CQL,
            "title:sea title:lake any:old harbour",
        ),
        ("dc.title=(", infix.CQL, None),
        ("ti=deep sea and set=1 not au,wrdl=Ross", infix.CCL, "title:deep sea author:Ross"),
        ('rk=(ti,ext,r1="sea" or wrdl,r9="sea") and homebranch=MAIN', infix.CCL, "any:sea"),
    ],
)
def test_queries_as_clients_write_them(query, language, terms):
    found = infix.terms(query, language) if language else pqf.terms(query)
    assert (found and " ".join(f"{point}:{text}" for point, text, _ in found)) == terms
