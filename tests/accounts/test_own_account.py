import re

from django.test import Client

from accounts.models import ApiToken
from tests.support.portal import work


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(owner):
    secret = re.search(r"cyc_[\w-]+", owner.submits("/settings/tokens/", name="Script"))[0]
    assert secret not in owner.sees("/settings/tokens/") + str(list(ApiToken.objects.values()))
    script = Client(headers={"Authorization": f"Bearer {secret}"})
    assert script.get("/api/v1/me/").json()["id"] == owner.id
    owner.submits(f"/settings/tokens/{ApiToken.objects.get(name='Script').pk}/revoke/")
    assert script.get("/api/v1/me/").status_code == 401


def test_tokens_through_the_api_are_their_owners_alone(owner, stranger):
    assert owner.status("POST", "me/tokens/", {"name": "Script"}) == 403
    made = owner.page.post("/api/v1/me/tokens/", {"name": "Script"}, "application/json").json()
    assert made["token"].startswith("cyc_")
    assert all("token" not in listed for listed in owner.list("me/tokens/"))
    assert stranger.status("DELETE", f"me/tokens/{made['id']}/") == 404
    assert owner.status("DELETE", f"me/tokens/{made['id']}/") == 204


def test_contact_details_are_private_unless_shared(owner, stranger):
    details = {"phone": "555 0101", "fax": "555 0102", "postal_address": "1 Harbour Road"}
    owner.submits("/settings/", full_name="Owner", affiliation="Example University", **details)
    assert stranger.page.get(f"/people/{owner.id}/").status_code == 404
    owner.call("PATCH", "me/", {"discoverable": True})
    page = stranger.sees(f"/people/{owner.id}/")
    assert "Example University" in page
    assert not any(detail in page for detail in [*details.values(), owner.email])
    owner.call("PATCH", "me/", {"shares_contact": True})
    page = stranger.sees(f"/people/{owner.id}/")
    assert all(detail in page for detail in [*details.values(), owner.email])


def test_an_orcid_is_checked_and_stored_bare(owner):
    for typed in "https://orcid.org/0000-0002-1694-233x/", "000000021694233X":
        assert owner.call("PATCH", "me/", {"orcid": typed})["orcid"] == "0000-0002-1694-233X"
    assert owner.status("PATCH", "me/", {"orcid": "0000-0002-1694-2330"}) == 400


def test_nobody_makes_themselves_an_admin(owner):
    assert not owner.call("PATCH", "me/", {"is_admin": True})["is_admin"]
    assert owner.status("PATCH", f"accounts/{owner.id}/", {"is_admin": True}) == 403


def test_the_pages_for_address_and_password_open(owner):
    assert "sends no e-mail yet" in owner.sees("/accounts/email/")
    assert "Current password" in owner.sees("/accounts/password/change/")


def test_a_new_address_counts_once_it_is_confirmed(owner, smtp):
    page = owner.submits("/accounts/email/", email="new@example.org", action_add="")
    assert "To change to <strong>new@example.org" in page
    work()
    link = smtp.link_for("new@example.org")
    assert smtp.to("new@example.org")[0]["Subject"] == "[Cyclades] Confirm your address"
    assert "Is new@example.org the address of Owner?" in owner.sees(link)
    owner.submits(link)
    assert "sign in with <strong>new@example.org" in owner.sees("/accounts/email/")


def test_a_forgotten_password_is_replaced_through_the_mailed_link(owner, smtp):
    visitor, new = Client(), "another long password"
    visitor.post("/accounts/password/reset/", {"email": owner.email})
    work()
    form = visitor.get(smtp.link_for(owner.email)).url
    assert "New password, again" in visitor.get(form).text
    done = visitor.post(form, {"password1": new, "password2": new}, follow=True)
    assert "Your password is changed" in done.text
    assert Client().login(email=owner.email, password=new)
