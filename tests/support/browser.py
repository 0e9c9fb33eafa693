import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.people import PASSWORD

TIMEOUT_MS = 120_000  # Loading the sample library takes over 30 s on a busy machine.
expect.set_options(timeout=TIMEOUT_MS)


# Not for the whole run: Playwright's event loop would make Django refuse database calls.
@pytest.fixture
def chromium():
    names = "chromium", "chromium-browser", "google-chrome"
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=program, args=[only_loopback])


@pytest.fixture
def browser_page(chromium):
    """Opens a page with cookies of its own. A script error or a blocked resource fails the test."""
    problems = []

    def open_page(**options):
        page = chromium.new_context(**options).new_page()
        page.set_default_timeout(TIMEOUT_MS)
        page.on("pageerror", problems.append)
        page.on(
            "console", lambda line: "Content Security" in line.text and problems.append(line.text)
        )
        page.on("response", lambda reply: reply.status >= 500 and problems.append(reply.url))
        page.on("dialog", lambda dialog: dialog.accept())
        return page

    yield open_page
    assert problems == []


def press(page, name, **options):
    page.get_by_role("button", name=name, **options).first.click()


def follow(page, name, **options):
    page.get_by_role("link", name=name, **options).first.click()


def choose_password(page, link, name=None, email=None):
    page.goto(link)
    for label, value in ("Full name", name), ("E-mail address", email), ("Password", PASSWORD):
        if value:
            page.get_by_label(label).fill(value)
    press(page, "Continue")


def add_latency(page, milliseconds):
    """Delay every response to the page's requests."""
    conditions = {"latency": milliseconds, "downloadThroughput": -1, "uploadThroughput": -1}
    devtools = page.context.new_cdp_session(page)
    devtools.send("Network.enable")
    devtools.send("Network.emulateNetworkConditions", {"offline": False, **conditions})
