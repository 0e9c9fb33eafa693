"""Quick successive actions over a connection with latency, and a sign-in that expires."""

import pytest
from playwright.sync_api import expect

from tests.support import topics
from tests.support.browser import add_latency, choose_password, press
from tests.support.people import PASSWORD
from tests.support.waiting import eventually

pytestmark = pytest.mark.browser

EMAIL = "reader@example.org"


@pytest.fixture
def page(install, browser_page):
    install.serve()
    page = browser_page()
    choose_password(page, install.first_admin_link(), "Keen Reader", EMAIL)
    page.wait_for_load_state()
    return page


@pytest.fixture
def api(install, page):
    """Calls the API with the page's cookies."""

    def call_api(method, route, body=None):
        cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
        response = page.request.fetch(
            f"{install.url}/api/v1/{route}",
            method=method,
            data=body,
            headers={"X-CSRFToken": cookies["csrftoken"]},
        )
        assert response.ok, response.text()
        return response.json()

    return call_api


def test_each_decision_is_applied_once_and_in_order(install, archive, page, api):
    topics.publish(archive)
    install.run("archive", "add", "Example", archive.url, "--delay", 0)
    install.run("harvest")
    folder_id = api("POST", "folders/", {"name": "Eruptions"})["id"]
    seed = api("GET", "records/?q=magma")["results"][0]
    item_id = api("POST", f"folders/{folder_id}/items/", {"record": seed["id"]})["id"]

    def get_decisions():
        items = api("GET", f"folders/{folder_id}/items/")["results"]
        dismissals = api("GET", f"folders/{folder_id}/dismissals/")["results"]
        filed_titles = {item["title"] for item in items} - {seed["title"]}
        return filed_titles, {record["title"] for record in dismissals}

    page.goto(f"{install.url}/folders/{folder_id}/")
    panel = page.get_by_role("complementary", name="Recommendations")
    links, notice = panel.locator(".title a"), panel.get_by_role("status")
    expect(links).to_have_count(9)
    expect(panel.get_by_text("Updating")).to_be_hidden()
    titles = links.all_inner_texts()
    add_latency(page, 400)

    page.keyboard.type("rf")
    expect(panel.get_by_text("Updating").or_(notice).first).to_be_visible()
    page.keyboard.type("x")
    expect(notice).to_contain_text(f"Dismissed “{titles[1]}”.")
    press(notice, "Undo")
    expect(notice).to_have_text(f"“{titles[1]}” is no longer dismissed.", use_inner_text=True)
    assert get_decisions() == ({titles[0]}, set())
    expect(links).to_have_text(titles[1:])

    page.keyboard.type("rxfxfuuxff", delay=170)  # The panel is redrawn among these keys.
    expect(notice).to_contain_text(f"Filed “{titles[7]}”.")
    filed_titles = {titles[index] for index in (0, 2, 6, 7)}
    assert get_decisions() == (filed_titles, {titles[1], titles[5]})
    expect(links).to_have_text([titles[3], titles[4], titles[8]])
    assert api("GET", "trash/")["results"] == []

    page.route("**/triage/", lambda route: route.abort())
    page.keyboard.type("rx")
    expect(page.get_by_text("The portal cannot be reached.")).to_be_visible()
    expect(links).to_have_text([titles[3], titles[4], titles[8]])

    page.goto(f"{install.url}/items/{item_id}/")
    add_latency(page, 400)
    for name in "Rate 2", "Mark read", "Rate 5":
        press(page, name)
    expect(page.get_by_role("button", name="Rate 5")).to_have_attribute("aria-pressed", "true")
    expect(page.get_by_role("button", name="Read", exact=True)).to_be_visible()


def test_a_form_is_sent_once_and_its_text_outlasts_the_sign_in(install, page, api):
    folder_id = api("POST", "folders/", {"name": "Reading"})["id"]
    item_id = api("POST", f"folders/{folder_id}/items/", {"url": "https://example.org/"})["id"]
    item_url = f"{install.url}/items/{item_id}/"

    def get_annotations():
        return [row["text"] for row in api("GET", f"items/{item_id}/annotations/")["results"]]

    page.goto(item_url)
    add_latency(page, 400)
    page.locator("textarea[name=text]").fill("First")
    page.locator("textarea[name=text]").evaluate(
        "({form}) => { form.requestSubmit(); setTimeout(() => form.requestSubmit(), 200); }"
    )
    expect(page.locator(".prose")).to_have_text(["First"])
    add_latency(page, 0)

    page.locator("textarea[name=text]").last.fill("A long <b>reply</b>")
    page.context.clear_cookies(name="sessionid")
    press(page, "Rate 3")
    expect(page.get_by_text("Your sign-in has expired.")).to_be_visible()
    press(page, "Annotate")
    expect(page.get_by_text("so nothing was sent")).to_be_visible()
    page.get_by_label("E-mail address").fill(EMAIL)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    expect(page).to_have_url(item_url)
    page.reload()
    expect(page.get_by_label("Your unsent text")).to_have_value("A long <b>reply</b>")
    assert get_annotations() == ["First"]
    press(page, "Send it now")
    eventually(lambda: len(get_annotations()) > 1)
    expect(page.locator(".prose")).to_have_count(2)
    expect(page.get_by_label("Your unsent text")).to_have_count(0)
    assert get_annotations() == ["First", "A long <b>reply</b>"]
