import re

import pytest
from django.test import Client

from accounts.models import User
from tests.access.test_routes import snapshot
from tests.support.mailbox import text_of
from tests.support.people import PASSWORD
from tests.support.portal import work

STUDENT = "student@uni.example"
SIGNUP_FORM = {"full_name": "Stu Dent", "password": PASSWORD}


def invite(manager, folder_id, emails, role="member"):
    return manager.submits(f"/folders/{folder_id}/invite/", emails=emails, role=role)


def set_role(manager, folder_id, member, role):
    manager.call("PUT", f"folders/{folder_id}/members/{member.id}/", {"role": role})


def get_roles(person, folder_id):
    members = person.list(f"folders/{folder_id}/members/")
    return {member["user"]["name"]: member["role"] for member in members}


def get_mailed_url(smtp, address=STUDENT):
    work()
    return smtp.link_for(address)


@pytest.mark.parametrize("change", ["leaves", "steps down", "is demoted", "is deleted"])
def test_invitation_outlives_its_senders_role(owner, teammate, stranger, project, smtp, change):
    set_role(owner, project, teammate, "manager")
    invite(owner, project, stranger.email, "reader")
    if change == "leaves":
        owner.call("POST", f"folders/{project}/leave/")
    elif change == "is deleted":
        owner.call("POST", "me/deletion/", {"email": owner.email})
    else:
        set_role(owner if change == "steps down" else teammate, project, owner, "member")
    assert "invites you to the project" in stranger.sees(get_mailed_url(smtp, stranger.email))
    assert stranger.email in teammate.sees(f"/folders/{project}/members/")
    [invitation] = stranger.list("invitations/")
    assert stranger.call("POST", f"invitations/{invitation['id']}/")["role"] == "reader"


@pytest.mark.parametrize("change", ["removed", "blocked after leaving", "demoted", "suspended"])
def test_distrusted_managers_invitation_needs_confirmation(
    admin, owner, teammate, stranger, project, smtp, change
):
    set_role(owner, project, teammate, "manager")
    invite(teammate, project, stranger.email, "manager")
    url = get_mailed_url(smtp, stranger.email)
    if change == "removed":
        owner.call("DELETE", f"folders/{project}/members/{teammate.id}/")
    elif change == "demoted":
        set_role(owner, project, teammate, "member")
    elif change == "suspended":
        admin.call("PATCH", f"accounts/{teammate.id}/", {"is_active": False})
    else:
        teammate.call("POST", f"folders/{project}/leave/")
        owner.call("PUT", f"folders/{project}/blocks/{teammate.id}/")
    owner.call("PATCH", f"folders/{project}/access/", {"listed": True})
    [invitation] = owner.list(f"folders/{project}/invitations/")
    assert invitation["on_hold"]
    assert "1 invitation is on hold" in owner.sees(f"/folders/{project}/members/")
    assert stranger.status("POST", f"invitations/{invitation['id']}/") == 404
    assert stranger.status("POST", f"folders/{project}/join/") == 403
    assert stranger.page.get(url).status_code == 404
    owner.submits(f"/invitations/{invitation['id']}/resend/")
    assert stranger.call("POST", f"invitations/{invitation['id']}/")["role"] == "manager"


def test_restoring_a_group_restores_its_invitations(owner, stranger):
    folder_id = owner.folder("Alone", kind="project")
    invite(owner, folder_id, stranger.email)
    assert "pending invitation stops working" in owner.sees(f"/folders/{folder_id}/leave/")
    owner.call("POST", f"folders/{folder_id}/leave/")
    assert stranger.list("invitations/") == []
    owner.call("POST", f"trash/{owner.list('trash/')[0]['id']}/")
    assert len(stranger.list("invitations/")) == 1


def test_notice_reports_each_outcome(owner, teammate, project, smtp):
    invite(owner, project, "old@example.org")
    pasted = f"Name\nDoe, Jane <jane@example.org>; old@example.org; {teammate.email}"
    page = invite(owner, project, pasted, "reader")
    assert "1 invitation sent: jane@example.org." in page
    assert "Already invited: old@example.org. Renewed for 14 days, as a reader." in page
    assert f"{teammate.email} is already a member." in page
    assert "No e-mail address was found in “Name”." in page
    assert "invitation sent" not in invite(owner, project, pasted, "reader")
    repeated = owner.call("POST", f"folders/{project}/invitations/", {"email": "old@example.org"})
    assert repeated["created"] is False
    first_url = get_mailed_url(smtp, "old@example.org")
    assert len(smtp.to("old@example.org")) == 1
    assert "sent again" in owner.submits(f"/invitations/{repeated['id']}/resend/")
    urls = first_url, get_mailed_url(smtp, "old@example.org")
    assert [Client().get(url).status_code for url in urls] == [404, 200]


