"""Parses the responses of doi.org and of arXiv's API."""

import re

import orjson
from lxml import etree

from bibliography import identifiers
from bibliography.formats import csl_json
from bibliography.formats.dates import parse_date
from bibliography.formats.entries import Entry
from bibliography.formats.fields import distinct, finish, storable
from bibliography.names import parse_name
from core.errors import Refused
from core.text import plain_text

_NAMESPACES = {"a": "http://www.w3.org/2005/Atom", "x": "http://arxiv.org/schemas/atom"}
_SPRINGER_CHAPTER_DOI = re.compile(r"(10\.1007/[\dx-]{10,17})_\d+(?:-\d+)?")


def parse_doi_response(body: bytes) -> Entry:
    try:
        item = storable(orjson.loads(body))
    except orjson.JSONDecodeError:
        raise Refused("doi.org did not answer with a description of the work.") from None
    item = next(csl_json.unwrapped(item), None)
    entry = csl_json.to_entry(item, is_from_registry=True) if type(item) is dict else Entry({})
    if "title" not in entry.csl:
        raise Refused("doi.org's description of the work has no title.")
    entry.csl.pop("source", None)
    # The unmodelled fields are the registry's administrative data.
    return Entry(entry.csl, keywords=entry.keywords)


def get_missing_book_doi(chapter: Entry) -> str:
    """Return the DOI of the book, if doi.org named only the series of a Springer `chapter`."""
    match = _SPRINGER_CHAPTER_DOI.fullmatch(chapter.csl.get("DOI", ""))
    return match[1] if match and "container-title" not in chapter.csl else ""


def add_book_fields(chapter: Entry, book: Entry) -> None:
    chapter.csl["container-title"] = book.csl["title"]
    for variable in "editor", "volume", "edition":
        if variable in book.csl:
            chapter.csl.setdefault(variable, book.csl[variable])


def parse_arxiv_response(body: bytes) -> dict[str, Entry]:
    """Return the entries by identifier, in the form "arxiv:2101.00001"."""
    try:
        feed = etree.fromstring(body, etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError:
        raise Refused("arXiv's answer is broken or cut short.") from None
    if feed.tag != f"{{{_NAMESPACES['a']}}}feed":
        raise Refused("arXiv did not answer with a list of papers.")
    entries = {}
    for element in feed.iterfind("a:entry", _NAMESPACES):
        arxiv_id = identifiers.parse_arxiv_id(element.findtext("a:id", "", _NAMESPACES))
        if arxiv_id and (entry := _build_arxiv_entry(arxiv_id, element)).csl.get("title"):
            entries[f"arxiv:{arxiv_id}"] = entry
    return entries


def _build_arxiv_entry(arxiv_id: str, element: etree._Element) -> Entry:
    def get_text(path: str) -> str:
        return plain_text(element.findtext(path, "", _NAMESPACES))

    names = element.iterfind("a:author/a:name", _NAMESPACES)
    csl = {
        "type": "article",
        "title": get_text("a:title"),
        "author": [*filter(None, (parse_name(name.text or "") for name in names))],
        "issued": parse_date(get_text("a:published")),
        "abstract": get_text("a:summary"),
        "publisher": "arXiv",
        "number": f"arXiv:{arxiv_id}",
        "DOI": identifiers.build_arxiv_doi(arxiv_id),  # The feed's DOI is the published version's.
        "URL": f"https://arxiv.org/abs/{arxiv_id}",
    }
    publication = {
        "doi": identifiers.find_doi(get_text("x:doi")),
        "journal_ref": get_text("x:journal_ref"),
    }
    publication = {name: value for name, value in publication.items() if value}
    categories = element.iterfind("a:category", _NAMESPACES)
    subjects = distinct(category.get("term", "") for category in categories)
    return Entry(
        finish(csl), keywords=subjects, extra={"arxiv": publication} if publication else {}
    )
