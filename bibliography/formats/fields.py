"""The CSL variables, and the one form that each value has whichever format it came from."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from bibliography.formats.dates import tidy_date
from bibliography.formats.entries import Csl
from bibliography.identifiers import find_doi
from bibliography.names import tidy_name
from core.text import plain_text

MAX_DEPTH = 20

TYPES = frozenset(
    """article article-journal article-magazine article-newspaper bill book broadcast chapter
    classic collection dataset document entry entry-dictionary entry-encyclopedia event figure
    graphic hearing interview legal_case legislation manuscript map motion_picture musical_score
    pamphlet paper-conference patent performance periodical personal_communication post
    post-weblog regulation report review review-book software song speech standard thesis treaty
    webpage""".split()
)
NAMES = frozenset(
    """author chair collection-editor compiler composer container-author contributor curator
    director editor editorial-director executive-producer guest host illustrator interviewer
    narrator organizer original-author performer producer recipient reviewed-author script-writer
    series-creator translator""".split()
)
DATES = frozenset("accessed available-date event-date issued original-date submitted".split())
TEXTS = frozenset(
    """abstract archive archive_collection archive_location archive-place authority call-number
    chapter-number collection-number collection-title container-title container-title-short
    dimensions division DOI edition event-place event-title genre ISBN ISSN issue jurisdiction
    language medium number number-of-pages number-of-volumes original-publisher
    original-publisher-place original-title page page-first part-number part-title PMCID PMID
    printing-number publisher publisher-place references reviewed-genre reviewed-title scale
    section source status supplement-number title title-short URL version volume
    volume-title""".split()
)
VARIABLES = NAMES | DATES | TEXTS | {"type"}

# The first of these that a database's own name for a type holds decides.
_TYPE_WORDS = {
    "preprint": "article", "posted": "article", "conference": "paper-conference",
    "proceeding": "paper-conference", "thesis": "thesis", "dissertation": "thesis",
    "chapter": "chapter", "section": "chapter", "part": "chapter", "incollection": "chapter",
    "book article": "chapter", "government": "report", "unpublished": "manuscript",
    "encyclop": "entry-encyclopedia", "dictionary": "entry-dictionary", "entry": "entry",
    "magazine": "article-magazine", "newspaper": "article-newspaper", "blog": "post-weblog",
    "journal": "article-journal", "article": "article-journal", "review": "article-journal",
    "book": "book", "monograph": "book", "report": "report", "web": "webpage",
    "dataset": "dataset", "software": "software", "program": "software", "patent": "patent",
    "standard": "standard", "presentation": "speech", "manuscript": "manuscript",
    "film": "motion_picture", "video": "motion_picture",
}  # fmt: skip
_DOI_LINK = re.compile(r"https?://(?:dx\.|www\.)?doi\.org/", re.IGNORECASE)
_LINK = re.compile(r"(?:https?://|ftp://|www\.)\S+", re.IGNORECASE)
_DASH = re.compile(r" ?(?:[-‐‑‒–—−] ?)+")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def _link(text: str) -> str:
    """A path on someone's computer is no address."""
    match = _LINK.match(text.strip())
    return match[0].rstrip(";") if match else ""


def _pages(text: str) -> str:
    return _DASH.sub("-", plain_text(text))


_CLEANERS: dict[str, Callable[[str], str]] = {"DOI": find_doi, "URL": _link, "page": _pages}


def clean(variable: str, text: str) -> str:
    return _CLEANERS.get(variable, plain_text)(text)


def take(fields: dict[str, list[str]], table: Mapping[str, Iterable[str]]) -> Csl:
    """Moves the first usable value for each variable out of `fields`."""
    csl: Csl = {}
    for variable, names in table.items():
        for name in names:
            if fields.get(name) and (value := clean(variable, fields[name][0])):
                csl[variable] = value
                del fields[name][0]
                break
    return csl


def take_first(fields: dict[str, list[str]], *names: str) -> str:
    return next((fields[name].pop(0) for name in names if fields.get(name)), "")


def left_over(form: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    """As `Entry.extra` holds them."""
    kept = {name: value for name, value in fields.items() if value}
    return {form: kept} if kept else {}


def finish(csl: Csl) -> Csl:
    if "DOI" not in csl and _DOI_LINK.match(csl.get("URL", "")):
        csl["DOI"] = find_doi(csl["URL"])
    return {variable: value for variable, value in csl.items() if value}


def page_range(first: str, last: str) -> str:
    return _pages(f"{first}-{last}" if first and last and "-" not in first else first or last)


def with_subtitle(title: str, subtitle: str) -> str:
    if not subtitle or title.casefold().endswith(subtitle.casefold()):
        return title
    return f"{title.removesuffix(':')}: {subtitle}" if title else subtitle


def type_named(text: str, default: str = "document") -> str:
    text = text.strip().lower()
    if text in TYPES:
        return text
    return next((kind for word, kind in _TYPE_WORDS.items() if word in text), default)


def split_keywords(text: str) -> list[str]:
    return distinct(text.split(";" if ";" in text else ","))


def join_keywords(keywords: list[str]) -> str:
    if any("," in keyword for keyword in keywords):
        return "; ".join(keywords) + ";" * (len(keywords) == 1)
    return ", ".join(keywords)


def distinct(texts: Iterable[str]) -> list[str]:
    return [*filter(None, dict.fromkeys(map(plain_text, texts)))]


def note_text(text: str) -> str:
    """Plain text that keeps its lines. Zotero's notes are HTML."""
    return "\n".join(map(plain_text, text.replace("</p>", "\n").split("\n"))).strip()


def tidy(variable: str, value: Any) -> Any:
    """The value of a CSL variable from any JSON value; empty where it cannot be one."""
    if variable in DATES:
        return tidy_date(value)
    values = value if isinstance(value, list) else [value]
    if variable in NAMES:
        return [*filter(None, map(tidy_name, values))]
    texts = [str(text) for text in values if type(text) in (str, int, float)]
    text = ", ".join(texts if variable in ("ISSN", "ISBN") else texts[:1])
    if variable == "type":
        return "book" if text == "proceedings" else type_named(text)  # Crossref's whole volume.
    return clean(variable, text)


def storable(value: Any, depth: int = 0) -> Any:
    """Parsed JSON that any database and JSON library accepts."""
    if isinstance(value, str):
        return value if value.isprintable() else _UNSTORABLE.sub("", value)
    if depth > MAX_DEPTH:
        return None
    if isinstance(value, dict):
        return {storable(key): storable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [storable(item, depth + 1) for item in value]
    if value is not None and not abs(value) < 2**63:
        return str(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value
