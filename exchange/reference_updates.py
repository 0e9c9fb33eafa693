"""Replaces the description of a work for every item of its tree."""

from collections.abc import Collection, Mapping, Sequence
from itertools import batched
from typing import NamedTuple

from django.db.models import F

from accounts.models import User
from bibliography.formats.entries import Csl, Entry
from catalog.models import Archive, Record
from exchange.describing import private_records
from folders import policy
from folders.models import Folder, Item, Reference
from folders.policy import Action
from folders.references.aliases import AliasIndex, build_entry_alias, build_record_alias
from folders.references.attaching import DESCRIPTION_FIELDS, detach_other_trees
from folders.references.search_text import refresh_search_text

QUERY_BATCH_SIZE = 500


class DescriptionUpdate(NamedTuple):
    reference: Reference
    entry: Entry
    catalogue_record: Record | None = None  # Set if this record has exactly that description.


def save_descriptions(root_id: int, updates: Sequence[DescriptionUpdate]) -> None:
    """Also saves each reference's `corrections` and `source_archive_id`."""
    references = [update.reference for update in updates]
    detach_other_trees(references)
    new_records = iter(
        private_records([update.entry.csl for update in updates if not update.catalogue_record])
    )
    new_aliases: list[tuple[Reference, list[str]]] = []
    for reference, entry, catalogue_record in updates:
        record = catalogue_record or next(new_records)
        items = Item.with_trash.filter(reference=reference, folder__root=root_id)
        if reference.record and reference.record.archive.is_private and not catalogue_record:
            # Recommendations and the record's own page read `Item.record`.
            items.filter(record=reference.record).update(record=record)
        items.update(version=F("version") + 1)
        reference.record = record
        reference.extra = entry.public().extra
        reference.save(update_fields=DESCRIPTION_FIELDS)
        new_aliases.append((reference, [build_record_alias(record.pk), build_entry_alias(entry)]))
    index = AliasIndex(root_id, (alias for _, aliases in new_aliases for alias in aliases))
    for reference, aliases in new_aliases:
        index.add_aliases(reference, (a for a in aliases if not index.find_references([a])))
    index.save()
    if updates:
        refresh_search_text(Item.with_trash.filter(reference__in=references, folder__root=root_id))


def get_locked_reference_ids(
    actor: User, folder: Folder, reference_ids: Collection[int]
) -> set[int]:
    """Return the references that have an item which `actor` can see but may not change."""
    if policy.may(folder, Action.CHANGE):
        return set()
    items = policy.items(actor).filter(reference__in=reference_ids, folder__root=folder.root_id)
    return set(policy.filter_locked_items(actor, items).values_list("reference", flat=True))


def find_source_records(descriptions: Sequence[Csl]) -> list[Record | None]:
    """Return the catalogue record that each description names, as this portal's exports do."""
    identifiers = {each["archive_location"] for each in descriptions if "archive_location" in each}
    archive_ids = list(Archive.objects.filter(is_private=False).values_list("pk", flat=True))
    candidates: dict[str, list[Record]] = {}
    for batch in batched(identifiers, QUERY_BATCH_SIZE):
        records = Record.objects.filter(archive__in=archive_ids, identifier__in=batch)
        for record in records.select_related("archive").order_by("pk"):
            candidates.setdefault(record.identifier, []).append(record)
    return [_choose_source_record(each, candidates) for each in descriptions]


def _choose_source_record(
    description: Csl, candidates: Mapping[str, list[Record]]
) -> Record | None:
    """The archive may have been renamed, or the title corrected, but one of them must agree."""
    for record in candidates.get(description.get("archive_location", ""), ()):
        if description.get("archive") == record.archive.name:
            return record
        if description.get("title") == record.title:
            return record
    return None
