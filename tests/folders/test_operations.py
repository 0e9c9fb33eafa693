import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from folders import copying, moving, operations, policy, tree
from folders.models import BulkOperation, Deletion, Event, Folder, Item, Membership
from tests.support.portal import stock, work


def start_async(person, method, route, body=None):
    send = getattr(person.api, method)
    headers = {"Prefer": "respond-async"}
    return send(f"/api/v1/{route}", body or {}, content_type="application/json", headers=headers)


def create_links(person, folder, count):
    return [person.link(folder, f"Link {index}") for index in range(count)]


def test_a_small_operation_completes_in_the_request_and_reports_counts(owner):
    records = stock("Tides", "Kelp")
    source, target = owner.folder("Source", records), owner.folder("Target", records[:1])
    item_ids = [item["id"] for item in owner.list(f"folders/{source}/items/")]
    response = start_async(owner, "post", f"folders/{target}/copy-here/", {"items": item_ids})
    body = response.json()
    assert (response.status_code, body["item_count"], body["unchanged_count"]) == (200, 1, 1)
    assert body["message"] == "Copied 1 item to “Target”. Already in “Target”: 1."
    assert not BulkOperation.objects.exists()


def test_a_large_copy_shows_progress_and_copies_the_tree_once(owner, stranger, small_batches):
    top = owner.folder("Top")
    parent = top
    for depth in range(4):
        parent = owner.folder(f"Level {depth}", parent=parent)
        create_links(owner, parent, 2)
    response = start_async(owner, "post", f"folders/{parent}/copy-here/", {"folders": [top]})
    assert response.status_code == 202
    route = response["Location"].removeprefix("/api/v1/")
    progress = owner.call("GET", route)
    assert (progress["state"], progress["done_count"], progress["total_count"]) == (
        "running",
        2,
        13,
    )
    page = owner.sees(f"/folders/{top}/")
    assert "Copying “Top” to “Level 3”" in page
    assert 'hx-get="/operations/"' in page
    assert (stranger.status("GET", route), stranger.list("operations/")) == (404, [])
    assert "Top" not in stranger.sees("/operations/")

    work()
    poll = owner.page.get("/operations/", {"running": progress["id"]})
    assert "Copied “Top” (8 items and 5 folders) to “Level 3”." in poll.text
    assert "folders-changed" in poll["HX-Trigger"]
    copy = Folder.objects.filter(name="Level 3").latest("pk")
    assert (len(copy.lineage), owner.titles(copy.pk)) == (11, ["Link 1", "Link 0"])
    assert copy.events.latest("pk").subject == "1 item"  # Recommendations follow the last batch.
    owner.page.post("/operations/dismiss/", {"operation": progress["id"]})
    assert "Copied “Top”" not in owner.sees(f"/folders/{top}/")


def test_without_the_preference_the_api_returns_204_once_complete(owner, small_batches):
    source, target = owner.folder("Source"), owner.folder("Target")
    item_ids = create_links(owner, source, 5)
    assert owner.status("POST", f"folders/{target}/move-here/", {"items": item_ids}) == 204
    assert (len(owner.titles(target)), owner.titles(source)) == (5, [])


