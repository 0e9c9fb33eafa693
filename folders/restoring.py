"""Restoring trash entries."""

from django.db.models import Q
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext

from accounts.models import User
from core.errors import Forbidden
from folders import events, item_batches, link_revocation, merging, operations, policy, trash
from folders.models import BulkOperation, Deletion, Event, Folder, Item, ItemPair


def restore(actor: User, deletion_id: int) -> BulkOperation:
    deletion = _load_restorable_entry(actor, deletion_id)
    folder = deletion.folder
    is_folder = folder.trash_id == deletion.pk
    operation = BulkOperation(
        actor=actor,
        action=BulkOperation.Action.RESTORE,
        subject=trash.describe_entry(deletion),
        target_name="" if is_folder else folder.name,
        deletion_id=deletion.pk,
    )
    item_ids = Item.with_trash.filter(trash=deletion).order_by("pk").values_list("pk", flat=True)
    phases = [(restore_items, list(item_ids)), (restore_entry, [deletion.pk])]
    return operations.start_operation(operation, phases)


@operations.register_step("restore_items", batch_size=500)
def restore_items(operation: BulkOperation, item_ids: list[int]) -> int:
    deletion = _load_restorable_entry(operation.actor, operation.deletion_id or 0)
    return _restore_item_batch(operation, deletion, item_ids)


@operations.register_step("restore_entry", batch_size=2)
def restore_entry(operation: BulkOperation, deletion_ids: list[int]) -> int:
    actor = operation.actor
    deletion = _load_restorable_entry(actor, deletion_ids[0])
    # A running bulk deletion may have added items to the entry since the restore started.
    added_ids = Item.with_trash.filter(trash=deletion).values_list("pk", flat=True)
    if item_ids := list(added_ids[: restore_items.batch_size]):
        _restore_item_batch(operation, deletion, item_ids)
        return 0
    folders = Folder.with_trash.filter(trash=deletion)
    if link_revocation.revoke_links(folders, Item.with_trash.filter(folder__in=folders)):
        _add_revocation_note(operation)
    if folders.filter(Q(is_open=True) | Q(is_listed=True)).update(is_open=False, is_listed=False):
        operation.notes.append(gettext("It is closed and unlisted until you open it again."))
    for relation in Deletion._meta.related_objects:
        row_count = relation.related_model._base_manager.filter(trash=deletion).update(trash=None)
        if relation.related_model is Folder:
            operation.folder_count = row_count
    item = deletion.item
    if operation.item_count == 1:
        item = Item.objects.filter(pk=operation.parameters["last_item_id"]).first()
    events.log(
        actor,
        Event.Verb.RESTORED,
        deletion.folder,
        item,
        noun="" if deletion.noun == "item" else deletion.noun,
        subject=deletion.subject,
        url=(item or deletion.folder).get_absolute_url(),
    )
    deletion.delete()
    return 1


def _load_restorable_entry(actor: User, deletion_id: int) -> Deletion:
    deletion = get_object_or_404(trash.entries(actor), pk=deletion_id)
    if not trash.may_restore(actor, deletion):
        raise Forbidden(gettext("Ask whoever deleted this, or a manager, to restore it."))
    return deletion


def _restore_item_batch(operation: BulkOperation, deletion: Deletion, item_ids: list[int]) -> int:
    """Restore a prefix of `item_ids`, and return its length."""
    rows = Item.with_trash.filter(trash=deletion, pk__in=item_ids)
    record_ids = dict(rows.values_list("pk", "record"))
    filed_again = deletion.folder.items.filter(record__in=record_ids.values())
    live_ids_by_record = dict(filed_again.values_list("record", "pk"))
    merges = ItemPair.objects.filter(double__in=record_ids, moved__isnull=False)
    merges_by_item = {pair.double_id: pair for pair in merges}
    restored_ids = []
    id_count = expensive_count = 0
    for item_id in item_ids:
        pair = merges_by_item.get(item_id)
        live_id = live_ids_by_record.get(record_ids.get(item_id) or 0)
        expensive_count += bool(pair or live_id)
        if expensive_count > item_batches.MAX_EXPENSIVE_ITEMS:
            break
        id_count += 1
        if item_id not in record_ids:
            operation.missing_count += 1
            continue
        if pair and not merging.undo_merge(operation.actor, pair):
            operation.notes.append(
                gettext("Its annotations, tags and ratings stay with the item it was merged into.")
            )
        if live_id:
            _merge_into_live_item(operation, deletion.folder, item_id, live_id)
        else:
            restored_ids.append(item_id)
        operation.item_count += 1
        operation.parameters["last_item_id"] = live_id or item_id
    restored = Item.with_trash.filter(pk__in=restored_ids)
    if link_revocation.revoke_links(Folder.objects.none(), restored):
        _add_revocation_note(operation)
    restored.update(trash=None)
    return id_count


def _merge_into_live_item(
    operation: BulkOperation, folder: Folder, item_id: int, live_id: int
) -> None:
    live_item = Item.objects.get(pk=live_id)
    if not policy.may_change(operation.actor, folder, live_item):
        raise Forbidden(
            gettext(
                "“%(item)s” has been filed here again, and you may not change that item. Ask a "
                "member or a manager to restore yours."
            )
            % {"item": live_item}
        )
    merging.absorb(live_item, Item.with_trash.get(pk=item_id))


def _add_revocation_note(operation: BulkOperation) -> None:
    note = gettext("Its public links, .bib links and feeds stay off. You can make new ones.")
    if note not in operation.notes:
        operation.notes.append(note)
