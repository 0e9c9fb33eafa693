import threading

import pytest
from django.db import connection

from core.errors import Refused
from folders import moving
from folders.models import Folder
from tests.support.people import Person
from tests.support.portal import stock


def move(person, to, **what):
    return person.attempt("POST", f"folders/{to}/move-here/", what)


def test_moving_to_a_wider_audience_says_so_first(owner, teammate, project):
    private = owner.folder("Drafts")
    item = owner.link(private, "Draft")
    owner.annotate(item, "Harsh words")
    asked = move(owner, project, folders=[private])
    assert (asked.status_code, "1 more person" in asked.json()["detail"]) == (409, True)
    assert teammate.status("GET", f"items/{item}/") == 404
    form = {"action": "move", "folders": private, "to": project}
    assert "Go ahead" in owner.page.post(f"/folders/{private}/selection/", form).text
    owner.submits(f"/folders/{private}/selection/", **form, confirm="yes")
    assert teammate.call("GET", f"folders/{private}/")["kind"] == "project"
    assert teammate.list(f"items/{item}/annotations/")[0]["text"] == "Harsh words"


def test_open_published_and_unrestricted_places_are_wider_too(owner, teammate, project):
    item = owner.link(private := owner.folder("Drafts"))
    assert (
        "anyone who joins"
        in move(owner, owner.folder("All", kind="community", open=True), items=[item]).text
    )
    owner.call("PUT", f"folders/{(public := owner.folder('Public'))}/publication/")
    assert "is published" in move(owner, public, items=[item]).text
    inner = owner.folder("Inner", parent=project)
    owner.call("PUT", f"folders/{inner}/restriction/", {"admitted": []})
    assert move(owner, inner, items=[item]).status_code == 204
    assert move(owner, project, items=[item]).status_code == 409
    assert move(owner, private, items=[item]).status_code == 204


def test_only_a_manager_takes_things_away_from_a_group(owner, teammate, project):
    item, own = owner.link(project), teammate.folder("Mine")
    assert move(teammate, own, items=[item]).status_code == 403
    teammate.call("POST", f"folders/{own}/copy-here/", {"items": [item]})
    assert teammate.titles(own) == teammate.titles(project) == ["A link"]


def test_a_selection_moves_whole_or_not_at_all(owner):
    source, target = owner.folder("A"), owner.folder("B")
    assert move(owner, target, items=[owner.link(source)], folders=[target]).status_code == 400
    assert owner.titles(source) == ["A link"]


def test_a_record_moved_onto_itself_keeps_all_that_was_written(owner):
    [record] = stock("Tides")
    source, target = owner.folder("A"), owner.folder("B")
    first, second = owner.file(source, record), owner.file(target, record)
    owner.annotate(first, "One")
    owner.annotate(second, "Two")
    owner.call("PUT", f"items/{first}/rating/", {"value": 2})
    move(owner, target, items=[first])
    [kept] = owner.list(f"folders/{target}/items/")
    assert (kept["rating"], kept["annotation_count"], owner.titles(source)) == (2, 2, [])


def test_a_copy_has_the_readable_tree_and_tags_but_nobodys_words(owner, teammate, project):
    top = owner.folder("Top", stock("Tides"), parent=project)
    item = owner.link(owner.folder("Below", parent=top))
    owner.call("PATCH", f"items/{item}/", {"tags": ["kept"]})
    owner.annotate(item, "Not copied")
    owner.call(
        "PUT", f"folders/{owner.folder('Hidden', parent=top)}/restriction/", {"admitted": []}
    )
    teammate.call("POST", f"folders/{teammate.folder('Mine')}/copy-here/", {"folders": [top]})
    copies = {f["name"]: f["id"] for f in teammate.list("folders/") if f["kind"] == "private"}
    assert set(copies) == {"Home", "Mine", "Top", "Below"}
    [copy] = teammate.list(f"folders/{copies['Below']}/items/")
    assert (copy["tags"], copy["annotation_count"]) == (["kept"], 0)
    owner.call("POST", f"folders/{top}/copy-here/", {"folders": [top]})  # Into itself, once.
    assert [f["name"] for f in teammate.list("folders/")].count("Hidden") == 0


