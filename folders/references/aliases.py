"""Finds the reference that a tree has for a work, by record ids and description hashes."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import batched

import orjson

from bibliography.formats.entries import Entry
from catalog.models import Record
from core.fingerprints import fingerprint
from folders.models import Reference, ReferenceAlias

QUERY_BATCH_SIZE = 2000

# Stored aliases depend on these two tuples.
_IGNORED_VARIABLES = (
    "abstract",
    "accessed",
    "archive",
    "archive_location",
    "call-number",
    "id",
    "language",
)
_DISTINGUISHING_BIBTEX_FIELDS = ("eprint", "howpublished", "note")


def build_record_alias(record_id: int) -> str:
    return f"record:{record_id}"


def build_entry_alias(entry: Entry) -> str:
    """Equal for entries that a citation style would print identically."""
    bibtex_fields = entry.extra.get("bibtex", {})
    parts = [
        {name: value for name, value in entry.csl.items() if name not in _IGNORED_VARIABLES},
        [bibtex_fields.get(name) for name in _DISTINGUISHING_BIBTEX_FIELDS],
        "" if entry.csl.get("title") else entry.key,
    ]
    return f"entry:{fingerprint(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS)):x}"


def get_work_aliases(record_ids: Collection[int]) -> dict[int, list[str]]:
    """Return each record's own alias, followed by those of the other records of its work."""
    aliases: dict[int, list[str]] = {}
    for batch in batched(record_ids, QUERY_BATCH_SIZE):
        rows = Record.objects.filter(pk__in=batch).values_list("pk", "work")
        work_keys = {pk: work_id or pk for pk, work_id in rows}
        copies = Record.objects.filter(work__in=set(work_keys.values()))
        member_ids = {work_key: [work_key] for work_key in work_keys.values()}
        for pk, work_id in copies.order_by("pk").values_list("pk", "work"):
            member_ids[work_id].append(pk)
        for pk, work_key in work_keys.items():
            aliases[pk] = [*map(build_record_alias, dict.fromkeys([pk, *member_ids[work_key]]))]
    return aliases


def resolve_merges(reference: Reference) -> Reference:
    """Return the reference that `reference` was merged into, or itself."""
    while reference.merged_into:
        reference = reference.merged_into
    return reference


class AliasIndex:
    """The references of one tree under `expected_aliases`. Buffers new aliases until `save`."""

    def __init__(self, root_id: int, expected_aliases: Iterable[str]) -> None:
        self.root_id = root_id
        self._references: dict[str, list[Reference]] = defaultdict(list)
        self._instances: dict[int, Reference] = {}
        self._new_rows: list[ReferenceAlias] = []
        for batch in batched(set(expected_aliases), QUERY_BATCH_SIZE):
            rows = ReferenceAlias.objects.filter(root=root_id, value__in=batch)
            for row in rows.select_related("reference__record__archive").order_by("reference"):
                self._references[row.value].append(self._get_instance(row.reference))

    def find_references(self, aliases: Iterable[str]) -> list[Reference]:
        """In the order of `aliases`, with merged references replaced by their survivors."""
        return [
            self._get_instance(resolve_merges(reference)) if reference.merged_into_id else reference
            for alias in aliases
            for reference in self._references.get(alias, ())
        ]

    def is_merged(self, aliases: Iterable[str]) -> bool:
        """Whether `aliases` lead only to references that were merged into others."""
        references = [each for alias in aliases for each in self._references.get(alias, ())]
        return bool(references) and all(each.merged_into_id for each in references)

    def add_aliases(self, reference: Reference, aliases: Iterable[str]) -> None:
        """Skip those that lead to `reference` already, so that undoing a merge releases them."""
        for alias in aliases:
            if not any(each is reference for each in self.find_references([alias])):
                self._references[alias].append(reference)
                self._new_rows.append(
                    ReferenceAlias(root_id=self.root_id, reference=reference, value=alias)
                )

    def save(self) -> None:
        """The references must have been saved."""
        ReferenceAlias.objects.bulk_create(self._new_rows)
        self._new_rows = []

    def _get_instance(self, reference: Reference) -> Reference:
        """One instance for each row, so that a caller's changes are seen under every alias."""
        return self._instances.setdefault(reference.pk, reference)
