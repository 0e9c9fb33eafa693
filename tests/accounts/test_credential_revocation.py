import re

import pytest
from django.test import Client

from accounts import credentials
from accounts.models import AdminAction
from core.models import Mail
from tests.access.test_routes import snapshot
from tests.support.people import PASSWORD, Person
from tests.support.portal import command, work

NEW_PASSWORD = "another long password"


def get_access_statuses(person):
    """The status codes for the person's API token and browser session."""
    return person.status("GET", "me/"), person.page.get("/settings/").status_code


def get_invitation_url(admin, email):
    return re.search(r'value="(http\S+)"', admin.submits("/admin/registration/", email=email))[1]


def test_user_reset_revokes_credentials_at_once_and_again_when_the_link_is_used(owner, teammate):
    url = command("user", "reset", owner.email).strip()
    assert get_access_statuses(owner) == (401, 302)
    assert get_access_statuses(teammate) == (200, 200)
    _, interim_token = credentials.create_token(owner.user, "Created with the old password")
    browser = Client()
    browser.post(url, {"password": NEW_PASSWORD})
    assert browser.get("/settings/").status_code == 200
    assert credentials.token_holder(interim_token) is None


def test_password_reset_revokes_credentials_only_when_completed(owner, smtp):
    browser = Client()
    browser.post("/accounts/password/reset/", {"email": owner.email})
    work()
    assert get_access_statuses(owner) == (200, 200)
    form_url = browser.get(smtp.link_for(owner.email)).url
    browser.post(form_url, {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD})
    assert get_access_statuses(owner) == (401, 302)


def test_reinstating_does_not_restore_credentials(admin):
    suspended = Person("suspended", is_admin=True)
    reset_url = credentials.create_link("reset", suspended.email)
    invitation_url = get_invitation_url(suspended, "accomplice@example.org")
    login = {"email": suspended.email, "password": PASSWORD}
    admin.submits(f"/admin/people/{suspended.id}/", action="suspend")
    assert not Client().login(**login)
    admin.call("PATCH", f"accounts/{suspended.id}/", {"is_active": True})
    assert get_access_statuses(suspended) == (401, 302)
    assert [Client().get(url).status_code for url in (reset_url, invitation_url)] == [404, 404]
    assert suspended.page.login(**login)
    assert suspended.page.get("/settings/").status_code == 200
    assert admin.status("PATCH", f"accounts/{admin.id}/", {"is_admin": False}) == 400


def test_queued_mail_stores_no_link(admin, owner, smtp):
    displayed_url = get_invitation_url(admin, "Doe, Jane <Jane@example.org>")
    Client().post("/accounts/password/reset/", {"email": owner.email})
    owner.submits("/accounts/email/", email="new@example.org", action_add="")
    assert [set(mail.content) for mail in Mail.objects.all()] == [{"composer", "ids"}] * 3
    work()
    mailed_url = smtp.link_for("jane@example.org")
    for url in displayed_url, mailed_url:
        assert url.split("/")[-2] not in str(snapshot())
        assert Client().get(url).status_code == 200
    Client().post(mailed_url, {"full_name": "Jane Doe", "password": PASSWORD})
    assert Client().get(displayed_url).status_code == 404


def test_replaced_account_invitation_is_reported_and_not_mailed(admin, smtp):
    first_url = get_invitation_url(admin, "jane@example.org")
    assert "earlier link" in admin.submits("/admin/registration/", email="jane@example.org")
    work()
    assert len(smtp.to("jane@example.org")) == 1
    assert Client().get(first_url).status_code == 404


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("approve", "is already approved"),
        ("promote", "is already an admin"),
        ("demote", "is not an admin"),
        ("suspend", "is already suspended"),
        ("reinstate", "is not suspended"),
    ],
)
def test_repeated_admin_action_reports_no_change(admin, owner, action, expected):
    admin.submits(f"/admin/people/{owner.id}/", action=action)
    row_counts = AdminAction.objects.count(), Mail.objects.count()
    assert f"Owner {expected}" in admin.submits(f"/admin/people/{owner.id}/", action=action)
    assert (AdminAction.objects.count(), Mail.objects.count()) == row_counts


def test_admin_role_changes_are_mailed(admin, owner, smtp):
    for is_admin in True, False:
        admin.call("PATCH", f"accounts/{owner.id}/", {"is_admin": is_admin})
        work()
    assert [message["Subject"] for message in smtp.to(owner.email)] == [
        "[Cyclades] You are now an admin",
        "[Cyclades] You are no longer an admin",
    ]


def test_approval_page_promises_no_mail_without_a_mail_server(db):
    assert "will get an e-mail" not in Client().get("/accounts/awaiting-approval/").text
