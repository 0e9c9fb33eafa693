from urllib.parse import parse_qs, urlencode, urlsplit

from django.test import Client


def test_a_post_leads_back_to_the_page_of_its_form(owner):
    item_id = owner.link(owner.folder("Reading"))
    page = f"http://testserver/items/{item_id}/"
    response = Client().post(f"/items/{item_id}/rate/", {"value": 3}, headers={"Referer": page})
    assert parse_qs(urlsplit(response.url).query)["next"] == [page]
    assert "nothing was sent" in Client().get(response.url).text
    assert owner.page.get(response.url).url == page


def test_a_poll_gets_a_message_and_no_redirect(db):
    response = Client().get("/search/hints/?q=a%20b", headers={"HX-Request": "true"})
    assert (response.status_code, response.get("HX-Redirect")) == (401, None)
    assert "sign-in has expired" in response.text


def test_opening_the_address_of_a_form_explains_what_to_do(owner):
    response = owner.page.get("/search/save/")
    assert (response.status_code, response["Allow"]) == (405, "POST")
    assert "only receives forms" in response.text


def test_a_form_returns_to_a_page_with_a_very_long_query(owner):
    folder_id, query = owner.folder("Reading"), "я" * 1_999
    page = "http://testserver/search/?" + urlencode({"q": query, "creator": query})
    form = {"folder": folder_id, "query": query}
    assert owner.page.post("/search/save/", form, headers={"Referer": page}).url == page
    anonymous_response = Client().post("/search/save/", form, headers={"Referer": page})
    assert parse_qs(urlsplit(anonymous_response.url).query)["next"] == ["http://testserver/search/"]
