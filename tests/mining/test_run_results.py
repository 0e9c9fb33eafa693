"""A run's pages, exports and suggestions agree, whatever is changed or deleted afterwards."""

import io
from itertools import pairwise

import networkx as nx
import pytest

from mining.models import Authority, Heading, Suggestions, Vocabulary
from tests.support.logs import communities, loaded, mined, table, zebra
from tests.support.portal import work

SEA, SKY = ["ebb", "flow", "tide"], ["cloud", "rain", "wind"]


def export_graph(admin, run, **query):
    response = admin.attempt("GET", f"mining/runs/{run['id']}/export/", to="graphml", **query)
    return nx.read_graphml(io.BytesIO(response.getvalue()))


def suggest_terms(person, query):
    return [suggestion["term"] for suggestion in person.list("expansions/", q=query)]


def test_publishing_uses_the_sliders_threshold(admin):
    loaded(admin, table([SEA] * 20 + [SKY] * 20 + [["tide", "wind"]] * 3))
    run = mined(admin, method="components", threshold=0.05)
    route = f"mining/runs/{run['id']}/"
    admin.call("PATCH", route, {"is_published": True, "expansion": "community"})
    assert suggest_terms(admin, "tide") == ["ebb", "flow", "wind", "cloud", "rain"]
    admin.call("DELETE", f"mining/logs/{admin.list('mining/logs/')[0]['id']}/")
    admin.submits(f"/admin/{route}change/", publish="yes", step=4, back=f"/admin/{route}")
    assert admin.call("GET", route)["threshold"] == 0.2
    assert communities(admin, run) == [SKY, SEA]
    assert suggest_terms(admin, "tide") == ["ebb", "flow"]
    assert "Connected components at 0.05" in admin.sees(f"/admin/{route}")
    admin.submits(f"/admin/{route}change/", publish="no", step=0)
    assert admin.status("PATCH", route, {"threshold": 0.123}) == 400
    assert admin.call("GET", route)["threshold"] == 0.2


@pytest.mark.parametrize("method", ["louvain", "components"])
def test_graphml_has_one_component_a_community_and_no_edge_under_the_threshold(admin, method):
    clique, path = [f"a{n}" for n in range(45)], [f"b{n}" for n in range(45)]
    weak_pair = [["ebb", "flow"]] * 3 + [["ebb", "tide"], ["flow", "tide"]] * 40
    loaded(admin, table([clique, *pairwise(path)] * 3 + weak_pair))
    run = mined(admin, method=method, threshold=0.1)
    graph = export_graph(admin, run)
    assert sorted(map(sorted, nx.connected_components(graph))) == communities(admin, run)
    assert graph.subgraph(clique).number_of_edges() == 45 * 44 // 2
    assert min(weight for *_, weight in graph.edges(data="weight")) >= 0.1
    assert export_graph(admin, run, threshold=0.05).has_edge("ebb", "flow")


def test_a_typed_name_goes_to_the_portal_community(admin):
    loaded(admin, table([SEA] * 3))
    [vocabulary] = admin.list(f"mining/runs/{mined(admin)['id']}/vocabularies/")
    path = f"/admin/mining/vocabularies/{vocabulary['id']}/community/"
    assert "The community is open" in admin.submits(path, name="Tides")
    assert "The community is open" not in admin.submits(path, name="Tides")
    assert [community["name"] for community in admin.list("communities/")] == ["Tides"]


def test_searches_without_a_database_can_be_selected(admin):
    loaded(admin, table([SEA] * 3))
    loaded(admin, zebra([SKY] * 3))
    assert "Unnamed" in admin.sees("/admin/mining/")
    admin.submits("/admin/mining/", databases=[""], method="louvain", min_sessions=3, min_size=3)
    work()
    assert communities(admin, admin.list("mining/runs/")[0]) == [SEA]
    assert communities(admin, mined(admin, databases=["", "books"])) == [SKY, SEA]


def test_deleting_or_replacing_an_authority_file_changes_no_run(admin):
    loaded(admin, table([[*SEA, "salt"]] * 3))
    authority_id = admin.upload("mining/authorities/", b"ebb\nflow\ntide;marea\n").json()["id"]
    work()
    published = mined(admin, authority=authority_id)
    admin.call("PATCH", f"mining/runs/{published['id']}/", {"is_published": True})
    queued = admin.call("POST", "mining/runs/", {"authority": authority_id})
    page = admin.submits(
        f"/admin/mining/authorities/{authority_id}/delete/", back="/admin/mining/settings/"
    )
    assert "keep its headings" in page
    replacement_id = admin.upload("mining/authorities/", b"salt;marea\n").json()["id"]
    work()
    assert [each["id"] for each in admin.list("mining/authorities/")] == [replacement_id]
    assert sorted(suggest_terms(admin, "marea")) == communities(admin, queued)[0] == SEA
    assert admin.status("POST", "mining/runs/", {"authority": authority_id}) == 400
    for run in published, queued:
        admin.call("DELETE", f"mining/runs/{run['id']}/")
    work()
    assert (Authority.objects.get().pk, Heading.objects.count()) == (replacement_id, 2)
    assert Vocabulary.objects.count() == Suggestions.objects.count() == 0
