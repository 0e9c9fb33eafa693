import html
import re
from urllib.parse import parse_qs

import pytest
from django.test import Client

from catalog import duplicates
from search import facets, index
from tests.support.portal import stock


@pytest.fixture(autouse=True)
def catalogue(db):
    stock(
        {
            "title": "Reef fish",
            "creator": ["Naxós, Ada", "Paros, Jun"],
            "subject": "Marine ecology",
            "date": "2019",
            "type": "Article",
            "language": "eng",
            "sets": ["bio:sea"],
        },
        {
            "title": "Reef library",
            "creator": "ADA NAXOS",
            "subject": "marine Ecology",
            "date": "2021",
            "type": "Thesis",
            "language": "el",
            "sets": ["info"],
        },
        {
            "title": "Reef libraries of $E=mc^2$ reef",
            "identifier": "http://arxiv.org/abs/2101.00001",
        },
        archive="First",
    )
    stock({"title": "Reef", "date": "1650"}, "One year: a study of 2101.00001", archive="Second")


def test_facets_count_the_matches_whatever_the_spelling(owner):
    found = owner.call("GET", "records/", q="reef", facets=True)["facets"]
    counts = {name: {c["label"].lower(): c["count"] for c in own} for name, own in found.items()}
    assert counts.pop("creator") in (
        {"naxós, ada": 2, "paros, jun": 1},
        {"ada naxos": 2, "paros, jun": 1},
    )
    assert counts == {
        "archive": {"first": 3, "second": 1},
        "year": {"1650": 1, "2019": 1, "2021": 1},
        "subject": {"marine ecology": 2},
        "venue": {},
        "type": {"article": 1, "thesis": 1},
        "language": {"english": 1, "modern greek": 1},
    }
    for name, choices in found.items():
        for choice in choices:
            assert len(owner.finds("reef", **{name: choice["value"]})) == choice["count"]
    assert owner.sees("/search/facets/", q="reef").count("<li>") == 9


def test_sorting_by_date_puts_undated_records_last(owner):
    def years(sort):
        return [record["year"] for record in owner.list("records/", q="reef", sort=sort)]

    assert (years("newest"), years("oldest")) == (
        [2021, 2019, 1650, None],
        [1650, 2019, 2021, None],
    )


def test_a_pasted_title_or_arxiv_id_finds_its_record_first(owner):
    assert owner.finds("reef")[0] == "Reef"
    assert owner.finds("One year: a study") == ["One year: a study of 2101.00001"]
    for pasted in (
        "2101.00001",
        "arXiv: 2101.00001v3",
        "https://arxiv.org/pdf/2101.00001.pdf",
        "10.48550/arXiv.2101.00001",
    ):
        assert owner.finds(pasted)[0].startswith("Reef libraries of")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Reef librarx", "Reef library"),
        ("title:erefs", None),
        ("ecolgy", "ecology"),
        ("zzzz", None),
    ],
)
def test_did_you_mean(owner, typed, meant):
    assert owner.call("GET", "records/", q=typed)["did_you_mean"] == meant


def test_completion_and_browsing(owner):
    def labels(route, **query):
        return [choice["label"].lower() for choice in owner.list(route, **query)]

    assert (
        labels("completions/", field="creator", q="ju")
        == labels("browse/", by="creator", start="P")
        == ["paros, jun"]
    )
    assert len(labels("completions/", field="creator", q="ada na")) == 1
    assert labels("completions/", field="subject", q="ECOL") == ["marine ecology"]
    assert labels("browse/", by="year") == ["2021", "2019", "1650"]
    assert labels("browse/", by="set") == ["bio", "bio:sea", "info"]
    assert "<h2>First</h2>" in owner.sees("/browse/set/")
    for by in "archive", "set", "creator", "subject", "year":
        link = re.search(r'<li><a href="(/search/\?[^"]+)"><span>', owner.sees(f"/browse/{by}/"))[1]
        assert re.search(r"<h1>[1-3] result", owner.page.get(html.unescape(link)).text)


def test_browsing_lists_family_names_first_and_codes_last(owner):
    names = ["Zoe Amorgos", "Royal Society of Marine Art", "Thira B."]
    stock({"title": "Sponges", "creator": names, "subject": ["35Q55", "Zoology"]})
    creators = [choice["label"] for choice in owner.list("browse/", by="creator")]
    assert creators[:1] + creators[-2:] == ["Amorgos, Zoe", names[1], "Thira, B."]
    assert [each["label"] for each in owner.list("browse/", by="subject")][-2:] == [
        "Zoology",
        "35Q55",
    ]


@pytest.mark.parametrize(
    ("start", "listed"),
    [
        ("z", ["Zakynthos, Ion", "Zea, Eva", "Zea, Ida"]),
        ("ZE", ["Zea, Eva", "Zea, Ida"]),
        ("Zea, I", ["Zea, Ida"]),
        ("zeb", []),
        ("σ", ["Σίφνος, Άννα"]),
        ("图书", ["图书馆"]),
        ("x", ["X"]),
    ],
)
def test_browsing_finds_rare_names_among_commoner_co_authors(owner, monkeypatch, start, listed):
    monkeypatch.setattr(facets, "COMMONEST_COUNTED", 5)
    crowd = [f"Andros{number}, Zeno" for number in range(8)]
    rare = [
        "Zea, Eva",
        "Zea, Ida",
        "Zakynthos, Ion",
        "Σίφνος, Άννα",
        "Άνδρος, Σοφία",
        "图书馆",
        "X",
    ]
    stock(*({"title": f"Paper {n}", "creator": [*crowd, name]} for n, name in enumerate(rare)))
    found = owner.list("browse/", by="creator", start=start)
    assert [(each["label"], each["count"]) for each in found] == [(name, 1) for name in listed]


