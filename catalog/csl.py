"""Records as CSL items."""

from collections.abc import Callable
from typing import Any

from bibliography.matching.facts import Facts, of_csl
from bibliography.names import parse_name
from catalog.models import Record
from catalog.record_types import parse_type
from core.text import plain_text

MAX_MATCHED_CREATORS = 50
# What `outline` reads.
FIELDS = ("title", "creators", "year", "doi", "url", "type", "csl", "publication", "enrichment")


def kind_of(record: Record) -> str:
    return str(record.citation.get("type") or parse_type(record.type))


def outline(
    record: Record, name: Callable[[str], dict[str, str]], max_creators: int | None = None
) -> dict[str, Any]:
    """What tells the work from others."""
    fields = record.csl or {
        "type": parse_type(record.type),
        "title": record.title,
        "author": [*filter(None, map(name, record.creators[:max_creators]))],
        "issued": record.year and {"date-parts": [[record.year]]},
        "DOI": record.doi,
        "URL": record.url,
        **record.citation,
    }
    return {variable: value for variable, value in fields.items() if value}


def item(record: Record, name: Callable[[str], dict[str, str]]) -> dict[str, Any]:
    fields = {"abstract": record.abstract, "language": record.language}
    if not record.csl and (publishers := record.elements.get("publisher")):
        fields["publisher"] = plain_text(publishers[0][0])
    return {variable: value for variable, value in fields.items() if value} | outline(record, name)


def facts(record: Record) -> Facts:
    return of_csl(outline(record, parse_name, MAX_MATCHED_CREATORS))
