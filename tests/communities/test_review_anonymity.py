import re

import pytest

from tests.support.people import Person
from tests.support.portal import stock, work


def submit_review(manager, item_id, reviewer, text="Weak evidence"):
    manager.call("POST", f"items/{item_id}/reviews/", {"reviewers": [reviewer.id]})
    review = reviewer.list("reviews/")[-1]
    return reviewer.call("PUT", f"reviews/{review['id']}/", {"text": text, "version": 1})


def move_item(person, item_id, folder_id):
    person.call("POST", f"folders/{folder_id}/move-here/", {"items": [item_id], "confirm": True})


@pytest.fixture
def other_project(owner, teammate, stranger):
    """Managed by `stranger`, with `owner` and `teammate` as members."""
    folder_id = stranger.folder("Other", kind="project")
    for person in owner, teammate:
        stranger.invites(folder_id, person)
    return folder_id


def test_candidate_list_of_another_group_includes_the_reviewer(
    owner, teammate, stranger, project, other_project
):
    item_id = owner.link(project)
    owner.call("POST", f"reviews/{submit_review(owner, item_id, teammate)['id']}/release/")
    move_item(owner, item_id, other_project)
    page = stranger.sees(f"/items/{item_id}/")
    assert "An anonymous reviewer" in page
    candidate_ids = set(map(int, re.findall(r'name="reviewers" value="(\d+)"', page)))
    assert candidate_ids == {owner.id, teammate.id, stranger.id}
    url = f"/items/{item_id}/reviews/"
    assert "Asked for a review: Teammate." in stranger.submits(url, reviewers=teammate.id)
    assert "has been asked already" in stranger.submits(url, reviewers=teammate.id)


def test_merging_does_not_reveal_a_common_reviewer(owner, teammate, stranger, project):
    owner.invites(project, stranger)
    [record_id] = stock("Tides")
    first_id = owner.file(project, record_id)
    second_id = owner.file(owner.folder("Inbox", parent=project), record_id)
    for item_id, is_anonymous in (first_id, False), (second_id, True):
        review_id = submit_review(owner, item_id, teammate)["id"]
        owner.call("POST", f"reviews/{review_id}/release/", {"anonymous": is_anonymous})
    move_item(stranger, second_id, project)
    reviewers = [review["reviewer"] for review in stranger.list(f"items/{first_id}/reviews/")]
    assert reviewers == [{"id": teammate.id, "name": "Teammate"}, None]


def test_review_ids_do_not_follow_the_reviewers_names(owner, project):
    reviewers = [Person(name) for name in ("ann", "bo", "cy", "di")]
    for reviewer in reviewers:
        owner.invites(project, reviewer)
    body = {"reviewers": [reviewer.id for reviewer in reviewers]}
    orders = set()
    for _ in range(8):  # The chance that 8 random orders of 4 are equal is 2e-10.
        reviews = owner.call("POST", f"items/{owner.link(project)}/reviews/", body)["results"]
        orders.add(tuple(review["reviewer"]["id"] for review in reviews))
    assert len(orders) > 1


def test_outbox_names_no_recipient_of_review_mail(admin, owner, teammate, project, smtp):
    work()
    submit_review(owner, owner.link(project), teammate)
    for _ in "waiting", "sent":
        page = admin.sees("/admin/outbox/")
        assert "Notifications" in page
        assert teammate.email not in page
        assert owner.email not in page
        work()
    assert len(smtp.messages) == 2


def test_release_needs_the_version_that_the_manager_read(owner, teammate, stranger, project):
    owner.invites(project, stranger)
    item_id = owner.link(project)
    review = submit_review(owner, item_id, teammate)
    release_form = owner.sees(f"/items/{item_id}/").partition("/release/")[2]
    read_version = re.search(r'name="version" value="(\d+)"', release_form)[1]
    edit = {"text": "Something rude", "version": review["version"]}
    edited = teammate.call("PUT", f"reviews/{review['id']}/", edit)

    route = f"reviews/{review['id']}/release/"
    page = owner.submits(f"/{route}", version=read_version)
    assert "was not released" in page
    assert "Something rude" in page
    assert [owner.status("POST", route, body) for body in ({}, {"version": 2})] == [409, 409]
    assert stranger.list(f"items/{item_id}/reviews/") == []
    owner.call("POST", route, {"version": edited["version"]})
    assert stranger.list(f"items/{item_id}/reviews/")[0]["text"] == "Something rude"


def test_released_review_outlives_the_group_that_it_was_written_in(
    owner, teammate, stranger, project, other_project
):
    item_id = owner.link(project)
    owner.call("POST", f"reviews/{submit_review(owner, item_id, teammate)['id']}/release/")
    move_item(owner, item_id, other_project)
    teammate.call("POST", f"folders/{project}/leave/")
    owner.call("POST", "me/deletion/", {"email": owner.email})
    work()
    [review] = stranger.list(f"items/{item_id}/reviews/")
    assert (review["text"], review["reviewer"]) == ("Weak evidence", None)
