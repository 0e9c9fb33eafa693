import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from accounts.models import OneTimeLink, User
from core.errors import Refused
from portal.first_run import first_admin_link
from tests.support.people import PASSWORD
from tests.support.portal import command, work

pytestmark = pytest.mark.django_db
NEW = "new@example.org"


def register(email=NEW, **fields):
    form = {"email": email, "password1": PASSWORD, "full_name": "New Comer", **fields}
    page = Client().post("/accounts/signup/", form, follow=True).text
    work()
    return page


def can_sign_in(email=NEW, password=PASSWORD):
    browser = Client()
    browser.post("/accounts/login/", {"login": email, "password": password})
    return browser.get("/settings/").status_code == 200


def decide(admin, action, email=NEW):
    return admin.submits(f"/admin/people/{User.objects.get(email=email).pk}/", action=action)


def test_by_default_an_account_needs_confirmation_and_approval(admin, smtp):
    assert "Check your e-mail" in register()
    assert "New Comer awaits approval" in smtp.to(admin.email)[0]["Subject"]
    assert "Awaiting approval" in Client().post(smtp.link_for(NEW), follow=True).text
    assert not can_sign_in()
    decide(admin, "approve")
    assert can_sign_in("NEW@Example.org")
    assert not User.objects.get(email=NEW).discoverable


def test_with_a_mail_server_approval_does_not_confirm_the_address(admin, smtp):
    register()
    decide(admin, "approve")
    assert not can_sign_in()


@pytest.mark.parametrize("mode", ["approval", "open"])
def test_without_a_mail_server_approval_stands_in_and_the_pages_say_so(admin, mode):
    admin.submits("/admin/registration/", mode=mode)
    for page in Client().get("/accounts/signup/").text, register(), admin.sees("/admin/people/"):
        assert re.search("in place of a confirmation mail|stands in for the confirmation", page)
        assert "on its way" not in page
    assert not can_sign_in()
    assert "Address confirmation" in admin.sees("/admin/outbox/")
    decide(admin, "approve")
    assert can_sign_in()


def test_registration_open_to_some_domains(admin, smtp):
    admin.submits("/admin/registration/", mode="domains", domains="@Example.org; uni.example")
    assert "one of these domains" in register("x@notexample.org")
    register(email := "new@cs.example.org", discoverable="on")
    Client().post(smtp.link_for(email))
    assert can_sign_in(email)
    assert User.objects.get(email=email).discoverable


def test_registration_by_invitation(admin, smtp):
    admin.submits("/admin/registration/", mode="invitation")
    assert "By invitation only" in register()
    admin.submits("/admin/registration/", email=NEW)
    work()
    form = {"full_name": "New", "password": PASSWORD, "email": "other@example.org"}
    link = smtp.link_for(NEW)
    assert Client().post(link, form).status_code == 302
    assert can_sign_in()
    assert not User.objects.get(email=NEW).is_admin
    assert Client().get(link).status_code == 404


def test_a_revoked_invitation_is_dead(admin):
    link = re.search(r'value="(http\S+)"', admin.submits("/admin/registration/", email=NEW))[1]
    admin.submits(f"/admin/invitations/{OneTimeLink.objects.get().pk}/revoke/")
    assert Client().get(link).status_code == 404


def test_registering_a_taken_address_gives_nothing_away(owner, smtp):
    assert "Check your e-mail" in register(owner.email, password1="another long password")
    assert not can_sign_in(owner.email, "another long password")


def test_declining_deletes_the_account(admin):
    register()
    decide(admin, "decline")
    assert not User.objects.filter(email=NEW).exists()


def test_a_reset_link_points_at_the_public_address_whatever_the_host_header(owner, smtp):
    Client().post(
        "/accounts/password/reset/", {"email": owner.email}, headers={"Host": "localhost"}
    )
    work()
    link = smtp.link_for(owner.email)
    assert link.startswith("http://testserver/")
    browser, password = Client(), "a brand new password"
    browser.post(browser.get(link).url, {"password1": password, "password2": password})
    assert can_sign_in(owner.email, password)


def test_guessing_passwords_is_rate_limited(owner):
    for _ in range(5):
        assert not can_sign_in(owner.email, "a wrong guess")
    assert not can_sign_in(owner.email)


def test_only_the_latest_link_makes_the_first_admin_and_only_once():
    replaced, link = first_admin_link(), first_admin_link()
    form = {"full_name": "First", "email": NEW, "password": PASSWORD}
    assert Client().post(replaced, form).status_code == 404
    assert "too short" in Client().post(link, {**form, "password": "short"}).text
    page = Client().post(link, form, follow=True).text
    assert "Follow an archive" in page
    assert "Load a sample library" in page
    assert Client().post(link, {**form, "email": "late@example.org"}).status_code == 404
    assert first_admin_link() is None


def test_the_first_admin_link_dies_when_a_command_makes_an_admin():
    link = first_admin_link()
    command("user", "add", NEW, "--admin")
    assert Client().get(link).status_code == 404


def test_user_reset_prints_a_link_that_works_once_and_expires(owner):
    link = command("user", "reset", owner.email.upper()).strip()
    browser = Client()
    browser.post(link, {"password": "a brand new password"})
    assert owner.email in browser.get("/settings/").text
    assert owner.page.get("/settings/").status_code == 302  # Older sessions end.
    assert Client().get(link).status_code == 404
    link = command("user", "reset", owner.email).strip()
    for offset in timedelta(seconds=-1), timedelta(days=365):  # The second: a clock that was ahead.
        OneTimeLink.objects.update(expires_at=timezone.now() + offset)
        assert Client().get(link).status_code == 404


@pytest.mark.parametrize(("email", "problem"), [("OWNER@example.org", "exists"), ("x", "valid")])
def test_user_add_refuses_a_taken_or_invalid_address(owner, email, problem):
    with pytest.raises(Refused, match=problem):
        command("user", "add", email)


def test_an_address_cannot_be_changed_to_outside_the_domains(admin, owner, smtp):
    admin.submits("/admin/registration/", mode="domains", domains="example.org")
    assert "one of these domains" in owner.submits(
        "/accounts/email/", action_add="", email="me@other.example"
    )
