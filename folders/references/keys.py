"""Allocates citation keys. A key that a tree has used is never allocated in it again."""

import re
from collections.abc import Collection, Iterable
from itertools import batched

from django.db.models import Q

from bibliography.formats.writing import sanitize_key
from folders.models import CitationKey, Reference

MAX_KEY_LENGTH = 200
QUERY_BATCH_SIZE = 500

IS_IN_USE = Q(is_imported=True) | Q(is_exported=True)


def clean_key(key: str) -> str:
    """Return `key` as the writers print it."""
    return sanitize_key(key)[:MAX_KEY_LENGTH]


class KeyAllocator:
    """Buffers the new keys of one tree until `save`. The caller holds `events.changing`."""

    def __init__(self, root_id: int, expected_keys: Iterable[str] = ()) -> None:
        self.root_id = root_id
        self._rows: dict[str, CitationKey | None] = {}
        self._new_rows: list[CitationKey] = []
        self._last_suffixes: dict[str, int] = {}
        self._load(clean_key(key) for key in expected_keys)

    def get_row(self, key: str) -> CitationKey | None:
        self._load([key])
        return self._rows[key.lower()]

    def reserve_key(self, reference: Reference, key: str) -> CitationKey | None:
        """Return the row of `key`, or None if it belongs to another reference."""
        if row := self.get_row(key):
            is_own = row.reference_id == reference.pk if row.pk else row.reference is reference
            return row if is_own else None
        row = CitationKey(
            root_id=self.root_id, reference=reference, key=key, normalized_key=key.lower()
        )
        self._rows[row.normalized_key] = row
        self._new_rows.append(row)
        return row

    def assign_primary_key(self, reference: Reference, key: str) -> CitationKey:
        """Set `reference.key` to `key` or, if that is taken, to `key` with a suffix such as -2."""
        key = clean_key(key)
        row = self.reserve_key(reference, key) or self._find_suffixed_row(reference, key)
        row = row or self.reserve_key(reference, self._find_free_key(key))
        assert row
        reference.key = row.key
        return row

    def carry_keys(self, reference: Reference, source_rows: Iterable[CitationKey]) -> None:
        """Give `reference` the keys that it had in another tree, where those are free here."""
        for source in source_rows:
            if row := self.reserve_key(reference, source.key):
                self.set_usage(row, is_imported=source.is_imported, is_exported=source.is_exported)

    def set_usage(
        self, row: CitationKey, *, is_imported: bool = False, is_exported: bool = False
    ) -> bool:
        """Set the given flags without clearing any. Return whether `row` changed."""
        flags = row.is_imported or is_imported, row.is_exported or is_exported
        if flags == (row.is_imported, row.is_exported):
            return False
        row.is_imported, row.is_exported = flags
        if row.pk:
            row.save(update_fields=["is_imported", "is_exported"])
        return True

    def save(self) -> None:
        """The references must have been saved."""
        CitationKey.objects.bulk_create(self._new_rows)
        self._new_rows = []

    def _find_suffixed_row(self, reference: Reference, key: str) -> CitationKey | None:
        """Return the row of `key` with a suffix, if `reference` has one already."""
        own_keys = reference.keys.values_list("key", flat=True) if reference.pk else ()
        pattern = re.compile(rf"{re.escape(key)}-\d+", re.IGNORECASE)
        own_key = next(filter(pattern.fullmatch, own_keys), None)
        return self.get_row(own_key) if own_key else None

    def _find_free_key(self, key: str) -> str:
        """Gallop, then bisect: thousands of works without an author can share one `key`."""
        taken = self._last_suffixes.get(key, 1)
        step = 1
        while self.get_row(f"{key}-{taken + step}"):
            taken += step
            step *= 2
        free = taken + step
        while free - taken > 1:
            middle = (taken + free) // 2
            if self.get_row(f"{key}-{middle}"):
                taken = middle
            else:
                free = middle
        self._last_suffixes[key] = free
        return f"{key}-{free}"

    def _load(self, keys: Iterable[str]) -> None:
        unknown_keys = {key for key in map(str.lower, keys) if key not in self._rows}
        self._rows |= dict.fromkeys(unknown_keys)
        for batch in batched(unknown_keys, QUERY_BATCH_SIZE):
            rows = CitationKey.objects.filter(root=self.root_id, normalized_key__in=batch)
            self._rows |= {row.normalized_key: row for row in rows}


def get_merged_ids(reference_ids: Collection[int]) -> dict[int, int]:
    """Map `reference_ids`, and every reference merged into one of them, to that surviving id."""
    survivor_ids = {pk: pk for pk in reference_ids}
    level = set(reference_ids)
    while level:
        rows = Reference.objects.filter(merged_into__in=level).values_list("pk", "merged_into")
        found = {pk: survivor_ids[parent_id] for pk, parent_id in rows if pk not in survivor_ids}
        survivor_ids |= found
        level = set(found)
    return survivor_ids


def get_keys_in_use(reference_ids: Collection[int]) -> dict[int, list[CitationKey]]:
    """Return the keys by which a manuscript may cite each reference, oldest first."""
    survivor_ids = get_merged_ids(reference_ids)
    keys: dict[int, list[CitationKey]] = {pk: [] for pk in reference_ids}
    for row in CitationKey.objects.filter(IS_IN_USE, reference__in=survivor_ids).order_by("pk"):
        keys[survivor_ids[row.reference_id]].append(row)
    return keys


def mark_keys_exported(references: Collection[Reference]) -> None:
    """Record that the primary keys have left the portal. Writes only at their first export."""
    primary_keys = {reference.pk: reference.key for reference in references}
    unexported = CitationKey.objects.filter(reference__in=primary_keys, is_exported=False)
    row_ids = [
        pk
        for pk, reference_id, key in unexported.values_list("pk", "reference", "key")
        if key == primary_keys[reference_id]
    ]
    if row_ids:
        CitationKey.objects.filter(pk__in=row_ids).update(is_exported=True)