def test_browsing_a_letter_keeps_the_commonest(owner, monkeypatch):
    monkeypatch.setattr(facets, "MOST_BROWSED", 2)
    subjects = ["Tides", "Turtles", "Trawling", "Tuna"]
    stock(*({"title": f"Paper {n}", "subject": [*subjects[n:], "Sea"]} for n in range(4)))
    found = owner.list("browse/", by="subject", start="t")
    assert [(each["label"], each["count"]) for each in found] == [("Trawling", 3), ("Tuna", 4)]


def test_a_subject_that_only_a_copy_of_a_work_names_is_a_facet(owner):
    work = {"title": "Sponges of the outer islands", "identifier": "10.1000/sponges"}
    stock({**work, "subject": "Porifera"})
    stock({**work, "subject": "Islands"}, archive="Other")
    duplicates.catch_up_if_quick()
    index.catch_up()
    found = owner.call("GET", "records/", q="sponges", facets=True)
    assert found["count"] == 1
    assert [each["label"] for each in found["facets"]["subject"]] == ["Islands", "Porifera"]


def test_the_search_box_offers_creators_and_subjects(owner):
    hints = owner.sees("/search/hints/", q="paro", into=7) + owner.sees("/search/hints/", q="ecol")
    creator, subject = map(html.unescape, re.findall(r'href="(/search/[^"]+)"', hints))
    assert creator == "/search/?creator=Paros%2C+Jun&into=7"
    assert re.search(r"<h1>\d result", owner.page.get(subject).text)
    assert "href" not in owner.sees("/search/hints/", q="pa")


def test_the_advanced_form_writes_a_query(owner):
    page = owner.sees(
        "/search/advanced/", some="fish library", none="thesis cats", creator="Ada Naxos", last=2020
    )
    assert "<h1>1 result<" in page


def test_tex_is_left_whole_for_the_page_to_render(owner):
    assert "$E=mc^2$ <mark>reef</mark>" in owner.sees("/search/", q="reef mc")


def test_zotero_and_the_browsers_search_bar_find_what_they_need(owner):
    span = re.search(r'class="Z3988" title="(.*?)"', owner.sees("/search/", q="fish"))[1]
    fields = parse_qs(html.unescape(span))
    assert (fields["rft.atitle"], fields["rft.au"], fields["rft.date"]) == (
        ["Reef fish"],
        ["Naxós, Ada", "Paros, Jun"],
        ["2019"],
    )
    page = owner.sees(f"/records/{owner.list('records/', q='fish')[0]['id']}/")
    assert re.findall(r'citation_author" content="(.*?)"', page) == ["Naxós, Ada", "Paros, Jun"]
    assert "http://testserver/search/?q={searchTerms}" in Client().get("/opensearch.xml").text


def test_a_collection_is_archives_or_sets_plus_a_filter(owner, stranger):
    first, second = (archive["id"] for archive in owner.list("archives/"))
    body = {"name": "Mine", "archives": [second], "sets": [f"{first}:bio"], "filter": "NOT study"}
    mine = owner.call("POST", "collections/", body)["id"]
    assert sorted(owner.finds("", collection=mine)) == ["Reef", "Reef fish"]
    assert stranger.status("GET", "records/", collection=mine) == 400
    assert [c["name"] for c in stranger.list("collections/")] == ["First", "Second"]
    owner.submits(f"/collections/{mine}/", **body, is_shared="on")
    assert stranger.finds("fish", collection=mine) == ["Reef fish"]
    assert stranger.status("DELETE", f"collections/{mine}/") == 403
    for bad in {}, {"archives": [999]}, {"sets": ["nonsense"]}:
        assert owner.status("POST", "collections/", {"name": "Bad", **bad}) == 400


def test_a_folder_searches_its_default_collections(owner, teammate, project):
    mine = owner.call("POST", "collections/", {"name": "Fishy", "filter": "fish"})["id"]
    route, body = f"folders/{project}/collections/", {"collections": [mine]}
    assert owner.status("PUT", route, body) == 400  # Members could not use it.
    owner.call("PATCH", f"collections/{mine}/", {"is_shared": True})
    owner.call("PUT", route, body)
    assert teammate.finds("reef", folder=project) == ["Reef fish"]
    assert "<h1>1 result<" in teammate.sees("/search/", q="reef", into=project)
    assert len(teammate.finds("reef", folder=project, collection="")) == 4
    owner.call("PATCH", f"collections/{mine}/?confirm=true", {"is_shared": False})
    assert len(teammate.finds("reef", folder=project)) == 4


@pytest.mark.parametrize(
    ("one", "other", "typed"),
    [
        ("Smith, John A.", "John A. Smith", "John Smith"),
        ("van Gogh, Vincent", "Vincent van Gogh", "Gogh, Vincent van"),
        ("Иванков, П.Л.", "ИВАНКОВ П.Л.", "П. Л. Иванков"),
    ],
)
def test_a_name_is_one_creator_in_any_order(owner, one, other, typed):
    stock({"title": "One", "creator": one}, {"title": "Other", "creator": other})
    assert sorted(owner.finds(f'author:"{typed}"')) == ["One", "Other"]
    assert owner.call("GET", "records/", creator=one)["count"] == 2


@pytest.mark.parametrize("language", ["English", "en-US", "eng"])
def test_a_language_may_be_spelt_out(owner, language):
    stock({"title": "Tides", "language": "en"})
    assert "Tides" in owner.sees("/search/", language=language)
    assert "Tides" not in owner.sees("/search/", language=f"Old {language}")


def test_a_page_past_the_end_leads_to_the_last(owner):
    stock(*(f"Tide {number}" for number in range(21)))
    assert owner.page.get("/search/", {"q": "tide", "page": 9}).url == "/search/?q=tide&page=2"
