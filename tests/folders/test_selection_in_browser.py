from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import choose_password, press

pytestmark = pytest.mark.browser

CREATE_LIBRARY = """
from accounts.models import User
from exchange import typing_in
from folders import items, tree
user = User.objects.get()
source = tree.create(user, "Source")
tree.create(user, "Target")
for name in "First", "Second":
    tree.create(user, name, parent_id=source.pk)
for index in range(126):
    item = typing_in.add(user, source.pk, {"title": f"Paper {index}"})
    if index < 2:
        items.add_tags(user, item.pk, ["old"])
print(source.pk)
"""


def test_bulk_actions_apply_to_exactly_the_counted_selection(browser_page, install):
    install.serve()
    link = install.run("user", "add", "ada@example.org", "--name", "Ada").strip()
    source_id = int(install.python(CREATE_LIBRARY))
    page = browser_page()
    choose_password(page, link)
    source_url = f"{install.url}/folders/{source_id}/"
    status = page.locator("#selection-status")

    page.goto(f"{source_url}?tag=old")
    page.get_by_label("Select all items").check()
    expect(status).to_have_text("2 items selected")
    press(page, "Delete", exact=True)
    expect(page.get_by_text("Deleted 2 items.")).to_be_visible()

    page.goto(source_url)
    page.get_by_label("Select all items").check()
    page.get_by_label("Select all folders").check()
    expect(status).to_have_text("124 items and 2 folders selected")
    page.get_by_label("Select Second").uncheck()
    page.get_by_label("Select “Paper 120”").uncheck()
    expect(status).to_have_text("123 items and 1 folder selected")
    with page.expect_download() as download:
        press(page, "Export", exact=True)
    assert Path(download.value.path()).read_text().count("Paper ") == 123

    page.get_by_label("Destination").select_option(label="Target")
    press(page, "Move", exact=True)
    expect(page.get_by_text("Moved 123 items and 1 folder to “Target”.")).to_be_visible()
    expect(page.locator("#items .title")).to_have_text(["Paper 120"])
    expect(page.locator("#items .subfolder")).to_contain_text(["Second"])

    page.get_by_label("Select “Paper 120”").check()
    expect(status).to_have_text("1 item selected")
    page.locator("#items li:has(.title)").drag_to(
        page.locator("#items .subfolder"), source_position={"x": 8, "y": 60}
    )
    expect(page.get_by_text("Moved “Paper 120” to “Second”.")).to_be_visible()
