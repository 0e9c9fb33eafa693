from typing import Any, NamedTuple

ELEMENTS = (
    *("title", "creator", "subject", "description", "publisher", "contributor", "date", "type"),
    *("format", "identifier", "source", "language", "relation", "coverage", "rights"),
)
DC_NAMESPACE = "http://purl.org/dc/elements/1.1/"


class Description(NamedTuple):
    """What a source says of one record, ready to store."""

    identifier: str
    title: str
    abstract: str
    creators: list[str]
    subjects: list[str]
    year: int | None
    doi: str
    url: str
    type: str
    language: str
    other_titles: list[str]
    other_abstracts: list[str]
    sets: list[str]
    dublin_core: dict[str, list[tuple[str, str]]]
    csl: dict[str, Any] | None = None
    publication: dict[str, Any] | None = None
    source_datestamp: str = ""
