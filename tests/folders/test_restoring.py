from urllib.parse import urlsplit

import pytest
from django.test import Client

from tests.support.portal import stock


def restore_entry(person, subject):
    [entry] = [entry for entry in person.list("trash/") if entry["subject"] == subject]
    return person.submits(f"/trash/{entry['id']}/restore/", back="/trash/")


def merge_items(person, folder, primary, duplicate):
    body = {"pairs": [{"keeper": primary, "double": duplicate}], "merge": True}
    person.call("POST", f"folders/{folder}/duplicates/", body)


def get_contributions(person, item):
    fields = person.call("GET", f"items/{item}/")
    texts = [annotation["text"] for annotation in person.list(f"items/{item}/annotations/")]
    return fields["tags"], texts, fields["rating"]


@pytest.fixture
def filed(owner, project):
    """The items Alpha, Beta and Gamma, of which Gamma has a tag, an annotation and a rating."""
    items = [owner.file(project, record) for record in stock("Alpha", "Beta", "Gamma")]
    owner.call("PATCH", f"items/{items[2]}/", {"tags": ["kelp"]})
    owner.annotate(items[2], "Text")
    owner.call("PUT", f"items/{items[2]}/rating/", {"value": 4})
    return items


def test_a_merged_item_is_restored_with_its_contributions(owner, project, filed):
    alpha, _, gamma = filed
    merge_items(owner, project, alpha, gamma)
    owner.call("PATCH", f"items/{alpha}/", {"tags": ["kelp", "later"]})
    owner.annotate(alpha, "Later")
    assert "Restored “Gamma” in “Expedition”." in restore_entry(owner, "Gamma")
    assert get_contributions(owner, gamma) == (["kelp"], ["Text"], 4)
    assert get_contributions(owner, alpha) == (["later"], ["Later"], None)
    assert owner.titles(project, q="kelp") == owner.titles(project, q="gamma") == ["Gamma"]


@pytest.mark.parametrize("order", [("Gamma", "Beta"), ("Beta", "Gamma")])
def test_a_chain_of_merges_is_restored_in_either_order(owner, project, filed, order):
    alpha, beta, gamma = filed
    merge_items(owner, project, beta, gamma)
    merge_items(owner, project, alpha, beta)
    for title in order:
        restore_entry(owner, title)
    assert get_contributions(owner, gamma) == (["kelp"], ["Text"], 4)
    assert get_contributions(owner, alpha) == get_contributions(owner, beta) == ([], [], None)


def test_contributions_return_after_the_primary_was_absorbed_by_a_move(owner, project, filed):
    alpha, _, gamma = filed
    merge_items(owner, project, alpha, gamma)
    record = owner.call("GET", f"items/{alpha}/")["record"]["id"]
    target = owner.folder("Target", [record], parent=project)
    owner.call("POST", f"folders/{target}/move-here/", {"items": [alpha]})
    restore_entry(owner, "Gamma")
    assert get_contributions(owner, gamma) == (["kelp"], ["Text"], 4)


def test_a_restore_takes_nothing_from_another_tree_and_says_so(owner, teammate, project, filed):
    alpha, _, gamma = filed
    merge_items(owner, project, alpha, gamma)
    owner.call("POST", f"folders/{owner.folder('Private')}/move-here/", {"items": [alpha]})
    assert "stay with the item it was merged into" in restore_entry(teammate, "Gamma")
    assert get_contributions(owner, alpha) == (["kelp"], ["Text"], 4)


def test_restoring_a_folder_leaves_its_links_off(owner, teammate):
    top = owner.folder("Top")
    child = owner.folder("Child", parent=top)
    search = owner.call("POST", f"folders/{child}/items/", {"query": "tides"})["id"]
    publication = owner.call("PUT", f"folders/{child}/publication/", {"on_profile": True})
    urls = [
        publication["url"],
        publication["feed"],
        owner.call("PUT", f"folders/{top}/bib-link/")["url"],
        owner.call("PUT", f"items/{search}/alert/", {"feed": True})["feed_url"],
    ]
    assert [Client().get(urlsplit(url).path).status_code for url in urls] == [200] * 4
    owner.call("DELETE", f"folders/{top}/")
    assert "feeds stay off" in restore_entry(owner, "Top")
    assert [Client().get(urlsplit(url).path).status_code for url in urls] == [404] * 4
    assert not owner.call("GET", f"folders/{child}/publication/")["on_profile"]


def test_restoring_a_saved_search_leaves_its_feed_off(owner):
    search = owner.call("POST", f"folders/{owner.folder('Top')}/items/", {"query": "tides"})["id"]
    url = owner.call("PUT", f"items/{search}/alert/", {"feed": True})["feed_url"]
    owner.call("DELETE", f"items/{search}/")
    restore_entry(owner, "tides")
    assert Client().get(urlsplit(url).path).status_code == 404


def test_a_restored_community_is_closed(owner, stranger):
    community = owner.folder("Reef", kind="community", open=True)
    owner.call("POST", f"folders/{community}/leave/")
    assert "closed and unlisted" in restore_entry(owner, "Reef")
    assert stranger.status("POST", f"folders/{community}/join/") == 404
