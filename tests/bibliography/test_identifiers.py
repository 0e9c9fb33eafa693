import pytest
from hypothesis import given
from hypothesis import strategies as st

from bibliography import identifiers
from bibliography.identifiers import find
from tests.bibliography.properties import property_settings


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("DOI:10.5555/EEL.1. And https://doi.org/10.5555%2Feel.1", ["doi:10.5555/eel.1"]),
        (
            "(see 10.5555/s01(19)3-x), 10.5555/a;10.5555/b",
            ["doi:10.5555/s01(19)3-x", "doi:10.5555/a", "doi:10.5555/b"],
        ),
        ("10.5555/(sici)1:3<1::aid>3.0.co;2-x", ["doi:10.5555/(sici)1:3<1::aid>3.0.co;2-x"]),
        ("https://example.org/doi/10.5555/eel.1/full?from=a#top", ["doi:10.5555/eel.1"]),
        (
            "[a](https://doi.org/10.5555/a) doi = {10.5555/b\\_c},",
            ["doi:10.5555/a", "doi:10.5555/b_c"],
        ),
        (
            "https://www.biorxiv.org/content/10.1101/2020.01.01.1v2.full.pdf",
            ["doi:10.1101/2020.01.01.1"],
        ),
        (
            "arXiv: 2101.00001v3, https://arxiv.org/pdf/2101.00002.pdf",
            ["arxiv:2101.00001", "arxiv:2101.00002"],
        ),
        ("10.48550/arXiv.2101.00001 math.GT/0309136", ["arxiv:2101.00001", "arxiv:math/0309136"]),
        ("10.5555/2101.00001", ["doi:10.5555/2101.00001"]),
    ],
)
def test_identifiers_are_found(text, found):
    assert find(text) == (found, [])


def test_lines_without_an_identifier_are_given_back():
    assert find("Eels, 1234.56789\n\n10.5555/a\n10.5555/.") == (
        ["doi:10.5555/a"],
        ["Eels, 1234.56789", "10.5555/."],
    )


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("info:doi/10.5555/EEL", "10.5555/eel"),
        ("doi: 10.5555/eel.", "10.5555/eel"),
        ("https://dx.doi.org/10.5555%2Feel\u202c", "10.5555/eel"),
        ("https://doi-org.proxy.example.edu/10.5555/eel", "10.5555/eel"),
        ("https://doi.org/10.5555/eel/summary", "10.5555/eel/summary"),
        ("https://example.org/doi/pdf/10.5555/eel?download=true", "10.5555/eel"),
        ("10.64898/2026.01.02.123456v1", "10.64898/2026.01.02.123456"),
        ("https://doi.org/10.1101/123456v2", "10.1101/123456"),
        ("10.1101/gr.1234.v2", "10.1101/gr.1234.v2"),
        ("10.5555/figshare.12.v1", "10.5555/figshare.12.v1"),
        ("https://academic.oup.com/eel/article/doi/10.1093/eel/ab123/7654321", "10.1093/eel/ab123"),
        (
            "https://academic.oup.com/e/advance-article-pdf/doi/10.1093/e/ab1/7654321/ab1.pdf?a=b",
            "10.1093/e/ab1",
        ),
        ("https://example.org/doi/10.1145/1234567/7654321", "10.1145/1234567/7654321"),
        ("10.48550/arXiv.2101.00001v2", "10.48550/arxiv.2101.00001"),
    ],
)
def test_all_entry_points_give_the_same_doi(value, expected):
    assert identifiers.parse_doi(value) == identifiers.parse_doi(value, whole=True) == expected
    assert identifiers.find_doi(f"See {value} for more") == expected
    assert find(value)[0] == [f"doi:{expected}".replace("doi:10.48550/arxiv.", "arxiv:")]


def test_biorxiv_url_loses_its_version():
    url = "https://www.biorxiv.org/content/10.64898/2026.01.02.123456v1.full-text"
    assert find(url)[0] == ["doi:10.64898/2026.01.02.123456"]


def test_text_that_only_resembles_a_doi():
    assert identifiers.find_doi("Issue 10/2019") == ""
    assert identifiers.parse_doi("https://hdl.handle.net/10.5555/1") == ""
    assert identifiers.parse_doi("10.5555/eel weirs", whole=True) == ""


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2101.00001v2", "2101.00001"),
        ("arXiv:2101.00001 [cs.DL]", "2101.00001"),
        ("oai:arXiv.org:math/0309136", "math/0309136"),
        ("math.GT/0309136", "math/0309136"),
        ("https://export.arxiv.org/pdf/2101.00001v1.pdf", "2101.00001"),
        ("https://doi.org/10.48550/arXiv.2101.00001", "2101.00001"),
        ("1234.56789", ""),
        ("https://example.org/2101.00001", ""),
    ],
)
def test_parse_arxiv_id(value, expected):
    assert identifiers.parse_arxiv_id(value) == expected


def test_find_arxiv_id_needs_a_label():
    assert identifiers.find_arxiv_id("arXiv preprint arXiv:2101.00001, 2021") == "2101.00001"
    assert identifiers.find_arxiv_id("CoRR abs/2101.00001") == "2101.00001"
    assert identifiers.find_arxiv_id("Report 2101.00001") == ""


def test_isbns_are_validated_and_normalised():
    text = "0-00-000007-8 (pbk.), 978-0-00-000007-1; 9780000000019 9780000000026 9780000000010"
    assert identifiers.find_isbns(text) == ["9780000000071", "9780000000019", "9780000000026"]
    assert identifiers.parse_isbn("ISBN-10: 0 00 000007 8") == "9780000000071"
    assert identifiers.parse_isbn("0-00-000007-9") == ""


FRAGMENTS = [
    "10.5555/",
    "10.1101/",
    "doi:",
    "https://doi.org/",
    "arXiv:",
    "2101.00001",
    "v1",
    "978",
]


@property_settings(200)
@given(st.lists(st.sampled_from([*FRAGMENTS, *"a1/.()[]?#% ;-\0"]), max_size=9).map("".join))
def test_any_text_gives_a_normalised_identifier_or_none(text):
    for doi in identifiers.find_doi(text), identifiers.parse_doi(text):
        assert not doi or (doi == doi.lower() and " " not in doi and doi.partition("/")[2])
    arxiv_id = identifiers.parse_arxiv_id(text) or identifiers.find_arxiv_id(text)
    assert identifiers.parse_arxiv_id(arxiv_id) == arxiv_id
    assert all(identifier.isprintable() for identifier in find(text)[0])