def test_malformed_address_invites_nobody(owner, project):
    form = {"emails": "jane@example.org, bo@example", "role": "member"}
    response = owner.page.post(f"/folders/{project}/invite/", form)
    assert (response.status_code, "bo@example cannot" in response.text) == (400, True)
    assert owner.list(f"folders/{project}/invitations/") == []


def test_list_beyond_the_limit_names_who_was_not_invited(owner, project, monkeypatch):
    monkeypatch.setattr("communities.invitations.MAX_OPEN", 2)
    invite(owner, project, "a@example.org")
    page = invite(owner, project, "b@example.org c@example.org")
    assert "1 invitation saved: b@example.org." in page
    assert "Not invited: c@example.org." in page


@pytest.mark.parametrize(
    "policy", [{"mode": "open"}, {"mode": "domains", "domains": "uni.example"}]
)
def test_one_link_registers_and_joins(admin, owner, project, smtp, policy):
    admin.submits("/admin/registration/", **policy)
    invite(owner, project, STUDENT, "reader")
    url, browser = get_mailed_url(smtp), Client()
    assert url.split("/")[-2] not in str(snapshot())
    assert "too short" in browser.post(url, {**SIGNUP_FORM, "password": "short"}).text
    response = browser.post(url, {**SIGNUP_FORM, "email": "other@uni.example"}, follow=True)
    assert response.redirect_chain[-1][0] == f"/folders/{project}/"
    assert get_roles(owner, project)["Stu Dent"] == "reader"
    assert Client().login(email=STUDENT, password=PASSWORD)
    assert Client().post(url, SIGNUP_FORM).status_code == 404


def test_link_waits_for_approval_and_then_joins(admin, owner, project, smtp):
    assert "once an admin has approved it" in invite(owner, project, STUDENT)
    browser = Client()
    assert "Awaiting approval" in browser.post(get_mailed_url(smtp), SIGNUP_FORM, follow=True).text
    work()
    assert browser.get("/").status_code == 302
    assert "Stu Dent" not in get_roles(owner, project)
    assert "Accepted; awaits" in owner.sees(f"/folders/{project}/members/")
    assert "Owner invited this address" in text_of(smtp.to(admin.email)[0])
    admin.call("POST", f"accounts/{User.objects.get(email=STUDENT).pk}/approval/")
    work()
    assert get_roles(owner, project)["Stu Dent"] == "member"
    browser.post("/accounts/login/", {"login": STUDENT, "password": PASSWORD})
    assert browser.get(f"/folders/{project}/").status_code == 200


@pytest.mark.parametrize(
    "policy", [{"mode": "invitation"}, {"mode": "domains", "domains": "example.org"}]
)
def test_link_does_not_bypass_the_policy(admin, owner, project, smtp, policy):
    admin.submits("/admin/registration/", mode="open")
    invite(owner, project, "early@uni.example")
    early_url = get_mailed_url(smtp, "early@uni.example")
    admin.submits("/admin/registration/", **policy)
    assert "ask an admin to invite them" in invite(owner, project, STUDENT)
    for url in early_url, get_mailed_url(smtp):
        assert "You need an account first" in Client().post(url, SIGNUP_FORM).text
    assert "You need an account first" in text_of(smtp.to(STUDENT)[0])
    assert not User.objects.filter(email__endswith="uni.example").exists()

    admin.submits("/admin/registration/", email=STUDENT)
    page = Client().post(get_mailed_url(smtp), SIGNUP_FORM, follow=True).text
    assert "invites you to the project" in page


def test_admin_passes_a_link_on_without_a_mail_server(admin, owner, project):
    admin.submits("/admin/registration/", mode="invitation")
    folder_id = admin.folder("Lab", kind="project")
    assert "Get link" in invite(admin, folder_id, STUDENT)
    [invitation] = admin.list(f"folders/{folder_id}/invitations/")
    page = admin.submits(f"/invitations/{invitation['id']}/link/")
    Client().post(re.search(r'value="(http\S+)"', page)[1], SIGNUP_FORM)
    assert get_roles(admin, folder_id)["Stu Dent"] == "member"
    assert "by inviting it to a group" in admin.sees("/admin/log/")

    invitation = owner.call("POST", f"folders/{project}/invitations/", {"email": "x@uni.example"})
    assert owner.page.post(f"/invitations/{invitation['id']}/link/").status_code == 403


def test_link_never_opens_an_existing_account(owner, teammate, stranger, project, smtp):
    invite(owner, project, stranger.email)
    url, browser = get_mailed_url(smtp, stranger.email), Client()
    assert f"Sign in as {stranger.email}" in browser.post(url, SIGNUP_FORM).text
    assert browser.get("/").status_code == 302
    assert f"you are signed in as {teammate.email}" in teammate.sees(url)
    assert "Decline" in stranger.sees(url)
