"""Turns entries into records."""

import uuid
from collections.abc import Sequence
from hashlib import blake2b
from urllib.parse import quote

import orjson

from bibliography.formats.dates import first_parts
from bibliography.formats.entries import Csl, Entry
from bibliography.names import name_text
from catalog import store
from catalog.description import Description
from catalog.models import Record
from core.languages import language_code

MAX_TAG_LENGTH = 60

_TYPES = {
    "article": "preprint",
    "article-journal": "article",
    "article-magazine": "article",
    "article-newspaper": "article",
    "paper-conference": "conference paper",
    "chapter": "book part",
    "graphic": "image",
    "document": "",
}


def describe(identifier: str, csl: Csl, subjects: Sequence[str] = ()) -> Description:
    creators = [name_text(name) for name in csl.get("author") or csl.get("editor", [])]
    year = next((part for part in first_parts(csl.get("issued"))[:1] if abs(part) < 10_000), None)
    doi, url, kind = csl.get("DOI", ""), csl.get("URL", ""), csl.get("type", "document")
    if not url.lower().startswith(("http://", "https://")):
        url = f"https://doi.org/{quote(doi, safe='/():;')}" if doi else ""
    kind = _TYPES.get(kind, kind.replace("-", " ").replace("_", " "))
    title, abstract = csl.get("title", ""), csl.get("abstract", "")
    language = language_code(csl.get("language", "")[:50])
    elements = {
        "title": [title],
        "creator": creators,
        "subject": subjects,
        "description": [abstract],
        "publisher": [csl.get("publisher")],
        "date": [year and str(year)],
        "type": [kind],
        "identifier": [url, doi and f"doi:{doi}"],
        "source": [csl.get("container-title")],
        "language": [language],
    }
    return Description(
        *(identifier, title, abstract, creators, list(subjects), year, doi, url, kind, language),
        other_titles=[],
        other_abstracts=[],
        sets=[],
        dublin_core={
            name: [(v, "") for v in values if v] for name, values in elements.items() if any(values)
        },
        csl={variable: value for variable, value in csl.items() if variable != "abstract"},
    )


def private_records(items: Sequence[Csl]) -> list[Record]:
    """They never change: an edit makes another, so it reaches no other folder."""
    if not items:
        return []
    described = {(name := uuid.uuid4().hex): describe(name, csl) for csl in items}
    store.apply(archive := store.private_archive(), described)
    made = {
        record.identifier: record for record in archive.records.filter(identifier__in=described)
    }
    return [made[identifier] for identifier in described]


def fingerprint(entry: Entry) -> int:
    """The same for the same entry, wherever it stands in a file."""
    said = [entry.csl, entry.key, entry.keywords, entry.notes, entry.groups, entry.extra]
    digest = blake2b(orjson.dumps(said, option=orjson.OPT_SORT_KEYS), digest_size=8)
    return int.from_bytes(digest.digest(), signed=True)


def tag_for(keyword: str) -> str:
    return " ".join(keyword.replace(",", " ").split()).lower()[:MAX_TAG_LENGTH].strip()
