import re
from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.models import User
from communities.models import Invitation
from tests.support.mailbox import text_of
from tests.support.people import Person
from tests.support.portal import work


@pytest.fixture
def community(owner):
    return owner.folder("Égée readers", kind="community", open=True, description="Island tides")


def names(person):
    return [folder["name"] for folder in person.list("folders/") if folder["kind"] != "private"]


def roles(person, folder):
    return {m["user"]["name"]: m["role"] for m in person.list(f"folders/{folder}/members/")}


def test_the_directory_lists_open_groups_and_those_that_chose_to(owner, stranger, community):
    closed = owner.folder("Closed circle", kind="community")
    assert [c["id"] for c in stranger.list("communities/")] == [community]
    assert [c["id"] for c in stranger.list("communities/", q="EGEE tide")] == [community]
    owner.call("PATCH", f"folders/{closed}/access/", {"listed": True})
    assert "By invitation" in stranger.sees("/communities/", name="circle")
    assert stranger.status("POST", f"folders/{closed}/join/") == 403
    assert owner.status("PATCH", f"folders/{closed}/access/", {"open": True}) == 409
    owner.call("PATCH", f"folders/{closed}/access/", {"open": True, "confirm": True})
    stranger.call("POST", f"folders/{closed}/join/")


def test_joining_shows_the_folder_at_home_and_leaving_removes_it(owner, stranger, community):
    assert stranger.status("GET", f"folders/{community}/items/") == 404
    assert stranger.call("POST", f"folders/{community}/join/")["role"] == "contributor"
    home = f"/folders/{stranger.list('folders/')[-1]['id']}/"
    assert 'aria-label="Select Égée readers"' in stranger.sees(home)
    stranger.annotate(item := stranger.link(community), "Stays")
    stranger.submits(f"/folders/{community}/leave/")
    assert names(stranger) == []
    assert owner.list(f"items/{item}/annotations/")[0]["author"]["name"] == "Stranger"
    owner.call("PATCH", f"folders/{community}/access/", {"joiner_role": "reader"})
    assert stranger.call("POST", f"folders/{community}/join/")["role"] == "reader"


def test_the_last_member_is_warned_and_offered_an_export(owner, stranger, community):
    page = owner.submits(f"/folders/{community}/leave/")
    assert "last member" in page
    assert f"/folders/{community}/export/" in page
    assert names(owner) == ["Égée readers"]
    owner.submits(f"/folders/{community}/leave/", last="yes")
    assert names(owner) == stranger.list("communities/") == []
    assert stranger.status("POST", f"folders/{community}/join/") == 404
    owner.call("POST", f"trash/{owner.list('trash/')[0]['id']}/")
    assert names(owner) == ["Égée readers"]


def test_the_last_manager_names_a_successor(owner, teammate, project):
    assert "Who takes over?" in owner.sees(f"/folders/{project}/leave/")
    assert owner.status("PUT", f"folders/{project}/members/{owner.id}/", {"role": "member"}) == 400
    owner.submits(f"/folders/{project}/leave/", successor=teammate.id)
    assert roles(teammate, project) == {"Teammate": "manager"}


def test_without_a_successor_an_admin_appoints_a_member(owner, teammate, admin, project):
    assert admin.status("POST", f"unmanaged/{project}/", {"user": teammate.id}) == 404
    owner.call("POST", f"folders/{project}/leave/")
    assert roles(teammate, project) == {"Teammate": "member"}
    assert "Expedition" in admin.sees("/admin/unmanaged/")
    assert admin.status("POST", f"unmanaged/{project}/", {"user": admin.id}) == 400
    admin.call("POST", f"unmanaged/{project}/", {"user": teammate.id})
    assert roles(teammate, project) == {"Teammate": "manager"}


def test_a_blocked_person_stays_out(owner, stranger, community):
    join = f"folders/{community}/join/"
    stranger.call("POST", join)
    owner.call("DELETE", f"folders/{community}/members/{stranger.id}/")
    stranger.call("POST", join)
    owner.call("PUT", f"folders/{community}/blocks/{stranger.id}/")
    assert (names(stranger), stranger.status("POST", join)) == ([], 403)
    assert (
        owner.status("POST", f"folders/{community}/invitations/", {"email": stranger.email}) == 400
    )
    assert stranger.list("invitations/") == []
    owner.call("DELETE", f"folders/{community}/blocks/{stranger.id}/")
    stranger.call("POST", join)


def test_an_invitation_by_address_waits_for_its_account_and_works_once(
    owner, stranger, project, smtp
):
    pasted = "New Comer <NEW@example.org>; other@example.org"
    assert "2 invitations sent" in owner.submits(
        f"/folders/{project}/invite/", emails=pasted, role="reader"
    )
    work()
    assert "“Expedition”, as a reader" in text_of(smtp.to("new@example.org")[0])
    newcomer = Person("new")
    [invitation] = newcomer.list("invitations/")
    accept = f"invitations/{invitation['id']}/"
    assert stranger.status("POST", accept) == 404
    assert newcomer.call("POST", accept)["role"] == "reader"
    newcomer.call("POST", f"folders/{project}/leave/")
    assert newcomer.status("POST", accept) == 404


@pytest.mark.parametrize("end", ["expired", "clock was ahead", "revoked"])
def test_an_invitation_by_account_ends(owner, stranger, project, smtp, end):
    route = f"folders/{project}/invitations/"
    assert owner.status("POST", route, {"user": stranger.id}) == 400  # Not known to the manager.
    stranger.call("PATCH", "me/", {"discoverable": True})
    sent = owner.call("POST", route, {"user": stranger.id})
    assert stranger.email not in str(sent)
    if end == "expired":
        Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    elif end == "clock was ahead":
        Invitation.objects.update(expires_at=timezone.now() + timedelta(days=365))
    else:
        owner.call("DELETE", f"invitations/{sent['id']}/")
    work()
    assert stranger.status("POST", f"invitations/{sent['id']}/") == 404
    assert smtp.to(stranger.email) == []


def test_joining_honours_an_invitation_unless_its_sender_is_suspended(
    owner, teammate, stranger, admin, community
):
    for person in teammate, stranger:
        owner.call(
            "POST", f"folders/{community}/invitations/", {"email": person.email, "role": "manager"}
        )
    assert teammate.call("POST", f"folders/{community}/join/")["role"] == "manager"
    admin.call("PATCH", f"accounts/{owner.id}/", {"is_active": False})
    assert stranger.call("POST", f"folders/{community}/join/")["role"] == "contributor"
    assert "Who takes over?" in teammate.sees(f"/folders/{community}/leave/")


def test_a_long_list_of_people_to_invite_is_narrowed_by_name(owner, community):
    User.objects.bulk_create(
        User(
            email=f"{n}@example.org",
            full_name=f"Person {n:03}",
            is_approved=True,
            discoverable=True,
        )
        for n in range(120)
    )
    page = f"/folders/{community}/members/"
    assert "Person 119" not in owner.sees(page)
    assert re.findall(r"Person \d+", owner.sees(page, who="119 person")) == ["Person 119"]


def test_members_and_oneself_get_no_invitation_by_mail(owner, teammate, project, smtp):
    work()
    before, route = len(smtp.to(teammate.email)), f"folders/{project}/invitations/"
    assert owner.attempt("POST", route, {"email": owner.email}).status_code == 400
    assert owner.status("POST", route, {"email": teammate.email}) == 400
    work()
    assert len(smtp.to(teammate.email)) == before
