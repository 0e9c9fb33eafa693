"""Copying items and folders. Copies have the tags, but not the ratings or what people wrote."""

from collections.abc import Sequence
from itertools import batched
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext

from accounts.models import User
from core.errors import Refused
from folders import audience, documents, events, item_batches, operations, policy, tree
from folders.item_batches import ItemsByFolder
from folders.models import (
    BulkOperation,
    Citation,
    DocumentText,
    DocumentVersion,
    Event,
    Folder,
    Item,
    Tag,
)
from folders.operation_messages import format_item_count
from folders.policy import Action
from folders.references.attaching import attach_first_items

COPIED_FIELDS = ("kind", "record", "reference", "title", "url", "query", "filters", "search_text")


def copy(
    actor: User,
    to: int,
    item_ids: Sequence[int] = (),
    folder_ids: Sequence[int] = (),
    *,
    confirm: bool = False,
    source_id: int | None = None,
) -> BulkOperation:
    """Copy the selection as it is now. `source_id` is the folder where the items were selected."""
    target = policy.folder(actor, to, Action.CONTRIBUTE)
    items_by_folder = item_batches.load_selected_items(actor, item_ids)
    folders = tree.remove_nested(list(policy.load_folders(actor, folder_ids).values()))
    is_same_folder = not folders and list(items_by_folder) == [target]
    if is_same_folder and all(item.record_id for item in items_by_folder[target]):
        raise Refused(
            gettext("Nothing was copied: “%(folder)s” holds a record once. Choose another folder.")
            % {"folder": target}
        )
    if not confirm:
        _check_audience([*items_by_folder, *folders], target)
    subtree_ids, subtree_items = _list_subtrees(actor, folders, target)
    document_ids = item_batches.get_document_ids(items_by_folder)
    document_ids += [pk for pk, kind in subtree_items if kind == Item.Kind.DOCUMENT]
    documents.require_room(target, DocumentVersion.objects.filter(item__in=document_ids))
    operation = BulkOperation(
        actor=actor,
        action=BulkOperation.Action.COPY,
        subject=item_batches.get_subject(items_by_folder, folders),
        target_name=target.name,
        parameters={
            "target_id": target.pk,
            "source_id": source_id,
            "confirm": confirm,
            "selected_folder_ids": [folder.pk for folder in folders],
            "copy_ids": {},  # By the id of the original folder, as a string.
        },
    )
    phases = [
        (copy_items, item_batches.get_item_ids(items_by_folder)),
        (copy_folders, subtree_ids),
        (copy_subtree_items, [pk for pk, _ in subtree_items]),
    ]
    return operations.start_operation(operation, phases)


@operations.register_step("copy_items", batch_size=80)
def copy_items(operation: BulkOperation, item_ids: list[int]) -> int:
    actor = operation.actor
    target = policy.folder(actor, operation.parameters["target_id"], Action.CONTRIBUTE)
    batch = item_batches.load_item_batch(operation, item_ids, _find_document_ids(item_ids))
    if not operation.parameters["confirm"]:
        _check_audience(list(batch.items_by_folder), target)
    originals = [item for items in batch.items_by_folder.values() for item in items]
    copies = _copy_items(operation, {target: originals})
    Event.objects.bulk_create(
        events.build_event(actor, Event.Verb.CREATED, target, item) for item in copies[target]
    )
    return batch.id_count


@operations.register_step("copy_folders", batch_size=tree.SUBFOLDER_BATCH_SIZE)
def copy_folders(operation: BulkOperation, folder_ids: list[int]) -> int:
    """`folder_ids` has parents before their subfolders."""
    actor = operation.actor
    copy_ids = operation.parameters["copy_ids"]
    selected_ids = set(operation.parameters["selected_folder_ids"])
    target = policy.folder(actor, operation.parameters["target_id"], Action.CONTRIBUTE)
    originals = policy.folders(actor).in_bulk(folder_ids)
    if not operation.parameters["confirm"]:
        _check_audience([originals[pk] for pk in selected_ids & originals.keys()], target)
    copies: dict[int, Folder] = {}
    for original in (originals[pk] for pk in folder_ids if pk in originals):
        if original.pk in selected_ids:
            parent = target
        elif original.parent_id in copies:
            parent = copies[original.parent_id]
        elif parent_copy_id := copy_ids.get(str(original.parent_id)):
            parent = Folder(pk=parent_copy_id)
        else:
            continue
        copies[original.pk] = Folder(
            name=original.name,
            description=original.description,
            parent=parent,
            is_restricted=original.is_restricted and target.is_shared,
        )
    tree.create_subfolders(actor, list(copies.values()))
    _copy_admissions(actor, {pk: new for pk, new in copies.items() if new.is_restricted}, target)
    copy_ids |= {str(pk): new.pk for pk, new in copies.items()}
    operation.folder_count += len(copies)
    operation.missing_count += len(folder_ids) - len(copies)
    return len(folder_ids)


