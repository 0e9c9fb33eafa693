"""A record as COinS and as Highwire meta tags, which Zotero and Google Scholar read from pages."""

import re
from urllib.parse import quote, urlencode

from catalog import csl
from catalog.models import Record
from core.text import plain_text

MAX_OPENURL_CREATORS = 100

_PDF_URL = re.compile(r"https?://\S+\.pdf", re.IGNORECASE)
# The OpenURL format, its genre, and the keys for the title and the venue.
_OPENURL_FORMATS = {
    "article-journal": ("journal", "article", "atitle", "jtitle"),
    "article-magazine": ("journal", "article", "atitle", "jtitle"),
    "article-newspaper": ("journal", "article", "atitle", "jtitle"),
    "article": ("journal", "preprint", "atitle", "jtitle"),
    "document": ("journal", "unknown", "atitle", "jtitle"),
    "paper-conference": ("book", "proceeding", "atitle", "btitle"),
    "chapter": ("book", "bookitem", "atitle", "btitle"),
    "book": ("book", "book", "btitle", ""),
    "report": ("book", "report", "btitle", ""),
    "thesis": ("dissertation", "", "title", ""),
}
# Other types use OpenURL's Dublin Core format, with the item types that Zotero reads from it.
_ITEM_TYPES = {
    "dataset": "dataset",
    "software": "computerProgram",
    "graphic": "artwork",
    "webpage": "webpage",
}
_VENUE_TAGS = {"paper-conference": "conference_title", "chapter": "inbook_title"}
_PUBLISHER_TAGS = {"thesis": "dissertation_institution", "report": "technical_report_institution"}
_DCMI_TYPES = {"dataset": "Dataset", "software": "Software", "graphic": "Image"}


def build_openurl(record: Record) -> str:
    csl_type, citation = csl.kind_of(record), record.citation
    creators = record.creators[:MAX_OPENURL_CREATORS]
    values: dict[str, object]
    if csl_type in _OPENURL_FORMATS:
        format_name, genre, title_key, venue_key = _OPENURL_FORMATS[csl_type]
        first_page, last_page = _split_pages(record)
        values = {
            "genre": genre,
            title_key: record.title,
            venue_key or "series": record.venue,
            "au": creators,
            "volume": citation.get("volume"),
            "issue": citation.get("issue"),
            "pages": citation.get("page"),
            "spage": first_page,
            "epage": last_page,
            "issn": citation.get("ISSN"),
            "isbn": citation.get("ISBN"),
        }
    else:
        format_name = "dc"
        values = {
            "type": _ITEM_TYPES.get(csl_type, "document"),
            "title": record.title,
            "creator": creators,
            "source": record.venue,
            "identifier": record.url,
        }
    values |= {"date": record.year, "language": record.language}
    fields = {
        "ctx_ver": "Z39.88-2004",
        "rft_val_fmt": f"info:ofi/fmt:kev:mtx:{format_name}",
        "rft_id": [*filter(None, [record.doi and f"info:doi/{record.doi}", record.url])],
        **{f"rft.{key}": value for key, value in values.items() if value},
    }
    return urlencode(fields, doseq=True, quote_via=quote)


def build_meta_tags(record: Record) -> list[tuple[str, object]]:
    """Names and contents. The name of the venue's or publisher's tag also gives the type."""
    csl_type, citation, dublin_core = csl.kind_of(record), record.citation, record.dublin_core
    first_page, last_page = _split_pages(record)
    publisher = citation.get("publisher") or plain_text(dublin_core.get("publisher", [("",)])[0][0])
    identifiers = (value for value, _ in dublin_core.get("identifier", []))
    number = str(citation.get("number", ""))
    tags = [
        ("title", record.title),
        *(("author", creator) for creator in record.creators),
        ("publication_date", record.year),
        (_VENUE_TAGS.get(csl_type, "journal_title"), record.venue),
        ("volume", citation.get("volume")),
        ("issue", citation.get("issue")),
        ("firstpage", first_page),
        ("lastpage", last_page),
        ("issn", citation.get("ISSN")),
        ("isbn", citation.get("ISBN")),
        ("arxiv_id", number.startswith("arXiv:") and number.removeprefix("arXiv:")),
        ("doi", record.doi),
        ("abstract", record.abstract),
        ("keywords", "; ".join(record.subjects)),
        ("language", record.language),
        (_PUBLISHER_TAGS.get(csl_type, "publisher"), publisher),
        ("public_url", record.url),
        ("pdf_url", next(filter(_PDF_URL.fullmatch, identifiers), "")),
    ]
    named_tags: list[tuple[str, object]] = [(f"citation_{name}", value) for name, value in tags]
    named_tags.append(("DC.type", _DCMI_TYPES.get(csl_type, record.type)))
    return [(name, value) for name, value in named_tags if value]


def _split_pages(record: Record) -> tuple[str, str]:
    first_page, *others = re.split(r"\s*[-–—]+\s*", str(record.citation.get("page", "")))
    return first_page, others[-1] if others else ""
