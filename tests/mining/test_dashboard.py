import csv
import io

import networkx as nx
import pytest

from tests.support.logs import communities, loaded, mined, table, zebra
from tests.support.portal import stock

SEA, SKY, ODD = (
    ["ebb", "flow", "tide"],
    ["cloud", "rain", "wind"],
    ["<b>x</b>", "=1+1", "a, b => c"],
)


@pytest.fixture
def run(admin):
    loaded(admin, zebra([SEA] * 6 + [SKY] * 4 + [ODD] * 3 + [["my", "own", "secret"]] * 2))
    loaded(admin, zebra([["coral reaf"]] * 3 + [["my secret"]], 20, hits=0))
    return mined(admin)


def test_the_dashboard_has_the_papers_tables_and_nothing_that_few_hold(admin, run):
    findings = run["findings"]
    assert communities(admin, run) == [ODD, SKY, SEA]
    assert findings["found_nothing"] == [["coral reaf", 3]]
    [usage] = findings["usage"]
    assert usage["points"][2] == {
        "access_point": "subject",
        "share": 1,
        "queries": 49,
        "sessions": 19,
        "terms": 14,
    }
    assert findings["sweep"][-1] == {
        "threshold": 0.7,
        "communities": 3,
        "coverage": 9 / 14,
        "overlap": 0,
        "giant": 0,
    }
    assert findings["sizes"] == [
        {"size": 1, "components": 1, "coverage": 10 / 14},
        {"size": 3, "components": 3, "coverage": 9 / 14},
    ]
    page = admin.sees(f"/admin/mining/runs/{run['id']}/", step=8)
    assert "3 communities at 0.7" in page
    assert "&lt;b&gt;x" in page
    assert "secret" not in page + str(run)


def test_a_run_never_goes_under_three_sessions_and_says_when_nothing_fits(admin, run):
    assert admin.status("POST", "mining/runs/", {"min_sessions": 2}) == 400
    assert (
        admin.status("POST", "mining/runs/", {"first_day": "2026-02-01", "last_day": "2026-01-01"})
        == 400
    )
    for narrow in {"access_point": "author"}, {"databases": ["maps"]}, {"last_day": "2001-01-01"}:
        assert "No search fits" in mined(admin, **narrow)["error"]


def test_communities_are_new_or_growing_against_the_period_before(admin):
    steady = ["one", "three", "two"]
    loaded(admin, table([SEA] * 3 + [SKY] * 2 + [steady] * 30, time="2026-01-15"))
    loaded(admin, table([SEA] * 12 + [SKY] * 3 + [steady] * 30, time="2026-02-15"))
    run = mined(admin, first_day="2026-02-01", last_day="2026-02-28")
    found = admin.list(f"mining/runs/{run['id']}/vocabularies/")
    assert [(each["sessions"], each["earlier_sessions"], each["trend"]) for each in found] == [
        (30, 30, ""),
        (12, 3, "growing"),
        (3, None, "new"),
    ]


def test_exports_keep_terms_as_text(admin, run):
    def export(to):
        return admin.attempt("GET", f"mining/runs/{run['id']}/export/", to=to).getvalue()

    terms = [row["term"] for row in csv.DictReader(io.StringIO(export("csv").decode("utf-8-sig")))]
    assert terms == [*SEA, *SKY, "<b>x</b>", "'=1+1", "a, b => c"]
    graph = nx.read_graphml(io.BytesIO(export("graphml")))
    assert (len(graph), graph.edges["<b>x</b>", "=1+1"]["sessions"]) == (9, 3)
    assert export("solr").decode().splitlines()[::2] == [
        "ebb, flow, tide",
        r"<b>x</b>, \=1+1, a\, b \=> c",
    ]


def test_only_a_published_run_suggests_and_never_a_hidden_term(admin, owner, run):
    assert owner.list("expansions/", q="tide") == []
    admin.call(
        "PATCH", f"mining/runs/{run['id']}/", {"is_published": True, "expansion": "neighbours"}
    )
    assert owner.list("expansions/", q="Tide OR x")[0] == {
        "term": "ebb",
        "is_related": True,
        "additional": "(Tide OR x) ebb",
        "alternative": "ebb",
    }
    assert owner.list("expansions/", q="secret") == []
    admin.submits("/admin/mining/hidden-terms/", term="EBB")
    admin.submits("/admin/mining/hidden-terms/", term="coral reaf")
    assert [each["term"] for each in owner.list("expansions/", q="tide")] == ["flow"]
    assert owner.list("expansions/", q="ebb") == []
    assert ["flow", "tide"] in communities(admin, run)
    assert "reaf" not in admin.sees(f"/admin/mining/runs/{run['id']}/")
    assert communities(admin, mined(admin)) == [ODD, SKY]


def test_each_method_is_measured_on_held_out_sessions_and_the_best_is_chosen(admin):
    loaded(admin, table([[f"a{n % 20}", f"b{n % 20}"] for n in range(400)]))
    run = mined(admin)
    rates = run["findings"]["hit_rates"]
    assert rates["neighbours"] == rates[run["expansion"]] == 1
    assert rates["community"] == 0  # Pairs are too small to be communities.
    assert rates["popular"] < 0.2


def test_a_vocabulary_gets_a_name_and_becomes_a_community_with_a_saved_search(admin, owner, run):
    stock("The ebb", "A tide table", "Deserts")
    first = admin.list(f"mining/runs/{run['id']}/vocabularies/")[0]
    page = f"/admin/mining/vocabularies/{first['id']}/"
    admin.submits(page, name="Tides")
    admin.submits(f"{page}community/")
    admin.submits(f"{page}community/")
    [community] = owner.list("communities/")
    owner.call("POST", f"folders/{community['id']}/join/")
    [saved] = owner.list(f"folders/{community['id']}/items/")
    assert (community["name"], sorted(owner.finds(saved["query"]))) == (
        "Tides",
        ["A tide table", "The ebb"],
    )
