"""Moving items and folders, with their ratings and annotations."""

from collections.abc import Sequence
from itertools import batched

from django.db.models import Max, Value
from django.db.models.functions import Concat, Length, Replace, Substr
from django.utils.translation import gettext

from accounts.models import User
from core.errors import Forbidden, Refused
from core.templatetags.translating import word
from folders import audience, documents, events, item_batches, merging, operations, policy, tree
from folders.item_batches import ItemsByFolder
from folders.models import BulkOperation, Deletion, DocumentVersion, Event, Folder, Item
from folders.policy import Action
from folders.references.attaching import attach_first_items

EVENT_BATCH_SIZE = 1000


def move(
    actor: User,
    to: int,
    item_ids: Sequence[int] = (),
    folder_ids: Sequence[int] = (),
    *,
    confirm: bool = False,
    source_id: int | None = None,
) -> BulkOperation:
    """Nothing moves unless all of it may. `source_id` is where the items were selected."""
    target = policy.folder(actor, to, Action.CONTRIBUTE)
    items_by_folder = item_batches.load_selected_items(actor, item_ids)
    _check_items(actor, items_by_folder, target, confirm)
    if not policy.may(target, Action.CHANGE):
        for chunk in batched(item_ids, item_batches.ID_CHUNK_SIZE):
            _check_merge_targets(actor, chunk, target)
    folders: list[Folder] = []
    for chunk in batched(dict.fromkeys(folder_ids), tree.SUBFOLDER_BATCH_SIZE):
        folders += _load_movable_folders(actor, chunk, target, confirm)
    operation = BulkOperation(
        actor=actor,
        action=BulkOperation.Action.MOVE,
        subject=item_batches.get_subject(items_by_folder, folders),
        target_name=target.name,
        parameters={"target_id": target.pk, "source_id": source_id, "confirm": confirm},
    )
    phases = [
        (move_items, item_batches.get_item_ids(items_by_folder)),
        (move_folders, [folder.pk for folder in folders]),
    ]
    return operations.start_operation(operation, phases)


@operations.register_step("move_items", batch_size=120)
def move_items(operation: BulkOperation, item_ids: list[int]) -> int:
    actor = operation.actor
    target = policy.folder(actor, operation.parameters["target_id"], Action.CONTRIBUTE)
    duplicate_ids = _find_duplicate_ids(item_ids, target)
    batch = item_batches.load_item_batch(operation, item_ids, duplicate_ids)
    _check_items(actor, batch.items_by_folder, target, operation.parameters["confirm"])
    operation.unchanged_count += len(batch.items_by_folder.pop(target, []))
    for source, items in batch.items_by_folder.items():
        _check_merge_targets(actor, [item.pk for item in items], target)
        _move_items(actor, items, source, target)
        operation.item_count += len(items)
    return batch.id_count


@operations.register_step("move_folders", batch_size=5)
def move_folders(operation: BulkOperation, folder_ids: list[int]) -> int:
    actor = operation.actor
    target = policy.folder(actor, operation.parameters["target_id"], Action.CONTRIBUTE)
    for index, folder_id in enumerate(folder_ids):
        if not policy.folders(actor).filter(pk=folder_id).exists():
            operation.missing_count += 1
            continue
        [folder] = _load_movable_folders(
            actor, [folder_id], target, operation.parameters["confirm"]
        )
        if folder.parent_id == target.pk:
            operation.unchanged_count += 1
        elif folder.root_id == target.root_id or _detach_history(folder):
            _move_folder(actor, folder, target)
            operation.folder_count += 1
        else:
            return index
    return len(folder_ids)


def _check_items(
    actor: User, items_by_folder: ItemsByFolder, target: Folder, confirm: bool
) -> None:
    for source, items in items_by_folder.items():
        policy.require_changeable(actor, source, items)
        _require_right_to_leave(source, target)
    arriving = {
        source: items
        for source, items in items_by_folder.items()
        if source.root_id != target.root_id
    }
    if document_ids := item_batches.get_document_ids(arriving):
        documents.require_room(target, DocumentVersion.objects.filter(item__in=document_ids))
    if not confirm:
        for source in items_by_folder:
            audience.warn_of_items(source, target)


def _check_merge_targets(actor: User, item_ids: Sequence[int], target: Folder) -> None:
    """An item is merged into the target's item of the same record, which changes that one."""
    if policy.may(target, Action.CHANGE):
        return
    records = Item.objects.filter(pk__in=item_ids).exclude(folder=target).values("record")
    if locked := policy.filter_locked_items(actor, target.items.filter(record__in=records)).first():
        raise Forbidden(
            gettext("“%(item)s” is in “%(target)s” already, and you may not change that item.")
            % {"item": locked, "target": target}
        )


