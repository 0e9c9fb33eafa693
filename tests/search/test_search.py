import shutil
import sys

import pytest
import requests
from hypothesis import given, settings

from catalog import store
from core.models import Counter
from search import index
from search.engines import opensearch_index, tantivy_index
from tests.search.test_query import queries
from tests.support.portal import stock, work

RECORDS = {
    "bert": {"title": "BERT: Pre-training of deep transformers", "date": "2019"},
    "german": {"title": "Müller on Straße names", "date": "2020", "identifier": "10.1000/A(1)-2"},
    "greek": {"title": ["Ιστορία της Σμύρνης", "A history of Smyrna"]},
    "chinese": {"title": "数字图书馆的协同过滤"},
    "hindi": {"title": "हिन्दी साहित्य"},
    "tex": {"title": r"Fr\'echet, L{\'e}vy and Musta\c{t}\u{a} on amines¹ in H₂O"},
    "hamlet": {"title": "TO BE OR NOT TO BE"},
    "library": {
        "title": "Digital libraries for all",
        "description": "On translation and transformers.",
        "creator": ["Naxos, Ada", "Bruno Paros"],
        "subject": "Open access",
        "date": "2021",
    },
}


@pytest.fixture
def found(owner):
    keys = dict(zip(stock(*RECORDS.values()), RECORDS, strict=True))
    return lambda query: [keys[record["id"]] for record in owner.list("records/", q=query)]


def test_what_people_type_finds_what_they_mean(found):
    expected = {
        "BERT: pre-training": ["bert"],
        "transformer": ["bert", "library"],
        "title:transformers": ["bert"],
        "Title: (deep OR digital) NOT bert": ["library"],
        '"deep transformers"': ["bert"],
        "“transformers deep”": [],
        "deep libraries": [],
        "Fréchet levy mustata amines h2o": ["tex"],
        r"title:Fr\'echet": ["tex"],
        "smyrna OR strasse MULLER year:1900": ["greek"],
        "Mu\u0308ller's": ["german"],
        "ΣΜΥΡΝΗΣ": ["greek"],
        "图书馆": ["chinese"],
        "馆书": [],
        "साहित्य": ["hindi"],
        "digital - (library": ["library"],
        "translatio*": ["library"],
        "title:librarie*": ["library"],
        "title:translatio*": [],
        'author:"Ada Naxos"': ["library"],
        'author:"Paros, Bruno"': ["library"],
        'author:"Ada Paros"': [],
        "author:nax* subject:access 2021": ["library"],
        "year:2020..2020": ["german"],
        "year:..2019": ["bert"],
        "https://doi.org/10.1000/a(1)-2": ["german"],
        "doi:10.1000/A(1)-2": ["german"],
        "transformers AND NOT year:2020..": ["bert"],
        "?!": [],
    }
    assert {query: found(query) for query in expected} == expected
    assert found("TO BE OR NOT TO BE")[0] == "hamlet"


@settings(max_examples=150)
@given(query=queries)
def test_no_query_gives_a_server_error(found, owner, query):
    assert owner.status("GET", "records/", q=query) in (200, 400)
    assert owner.page.get("/search/", {"q": query}).status_code in (200, 400)


def test_results_are_paged_without_gaps_or_repeats(owner):
    ids = stock(*(f"Tide table {number}" for number in range(25)))
    stock("Tide elsewhere", archive="Other")
    archive = owner.list("archives/")[1]["id"]
    page, seen = owner.call("GET", "records/", q="tide", limit=10, archive=archive), []
    assert page["count"] == 25
    while seen.extend(record["id"] for record in page["results"]) or page["next"]:
        page = owner.api.get(page["next"]).json()
    assert sorted(seen) == ids
    assert "Page 2 of 2" in owner.sees("/search/", q="tide", page=2)


def test_snippets_mark_matches_and_keep_archive_text_as_text(owner):
    filler = "Nothing of note here. " * 30
    abstract = f"{filler}Then <script>Tides</script> rise. {filler}"
    stock({"title": "<script>alert(1)</script> tide", "description": abstract})
    page = owner.sees("/search/", q="tide")
    assert "Then &lt;script&gt;<mark>Tides</mark>&lt;/script&gt; rise." in page
    assert "<script>alert" not in page


def test_a_record_page_links_to_the_document(owner):
    [record] = stock({"title": "Tides", "identifier": "https://repository.example/1?a=1&b=2"})
    assert 'href="https://repository.example/1?a=1&amp;b=2"' in owner.sees(f"/records/{record}/")
    assert owner.call("GET", f"records/{record}/")["dublin_core"]["title"] == [["Tides", ""]]


def test_a_lost_index_is_rebuilt(owner, settings, engine):
    stock("Tides")
    if engine == "tantivy":
        shutil.rmtree(settings.INDEX_DIR)
    else:
        requests.delete(f"{settings.OPENSEARCH_URL}/{settings.OPENSEARCH_PREFIX}-*")
    assert owner.status("GET", "records/", q="tides") == 503
    work()
    assert owner.finds("tides") == ["Tides"]


def test_a_writer_that_died_before_noting_its_position_leaves_no_doubles(owner, monkeypatch):
    stock("Tides one")
    with monkeypatch.context() as patch:
        for module in tantivy_index, opensearch_index:
            patch.setattr(module, "asdict", lambda position: sys.exit())
        with pytest.raises(SystemExit):
            stock("Tides two")
    assert index.lag() == 1
    index.catch_up()
    assert owner.call("GET", "records/", q="tides")["count"] == 2
    assert index.compare() == (2, set())


@pytest.mark.parametrize("counter", ["search.database", store.SEQUENCE])
def test_the_index_of_another_or_an_older_database_is_not_trusted(owner, counter):
    stock("Tides")
    assert not index.is_behind()
    Counter.objects.filter(name=counter).update(value=0)
    assert index.is_behind()
