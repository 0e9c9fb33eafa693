"""Turns a stored description into the input that citation styles expect."""

import re
from functools import cache
from typing import Any

from pylatexenc.latex2text import LatexNodes2Text

from bibliography.formats import fields, tex_reading
from bibliography.formats.entries import Csl
from bibliography.names import expand_initials

_UNCITED_VARIABLES = {"abstract", "references"}
_VERBATIM_VARIABLES = {"type", "DOI", "URL", "ISBN", "ISSN", "language", "page"}
# Such as e1234, R15052, 04DH06, 043102 or 195202. No journal has 100,000 pages.
_ARTICLE_NUMBER = re.compile(r"e[a-z]*\.?\d+|[A-Z]\d{5,}|\d\d[A-Z]{1,2}\d\d+|0\d{3,}|\d{6,}")
_TEX_MARKUP = re.compile(r"\\[^\s\d]|[_^]\{")
_SCRIPT_BRACES = re.compile(r"[_^]\{([^{}]*)\}")
_SCRIPT_MARK = re.compile(r"[_^](?=\w)")


def prepare_entry(description: Csl, *, prints_article_numbers: bool) -> Csl:
    """`prints_article_numbers` says whether the style prints a journal article's `number`."""
    variables = description.keys() & fields.VARIABLES - _UNCITED_VARIABLES
    entry = {name: value for name in variables if (value := fields.tidy(name, description[name]))}
    for name, value in entry.items():
        if name in fields.NAMES:
            entry[name] = [expand_initials(person) for person in value]
        elif name in fields.DATES:
            entry[name] = _simplify_date(value)
        elif isinstance(value, str) and name not in _VERBATIM_VARIABLES:
            entry[name] = _curl_quotes(_replace_tex(value))
    entry.setdefault("type", "document")
    first_page, _, last_page = entry.get("page", "").partition("-")
    if first_page and first_page == last_page:
        entry["page"] = first_page
    for name in entry.keys() & {"volume", "issue"}:
        entry[name] = re.sub(r"(?<=\d)-(?=\d)", "–", entry[name])
    if "number" in entry:  # The style adds its own label.
        entry["number"] = re.sub(r"(?i)^n[or]\. ?(?=\w)", "", entry["number"])
    if entry["type"] == "article-journal":
        _place_article_number(entry, prints_article_numbers)
    if entry["type"] == "book" and "collection-title" in entry and "volume" in entry:
        # BibTeX and Crossref give a book's number in its series as the volume.
        entry.setdefault("collection-number", entry.pop("volume"))
    if entry["type"] == "thesis":
        entry.setdefault("genre", "Thesis")
    if "language" in entry:
        entry["language"] = entry["language"].lower()
    if entry.get("edition") == "1":
        del entry["edition"]
    return entry


def _simplify_date(date: dict[str, Any]) -> dict[str, Any]:
    """citeproc-py fails on seasons and on ranges within a year, so those give their start."""
    if "date-parts" not in date:
        return date
    start, end = date["date-parts"][0], date["date-parts"][-1]
    parts = [start] if start[0] == end[0] else [start[:1], end[:1]]
    return {"date-parts": parts, "circa": bool(date.get("circa"))}


def _place_article_number(entry: Csl, prints_article_numbers: bool) -> None:
    page = entry.get("page", "")
    if page and (page == entry.get("number") or _ARTICLE_NUMBER.fullmatch(page)):
        entry["number"] = entry.pop("page")
    if "number" in entry and not prints_article_numbers:
        entry.setdefault("page", entry.pop("number"))


def _replace_tex(text: str) -> str:
    text = tex_reading.single_dollars(text)
    text = re.sub(tex_reading.MATHS, lambda formula: _convert_formula(formula[0]), text)
    if not _TEX_MARKUP.search(text):
        return text
    return tex_reading.from_tex(
        _SCRIPT_BRACES.sub(lambda script: _convert_formula(f"${script[0]}$"), text)
    )


def _convert_formula(formula: str) -> str:
    """A script without a Unicode form is put on the line."""
    text = tex_reading.from_tex(formula)
    if not text.startswith("$"):
        return text
    text = text.replace("\\mbox", "\\text")  # pylatexenc drops the content of \mbox.
    return _SCRIPT_MARK.sub("", _get_tex_converter().latex_to_text(text)).strip() or formula


@cache
def _get_tex_converter() -> LatexNodes2Text:
    return LatexNodes2Text()


def _curl_quotes(text: str) -> str:
    text = re.sub(r'"([^"]+)"', r"“\1”", text)
    text = re.sub(r"(?<!\w)'([^']+)'(?!\w)", r"“\1”", text)
    return text.replace("'", "’")
