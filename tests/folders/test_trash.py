from datetime import timedelta

from django.utils import timezone

from folders.models import Annotation, Deletion, Folder, Item
from tests.support.portal import stock, work


def restore_latest(person):
    person.call("POST", f"trash/{person.list('trash/')[0]['id']}/")


def test_a_deleted_folder_shows_who_deleted_it_and_comes_back_whole(owner, teammate, project):
    top = owner.folder("Top", parent=project)
    below = owner.folder("Below", parent=top)
    item, deleted_before = owner.link(below), owner.link(below, "Earlier")
    owner.annotate(item, "Words")
    owner.call("PUT", f"items/{item}/rating/", {"value": 5})
    thread = owner.thread(below, "Hello")
    owner.call("DELETE", f"items/{deleted_before}/")
    routes = f"folders/{below}/items/", f"items/{item}/annotations/", f"threads/{thread}/"
    before = [owner.list(route) for route in routes]

    teammate.call("DELETE", f"folders/{top}/")
    assert [owner.status("GET", route) for route in routes] == [404] * 3
    assert owner.list("search/", q="words OR hello") == []
    [entry] = owner.list("trash/")
    assert (entry["subject"], entry["deleted_by"]["name"]) == ("Top", "Teammate")
    assert "Deleted by Teammate" in owner.sees("/trash/")
    restore_latest(owner)
    assert [owner.list(route) for route in routes] == before
    assert [entry["subject"] for entry in owner.list("trash/")] == ["Earlier"]


def test_restoring_a_record_that_was_filed_again_joins_the_two(owner):
    [record] = stock("Tides")
    folder = owner.folder("Sea")
    owner.annotate(first := owner.file(folder, record), "Old")
    owner.call("DELETE", f"items/{first}/")
    owner.annotate(second := owner.file(folder, record), "New")
    restore_latest(owner)
    assert [a["text"] for a in owner.list(f"items/{second}/annotations/")] == ["Old", "New"]
    assert owner.titles(folder) == ["Tides"]


def test_what_a_moderator_removed_only_a_manager_brings_back(owner, teammate, project):
    item = owner.link(project)
    owner.call("DELETE", f"annotations/{teammate.annotate(item, 'Rude')}/")
    assert teammate.list(f"items/{item}/annotations/") == []
    assert teammate.status("POST", f"trash/{teammate.list('trash/')[0]['id']}/") == 403
    restore_latest(owner)
    assert teammate.list(f"items/{item}/annotations/")[0]["text"] == "Rude"


def test_the_trash_keeps_things_for_30_days(owner):
    for name, age in ("Old", 31), ("Recent", 29):
        owner.annotate(owner.link(folder := owner.folder(name)), name)
        owner.call("DELETE", f"folders/{folder}/")
        Deletion.objects.filter(subject=name).update(deleted_at=timezone.now() - timedelta(age))
    work()
    assert [entry["subject"] for entry in owner.list("trash/")] == ["Recent"]
    assert [model.with_trash.count() for model in (Folder, Item, Annotation)] == [2, 1, 1]