def test_a_batch_that_crashes_is_rolled_back_and_repeated(owner, small_batches, monkeypatch):
    source, target = owner.folder("Source"), owner.folder("Target")
    operation = copying.copy(owner.user, target, create_links(owner, source, 5))
    with monkeypatch.context() as patch:
        patch.setattr(BulkOperation, "save", lambda self: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            operations.run_next_batch(operation.pk)
    work()
    assert sorted(owner.titles(target)) == [f"Link {index}" for index in range(5)]


@pytest.mark.parametrize("change", ["demoted", "removed", "target deleted", "target published"])
def test_each_batch_checks_access_again(owner, teammate, project, small_batches, change):
    target = owner.folder("Target", parent=project)
    operation = moving.move(teammate.user, target, create_links(owner, project, 5))
    membership = Membership.objects.filter(root=project, user=teammate.user)
    match change:
        case "demoted":
            membership.update(role="contributor")
        case "removed":
            membership.delete()
        case "target deleted":
            owner.call("DELETE", f"folders/{target}/")
        case "target published":
            owner.call("PUT", f"folders/{target}/publication/")
    work()
    result = teammate.call("GET", f"operations/{operation.pk}/")
    assert (result["state"], result["item_count"], len(owner.titles(project))) == ("failed", 2, 3)
    assert result["message"].startswith("Moved 2 items to “Target”. The rest was not done.")


def test_a_large_move_changes_nothing_if_its_last_item_is_refused(
    owner, teammate, project, small_batches
):
    Membership.objects.filter(root=project, user=teammate.user).update(role="contributor")
    target = owner.folder("Target", parent=project)
    item_ids = [*create_links(teammate, project, 4), owner.link(project)]
    assert teammate.status("POST", f"folders/{target}/move-here/", {"items": item_ids}) == 403
    assert owner.titles(target) == []


def test_items_that_leave_during_an_operation_are_skipped(owner, small_batches):
    source, elsewhere = owner.folder("Source"), owner.folder("Elsewhere")
    item_ids = create_links(owner, source, 5)
    owner.page.post(f"/folders/{source}/selection/", {"action": "delete", "items": item_ids})
    owner.call("POST", f"folders/{elsewhere}/move-here/", {"items": item_ids[-1:]})
    work()
    [result] = owner.list("operations/")
    assert (result["item_count"], result["missing_count"]) == (4, 1)
    assert owner.titles(elsewhere) == ["Link 4"]


def test_moving_many_items_onto_their_records_merges_each(owner):
    records = stock(*(f"Paper {index}" for index in range(6)))
    source, target = owner.folder("Source"), owner.folder("Target", records)
    item_ids = [owner.file(source, record) for record in records]
    for item_id in item_ids:
        owner.annotate(item_id, "Text")
    owner.call("POST", f"folders/{target}/move-here/", {"items": item_ids})
    assert [item["annotation_count"] for item in owner.list(f"folders/{target}/items/")] == [1] * 6


def test_a_long_private_history_is_detached_before_the_folder_moves(
    owner, teammate, project, monkeypatch
):
    monkeypatch.setattr(moving, "EVENT_BATCH_SIZE", 2)
    private = owner.folder("Drafts")
    create_links(owner, private, 5)
    moved = owner.call("PATCH", f"folders/{private}/", {"parent": project, "confirm": True})
    assert moved["parent"] == project
    assert [event["verb"] for event in teammate.list(f"folders/{private}/history/")] == ["moved"]


def test_a_large_deletion_is_one_entry_that_restores_and_purges_in_batches(
    owner, small_batches, monkeypatch
):
    monkeypatch.setattr("folders.bulk_actions.MAX_SEPARATE_TRASH_ENTRIES", 2)
    folder = owner.folder("Source")
    form = {"action": "delete", "items": create_links(owner, folder, 5)}
    for action, expected_count in ("restore", 5), ("purge", 0):
        owner.page.post(f"/folders/{folder}/selection/", form)
        work()
        [entry] = owner.list("trash/")
        assert (entry["subject"], owner.titles(folder)) == ("5 items", [])
        owner.page.post(f"/trash/{entry['id']}/{action}/")
        assert "<progress" in owner.sees("/trash/")
        work()
        assert Item.with_trash.count() == len(owner.titles(folder)) == expected_count
        assert not Deletion.objects.exists()
    assert [result["message"] for result in owner.list("operations/")][::2] == [
        "Deleted 5 items for good.",
        "Restored 5 items in “Source”.",
    ]


def test_a_purged_entry_cannot_be_restored_while_it_is_being_deleted(owner, small_batches):
    create_links(owner, folder := owner.folder("Source"), 3)
    owner.call("DELETE", f"folders/{folder}/")
    route = f"trash/{owner.list('trash/')[0]['id']}/"
    assert owner.status("DELETE", route) == 204
    assert (owner.list("trash/"), owner.status("POST", route)) == ([], 404)


def test_the_first_transaction_is_bounded_in_rows_and_queries(owner):
    top = policy.folder(owner.user, owner.folder("Top"))
    tree.create_subfolders(owner.user, [Folder(name="Child", parent=top) for _ in range(250)])
    target = owner.folder("Target")
    event_count = Event.objects.count()
    with CaptureQueriesContext(connection) as queries:
        copying.copy(owner.user, target, folder_ids=[top.pk])
    assert len(queries) < 60
    assert Event.objects.count() - event_count == tree.SUBFOLDER_BATCH_SIZE


def test_an_internal_error_ends_the_progress_bar(owner, small_batches, monkeypatch):
    source, target = owner.folder("Source"), owner.folder("Target")
    operation = copying.copy(owner.user, target, create_links(owner, source, 5))
    monkeypatch.setattr(copying, "_copy_items", lambda *arguments: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        operations.continue_operation.function(operation.pk)
    page = owner.sees(f"/folders/{source}/")
    assert "Copied 2 items to “Target”. The rest was not done. An internal error" in page
