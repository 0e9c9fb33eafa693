"""Finds or creates the reference of each entry in a batch, and applies what the entry changes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from django.utils.translation import gettext

from accounts.models import User
from bibliography.formats.corrections import apply_corrections
from bibliography.formats.entries import Csl, Entry
from bibliography.formats.writing import citation_key
from catalog.models import Record
from exchange.describing import fingerprint, private_records
from exchange.models import Import, ImportLine
from exchange.reference_updates import (
    DescriptionUpdate,
    find_source_records,
    get_locked_reference_ids,
    save_descriptions,
)
from folders.models import CitationKey, Folder, Item, Reference
from folders.references.aliases import (
    AliasIndex,
    build_entry_alias,
    build_record_alias,
    get_work_aliases,
)
from folders.references.descriptions import get_record_csl, get_reference_entry
from folders.references.keys import KeyAllocator, clean_key

_ESSENTIAL_VARIABLES = ("title", "author", "issued")


@dataclass(eq=False)
class PendingEntry:
    """`entry.csl` is empty if an identifier was resolved to `line.record`."""

    line: ImportLine
    entry: Entry
    aliases: list[str] = field(default_factory=list)
    source_record: Record | None = None
    reference: Reference = field(init=False)

    @property
    def catalogue_record(self) -> Record | None:
        record = self.line.record
        return record if record and not record.archive.is_private else None


def describe_key_conflict(requested_key: str, key: str) -> str:
    return gettext("The key “%(requested_key)s” belongs to another work, so it gets “%(key)s”.") % {
        "requested_key": requested_key[:100],
        "key": key[:100],
    }


def append_reason(line: ImportLine, sentence: str) -> None:
    line.reason = f"{line.reason} {sentence}".strip()[:500]


def hash_description(entry: Entry) -> int:
    return fingerprint(Entry(entry.csl, extra=entry.public().extra))


class ReferenceResolver:
    """The caller holds `events.changing`, and saves the lines."""

    def __init__(
        self, job: Import, actor: User, folder: Folder, pending: Sequence[PendingEntry]
    ) -> None:
        self.job = job
        self.actor = actor
        self.folder = folder
        self.root_id = folder.root_id or 0
        self.pending = pending
        earlier_lines = job.lines.filter(
            twin__in={each.line.twin for each in pending} - {""}, is_done=True
        )
        self.earlier_records = dict(
            earlier_lines.exclude(record=None).values_list("twin", "record")
        )
        self._collect_aliases()
        self.index = AliasIndex(self.root_id, (a for each in pending for a in each.aliases))
        self.keys = KeyAllocator(
            self.root_id, (each.entry.key or citation_key(each.entry.csl) for each in pending)
        )
        self.reserved_keys: list[tuple[ImportLine, CitationKey]] = []

    def resolve_references(self) -> None:
        """Set `reference` on every pending entry."""
        by_twin: dict[str, Reference] = {}
        entries_by_reference: dict[int, list[PendingEntry]] = {}
        for each in self.pending:
            twin = each.line.twin or str(each.line.pk)
            each.reference = (
                by_twin.get(twin) or self._find_reference(each) or Reference(root_id=self.root_id)
            )
            by_twin[twin] = each.reference
            entries_by_reference.setdefault(id(each.reference), []).append(each)
            self.index.add_aliases(each.reference, self._get_new_aliases(each))
        groups = list(entries_by_reference.values())
        old_groups = [group for group in groups if group[0].reference.pk]
        self._create_references(
            [group for group in groups if not group[0].reference.pk], old_groups
        )
        self.index.save()
        self.keys.save()
        self._update_references(old_groups)
        for line, row in self.reserved_keys:
            line.made.setdefault("key", []).append(row.pk)

    def _collect_aliases(self) -> None:
        record_ids = {each.line.record_id for each in self.pending if each.line.record_id}
        records = Record.objects.select_related("archive").in_bulk(record_ids)
        work_aliases = get_work_aliases(records)
        source_records = find_source_records([each.entry.csl for each in self.pending])
        for each, source_record in zip(self.pending, source_records, strict=True):
            each.source_record = source_record
            each.line.record = records.get(each.line.record_id or 0)
            if earlier_id := self.earlier_records.get(each.line.twin):
                each.aliases.append(build_record_alias(earlier_id))
            if each.entry.csl:
                each.aliases.append(build_entry_alias(each.entry))
            each.aliases += work_aliases.get(each.line.record_id or 0, [])

    def _get_new_aliases(self, each: PendingEntry) -> list[str]:
        aliases = [build_entry_alias(each.entry)] if each.entry.csl else []
        if each.line.record_id:
            aliases.append(build_record_alias(each.line.record_id))
        return [alias for alias in aliases if not self.index.find_references([alias])]

    def _find_reference(self, each: PendingEntry) -> Reference | None:
        """Of several references for one work, prefer the one that has the entry's key."""
        matches = self.index.find_references(each.aliases)
        key = clean_key(each.entry.key).lower()
        return next((match for match in matches if key and match.key.lower() == key), None) or next(
            iter(matches), None
        )

    def _create_references(
        self, groups: Sequence[list[PendingEntry]], old_groups: Sequence[list[PendingEntry]]
    ) -> None:
        needs_record: list[tuple[Reference, Csl]] = []
        for group in groups:
            reference = group[0].reference
            entry, catalogue_record = self._build_description(group, None)
            reference.extra = entry.public().extra
            reference.record = catalogue_record
            if not catalogue_record:
                needs_record.append((reference, entry.csl))
        records = private_records([csl for _, csl in needs_record])
        for (reference, _), record in zip(needs_record, records, strict=True):
            reference.record = record
            self.index.add_aliases(reference, [build_record_alias(record.pk)])
        # Keys that the file asks for are reserved before any is generated or suffixed.
        for group in [*old_groups, *groups]:
            for each in group:
                self._reserve_requested_key(each)
        for first, *_ in groups:
            if not first.reference.key:
                self._generate_key(first)
        Reference.objects.bulk_create(group[0].reference for group in groups)

    def _reserve_requested_key(self, each: PendingEntry) -> None:
        reference = each.reference
        if not (key := clean_key(each.entry.key)):
            return
        is_bibtex = "bib" in self.job.format.lower()
        current = self.keys.get_row(reference.key) if reference.key else None
        # A generated key that has never left the portal gives way to the user's own.
        is_primary = not current or (is_bibtex and not (current.is_imported or current.is_exported))
        if not (is_primary or is_bibtex) or not (row := self.keys.reserve_key(reference, key)):
            return
        if self.keys.set_usage(row, is_imported=is_bibtex):
            self.reserved_keys.append((each.line, row))
        if is_primary and reference.key != row.key:
            if reference.pk:
                each.line.made["replaced_key"] = [reference.key, row.key]
                Reference.objects.filter(pk=reference.pk).update(key=row.key)
            reference.key = row.key

    def _generate_key(self, each: PendingEntry) -> None:
        assert each.reference.record
        requested_key = clean_key(each.entry.key)
        self.keys.assign_primary_key(
            each.reference, requested_key or citation_key(get_record_csl(each.reference.record))
        )
        if requested_key:
            append_reason(each.line, describe_key_conflict(requested_key, each.reference.key))

    def _update_references(self, groups: Sequence[list[PendingEntry]]) -> None:
        reference_ids = {group[0].reference.pk for group in groups}
        locked_ids = get_locked_reference_ids(self.actor, self.folder, reference_ids)
        live_items = Item.objects.filter(reference__in=reference_ids, folder__trash=None)
        live_ids = set(live_items.values_list("reference", flat=True))
        updates = []
        for group in groups:
            reference, line = group[0].reference, group[0].line
            if reference.record and reference.pk in locked_ids:
                continue
            current = get_reference_entry(reference) if reference.record else None
            source_archive_id = reference.source_archive_id
            entry, catalogue_record = self._build_description(
                group, current, is_live=reference.pk in live_ids
            )
            if current and hash_description(entry.public()) == hash_description(current.public()):
                reference.source_archive_id = source_archive_id
                continue
            updates.append(DescriptionUpdate(reference, entry, catalogue_record))
            if current and reference.record:
                line.made["description"] = {
                    "csl": current.csl,
                    "extra": current.extra,
                    "record_id": None
                    if reference.record.archive.is_private
                    else reference.record_id,
                    "source_archive_id": source_archive_id,
                    "new_hash": hash_description(entry),
                }
                if reference.pk in live_ids:
                    append_reason(line, gettext("Its description is updated."))
        save_descriptions(self.root_id, updates)

    def _build_description(
        self, group: Sequence[PendingEntry], current: Entry | None, *, is_live: bool = False
    ) -> tuple[Entry, Record | None]:
        """Return the description, and the catalogue record if that has exactly this one.

        Sets the reference's `source_archive_id`.
        """
        first, reference = group[0], group[0].reference
        described = [
            each
            for each in group
            if each.entry.csl and not (current and self.index.is_merged(each.aliases))
        ]
        if current and described and not self._is_replacement(described[0], is_live=is_live):
            entry = current
        elif described:
            entry = self._start_description(described[0], current)
        elif current:
            return current, None
        else:
            assert first.line.record
            record = first.line.record
            reference.source_archive_id = None if record.archive.is_private else record.archive_id
            return Entry(get_record_csl(record)), first.catalogue_record
        for each in described:
            # A later entry of the work may have what the first lacks, such as an abstract.
            filled = replace(entry, csl=each.entry.csl | entry.csl)
            if each.source_record and filled.csl != entry.csl:
                reference.source_archive_id = each.source_record.archive_id
            entry = filled
        if reference.corrections:
            corrected = {name: v for name, v in (entry.csl | reference.corrections).items() if v}
            entry = apply_corrections(entry, corrected)
        match = first.catalogue_record
        if match and entry.csl == get_record_csl(match):
            reference.source_archive_id = match.archive_id
            return entry, match
        return entry, None

    def _is_replacement(self, each: PendingEntry, *, is_live: bool) -> bool:
        """A key's later entry replaces its earlier one. Any other entry only fills gaps."""
        reference = each.reference
        assert reference.record
        if each.line.twin in self.earlier_records:
            return False
        has_primary_key = clean_key(each.entry.key).lower() == reference.key.lower()
        return has_primary_key or not is_live or not reference.record.archive.is_private

    def _start_description(self, each: PendingEntry, current: Entry | None) -> Entry:
        reference, csl = each.reference, each.entry.csl
        fallback = current.csl if current else {}
        reference.source_archive_id = each.source_record.archive_id if each.source_record else None
        if record := each.catalogue_record:
            catalogue_csl = get_record_csl(record)
            fallback = catalogue_csl | fallback
            if any(name in catalogue_csl and name not in csl for name in _ESSENTIAL_VARIABLES):
                csl = catalogue_csl | csl
                reference.source_archive_id = record.archive_id
        # Many files have no abstracts, so an entry without one does not remove it.
        if "abstract" in fallback and not each.source_record:
            csl = {"abstract": fallback["abstract"]} | csl
        return Entry(csl, each.entry.key, extra=each.entry.extra)
