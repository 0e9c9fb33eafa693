"""Loads the items of a bulk operation: all for validation, then a batch at a time."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import dataclass
from itertools import batched

from django.db.models import Prefetch
from django.http import Http404

from accounts.models import User
from catalog.models import Record
from folders import policy
from folders.models import BulkOperation, Folder, Item, Reference

ID_CHUNK_SIZE = 10_000  # Below SQLite's limit on query parameters.
MAX_EXPENSIVE_ITEMS = 4  # Per batch: items that need many queries each, or copy a large text.
MAX_SOURCE_FOLDERS = 8  # Per batch, for steps that check each source folder.

type ItemsByFolder = dict[Folder, list[Item]]


@dataclass(frozen=True)
class ItemBatch:
    id_count: int  # The length of the prefix of ids that it covers.
    items_by_folder: ItemsByFolder


def load_selected_items(actor: User, item_ids: Collection[int]) -> ItemsByFolder:
    """Return the items with few fields loaded. Raises Http404 unless `actor` may read all."""
    unique_ids = sorted(set(item_ids))
    rows = Item.objects.only("folder", "created_by", "kind", "record").order_by("pk")
    items = [
        item for chunk in batched(unique_ids, ID_CHUNK_SIZE) for item in rows.filter(pk__in=chunk)
    ]
    if len(items) < len(unique_ids):
        raise Http404
    return _group_by_folder(items, policy.load_folders(actor, {item.folder_id for item in items}))


def get_item_ids(items_by_folder: ItemsByFolder) -> list[int]:
    return [item.pk for items in items_by_folder.values() for item in items]


def get_document_ids(items_by_folder: ItemsByFolder) -> list[int]:
    items = (item for items in items_by_folder.values() for item in items)
    return [item.pk for item in items if item.kind == Item.Kind.DOCUMENT]


def get_subject(items_by_folder: ItemsByFolder, folders: Sequence[Folder] = ()) -> str:
    """The name of the selected item or folder, or "" if there are several."""
    item_ids = get_item_ids(items_by_folder)
    if len(item_ids) + len(folders) != 1:
        return ""
    return str(folders[0] if folders else Item.with_trash.filter(pk=item_ids[0]).first())[:300]


def load_item_batch(
    operation: BulkOperation,
    item_ids: list[int],
    expensive_ids: Container[int] = (),
    max_folder_count: int = MAX_SOURCE_FOLDERS,
) -> ItemBatch:
    """Load a prefix of `item_ids`, and count as missing those that the actor can no longer read.

    An item that has left the folder in which it was selected is missing too.
    """
    rows = Item.objects.filter(pk__in=item_ids).prefetch_related(*_build_title_prefetches())
    if source_id := operation.parameters.get("source_id"):
        rows = rows.filter(folder=source_id)
    items_by_id = {item.pk: item for item in rows}
    folder_ids: set[int] = set()
    items: list[Item] = []
    id_count = expensive_count = 0
    for item_id in item_ids:
        if item := items_by_id.get(item_id):
            folder_ids.add(item.folder_id)
            expensive_count += item_id in expensive_ids
            if len(folder_ids) > max_folder_count or expensive_count > MAX_EXPENSIVE_ITEMS:
                break
            items.append(item)
        id_count += 1
    readable = policy.folders(operation.actor).in_bulk(folder_ids)
    items = [item for item in items if item.folder_id in readable]
    operation.missing_count += id_count - len(items)
    return ItemBatch(id_count, _group_by_folder(items, readable))


def _build_title_prefetches() -> list[Prefetch[str]]:
    """They load only what `str(item)` needs."""
    titles = Record.objects.only("title")
    return [
        Prefetch("record", titles),
        Prefetch("reference", Reference.objects.only("record")),
        Prefetch("reference__record", titles),
    ]


def _group_by_folder(items: Iterable[Item], folders: dict[int, Folder]) -> ItemsByFolder:
    grouped = defaultdict(list)
    for item in items:
        item.folder = folders[item.folder_id]
        grouped[item.folder].append(item)
    return dict(grouped)
