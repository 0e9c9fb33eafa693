from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given

from search import syntax
from tests.search.test_query import queries
from tests.support.portal import stock

ONLY_EMBEDDED = True
YEARS = {"Coral reef": "2010", "Reef coral": "2020", "Kelp forest": "2010", "Kelp farm": "2020"}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"some": '"coral reef" farm'}, ["Coral reef", "Kelp farm"]),
        ({"some": "forest OR farm"}, ["Kelp farm", "Kelp forest"]),
        ({"every": "coral", "none": '"coral reef" farm'}, ["Reef coral"]),
        ({"every": "kelp", "none": "-farm"}, ["Kelp forest"]),
        ({"every": "kelp OR coral", "first": 2015}, ["Kelp farm", "Reef coral"]),
        ({"every": "kelp OR", "last": 2015}, ["Kelp forest"]),
        ({"every": '(kelp NOT "', "last": 2015}, ["Kelp forest"]),
        ({"title": 'forest) OR ("reef coral', "last": 2015}, ["Kelp forest"]),
        ({"doi": "kelp OR coral", "phrase": "reef coral"}, ["Reef coral"]),
        ({"every": "(kelp)-farm"}, ["Kelp farm"]),
        ({"every": "kelp", "last": 0}, []),
    ],
)
def test_no_field_changes_the_meaning_of_another(owner, fields, expected):
    stock(*({"title": title, "date": year} for title, year in YEARS.items()))
    url = owner.page.get("/search/advanced/", fields).url
    [query] = parse_qs(urlsplit(url).query)["q"]
    assert sorted(owner.finds(query)) == expected


def test_length_limit_is_reported_in_the_form(owner):
    text = "图" * 1500
    assert owner.page.get("/search/advanced/", {"every": text, "phrase": text[:400]}).url
    page = owner.sees("/search/advanced/", every=text, phrase=text)
    assert "at most 2,000 characters" in page
    assert text in page


@given(queries)
def test_formatted_expression_parses_to_itself(text):
    if expression := syntax.parse_expression(text):
        formatted = syntax.format_expression(expression)
        reparsed = syntax.parse_expression(formatted)
        assert syntax.format_expression(reparsed) == formatted
        assert reparsed == expression or "-" in text  # Quotes may be added around a hyphen.
