import pytest
from playwright.sync_api import expect

from tests.support.bibliographies import LIBRARY, REEFS
from tests.support.browser import choose_password, follow, press

AS_DROPPED = """text => {
    const dropped = new DataTransfer();
    dropped.items.add(new File([text], "library.bib"));
    return dropped;
}"""


@pytest.mark.browser
def test_a_library_that_is_dropped_on_a_folder_is_previewed_imported_and_cited(
    install, browser_page
):
    library = LIBRARY.replace("Sea Letters", r"Sea $\frac{\gamma}{2}$ Letters")
    install.serve()
    page = browser_page(permissions=["clipboard-read", "clipboard-write"])
    choose_password(page, install.first_admin_link(), "Ada", "ada@example.org")
    follow(page, "Home")
    expect(page.get_by_text("Nothing filed here yet")).to_be_visible()
    page.dispatch_event("main", "drop", {"dataTransfer": page.evaluate_handle(AS_DROPPED, library)})
    press(page, "Import into")
    expect(page.get_by_text("Done")).to_be_visible()
    follow(page, "Open the folder")
    follow(page, REEFS)
    page.get_by_text("Cite", exact=True).click()
    press(page, "Copy APA")
    expect(page.get_by_text("Copied.")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()").startswith(
        "Naxos, A., & Paros, B. (2020)."
    )
    press(page, "Copy BibTeX")
    expect(page.get_by_text("Copied.").last).to_be_visible()
    bibtex = page.evaluate("navigator.clipboard.readText()")
    assert bibtex.startswith("@article{naxos20,\n  author")
    assert r"journal = {Sea $\frac{\gamma}{2}$ Letters}" in bibtex
    expect(page.locator(".citation .katex")).to_have_count(0)
