"""Permanent deletion. Rows are hidden in one short transaction, then deleted in batches."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.db.models import CASCADE, Exists, F, Model, OuterRef, Q, QuerySet
from django.db.models.functions import Length
from django.utils import timezone

from catalog import duplicates, store
from catalog.models import Archive
from core import jobs
from folders import events
from folders.models import (
    BulkOperation,
    Deletion,
    DocumentText,
    Folder,
    Item,
    ItemPair,
    Membership,
    Reference,
)

TRASH_RETENTION = timedelta(days=30)
BATCH_SIZE = 500
BATCH_SIZE_BY_MODEL: dict[type[Model], int] = {Folder: 100, Deletion: 100, DocumentText: 10}

type RowCounts = dict[str, int]  # By model label, as QuerySet.delete returns them.


@events.changing()
def purge_tree(folder: Folder) -> None:
    """Hide `folder` and its subtree now, bypassing the trash, and have a job delete them.

    The caller authorises. A root loses its members and its owner, who can then be deleted without
    a cascade.
    """
    deletion = Deletion.objects.create(
        folder=folder, noun="folder", was_private=True, is_purged=True
    )
    folder.subtree().update(trash=deletion, home_of=None, public_key=None, on_profile_of=None)
    Membership.objects.filter(root=folder).delete()
    delete_purged_entry.enqueue(deletion.pk)


@jobs.task("folders.delete_purged_entry", jobs.BATCH)
def delete_purged_entry(deletion_id: int) -> None:
    for _ in iterate_purge_batches(deletion_id):
        jobs.yield_to_waiting_jobs()
    delete_unused_records.enqueue()


@jobs.task("folders.delete_unused_records", jobs.LONG)
def delete_unused_records() -> None:
    """A record that a user brought lasts as long as some folder holds it."""
    # The description of a merged reference is needed for as long as the merge can be undone.
    merges = ItemPair.objects.filter(moved__isnull=False, double__folder__root=OuterRef("root"))
    merged = Reference.objects.filter(Exists(merges), merged_into__isnull=False)
    for archive in Archive.objects.filter(is_private=True):
        unused = store.unused(archive).exclude(tree_references__items__isnull=False)
        duplicates.purge(unused.exclude(tree_references__in=merged))


def iterate_purge_batches(deletion_id: int) -> Iterator[None]:
    """Delete a purged trash entry with its contents, yielding after each transaction."""
    entry = Deletion.objects.filter(pk=deletion_id, is_purged=True)
    operations = BulkOperation.objects.filter(
        action=BulkOperation.Action.PURGE, deletion_id=deletion_id
    )
    if deletion := entry.select_related("folder").first():
        # The subtree includes subfolders that were deleted earlier, under entries of their own.
        is_folder = deletion.folder.trash_id == deletion.pk
        for row_counts in iterate_delete_batches(deletion.folder.subtree() if is_folder else entry):
            if row_count := sum(row_counts.get(model._meta.label, 0) for model in (Folder, Item)):
                operations.update(done_count=F("done_count") + row_count)
            yield
        # Replies that were deleted earlier go with their thread, which empties their entries.
        if deletion.noun == "note":
            for _ in iterate_delete_batches(get_empty_entries().filter(folder=deletion.folder_id)):
                yield
    operations.update(
        state=BulkOperation.State.COMPLETE, done_count=F("total_count"), finished_at=timezone.now()
    )


def purge_expired_entries() -> None:
    """Also completes a purge whose request was interrupted."""
    is_expired = Q(deleted_at__lt=timezone.now() - TRASH_RETENTION)
    expired = Deletion.objects.filter(is_expired | Q(is_purged=True))
    for deletion_id in list(expired.values_list("pk", flat=True)):
        with events.changing():
            expired.filter(pk=deletion_id).update(is_purged=True)
        for _ in iterate_purge_batches(deletion_id):
            jobs.yield_to_waiting_jobs()
    delete_in_batches(get_empty_entries())


def get_empty_entries() -> QuerySet[Deletion]:
    """Trash entries whose contents were permanently deleted with something else."""
    relations = Deletion._meta.related_objects
    return Deletion.objects.filter(**{relation.name: None for relation in relations})


def delete_in_batches(rows: QuerySet[Any]) -> None:
    """`rows.delete()` for a resumable job. Call it outside a transaction.

    Dependent rows go first, so use it only for rows that users can no longer reach or need.
    """
    for _ in iterate_delete_batches(rows):
        jobs.yield_to_waiting_jobs()


def iterate_delete_batches(
    rows: QuerySet[Any], parent_models: tuple[type[Model], ...] = ()
) -> Iterator[RowCounts]:
    """Delete `rows` and what cascades from them, leaves first, one transaction per iteration."""
    model = rows.model
    models = (*parent_models, model)
    relations = [
        relation
        for relation in model._meta.get_fields(include_hidden=True)
        if getattr(relation, "on_delete", None) is CASCADE and relation.related_model not in models
    ]
    # A trash entry cascades back to its folders, so it goes after their other dependents.
    relations.sort(key=lambda relation: relation.related_model is Deletion)
    # Subfolders go before their parents, and replies before their threads.
    ordered = rows.order_by(Length("path").desc() if model is Folder else "-pk")
    batch_size = BATCH_SIZE_BY_MODEL.get(model, BATCH_SIZE)
    while ids := list(ordered.values_list("pk", flat=True)[:batch_size]):
        for relation in relations:
            manager = relation.related_model._base_manager
            dependents = manager.filter(**{f"{relation.field.name}__in": ids})
            yield from iterate_delete_batches(dependents, models)
        with events.changing():
            _, row_counts = model._base_manager.filter(pk__in=ids).only("pk").delete()
        yield row_counts