@operations.register_step("copy_subtree_items", batch_size=80)
def copy_subtree_items(operation: BulkOperation, item_ids: list[int]) -> int:
    actor = operation.actor
    copy_ids = operation.parameters["copy_ids"]
    operation.parameters["source_id"] = None  # It applied to the items that were selected directly.
    batch = item_batches.load_item_batch(
        operation, item_ids, _find_document_ids(item_ids), max_folder_count=50
    )
    originals_by_target_id = {}
    for source, items in batch.items_by_folder.items():
        if target_id := copy_ids.get(str(source.pk)):
            originals_by_target_id[target_id] = items
        else:
            operation.missing_count += len(items)
    targets = policy.load_folders(actor, originals_by_target_id, Action.CONTRIBUTE)
    copies = _copy_items(
        operation, {targets[pk]: each for pk, each in originals_by_target_id.items()}
    )
    if operation.pk:  # The events of the new folders were committed while those were still empty.
        Event.objects.bulk_create(
            events.build_event(
                actor,
                Event.Verb.CREATED,
                target,
                subject=format_item_count(len(items)),
                url=target.get_absolute_url(),
            )
            for target, items in copies.items()
            if items
        )
    return batch.id_count


def _check_audience(sources: Sequence[Folder], target: Folder) -> None:
    for source in audience.select_distinct_audiences(sources):
        if policy.is_restricted(source):
            audience.warn_of_items(source, target)


def _list_subtrees(
    actor: User, folders: Sequence[Folder], target: Folder
) -> tuple[list[int], list[tuple[int, str]]]:
    """The ids of the readable folders, parents first, and the id and kind of their items."""
    selected_ids = {folder.pk for folder in folders}
    folder_ids: list[int] = []
    items: list[tuple[int, str]] = []
    for chunk in batched(folders, tree.SUBFOLDER_BATCH_SIZE):
        readable = policy.folders(actor).filter(pk__in=tree.get_subtrees(chunk))
        for folder in sorted(readable.only("path"), key=lambda each: (len(each.lineage), each.pk)):
            lineage = folder.lineage
            top_index = next(index for index, pk in enumerate(lineage) if pk in selected_ids)
            tree.require_depth(len(target.lineage) + len(lineage) - top_index)
            folder_ids.append(folder.pk)
        contents = Item.objects.filter(folder__in=readable.values("pk"))
        items += contents.order_by("folder", "pk").values_list("pk", "kind")
    return folder_ids, items


def _find_document_ids(item_ids: list[int]) -> set[int]:
    rows = Item.objects.filter(pk__in=item_ids, kind=Item.Kind.DOCUMENT)
    return set(rows.values_list("pk", flat=True))


def _copy_admissions(actor: User, copies: dict[int, Folder], target: Folder) -> None:
    admissions = Folder.admitted.through.objects
    same_tree = admissions.filter(folder__in=copies, folder__root=target.root_id)
    pairs = {*same_tree.values_list("folder", "user"), *((pk, actor.pk) for pk in copies)}
    admissions.bulk_create(
        admissions.model(folder=copies[original_id], user_id=user_id)
        for original_id, user_id in pairs
    )


def _copy_items(operation: BulkOperation, originals_by_target: ItemsByFolder) -> ItemsByFolder:
    """Return the new items by target. A work that its target already holds is not copied."""
    is_present = Q(pk=None)
    for target, originals in originals_by_target.items():
        is_present |= Q(folder=target, record__in=[item.record_id for item in originals])
        is_present |= Q(folder=target, reference__in=[item.reference_id for item in originals])
        if document_ids := item_batches.get_document_ids({target: originals}):
            documents.require_room(target, DocumentVersion.objects.filter(item__in=document_ids))
    present_items = list(Item.objects.filter(is_present).only("folder", "record", "reference"))
    present = {(item.folder_id, item.record_id or 0) for item in present_items}
    present_references = {(item.folder_id, item.reference_id) for item in present_items}
    copies: dict[int, Item] = {}
    copies_by_target: ItemsByFolder = {target: [] for target in originals_by_target}
    for target, originals in originals_by_target.items():
        for original in originals:
            has_record = original.record_id and (target.pk, original.record_id) in present
            has_work = (
                original.reference_id and (target.pk, original.reference_id) in present_references
            )
            if has_record or has_work:
                operation.unchanged_count += 1
                continue
            present.add((target.pk, original.record_id or 0))
            fields = {name: getattr(original, name) for name in COPIED_FIELDS}
            new_item = Item(folder=target, created_by=operation.actor, **fields)
            copies[original.pk] = new_item
            copies_by_target[target].append(new_item)
    Item.objects.bulk_create(copies.values())
    for model in Tag, Citation, DocumentVersion, DocumentText:
        rows: list[Any] = list(model.objects.filter(item__in=copies).order_by("pk"))
        for row in rows:
            new_item = copies[row.item_id]
            row.pk = None
            row.item = new_item
        model.objects.bulk_create(rows)
    attach_first_items(Item.objects.filter(pk__in=[item.pk for item in copies.values()]))
    operation.item_count += len(copies)
    return copies_by_target
