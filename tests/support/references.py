"""Reads a folder's references through each interface that shows or exports them."""

import html
import re

from django.test import Client

from bibliography.formats import reading
from catalog.models import Archive
from tests.support.bibliographies import exported

FORMATS = ("bibtex", "ris", "csl-json", "csv")


def offer_archives(*names):
    """Offer the named archives without sign-in, or all of them."""
    archives = Archive.objects.filter(is_private=False)
    (archives.filter(name__in=names) if names else archives).update(is_offered=True)


def parse_entries(text):
    has_entries = "@" in text or not text.lstrip().startswith("%")
    return reading.read(text.encode()).entries if text.strip() and has_entries else []


def get_link_text(person, folder):
    return Client().get(person.call("PUT", f"folders/{folder}/bib-link/")["url"]).text


def get_titles_by_key(text):
    return {entry.key: entry.csl["title"] for entry in parse_entries(text)}


def get_link_titles(person, folder):
    return get_titles_by_key(get_link_text(person, folder))


def find_item(person, folder, title):
    [item] = [each for each in person.list(f"folders/{folder}/items/") if each["title"] == title]
    return item["id"]


def get_description(person, item):
    return person.call("GET", f"items/{item}/description/")["csl"]


def correct_item(person, item, **changes):
    changes = {name.replace("_", "-"): value for name, value in changes.items()}
    person.call(
        "PUT", f"items/{item}/description/", {"csl": get_description(person, item) | changes}
    )


def get_cited_bibtex(person, item):
    page = html.unescape(person.sees(f"/items/{item}/citations/"))
    return re.search(r"@\w+\{.*?\n\}", page, re.DOTALL)[0]


def assert_interfaces_agree(person, top, item):
    """Return the description, once the page, Cite, each export and the link of `top` have it."""
    description = get_description(person, item)
    key = description["citation-key"]
    names = "title", "author", "issued", "type", "container-title", "volume", "DOI"
    expected = {name: description.get(name) for name in names}
    texts = {to: exported(person, top, to, subfolders=True) for to in FORMATS}
    texts |= {"link": get_link_text(person, top), "cite": get_cited_bibtex(person, item)}
    for source, text in texts.items():
        [entry] = [entry for entry in parse_entries(text) if entry.key == key]
        assert {name: entry.csl.get(name) for name in names} == expected, source
    shown = person.call("GET", f"items/{item}/")
    year = description.get("issued", {}).get("date-parts", [[None]])[0][0]
    assert (shown["title"], shown["record"]["title"], shown["record"]["year"]) == (
        description["title"],
        description["title"],
        year,
    )
    page = html.unescape(person.sees(f"/items/{item}/"))
    assert description["title"] in page
    assert description.get("container-title", "") in page
    return description
