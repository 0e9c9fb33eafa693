import time

import pytest
from django.test import Client

from accounts.models import AdminAction
from core import limits
from tests.support.people import PASSWORD
from tests.support.portal import command


@pytest.fixture
def clock(monkeypatch):
    """Stands still, in a minute that no other test has used, until it is moved."""
    now = [time.time() + 600]
    monkeypatch.setattr(time, "time", lambda: now[0])
    return now


def test_guessing_a_password_is_stopped(owner):
    for password in ["wrong"] * 5 + [PASSWORD]:
        page = Client().post("/accounts/login/", {"login": owner.email, "password": password})
    assert "Too many failed login attempts" in page.text


def test_sign_up_is_limited_by_address(db, clock):
    *allowed, last = (Client().post("/accounts/signup/") for _ in range(101))
    assert {response.status_code for response in allowed} == {200}
    assert (last.status_code, last["Retry-After"]) == (429, "60")
    assert Client(REMOTE_ADDR="127.0.0.2").post("/accounts/signup/").status_code == 200


def test_the_api_is_limited_for_each_user(owner, stranger, settings, clock):
    settings.API_REQUESTS_A_MINUTE = 3
    *allowed, last = (owner.attempt("GET", "me/") for _ in range(4))
    assert [response.status_code for response in (*allowed, last)] == [200, 200, 200, 429]
    assert 0 < int(last["Retry-After"]) <= 60
    assert stranger.status("GET", "me/") == 200
    clock[0] += int(last["Retry-After"])
    assert owner.status("GET", "me/") == 200


def test_invitations_are_limited(admin, monkeypatch, clock):
    monkeypatch.setattr(limits, "INVITATIONS", limits.Allowance("invitations", 2, 30))

    def invite(name):
        return admin.page.post("/admin/registration/", {"email": f"{name}@example.org"}).status_code

    assert [*map(invite, "abc")] == [200, 200, 429]
    clock[0] += 30
    assert [*map(invite, "cd")] == [200, 429]


def test_what_admins_change_is_logged_and_nothing_else(admin, owner):
    admin.folder("Private thoughts")
    admin.page.post("/admin/registration/", {"mode": "domains"})  # Invalid without a domain.
    assert admin.status("PATCH", f"accounts/{admin.id}/", {"is_admin": False}) == 400
    assert owner.status("POST", "archives/", {"name": "A", "url": "http://127.0.0.1/"}) == 403
    archive = admin.call("POST", "archives/", {"name": "A", "url": "http://127.0.0.1/"})["id"]
    admin.page.post(f"/admin/archives/{archive}/remove/")
    admin.call("PATCH", f"accounts/{owner.id}/", {"is_active": False})
    command("user", "reset", owner.email)
    reset, suspension, removal, addition = admin.list("admin-log/")
    assert (reset["actor"], reset["action"]) == (None, f"Reset account {owner.id}")
    assert suspension["action"] == f"Change account {owner.id} (active: no)"
    assert removal["request"] == f"POST /admin/archives/{archive}/remove/"
    assert (addition["actor"]["id"], addition["request"]) == (admin.id, "POST /api/v1/archives/")
    assert "Remove archive" in admin.sees("/admin/log/")


def test_a_form_that_is_refused_is_not_logged_as_done(admin, archive):
    sent = {"url": archive.url, "name": "Twice", "period": "all"}
    statuses = [admin.page.post("/admin/archives/follow/", sent).status_code for _ in range(2)]
    assert (statuses, AdminAction.objects.filter(actor=admin.user).count()) == ([302, 200], 1)
