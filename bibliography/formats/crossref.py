"""Corrects the places where Crossref's JSON differs from CSL in meaning."""

import re
from typing import Any

from bibliography.formats.dates import first_parts, tidy_date
from bibliography.formats.fields import tidy

_ABSTRACT_HEADING = re.compile(
    r"\s*<(?:jats:)?title>\s*(?:abstract|summary)\W{0,3}</(?:jats:)?title>", re.IGNORECASE
)
# "Abstract algebra is" and "Abstract Meaning Representation" start with a word of the text.
_ABSTRACT_LABEL = re.compile(
    r"^(?:(?:ABSTRACT|SUMMARY)(?:\s*[:.–—-]\s*|\s+|(?=[A-Z][a-z]|A ))"
    r"|(?:Abstract|Summary)(?:\s*[:.–—]\s*| - )"
    r"|Abstract ?(?!(?:Meaning|Syntax|State|Data|Interpretation|Expressionis\w+)\b)(?=[A-Z]))"
)
_SERIES_TITLE = re.compile(
    r"\b(?:series|lecture notes|methods in|advances in|studies in|communications in)\b", re.I
)
_CHAPTER_TYPES = ("book-chapter", "book-section", "book-part", "chapter")
_BOOK_TYPES = ("book", "monograph", "edited-book", "reference-book", "proceedings")
_DATE_FIELDS = (
    *("issued", "published", "published-print", "published-online", "published-other"),
    *("posted", "approved"),
)
# These get their DOI on publication, whereas an article may get it decades later.
_BORN_DIGITAL_TYPES = ("dataset", "posted-content", "component", "peer-review")


def normalize_crossref_fields(fields: dict[str, Any]) -> None:
    if isinstance(abstract := fields.get("abstract"), str):
        fields["abstract"] = _strip_abstract_heading(abstract)
    if not first_parts(tidy_date(fields.get("issued"))) and (date := _find_date(fields)):
        fields["issued"] = date
    _separate_series(fields)
    if isinstance(degree := fields.get("degree"), list | str):
        fields.setdefault("genre", degree)
    if fields.get("type") == "dissertation" and (name := _get_name(fields.get("institution"))):
        fields["publisher"] = name


def _strip_abstract_heading(abstract: str) -> str:
    if heading := _ABSTRACT_HEADING.match(abstract):
        return abstract[heading.end() :]
    return _ABSTRACT_LABEL.sub("", tidy("abstract", abstract))


def _find_date(fields: dict[str, Any]) -> dict[str, Any]:
    candidates = [fields.get(name) for name in _DATE_FIELDS]
    for parent, names in ("journal-issue", _DATE_FIELDS), ("event", ("start",)):
        if isinstance(fields.get(parent), dict):
            candidates += map(fields[parent].get, names)
    if date := next(filter(first_parts, map(tidy_date, candidates)), None):
        return date
    created = first_parts(tidy_date(fields.get("created")))
    if fields.get("type") == "proceedings-article":
        # IEEE registers papers without a date. The year is in the DOI or the proceedings' title.
        text = f"{tidy('DOI', fields.get('DOI')).partition('/')[2]} {fields.get('container-title')}"
        if year := re.search(r"(?<!\d)(?:19|20)\d\d(?!\d)", text):
            return {"date-parts": [[int(year[0])]]}
    is_confirmed = created and str(created[0]) in str(fields.get("DOI")).partition("/")[2]
    if created and (is_confirmed or fields.get("type") in _BORN_DIGITAL_TYPES):
        return {"date-parts": [created[:1]]}
    return {}


def _separate_series(fields: dict[str, Any]) -> None:
    """`container-title` lists the series before the book, and doi.org sends only the first."""
    value, item_type = fields.get("container-title"), fields.get("type")
    values = value if isinstance(value, list) else [value]
    titles = [title for text in values if (title := tidy("title", text))]
    if not titles or fields.get("collection-title"):
        return
    if item_type in _BOOK_TYPES:
        series, book = titles[0], ""
    elif len(titles) > 1 and item_type in (*_CHAPTER_TYPES, "proceedings-article"):
        series, book = titles[:2]
        if _SERIES_TITLE.search(book) and not _SERIES_TITLE.search(series):
            series, book = book, series
    elif item_type in _CHAPTER_TYPES and _is_series(titles[0], fields):
        series, book = titles[0], _get_name(fields.get("event"))
    else:
        return
    fields["collection-title"], fields["container-title"] = series, book


def _is_series(title: str, fields: dict[str, Any]) -> bool:
    """Only a series has an ISSN, and Springer always lists the series first."""
    is_springer = tidy("DOI", fields.get("DOI")).startswith("10.1007/978")
    has_issn = bool(fields.get("ISSN"))
    return title.startswith("Lecture Notes ") or (
        has_issn and (is_springer or bool(_SERIES_TITLE.search(title)))
    )


def _get_name(value: Any) -> str:
    first = value[0] if isinstance(value, list) and value else value
    return str(tidy("title", first.get("name") if isinstance(first, dict) else first))
