import pytest
from playwright.sync_api import expect

from tests.support import topics
from tests.support.browser import choose_password, follow, press
from tests.support.people import PASSWORD
from tests.support.waiting import eventually

pytestmark = pytest.mark.browser


def test_from_registration_to_a_recommendation(browser_page, install, archive, mailbox):
    topics.publish(archive)
    install.mail_through(mailbox)
    install.serve()

    admin = browser_page()
    choose_password(admin, install.first_admin_link(), "First Admin", "admin@example.org")
    follow(admin, "Any other archive")
    admin.get_by_label("OAI-PMH address").fill(archive.url)
    press(admin, "Follow this archive")
    expect(admin.get_by_role("progressbar")).to_be_visible()
    expect(admin.get_by_role("heading", name="Example Repository Current")).to_be_visible()

    reader = browser_page()
    reader.goto(install.url)
    follow(reader, "Make an account")
    reader.get_by_label("Full name").fill("Keen Reader")
    reader.get_by_label("E-mail address").fill("reader@example.org")
    reader.get_by_label("Password").fill(PASSWORD)
    press(reader, "Register")
    reader.goto(eventually(lambda: mailbox.link_for("reader@example.org")))
    press(reader, "Confirm")
    follow(reader, "Back to sign in")

    follow(admin, "People")
    press(admin, "Approve")
    reader.get_by_label("E-mail address").fill("reader@example.org")
    reader.get_by_label("Password").fill(PASSWORD)
    press(reader, "Sign in")

    follow(reader, "Make a folder")
    reader.get_by_label("Name").fill("Eruptions")
    press(reader, "Make the folder")
    expect(reader.get_by_text("Nothing filed here yet")).to_be_visible()
    reader.keyboard.press("/")
    reader.keyboard.type("magma caldera")
    reader.keyboard.press("Enter")
    expect(reader.get_by_role("heading", name="3 results")).to_be_visible()
    reader.wait_for_load_state()
    reader.keyboard.type("jjkf")
    first = reader.locator(".records > li").first
    expect(first.locator(".title a")).to_be_focused()
    press(first, "Remove from Eruptions")
    expect(first.locator(".filed")).to_be_hidden()
    expect(first.locator(":focus")).to_have_count(1)
    reader.keyboard.press("f")
    follow(first, "Eruptions")

    panel = reader.get_by_role("complementary", name="Recommendations")
    expect(panel.get_by_role("heading", level=3)).to_have_count(9)
    expect(panel.get_by_role("listitem").first).to_contain_text("Close to “volcano magma caldera")
    triage_by_keyboard(reader, panel)
    follow(panel, "Collections")
    expect(panel.get_by_role("link", name="Search there")).to_be_visible()
    follow(panel, "Records")
    follow(panel, "volcano")
    document = reader.get_by_role("link", name="Open the document")
    assert document.get_attribute("href").startswith("https://repository.example/volcano/")


def triage_by_keyboard(page, panel):
    links = panel.locator(".title a")
    expect(panel.get_by_text("Updating")).to_be_hidden()
    titles = links.all_inner_texts()
    page.keyboard.type("rf")
    expect(page.locator("#items .title")).to_have_count(2)
    expect(links).to_have_text(titles[1:])
    expect(panel.get_by_text("Updating")).to_be_hidden()
    expect(links).to_have_text(titles[1:])
    expect(links.first).to_be_focused()
    page.keyboard.press("x")
    expect(links).to_have_text(titles[2:])
    expect(links.first).to_be_focused()
    page.keyboard.press("u")
    expect(links).to_have_count(8)
    press(panel, "Not interested")
    expect(links).to_have_count(7)
    expect(panel.get_by_role("button", name="Not interested").first).to_be_focused()
    press(panel, "File")
    expect(links).to_have_count(6)
    expect(panel.get_by_text("Updating")).to_be_hidden()
    press(panel, "Undo")
    expect(links).to_have_count(7)
    expect(page.locator("#items .title")).to_have_count(2)
    expect(panel.get_by_text("Updating")).to_be_hidden()
    press(panel, "Not interested")
    expect(links).to_have_count(6)
    expect(panel.get_by_role("button", name="Not interested").first).to_be_focused()

    page.keyboard.press("?")
    page.get_by_label("Use these shortcuts").uncheck()
    page.keyboard.press("Escape")
    page.keyboard.type("j/")
    expect(panel.get_by_role("button", name="Not interested").first).to_be_focused()


def test_the_sample_on_a_phone_and_the_api_reference(browser_page, install):
    install.serve()
    page = browser_page(viewport={"width": 375, "height": 700}, color_scheme="dark")
    choose_password(page, install.first_admin_link(), "First Admin", "admin@example.org")
    press(page, "Load a sample library")
    expect(page.get_by_text("3,000 records from 3 archives")).to_be_visible()
    press(page, "Folders and pages")
    follow(page, "Communities", exact=True)
    press(page, "Join", exact=True)
    panel = page.get_by_role("complementary", name="Recommendations")
    expect(panel.get_by_role("heading", level=3)).to_have_count(10)
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 375
    press(page, "Remove the sample")
    expect(page.get_by_role("link", name="Fill your library")).to_be_visible()

    page.goto(f"{install.url}/api/v1/docs/")
    expect(page.get_by_role("heading", name="Cyclades API")).to_be_visible()