def _load_movable_folders(
    actor: User, folder_ids: Sequence[int], target: Folder, confirm: bool
) -> list[Folder]:
    folders = tree.load_removable_folders(actor, folder_ids)
    if not set(folder_ids).isdisjoint(target.lineage):
        raise Refused(gettext("A folder cannot be moved into itself or one of its subfolders."))
    for folder in folders:
        _require_right_to_leave(folder, target)
        separator_count = Length("path") - Length(Replace("path", Value("/")))
        deepest = folder.subtree().aggregate(deepest=Max(separator_count))["deepest"]
        tree.require_depth(len(target.lineage) + 1 + deepest - folder.path.count("/"))
    if arriving := [folder for folder in folders if folder.root_id != target.root_id]:
        versions = DocumentVersion.objects.filter(item__folder__in=tree.get_subtrees(arriving))
        documents.require_room(target, versions)
    if not confirm:
        audience.warn_of_folders([each for each in folders if each.parent_id != target.pk], target)
    return folders


def _require_right_to_leave(source: Folder, target: Folder) -> None:
    # The group would lose it, with their annotations, and no trash would hold it.
    if source.root_id != target.root_id and not policy.may(source, Action.MANAGE):
        raise Forbidden(
            gettext("Only a manager moves things out of a %(kind)s. Copy it instead.")
            % {"kind": word(source.kind)}
        )


def _find_duplicate_ids(item_ids: list[int], target: Folder) -> set[int]:
    """The items whose record is in `target`, or arrives there with another of `item_ids`."""
    arriving = Item.objects.filter(pk__in=item_ids, record__isnull=False).exclude(folder=target)
    present = target.items.filter(record__in=arriving.values("record"))
    record_ids = set(present.values_list("record", flat=True))
    duplicate_ids = set()
    for item_id, record_id in arriving.values_list("pk", "record"):
        if record_id in record_ids:
            duplicate_ids.add(item_id)
        record_ids.add(record_id)
    return duplicate_ids


def _move_items(actor: User, items: list[Item], source: Folder, target: Folder) -> None:
    present = target.items.filter(record__in=[item.record_id for item in items if item.record_id])
    present_by_record = {item.record_id: item for item in present}
    target_name = _get_visible_name(target, source)
    source_name = _get_visible_name(source, target)
    moved_ids = []
    new_events = []
    for item in items:
        new_events.append(
            events.build_event(
                actor, Event.Verb.MOVED, source, subject=str(item), place=target_name
            )
        )
        if existing := present_by_record.get(item.record_id):
            merging.absorb(existing, item)
        else:
            moved_ids.append(item.pk)
        new_events.append(
            events.build_event(actor, Event.Verb.MOVED, target, existing or item, place=source_name)
        )
    Item.objects.filter(pk__in=moved_ids).update(folder=target)
    attach_first_items(Item.objects.filter(pk__in=moved_ids))
    Deletion.objects.filter(item__in=moved_ids).update(folder=target)
    Event.objects.bulk_create(new_events)


def _get_visible_name(other: Folder, folder: Folder) -> str:
    """The name of `other` for the history of `folder`, if all its readers may know it."""
    return other.name if other.root_id == folder.root_id and not policy.is_restricted(other) else ""


def _detach_history(folder: Folder) -> bool:
    """Process one batch of the events that must not reach another tree. True if none is left."""
    history = Event.objects.filter(folder__in=folder.subtree())
    changes: dict[str, object] = {"place": ""}
    if folder.is_shared:
        history = history.filter(verb=Event.Verb.MOVED).exclude(place="")
    else:  # What its owner did in private stays their own history.
        changes["folder"] = folder.parent_id
    event_ids = list(history.values_list("pk", flat=True)[:EVENT_BATCH_SIZE])
    Event.objects.filter(pk__in=event_ids).update(**changes)
    return len(event_ids) < EVENT_BATCH_SIZE


def _move_folder(actor: User, folder: Folder, target: Folder) -> None:
    changes: dict[str, object] = {}
    if folder.root_id != target.root_id:
        _leave_tree(actor, folder, target)
        changes = {"root": target.root_id, "kind": target.kind}
        changes |= {} if target.is_shared else {"is_restricted": False}
    if audience.ends_publication(folder, target):
        changes |= {"public_key": None, "on_profile_of": None}
    path_suffix = Substr("path", len(folder.path) + 1)
    folder.subtree().update(
        path=Concat(Value(f"{target.path}{folder.pk}/"), path_suffix), **changes
    )
    Folder.objects.filter(pk=folder.pk).update(parent=target)
    target_name = _get_visible_name(target, target)
    events.log(actor, Event.Verb.MOVED, folder, noun="folder", place=target_name)


def _leave_tree(actor: User, folder: Folder, target: Folder) -> None:
    subtree = folder.subtree()
    source = policy.folder(actor, folder.parent_id or 0)
    events.log(actor, Event.Verb.MOVED, source, noun="folder", subject=tree.name_outside(folder))
    admissions = Folder.admitted.through.objects
    admissions.filter(folder__in=subtree).exclude(user__memberships__root=target.root_id).delete()
    restricted_ids = subtree.filter(is_restricted=True).values_list("pk", flat=True)
    admissions.bulk_create(
        [admissions.model(folder_id=pk, user=actor) for pk in restricted_ids], ignore_conflicts=True
    )
