"""Merges the references of two items in their whole tree, and undoes that."""

from folders.models import CitationKey, Item, Reference, ReferenceAlias
from folders.references.aliases import build_record_alias
from folders.references.attaching import attach_batch, detach_other_trees, load_reference
from folders.references.keys import KeyAllocator, get_keys_in_use, get_merged_ids
from folders.references.search_text import refresh_search_text


def merge_references(primary_id: int, duplicate_id: int) -> None:
    """Every item of the duplicate's work gets the primary item's description and key."""
    both_items = Item.with_trash.filter(pk__in=[primary_id, duplicate_id])
    attach_batch(both_items)
    references = {item.pk: item.reference for item in both_items.select_related("reference")}
    survivor, merged = references[primary_id], references[duplicate_id]
    if not survivor or not merged or survivor == merged:
        return
    detach_other_trees([survivor, merged])
    items = Item.with_trash.filter(reference=merged)
    other_ids = items.exclude(pk=duplicate_id).values_list("pk", flat=True)
    merged.merged_into = survivor
    merged.merged_item_ids = [duplicate_id, *other_ids]
    merged.save(update_fields=["merged_into", "merged_item_ids"])
    items.update(reference=survivor)
    refresh_search_text(Item.with_trash.filter(pk__in=merged.merged_item_ids))


def carry_keys(source: Item, target: Item) -> None:
    """Before `source` is absorbed by an item of another tree, reserve its keys for that item."""
    if not source.reference or source.reference.root_id == target.folder.root_id:
        return
    reference = load_reference(target)
    allocator = KeyAllocator(reference.root_id)
    allocator.carry_keys(reference, get_keys_in_use([source.reference.pk])[source.reference.pk])
    allocator.save()


def split_references(duplicate_id: int) -> None:
    """Undo `merge_references` for the item that was its duplicate."""
    duplicates = Item.with_trash.filter(pk=duplicate_id)
    attach_batch(duplicates)
    duplicate = duplicates.select_related("folder").get()
    merges = Reference.objects.filter(merged_into__isnull=False, merged_item_ids__0=duplicate_id)
    if not (merged := merges.order_by("pk").last()):
        return
    root_id = duplicate.folder.root_id
    family_ids = get_merged_ids([merged.pk])
    family_aliases = ReferenceAlias.objects.filter(reference__in=family_ids)
    aliases = set(family_aliases.values_list("value", flat=True))
    candidates = Item.with_trash.filter(reference=duplicate.reference_id, folder__root=root_id)
    # Items that were saved or copied since the merge are recognised by their records.
    item_ids = [
        pk
        for pk, record_id in candidates.values_list("pk", "record")
        if pk in merged.merged_item_ids or build_record_alias(record_id) in aliases
    ]
    items = Item.with_trash.filter(pk__in=item_ids)
    if merged.root_id != root_id:
        # The folder has moved to another tree, where the survivor took these keys and aliases.
        keys = CitationKey.objects.filter(reference__in=family_ids).values("normalized_key")
        taken_keys = CitationKey.objects.filter(reference=duplicate.reference_id)
        taken_keys.filter(normalized_key__in=keys).exclude(
            key__in=Reference.objects.filter(items=duplicate).values("key")
        ).delete()
        ReferenceAlias.objects.filter(reference=duplicate.reference_id, value__in=aliases).delete()
    merged.merged_into = None
    merged.merged_item_ids = []
    merged.save(update_fields=["merged_into", "merged_item_ids"])
    items.update(reference=merged)
    attach_batch(items)
    refresh_search_text(items)
