"""The live folders and items as plain values, and a model of who may read them."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from folders.models import Annotation, Folder, Item, Rating, Tag


class FolderState(NamedTuple):
    name: str
    parent_id: int | None
    root_id: int
    admitted_ids: frozenset[int] | None  # None unless it is restricted.


class ItemState(NamedTuple):
    folder_id: int
    record_id: int
    tags: frozenset[str]
    annotations: frozenset[str]
    ratings: frozenset[tuple[int, int]]


@dataclass(frozen=True)
class LibraryState:
    folders: dict[int, FolderState]
    items: dict[int, ItemState]

    def get_lineage(self, folder_id):
        """The folder's id, then those of its ancestors."""
        lineage = [folder_id]
        while parent_id := self.folders[lineage[-1]].parent_id:
            lineage.append(parent_id)
        return lineage

    def get_readable_folder_ids(self, user_id, roles_by_root):
        def is_readable(folder_id):
            role = roles_by_root[self.folders[folder_id].root_id].get(user_id)
            admissions = (self.folders[pk].admitted_ids for pk in self.get_lineage(folder_id))
            is_admitted = all(ids is None or user_id in ids for ids in admissions)
            return role == "manager" or (role is not None and is_admitted)

        return set(filter(is_readable, self.folders))

    def get_texts(self):
        """All tags and annotations."""
        return {text for item in self.items.values() for text in item.tags | item.annotations}


def read_library_state():
    admitted_ids = _group_by_first(Folder.admitted.through.objects.values_list("folder", "user"))
    folders = {
        folder.pk: FolderState(
            folder.name,
            folder.parent_id,
            folder.root_id,
            admitted_ids[folder.pk] if folder.is_restricted else None,
        )
        for folder in Folder.objects.order_by("pk")
    }
    tags = _group_by_first(Tag.objects.values_list("item", "name"))
    annotations = _group_by_first(Annotation.objects.values_list("item", "text"))
    rating_rows = Rating.objects.values_list("item", "user", "value")
    ratings = _group_by_first((item_id, tuple(rating)) for item_id, *rating in rating_rows)
    items = {
        item.pk: ItemState(
            item.folder_id,
            item.record_id,
            tags[item.pk],
            annotations[item.pk],
            ratings[item.pk],
        )
        for item in Item.objects.filter(folder__in=folders).order_by("pk")
    }
    return LibraryState(folders, items)


def _group_by_first(pairs):
    groups = defaultdict(frozenset)
    for key, value in pairs:
        groups[key] |= {value}
    return groups
