"""CSL types for the types that archives give. Parsers import this, so it has no Django."""

from functools import lru_cache

# The first of these words that a record's type holds decides.
_TYPES = {
    "thesis": "thesis",
    "dissertation": "thesis",
    "conference": "paper-conference",
    "inproceedings": "paper-conference",
    "part": "chapter",
    "chapter": "chapter",
    "section": "chapter",
    "book": "book",
    "monograph": "book",
    "article": "article-journal",
    "preprint": "article",
    "report": "report",
    "dataset": "dataset",
    "software": "software",
    "image": "graphic",
}

PART_TYPES = ("article-journal", "paper-conference", "chapter")  # These appear in a venue.


@lru_cache(maxsize=1000)
def parse_type(record_type: str) -> str:
    """The CSL type for a value of `Record.type`."""
    words = record_type.split()
    return next((csl_type for word, csl_type in _TYPES.items() if word in words), "document")
