"""Deleting, tagging and marking a selection of one folder."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import batched

from django.db.models import F, TextField, Value
from django.db.models.functions import Concat
from django.utils.translation import gettext

from accounts.models import User
from core.errors import Refused
from folders import events, item_batches, items, operations, policy, trash, tree
from folders.item_batches import ItemsByFolder
from folders.models import BulkOperation, Deletion, Event, Folder, Item, Tag
from folders.operation_messages import format_item_count
from search.sql import searchable

# A larger selection becomes one trash entry, so that one click restores it.
MAX_SEPARATE_TRASH_ENTRIES = 50
MAX_TAGS_PER_BATCH = 500


def delete_selection(
    actor: User, source_id: int, item_ids: Sequence[int], folder_ids: Sequence[int]
) -> BulkOperation:
    items_by_folder = item_batches.load_selected_items(actor, item_ids)
    _require_changeable(actor, items_by_folder)
    folders: list[Folder] = []
    for chunk in batched(dict.fromkeys(folder_ids), tree.SUBFOLDER_BATCH_SIZE):
        folders += tree.load_removable_folders(actor, chunk)
    folders = tree.remove_nested(folders)
    operation = BulkOperation(
        actor=actor,
        action=BulkOperation.Action.DELETE,
        subject=item_batches.get_subject(items_by_folder, folders),
        parameters={
            "source_id": source_id,
            "has_one_entry": len(item_ids) > MAX_SEPARATE_TRASH_ENTRIES,
        },
    )
    phases = [
        (delete_items, item_batches.get_item_ids(items_by_folder)),
        (delete_folders, [folder.pk for folder in folders]),
    ]
    return operations.start_operation(operation, phases)


def tag_selection(
    actor: User, source_id: int, item_ids: Sequence[int], tags: Iterable[str]
) -> BulkOperation:
    items_by_folder = item_batches.load_selected_items(actor, item_ids)
    _require_changeable(actor, items_by_folder)
    if not (names := items.parse_tag_names(tags)):
        raise Refused(gettext("Type a tag first."))
    for chunk in batched(item_ids, item_batches.ID_CHUNK_SIZE):
        _find_missing_tags(chunk, names)
    operation = BulkOperation(
        actor=actor,
        action=BulkOperation.Action.TAG,
        subject=item_batches.get_subject(items_by_folder),
        target_name=", ".join(names)[:300],
        parameters={"source_id": source_id, "tags": names},
    )
    phases = [(tag_items, item_batches.get_item_ids(items_by_folder))]
    return operations.start_operation(operation, phases)


def mark_selection(
    actor: User, source_id: int, item_ids: Sequence[int], *, is_read: bool
) -> BulkOperation:
    items_by_folder = item_batches.load_selected_items(actor, item_ids)
    operation = BulkOperation(
        actor=actor,
        action=BulkOperation.Action.READ if is_read else BulkOperation.Action.UNREAD,
        subject=item_batches.get_subject(items_by_folder),
        parameters={"source_id": source_id},
    )
    phases = [(mark_items, item_batches.get_item_ids(items_by_folder))]
    return operations.start_operation(operation, phases)


@operations.register_step("delete_items", batch_size=200)
def delete_items(operation: BulkOperation, item_ids: list[int]) -> int:
    actor = operation.actor
    batch = item_batches.load_item_batch(operation, item_ids)
    _require_changeable(actor, batch.items_by_folder)
    for folder, selected in batch.items_by_folder.items():
        Event.objects.bulk_create(
            events.build_event(actor, Event.Verb.DELETED, folder, item) for item in selected
        )
        if operation.parameters["has_one_entry"]:
            _add_to_trash_entry(operation, folder, selected)
        else:
            for item in selected:
                trash.discard(actor, Item.objects.filter(pk=item.pk), "item", str(item), folder)
        operation.item_count += len(selected)
    return batch.id_count


@operations.register_step("delete_folders", batch_size=8)
def delete_folders(operation: BulkOperation, folder_ids: list[int]) -> int:
    readable_ids = sorted(policy.folders(operation.actor).in_bulk(folder_ids))
    for folder_id in readable_ids:
        tree.delete(operation.actor, folder_id)
    operation.folder_count += len(readable_ids)
    operation.missing_count += len(folder_ids) - len(readable_ids)
    return len(folder_ids)


@operations.register_step("tag_items", batch_size=200)
def tag_items(operation: BulkOperation, item_ids: list[int]) -> int:
    actor = operation.actor
    names = operation.parameters["tags"]
    batch = item_batches.load_item_batch(operation, item_ids[: MAX_TAGS_PER_BATCH // len(names)])
    _require_changeable(actor, batch.items_by_folder)
    for folder, selected in batch.items_by_folder.items():
        missing_tags = _find_missing_tags([item.pk for item in selected], names)
        changed = [item for item in selected if missing_tags[item.pk]]
        Tag.objects.bulk_create(
            Tag(item=item, name=name) for item in changed for name in missing_tags[item.pk]
        )
        Item.objects.filter(pk__in=[item.pk for item in changed]).update(
            version=F("version") + 1,
            search_text=Concat("search_text", Value(searchable(*names)), output_field=TextField()),
        )
        Event.objects.bulk_create(
            events.build_event(actor, Event.Verb.CHANGED, folder, item) for item in changed
        )
        operation.item_count += len(changed)
        operation.unchanged_count += len(selected) - len(changed)
    return batch.id_count


@operations.register_step("mark_items", batch_size=200)
def mark_items(operation: BulkOperation, item_ids: list[int]) -> int:
    batch = item_batches.load_item_batch(operation, item_ids)
    is_read = operation.action == BulkOperation.Action.READ
    for folder, selected in batch.items_by_folder.items():
        changed_count = items.set_read_marks(operation.actor, folder, selected, is_read)
        operation.item_count += changed_count
        operation.unchanged_count += len(selected) - changed_count
    return batch.id_count


def _require_changeable(actor: User, items_by_folder: ItemsByFolder) -> None:
    for folder, selected in items_by_folder.items():
        policy.require_changeable(actor, folder, selected)


def _add_to_trash_entry(operation: BulkOperation, folder: Folder, selected: list[Item]) -> None:
    rows = Item.objects.filter(pk__in=[item.pk for item in selected])
    # Someone may have restored or purged the entry since the last batch.
    entry = Deletion.objects.filter(pk=operation.deletion_id or 0, is_purged=False).first()
    if entry:
        rows.update(trash=entry)
    else:
        entry = trash.discard(operation.actor, rows, "item", "", folder)
        operation.deletion_id = entry.pk
    entry.subject = format_item_count(Item.with_trash.filter(trash=entry).count())
    entry.save(update_fields=["subject"])


def _find_missing_tags(item_ids: Sequence[int], names: list[str]) -> dict[int, set[str]]:
    """By item id, the `names` that it lacks. Raises Refused if an item would get too many."""
    present = defaultdict(set)
    for item_id, name in Tag.objects.filter(item__in=item_ids).values_list("item", "name"):
        present[item_id].add(name)
    for item_names in present.values():
        items.require_tag_count(len(item_names.union(names)))
    return {item_id: set(names) - present[item_id] for item_id in item_ids}
