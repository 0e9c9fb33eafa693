import pytest

from catalog.description import ELEMENTS
from harvest.dublin_core import describe
from harvest.replies import Reply
from tests.support.archive import record_xml, reply


def derived(**elements):
    return describe(
        "id", [], {name: [(v, "") for v in values] for name, values in elements.items()}
    )


def test_all_elements_are_kept_with_repeats_and_languages():
    xml = record_xml("id", "2020-01-01", invented="x", **{name: ["a", "b"] for name in ELEMENTS})
    xml = xml.replace("<dc:title>b", '<dc:title xml:lang="el">b')
    xml = xml.replace("<dc:date>a", "<dc:date><year>2001</year><month>12</month>")
    record = (
        Reply(reply(f"<ListRecords>{xml}</ListRecords>"), "ListRecords")
        .entries(lambda found: found)
        .changes["id"]
    )
    assert record.dublin_core == {name: [("a", ""), ("b", "")] for name in ELEMENTS} | {
        "title": [("a", ""), ("b", "el")],
        "date": [("2001 12", ""), ("b", "")],
    }
    assert (record.title, record.other_titles, record.year) == ("a", ["b"], 2001)


@pytest.mark.parametrize(
    ("dates", "year"),
    [
        (["2015-03-10T10:00:00Z", "2016"], 2016),
        (["2015-03-10T10:00:00Z"], 2015),
        (["2014-12-24", "2013-01-05"], 2013),
        (["(1887)"], 1887),
        (["Spring, c1999."], 1999),
        (["20190304"], 2019),
        (["04/03/2019"], 2019),
        (["NO_RESTRICTION", "10000-01-01", "9999", "0001-01-01", "2012"], 2012),
        (["info:eu-repo/date/embargoEnd/2010-01-01", "2012"], 2012),
        (["MONTHS_WITHHELD:1200", "2007-08-01T10:00:00Z"], 2007),
        (["Covers 1914 to 1918", "2007-08-01"], 2007),
        (["n.d."], None),
    ],
)
def test_year(dates, year):
    assert derived(date=dates).year == year


@pytest.mark.parametrize(
    ("identifiers", "relations", "doi", "url"),
    [
        (["doi:10.1000/A(1)b."], [], "10.1000/a(1)b", "https://doi.org/10.1000/a(1)b"),
        (["http://x.example/a.pdf", "http://x.example/1"], [], "", "http://x.example/1"),
        (["hdl:1902/7"], ["10.1000/own"], "10.1000/own", "https://doi.org/10.1000/own"),
        (["hdl:1902/7"], ["10.1000/a", "10.1000/b"], "", "https://hdl.handle.net/1902/7"),
        (["http://x.example/", "hdl:1902/7"], [], "", "https://hdl.handle.net/1902/7"),
        (["http://x.example/7/1/a.ps"], ["http://x.example/7/"], "", "http://x.example/7/"),
        ([], ["info:eu-repo/semantics/reference/doi/10.1000/cited"], "", ""),
        (["doi://10.1000/a"], [], "10.1000/a", "https://doi.org/10.1000/a"),
        (["doi:10.1000/a#1"], [], "10.1000/a#1", "https://doi.org/10.1000/a%231"),
        (["javascript:alert(1)"], [], "", ""),
    ],
)
def test_doi_and_link(identifiers, relations, doi, url):
    record = derived(identifier=identifiers, relation=relations)
    assert (record.doi, record.url) == (doi, url)


def test_the_abstract_is_not_a_page_count_or_a_comment():
    abstract = "We study the tides of the Aegean at some length."
    assert derived(description=["12 p.", f"Comment: {abstract}", abstract]).abstract == abstract


def test_the_type_is_the_telling_one():
    types = ["Text", "info:eu-repo/semantics/publishedVersion", "info:eu-repo/semantics/bookPart"]
    assert derived(type=types).type == "book part"
