import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import choose_password, follow, press
from tests.support.logs import zebra


@pytest.mark.browser
def test_from_an_uploaded_log_to_a_suggestion_on_the_search_page(install, browser_page, tmp_path):
    (log := tmp_path / "zebra.log").write_bytes(
        zebra([["ebb", "spring tide", "flood"]] * 4 + [["ebb"]] * 4)
    )
    install.serve()
    page = browser_page()
    choose_password(page, install.first_admin_link(), "Ada", "ada@example.org")
    follow(page, "Administration")
    follow(page, "Search logs")
    follow(page, "Load a log")
    page.get_by_label("Log file").set_input_files(log)
    press(page, "Load")
    expect(page.get_by_text("16 searches from")).to_be_visible()
    follow(page, "Mine these logs")
    press(page, "Start the run")
    expect(page.get_by_text("1 community at")).to_be_visible()
    page.get_by_role("slider").press("End")
    expect(page.get_by_text("0 communities at 0.7")).to_be_visible()
    expect(page.get_by_role("slider")).to_be_focused()
    page.get_by_role("slider").fill("4")
    expect(page.get_by_text("1 community at 0.2")).to_be_visible()
    follow(page, "ebb, flood, spring tide")
    expect(page.get_by_role("img", name="The terms")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("slider")).to_have_value("4")
    expect(page.get_by_text("1 community at 0.2")).to_be_visible()
    expect(page.get_by_role("link", name="GraphML")).to_have_attribute("href", re.compile("step=4"))
    press(page, "Publish")
    expect(page.get_by_text("whose threshold is 0.2.")).to_be_visible()
    page.get_by_role("slider").fill("5")
    press(page, "Publish at this threshold")
    expect(page.get_by_text("whose threshold is 0.3.")).to_be_visible()
    expect(page.get_by_text("1 community at 0.3")).to_be_visible()
    follow(page, "ebb, flood, spring tide")
    page.get_by_label("Name", exact=True).fill("Tides")
    press(page, "Make it a portal community")
    expect(page.get_by_role("heading", name="Tides", level=1)).to_be_visible()
    page.goto(install.url)
    search = page.get_by_role("searchbox")
    search.fill("ebb")
    search.press("Enter")
    follow(page, "Add spring tide to the search")
    expect(search).to_have_value('ebb "spring tide"')
    follow(page, "flood", exact=True)
    expect(search).to_have_value("flood")
