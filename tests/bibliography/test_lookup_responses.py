import json

import pytest

from bibliography.formats.reading import read
from bibliography.lookup_responses import (
    add_book_fields,
    get_missing_book_doi,
    parse_arxiv_response,
    parse_doi_response,
)
from core.errors import Refused

NO_DATE = {"date-parts": [[None]]}
SERIES = "Lecture Notes in River Science"


def parse_crossref_item(**fields):
    """Parse the item as a response and as a file, which must agree."""
    item = {"type": "journal-article", "title": "Eels", "member": "1"}
    body = json.dumps(item | {name.replace("_", "-"): value for name, value in fields.items()})
    entry = parse_doi_response(body.encode())
    assert read(body.encode()).entries[0].csl == entry.csl
    return entry


@pytest.mark.parametrize(
    ("abstract", "expected"),
    [
        ("<jats:title>ABSTRACT</jats:title><jats:p>eDNA finds eels.</jats:p>", "eDNA finds eels."),
        ("<jats:p>ABSTRACT We count eels.</jats:p>", "We count eels."),
        ("ABSTRACTWe count eels.", "We count eels."),
        ("Abstract. We count eels.", "We count eels."),
        ("Abstract algebra counts eels.", "Abstract algebra counts eels."),
        ("Abstract Meaning Representation fails.", "Abstract Meaning Representation fails."),
        ("ABSTRACTS are short.", "ABSTRACTS are short."),
    ],
)
def test_abstract_heading_is_removed(abstract, expected):
    assert parse_crossref_item(abstract=abstract).csl["abstract"] == expected


@pytest.mark.parametrize(
    ("fields", "expected_year"),
    [
        ({"type": "dissertation", "approved": {"date-parts": [[2011, 5]]}}, 2011),
        ({"journal_issue": {"published-print": {"date-parts": [[1998]]}}}, 1998),
        ({"type": "proceedings-article", "event": {"start": {"date-parts": [[2003]]}}}, 2003),
        ({"type": "proceedings-article", "DOI": "10.5555/eel.2004.13"}, 2004),
        ({"type": "dataset"}, 2015),
        ({}, None),
    ],
)
def test_year_when_issued_is_empty(fields, expected_year):
    csl = parse_crossref_item(issued=NO_DATE, created={"date-parts": [[2015, 1, 2]]}, **fields).csl
    assert csl.get("issued", NO_DATE)["date-parts"][0][0] == expected_year


@pytest.mark.parametrize(
    ("item_type", "titles", "expected"),
    [
        ("book-chapter", [SERIES, "Weirs"], ("Weirs", SERIES)),
        ("book-chapter", ["Weirs", SERIES], ("Weirs", SERIES)),
        ("book-chapter", SERIES, (None, SERIES)),
        ("book-chapter", "Advances in Weirs", ("Advances in Weirs", None)),
        ("monograph", SERIES, (None, SERIES)),
        ("journal-article", ["Rivers", "Riv."], ("Rivers", None)),
    ],
)
def test_series_is_not_the_book(item_type, titles, expected):
    csl = parse_crossref_item(type=item_type, container_title=titles).csl
    assert (csl.get("container-title"), csl.get("collection-title")) == expected


def test_chapter_is_completed_from_its_book():
    doi = "10.1007/978-0-00-000000-2"
    chapter = parse_crossref_item(type="book-chapter", container_title=SERIES, DOI=f"{doi}_4")
    assert get_missing_book_doi(chapter) == doi
    add_book_fields(chapter, parse_crossref_item(title="Weirs", editor=[{"family": "Orr"}]))
    assert (chapter.csl["container-title"], chapter.csl["editor"]) == ("Weirs", [{"family": "Orr"}])
    assert get_missing_book_doi(chapter) == ""


def test_a_doi_reply():
    reply = {
        "type": "posted-content",
        "title": "Eels",
        "subtitle": ["A <i>count</i>"],
        "container-title": [],
        "abstract": "<jats:title>Abstract</jats:title><jats:p>Many.</jats:p>",
        "DOI": "10.5555/EEL",
        "reference": [{"key": "a"}],
    }
    entry = parse_doi_response(json.dumps(reply).encode())
    assert entry.extra == {}
    assert entry.csl == {
        "type": "article",
        "title": "Eels: A count",
        "abstract": "Many.",
        "DOI": "10.5555/eel",
    }


def test_an_arxiv_reply_leaves_errors_out():
    entries = parse_arxiv_response(b"""<feed xmlns="http://www.w3.org/2005/Atom">
        <entry><id>http://arxiv.org/api/errors#incorrect_id_format_for_2101.00002</id>
          <title>Error</title></entry>
        <entry><id>http://arxiv.org/abs/2101.00001v2</id><title>Eels in
          $n$ weirs</title><published>2021-01-02T14:57:58Z</published>
          <author><name>Ada R. Tesk</name></author><category term="q-bio.PE"/></entry></feed>""")
    assert list(entries) == ["arxiv:2101.00001"]
    csl = entries["arxiv:2101.00001"].csl
    assert (csl["title"], csl["issued"]) == ("Eels in $n$ weirs", {"date-parts": [[2021, 1, 2]]})
    assert csl["author"] == [{"family": "Tesk", "given": "Ada R."}]


@pytest.mark.parametrize("parse", [parse_doi_response, parse_arxiv_response])
@pytest.mark.parametrize("body", [b"", b"<html><p>Busy</p></html>", b"[]", b'{"status": "error"}'])
def test_other_replies_are_refused(parse, body):
    with pytest.raises(Refused):
        parse(body)
