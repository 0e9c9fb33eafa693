import pytest

from folders.models import Event
from tests.support.portal import work


def get_texts(person):
    return [notification["text"] for notification in person.list("notifications/")]


def request_review(manager, folder_id, reviewer):
    item_id = manager.link(folder_id, "Draft")
    route = f"items/{item_id}/reviews/"
    return manager.call("POST", route, {"reviewers": [reviewer.id]})["results"][0]["id"]


def test_role_change_is_shown_and_mailed_once(owner, teammate, project, smtp):
    url = f"/folders/{project}/members/{teammate.id}/"
    assert "Teammate is now a reader." in owner.submits(url, role="reader")
    assert "Teammate is already a reader." in owner.submits(url, role="reader")
    work()
    expected = "You are now a reader of “Expedition”."
    assert [message["Subject"] for message in smtp.to(teammate.email)] == [f"[Cyclades] {expected}"]
    assert expected in teammate.sees("/")
    [shown] = teammate.list("notifications/")
    owner.submits(url, role="contributor")
    teammate.submits("/notifications/dismiss/", latest=shown["id"])
    assert get_texts(teammate) == ["You are now a contributor of “Expedition”."]
    teammate.call("DELETE", "notifications/")
    assert get_texts(teammate) == get_texts(owner) == []


def test_promotion_and_stepping_down_need_confirmation(owner, teammate, project):
    for person, role in (teammate, "manager"), (owner, "reader"):
        url, route = f"/folders/{project}/members/{person.id}/", f"folders/{project}/"
        assert 'name="confirm"' in owner.submits(url, role=role)
        assert person.call("GET", route)["role"] != role
        owner.submits(url, role=role, confirm="yes")
        assert person.call("GET", route)["role"] == role


def test_removed_member_is_told_the_name_that_they_knew(owner, teammate, project):
    url = f"/folders/{project}/members/{teammate.id}/"
    assert "Teammate is blocked." in owner.submits(url, action="block")
    assert "Teammate is already blocked." in owner.submits(url, action="block")
    owner.call("PATCH", f"folders/{project}/", {"name": "Renamed"})
    assert get_texts(teammate) == ["A manager removed you from “Expedition”."]


def test_successor_and_appointee_are_told(admin, owner, teammate, stranger, project):
    owner.invites(project, stranger)
    owner.call("POST", f"folders/{project}/leave/", {"successor": teammate.id})
    assert get_texts(teammate) == ["You are now a manager of “Expedition”."]
    teammate.call("POST", f"folders/{project}/leave/")
    admin.call("POST", f"unmanaged/{project}/", {"user": stranger.id})
    assert get_texts(stranger) == ["You are now a manager of “Expedition”."]


@pytest.mark.parametrize("cause", ["declines", "leaves", "is deleted"])
def test_only_managers_are_told_of_a_declined_review(
    owner, teammate, stranger, project, smtp, cause
):
    owner.invites(project, stranger)
    review_id = request_review(owner, project, teammate)
    if cause == "declines":
        teammate.call("DELETE", f"reviews/{review_id}/")
    elif cause == "leaves":
        teammate.call("POST", f"folders/{project}/leave/")
    else:
        teammate.call("POST", "me/deletion/", {"email": teammate.email})
    work()
    expected = (
        f"{'A former member' if cause == 'is deleted' else 'Teammate'} will not review “Draft”."
    )
    assert (get_texts(owner), get_texts(stranger)) == ([expected], [])
    assert expected in smtp.to(owner.email)[0]["Subject"]
    for person, role in (stranger, "manager"), (owner, "member"):
        owner.call("PUT", f"folders/{project}/members/{person.id}/", {"role": role})
    assert get_texts(owner) == []


def test_reviewer_is_told_of_a_withdrawn_request(owner, teammate, project):
    owner.submits(f"/reviews/{request_review(owner, project, teammate)}/cancel/")
    assert get_texts(teammate) == ["Your review of “Draft” is no longer needed."]


def test_inviter_is_told_of_a_declined_invitation(owner, stranger, project):
    sent = owner.call("POST", f"folders/{project}/invitations/", {"email": stranger.email})
    stranger.call("DELETE", f"invitations/{sent['id']}/")
    assert get_texts(owner) == [f"{stranger.email} declined your invitation to “Expedition”."]


def test_unchanged_access_settings_log_no_event(owner, project):
    url = f"/folders/{project}/access/"
    assert "are saved" in owner.submits(url, is_listed="on")
    event_count = Event.objects.count()
    assert "are unchanged" in owner.submits(url, is_listed="on")
    assert Event.objects.count() == event_count


def test_admin_has_an_overview_while_the_catalogue_is_empty(admin, owner, project):
    owner.call("POST", f"folders/{project}/invitations/", {"email": admin.email})
    page = admin.page.get("/").text
    assert "invites you to the project" in page
    assert "Fill your library" in page
