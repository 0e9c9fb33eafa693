"""Reads OAI-PMH replies. Elements are matched by name, whatever their prefix or namespace."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import lru_cache

from lxml import etree

from catalog.description import Description
from core.text import plain_text
from harvest import dublin_core, xml_repair
from harvest.xml_repair import Unreadable

MAX_IDENTIFIER_BYTES = 1000


@dataclass(frozen=True)
class Identity:
    name: str
    earliest: date | None
    has_seconds: bool
    keeps_deletions: bool


@dataclass
class Entries[T]:
    """A page's records by identifier, None for a deleted one, and why any were skipped."""

    changes: dict[str, T | None] = field(default_factory=dict)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    days: set[date] = field(default_factory=set)

    @property
    def identifiers(self) -> list[str]:
        return [*self.changes, *(identifier for identifier, _ in self.skipped)]


class Reply:
    """A complete reply to a verb: its answer, or an OAI error."""

    def __init__(self, body: bytes, verb: str) -> None:
        document = xml_repair.read(body)
        self._root, self._verb, self._dropped = document.root, verb, document.dropped
        self._document = document
        self.repairs: Counter[str] = document.repairs
        if not str(self._root.tag).endswith("OAI-PMH"):
            raise Unreadable(xml_repair.NOT_OAI)
        error = self._root.find("{*}error")
        self.error = "" if error is None else error.get("code") or "error"
        self.error_text = "" if error is None else plain_text((error.text or "")[:10_000])
        if not self.error and self._root.find(f"{{*}}{verb}") is None:
            raise Unreadable("a reply with neither an answer nor an error")
        self.sent_at = _moment(self._root.findtext("{*}responseDate"))
        token = next(self._root.iter("{*}resumptionToken"), None)
        self.token = "" if token is None else (token.text or "").strip()
        size = "" if token is None else token.get("completeListSize", "")
        self.size = int(size) if size.isdecimal() and len(size) < 13 else 0

    def identity(self) -> Identity:
        def said(name: str) -> str:
            return plain_text(self._root.findtext(f"{{*}}Identify/{{*}}{name}") or "")

        earliest = _moment(said("earliestDatestamp"))
        return Identity(
            name=said("repositoryName")[:200],
            earliest=earliest.date() if earliest else None,
            has_seconds="hh" in said("granularity"),
            keeps_deletions=said("deletedRecord") == "persistent",
        )

    def sets(self) -> dict[str, str]:
        """Set names by spec."""
        return {
            spec: plain_text(entry.findtext("{*}setName") or "")[:300] or spec
            for entry in self._root.iterfind("{*}ListSets/{*}set")
            if (spec := (entry.findtext("{*}setSpec") or "").strip())
        }

    def get_formats(self) -> dict[str, str]:
        """Metadata namespaces by prefix."""
        return {
            prefix: entry.findtext("{*}metadataNamespace") or ""
            for entry in self._root.iterfind("{*}ListMetadataFormats/{*}metadataFormat")
            if (prefix := (entry.findtext("{*}metadataPrefix") or "").strip())
        }

    def iterate_metadata(self) -> Iterator[tuple[str, etree._Element]]:
        """Each live record's identifier and `metadata` element, in any format."""
        for record in self._document.iterate_records(self._verb):
            if (metadata := record.find("{*}metadata")) is not None:
                yield (record.findtext("{*}header/{*}identifier") or "").strip(), metadata

    def entries[T](self, keep: Callable[[Description], T]) -> Entries[T]:
        """Each description goes through `keep` while the processor still caches it."""
        page = Entries[T](skipped=[(key, "Its XML is broken.") for key in self._dropped])
        stamps = set()
        for record in self._document.iterate_records(self._verb):
            parts = {}
            for child in record:
                parts[_name(str(child.tag))] = child
            header = parts.get("header", record)
            identifier, datestamp, sets = "", "", []
            for child in header:
                name, text = _name(str(child.tag)), (child.text or "").strip()
                if name == "identifier":
                    identifier = text
                elif name == "datestamp":
                    datestamp = f"{text}Z" if len(text) == len("YYYY-MM-DDThh:mm:ss") else text[:40]
                    stamps.add(text[:10])
                elif name == "setSpec" and text:
                    sets.append(text)
            if not identifier or len(identifier.encode()) > MAX_IDENTIFIER_BYTES:
                page.skipped.append((identifier[:100], "Its identifier is missing or too long."))
            elif header.get("status") == "deleted":
                page.changes[identifier] = None
            elif "metadata" in parts and (found := dublin_core.elements(parts["metadata"])):
                description = dublin_core.describe(identifier, sets, found, datestamp)
                page.changes[identifier] = keep(description)
            else:
                page.skipped.append((identifier, "It has no Dublin Core metadata."))
        page.days = {moment.date() for moment in map(_moment, stamps) if moment}
        return page


@lru_cache(maxsize=100)
def _name(tag: str) -> str:
    return tag.rpartition("}")[2]


def _moment(text: str | None) -> datetime | None:
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat((text or "").strip())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None
