"""axe-core on every page that has an access rule, so that a new page cannot escape it.

Loading each page from a server takes minutes. So Django's test client renders them all, and they
take turns in one document that has the stylesheet and axe.
"""

import re
from pathlib import Path

import pytest
from django.contrib.staticfiles import finders
from django.http import HttpResponse
from django.test import Client

from tests.access.rules import RULES
from tests.access.rules.accounts import ALLAUTH
from tests.access.test_routes import SECRET, World
from tests.support.portal import stock, work

AXE = Path(__file__).parents[1] / "support/vendor/axe-core/axe.min.js"
ORIGIN, REFERENCE, SCHEMA = "http://127.0.0.1", "/api/v1/docs/", "/api/v1/schema/"
WCAG = {"type": "tag", "values": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]}
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 320, "height": 640}
# After the whole standard, only the rules that colour or width can change are run again.
VIEWS = {
    "light": ("light", DESKTOP, WCAG),
    "dark": ("dark", DESKTOP, ["color-contrast", "link-in-text-block"]),
    "phone": ("light", PHONE, ["scrollable-region-focusable", "button-name", "link-name"]),
}
SHOW = """([html, view]) => {
    const next = new DOMParser().parseFromString(html, "text/html");
    [document.title, document.documentElement.lang] = [next.title, next.documentElement.lang];
    // The frame is most of a page, and is checked only where it differs.
    for (const token of next.querySelectorAll("[name=csrfmiddlewaretoken]")) token.remove();
    window.seen ??= new Set();
    for (const part of next.querySelectorAll(".bar, .side, dialog")) {
        if (seen.has(view + part.outerHTML)) part.replaceChildren();
        else seen.add(view + part.outerHTML);
    }
    document.body.replaceWith(next.body);
    for (const each of document.querySelectorAll("details:not(.menu)")) each.open = true;
}"""
VIOLATIONS = """async (runOnly) => {
    const options = { runOnly, resultTypes: ["violations"], preload: false, selectors: false };
    const { violations } = await axe.run(options);
    const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)}`);
    const isTooWide = document.documentElement.scrollWidth > innerWidth;
    return isTooWide ? [...found, "the page scrolls sideways"] : found;
}"""


def addresses(world):
    for route, rule in RULES.items():
        if (allowed := rule.get("GET")) and not route.startswith("api/"):
            ids = world.ids | {k: world.ids[v.strip("{}")] for k, v in rule.get("ids", {}).items()}
            people = "anonymous", "manager", "member", "admin"
            yield next(who for who in people if who in allowed), route, ids
    for route in sorted(ALLAUTH):
        yield from ((who, f"accounts/{route}", world.ids) for who in ("anonymous", "member"))
    for route in (
        *("search/?q=tides", "search/?q=nothing", f"search/folders/?q={SECRET}", "no-such-page/"),
        *("folders/<root>/", "items/<typed>/", "items/<query>/", "folders/<root>/settings/"),
    ):
        yield "manager", route, world.ids
    yield "member", "", world.ids


def pages_by_address(world):
    found = {}
    for who, route, ids in addresses(world):
        client = Client() if who == "anonymous" else world.people[who].page
        path = "/" + re.sub(r"<(\w+)>", lambda name, ids=ids: str(ids[name[1]]), route)
        reply = client.get(path)
        assert reply.status_code < 400 or route not in RULES, path
        if reply["Content-Type"].startswith("text/html") and reply.status_code != 302:
            found[f"{path} for {who}"] = reply.text
    return found


def pages_after_actions(world):
    manager, ids, private = world.people["manager"].page, world.ids, world.private_ids
    folder = f"/folders/{ids['folder_id']}"
    moved = {"action": "move", "items": private["item_id"], "to": ids["root"]}
    replies = {
        "More people will see this": manager.post(f"/folders/{private['root']}/selection/", moved),
        "Two versions": manager.post(f"{folder}/settings/", {"name": "New", "version": 9}),
        "That cannot be done": manager.post(f"{folder}/selection/", {"action": "delete"}),
        "A DOI looks like": manager.post(f"{folder}/type-in/", {"DOI": "wrong"}),
    }
    assert [words for words, reply in replies.items() if words not in reply.text] == []
    return {words: reply.text for words, reply in replies.items()}


@pytest.fixture
def pages(db):
    world = World("http://127.0.0.1/unused")
    stock(*({"title": f"Moons and tides {year}", "date": str(year)} for year in (2020, 2021)))
    world.people["manager"].recommended(world.ids["folder_id"])
    work()
    found = pages_by_address(world) | pages_after_actions(world)
    folder = found[f"/folders/{world.ids['folder_id']}/ for manager"]
    found["Menus"] = folder.replace('class="menu"', 'class="menu" open', 1).replace(
        'name="items"', 'name="items" checked'
    )
    found["Shortcuts"] = folder.replace("<dialog", "<dialog open")
    frame = '<html lang="en"><title>A fragment</title><main>'
    return {name: html if "<html" in html else frame + html for name, html in found.items()}


@pytest.fixture
def replies(db):
    """The API reference is drawn by its scripts, so it is loaded whole."""
    found = {path: Client().get(path) for path in (REFERENCE, SCHEMA)}
    blank = HttpResponse('<!doctype html><link rel="stylesheet" href="/static/cyclades.css">')
    return found | {"/": blank}


def serve(replies, route):
    path = route.request.url.removeprefix(ORIGIN)
    if reply := replies.get(path):
        route.fulfill(content_type=reply["Content-Type"], body=reply.content)
    else:
        route.fulfill(path=finders.find(path.removeprefix("/static/")))


@pytest.mark.browser
def test_axe_reports_nothing_on_any_page_light_dark_or_narrow(pages, replies, browser_page):
    page, problems = browser_page(), []
    page.route("**", lambda route: serve(replies, route))
    page.add_init_script(path=AXE)
    page.goto(ORIGIN + REFERENCE)
    page.get_by_role("heading", name="Cyclades API").wait_for()
    problems += [f"{REFERENCE}: {each}" for each in page.evaluate(VIOLATIONS, WCAG)]

    page.goto(ORIGIN)
    for view, (scheme, size, rules) in VIEWS.items():
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(size)
        for name, html in pages.items():
            page.evaluate(SHOW, [html, view])
            problems += [f"{name}, {view}: {each}" for each in page.evaluate(VIOLATIONS, rules)]
    assert len(pages) > 80
    assert not problems, "\n".join(problems)

    page.evaluate(SHOW, ['<html lang="en"><title>Faulty</title><input>', ""])
    assert page.evaluate(VIOLATIONS, WCAG) == ["label: <input>"]