def test_restrictions_add_up_and_hide_everything_below(owner, teammate, project):
    outer = owner.folder("Outer", parent=project)
    inner = owner.folder("Inner", parent=outer)
    owner.annotate(owner.link(inner), "quillwort")
    owner.call("PUT", f"folders/{inner}/restriction/", {"admitted": [teammate.id]})
    assert len(teammate.list("search/", q="quillwort")) == 1
    owner.call("PUT", f"folders/{outer}/restriction/", {"admitted": []})
    assert teammate.status("GET", f"folders/{inner}/") == 404
    assert teammate.list("search/", q="quillwort") == []
    owner.call("DELETE", f"folders/{outer}/")
    seen = str(
        [teammate.list(route) for route in ("feed/", "trash/", f"folders/{project}/history/")]
    )
    assert "Outer" not in seen
    assert "Inner" not in seen


@pytest.mark.django_db(transaction=True)
def test_two_racing_moves_cannot_make_a_cycle():
    owner = Person("owner")
    for _ in range(10):
        a, b = owner.folder("A"), owner.folder("B")
        start, refusals = threading.Barrier(2), []

        def race(folder, to, start=start, refusals=refusals):
            start.wait()
            try:
                moving.move(owner.user, to, folder_ids=[folder])
            except Refused as refusal:
                refusals.append(refusal)
            connection.close()

        threads = [threading.Thread(target=race, args=pair) for pair in [(a, b), (b, a)]]
        for step in threading.Thread.start, threading.Thread.join:
            for thread in threads:
                step(thread)
        assert len(refusals) == 1
        assert sorted(len(f.lineage) for f in Folder.objects.filter(pk__in=[a, b])) == [2, 3]


def test_a_private_folders_trash_and_history_stay_private_when_it_moves(owner, teammate, project):
    private = owner.folder("Drafts")
    owner.call("DELETE", f"items/{owner.link(private, 'Embarrassing')}/")
    move(owner, project, folders=[private], confirm=True)
    assert "Embarrassing" not in str(teammate.list("trash/") + teammate.list("feed/"))
    assert [entry["subject"] for entry in owner.list("trash/")] == ["Embarrassing"]


def test_copying_out_of_a_restricted_place_says_so_first(owner, teammate, project):
    below = owner.folder("Salaries", parent=(inner := owner.folder("Staff", parent=project)))
    owner.call("PUT", f"folders/{inner}/restriction/", {"admitted": []})
    for what in {"folders": [below]}, {"items": [owner.link(below)]}:
        assert owner.status("POST", f"folders/{project}/copy-here/", what) == 409


def test_moving_to_another_tree_keeps_the_mover_in_and_asks_before_unpublishing(
    owner, teammate, project
):
    inner = teammate.folder("Inner", parent=teammate.folder("Own", kind="project"))
    teammate.call("PUT", f"folders/{inner}/restriction/", {"admitted": []})
    move(teammate, project, folders=[inner], confirm=True)
    assert teammate.call("GET", f"folders/{inner}/")["parent"] == project
    owner.call("PUT", f"folders/{(public := owner.folder('Public'))}/publication/")
    assert (
        "no longer be published"
        in move(owner, owner.folder("Solo", kind="project"), folders=[public]).text
    )


def test_joining_two_items_never_loses_a_written_review(owner, teammate, project):
    [record] = stock("Tides")
    first, second = (
        owner.file(place, record) for place in (owner.folder("A", parent=project), project)
    )
    for item in second, first:
        [review] = owner.call("POST", f"items/{item}/reviews/", {"reviewers": [teammate.id]})[
            "results"
        ]
    teammate.call("PUT", f"reviews/{review['id']}/", {"text": "Written", "version": 1})
    assert move(owner, project, items=[first]).status_code == 204
    assert "Written" in [review["text"] for review in owner.list(f"items/{second}/reviews/")]
