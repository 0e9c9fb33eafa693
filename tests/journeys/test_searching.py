import pytest
from playwright.sync_api import expect

from tests.support.browser import choose_password, follow, press

pytestmark = pytest.mark.browser


def test_picking_sets_then_facets_tex_and_completion(browser_page, install, archive):
    archive.put(
        1, sets=["maths"], title=r"On $\alpha^2$ tides for $5 and $10", creator="Naxos, Ada"
    )
    archive.put(
        2, sets=["maths"], title=r"Ho\v{r}ava and L{\'e}vy tides in MoS_{2}", creator="Paros, Jun"
    )
    archive.put(3, sets=["art"], title="Painted tides")
    install.serve()
    page = browser_page()
    choose_password(page, install.first_admin_link(), "First Admin", "admin@example.org")
    follow(page, "Any other archive")
    page.get_by_label("OAI-PMH address").fill(archive.url)
    press(page, "Test it")
    page.get_by_label("All about maths").check()
    press(page, "Follow this archive")
    expect(page.get_by_role("heading", name="Example Repository maths Current")).to_be_visible()

    page.get_by_role("searchbox").fill("tidse")
    page.keyboard.press("Enter")
    follow(page, "tides", exact=True)
    expect(page.get_by_role("heading", name="2 results")).to_be_visible()
    expect(page.locator(".title .katex")).to_have_count(2)
    expect(page.get_by_role("link", name="Hořava and Lévy tides in MoS")).to_be_visible()
    expect(page.get_by_text("for $5 and $10")).to_be_visible()
    follow(page, "Naxos, Ada")
    expect(page.get_by_role("heading", name="1 result", exact=True)).to_be_visible()
    follow(page, "Advanced")
    page.get_by_label("Creator").press_sequentially("jun")
    expect(page.locator("#creators option")).to_have_attribute("value", "Paros, Jun")
    page.get_by_role("searchbox").press_sequentially("paro")
    expect(page.locator("#hints a")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Remove the filter Paros, Jun")).to_be_visible()
