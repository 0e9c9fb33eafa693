"""Single sign-on against a real OpenID Connect provider on loopback, and two-factor."""

import re
import time

import pytest
import requests
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.test import Client
from environ import Env
from oidc_provider_mock import run_server_in_thread

from accounts.models import Registration, User
from cyclades import providers
from tests.support.people import PASSWORD
from tests.support.portal import command, work
from tests.support.waiting import free_port

ORCID = "0000-0002-1825-0097"
ADA = {"email": "ada@example.org", "email_verified": True, "name": "Ada Naxos"}


@pytest.fixture(scope="module")
def provider_url():
    with run_server_in_thread() as server:
        yield f"http://127.0.0.1:{server.server_port}"


def variables(url):
    return {
        f"CYCLADES_{kind}_{name}": value
        for kind in ("OIDC", "ORCID")
        for name, value in {"URL": url, "CLIENT_ID": kind, "CLIENT_SECRET": "shared"}.items()
    }


@pytest.fixture
def use_provider(settings, monkeypatch):
    def use(url):
        for name, value in variables(url).items():
            monkeypatch.setenv(name, value)
        settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": providers.configured(Env())}}

    return use


@pytest.fixture
def visit(db, provider_url, use_provider, smtp):
    """Go to the provider, sign in there, and come back."""
    use_provider(provider_url)

    def go(client, subject, claims=None, provider="sso", process="login"):
        requests.put(f"{provider_url}/users/{subject}", json=claims or {}).raise_for_status()
        leaving = client.post(f"/accounts/{provider}/login/?process={process}")
        url = leaving["Refresh"].removeprefix("0; url=")
        back = requests.post(url, {"sub": subject}, allow_redirects=False)
        assert back.is_redirect, " ".join(back.text.split())[-500:]
        return client.get(back.headers["Location"], follow=True)

    return go


def is_signed_in(client):
    return client.get("/api/v1/me/").status_code == 200


def register(client, email):
    form = {"email": email, "full_name": "Ada Naxos"}
    return client.post("/accounts/providers/signup/", form, follow=True).text


def test_a_newcomer_signs_on_and_comes_back(visit):
    Registration.objects.create(mode="open")
    client = Client()
    assert "Continue with your institution" in client.get("/accounts/login/").text
    form = visit(client, "ada", ADA).text
    assert 'value="Ada Naxos"' in form
    assert "Make me discoverable" in form
    register(client, ADA["email"])
    assert client.get("/api/v1/me/").json()["discoverable"] is False
    visit(later := Client(), "ada", ADA)
    assert is_signed_in(later)
    User.objects.update(is_active=False)
    visit(suspended := Client(), "ada", ADA)
    assert not is_signed_in(suspended)


@pytest.mark.parametrize("mode", ["approval", "domains", "invitation"])
def test_signing_on_follows_the_registration_policy(visit, mode):
    Registration.objects.create(mode=mode, domains="example.edu")
    visit(client := Client(), "ada", ADA)
    register(client, ADA["email"])
    visit(client, "ada", ADA)
    assert not is_signed_in(client)
    assert User.objects.count() == (mode == "approval")


def test_a_matching_address_does_not_open_an_account_until_it_is_connected(visit, owner):
    Registration.objects.create(mode="open")
    claims = {**ADA, "email": owner.email}
    visit(client := Client(), "twin", claims)
    register(client, owner.email)
    assert not is_signed_in(client)
    assert "Disconnect" in visit(owner.page, "twin", claims, process="connect").text
    visit(client, "twin", claims)
    assert client.get("/api/v1/me/").json()["id"] == owner.id


def test_orcid_gives_an_id_and_the_address_is_confirmed_by_mail(visit, smtp, owner):
    Registration.objects.create(mode="open")
    visit(client := Client(), ORCID, provider="orcid")
    register(client, "ada@example.org")
    assert not is_signed_in(client)
    work()
    client.post(smtp.link_for("ada@example.org"))
    visit(client, ORCID, provider="orcid")
    assert client.get("/api/v1/me/").json()["orcid"] == ORCID
    for subject, shown in (ORCID, ""), ("0000-0001-5109-3700", "0000-0001-5109-3700"):
        visit(owner.page, subject, provider="orcid", process="connect")
        assert owner.call("GET", "me/")["orcid"] == shown


def test_saying_no_at_the_provider_or_a_stray_callback_signs_nobody_in(visit):
    client = Client()
    url = client.post("/accounts/sso/login/")["Refresh"].removeprefix("0; url=")
    back = requests.post(url, {"action": "deny"}, allow_redirects=False).headers["Location"]
    for address in back, "/accounts/sso/callback/?code=1&state=2":
        assert client.get(address, follow=True).status_code in (200, 401)
    assert not is_signed_in(client)


def test_a_provider_that_is_down_or_not_set_gives_a_message(db, use_provider):
    assert Client().post("/accounts/sso/login/").status_code == 404
    use_provider(f"http://127.0.0.1:{free_port()}")
    assert "does not answer" in Client().post("/accounts/sso/login/").text


@pytest.mark.browser
def test_the_content_policy_lets_a_browser_go_to_the_provider(install, browser_page, provider_url):
    install.env.update(variables(provider_url))
    install.serve()
    page = browser_page()
    page.goto(install.url)
    page.get_by_role("button", name="Continue with your institution").click()
    page.fill("[name=sub]", "ada@example.org")
    page.get_by_role("button", name="Authorize").click()
    page.get_by_text("This is your first visit").wait_for()


def code(secret, steps_ahead=0):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30 + steps_ahead))


def signing_in(person):
    client = Client()
    client.post("/accounts/login/", {"login": person.email, "password": PASSWORD})
    return client


def set_up_two_factor(client):
    page = client.get("/accounts/2fa/totp/activate/").text
    secret = re.search(r'value="(\w+)" aria-label="Key"', page)[1]
    done = client.post("/accounts/2fa/totp/activate/", {"code": code(secret)}, follow=True)
    return secret, re.findall(r"<code>(\d+)</code>", done.text)


def test_two_factor_guards_every_way_in_until_the_account_is_reset(owner, visit):
    visit(owner.page, "owner", process="connect")
    secret, recovery_codes = set_up_two_factor(signing_in(owner))
    visit(through_provider := Client(), "owner")
    assert not is_signed_in(through_provider)
    for typed, is_right in [
        ("000000", False),
        (code(secret, 1), True),
        (recovery_codes[0], True),
        (recovery_codes[0], False),
    ]:
        (client := signing_in(owner)).post("/accounts/2fa/authenticate/", {"code": typed})
        assert is_signed_in(client) == is_right
    command("user", "reset", owner.email)
    assert is_signed_in(signing_in(owner))


def test_an_admin_can_require_two_factor(admin, owner):
    admin.page.post("/admin/registration/", {"mode": "open", "two_factor": "admins"})
    assert is_signed_in(owner.page)
    client = signing_in(admin)
    assert client.get("/admin/people/").url == "/accounts/2fa/totp/activate/"
    assert not is_signed_in(client)
    set_up_two_factor(client)
    client.post("/accounts/2fa/totp/deactivate/")
    client.post("/admin/registration/", {"mode": "open", "two_factor": "everyone"})
    assert is_signed_in(client)
    assert not is_signed_in(owner.page)
    assert owner.status("GET", "me/") == 200
