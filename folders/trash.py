"""Deleted things wait here, and come back whole."""

from typing import Any

from django.db.models import F, Prefetch, Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils.text import Truncator
from django.utils.translation import gettext

from accounts.models import User
from folders import events, policy, purging
from folders.models import BulkOperation, Deletion, Folder, Item
from folders.policy import Action

MAX_IMMEDIATE_PURGE_COUNT = 200


def discard(
    actor: User,
    things: QuerySet[Any],
    noun: str,
    subject: str,
    folder: Folder,
    item: Item | None = None,
) -> Deletion:
    """Return the new trash entry. What was in the trash already keeps its own."""
    deletion = Deletion.objects.create(
        folder=folder,
        item=item,
        noun=noun,
        subject=subject[:300],
        deleted_by=actor,
        was_private=not folder.is_shared,
    )
    things.filter(trash=None).update(trash=deletion)
    return deletion


def entries(user: User) -> QuerySet[Deletion]:
    """What was deleted inside something deleted shows again once that is restored."""
    places = policy.folders(user, with_trash=True)
    is_folder = Q(folder__trash=F("pk"), folder__parent__trash=None)
    in_live_place = Q(folder__trash=None, item__trash=None)
    found = Deletion.objects.filter(is_folder | in_live_place, folder__in=places.values("pk"))
    found = found.filter(Q(was_private=False) | Q(deleted_by=user), is_purged=False)
    found = found.select_related("deleted_by").prefetch_related(Prefetch("folder", places))
    return found.order_by("-pk")


def may_restore(user: User, deletion: Deletion) -> bool:
    folder = deletion.folder
    if deletion.deleted_by_id == user.pk:
        left_last = folder.is_root and folder.trash_id == deletion.pk
        return left_last or policy.may(folder, Action.CONTRIBUTE)
    # What a manager removed as moderator is not for members to bring back.
    return policy.may(
        folder, Action.CHANGE if deletion.noun in ("folder", "item") else Action.MANAGE
    )


def describe_entry(deletion: Deletion) -> str:
    """The entry as the object of a sentence."""
    if Item.with_trash.filter(trash=deletion)[:2].count() > 1:
        return deletion.subject  # It is a count, such as "226 items".
    templates = {
        "annotation": gettext("an annotation on “%(name)s”"),
        "note": gettext("a note in “%(name)s”"),
        "folder": gettext("the folder “%(name)s”"),
    }
    name = Truncator(deletion.subject).chars(250)
    return templates.get(deletion.noun, gettext("“%(name)s”")) % {"name": name}


def purge(actor: User, deletion_id: int) -> BulkOperation:
    """Hide the entry at once. A job deletes a large one."""
    with events.changing():
        deletion = get_object_or_404(entries(actor), pk=deletion_id)
        folder = deletion.folder
        policy.require(folder, Action.MANAGE)
        folders = folder.subtree() if folder.trash_id == deletion.pk else Folder.objects.none()
        contents = Q(folder__in=folders) if folder.trash_id == deletion.pk else Q(trash=deletion)
        operation = BulkOperation(
            actor=actor,
            action=BulkOperation.Action.PURGE,
            subject=describe_entry(deletion),
            deletion_id=deletion.pk,
            item_count=Item.with_trash.filter(contents).count(),
            folder_count=folders.count(),
        )
        operation.total_count = operation.item_count + operation.folder_count
        Deletion.objects.filter(pk=deletion.pk).update(is_purged=True)
        if operation.total_count > MAX_IMMEDIATE_PURGE_COUNT:
            operation.save()
            purging.delete_purged_entry.enqueue(deletion.pk)
            return operation
    for _ in purging.iterate_purge_batches(deletion.pk):
        pass
    operation.state = BulkOperation.State.COMPLETE
    operation.done_count = operation.total_count
    return operation


def drop_empty_entries() -> None:
    purging.get_empty_entries().delete()
