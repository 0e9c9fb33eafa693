"""Takes out of a folder what an import added, except what is in use since.

What another import also brought passes to a line of that import, its successor.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from bibliography.formats.entries import Entry
from catalog.models import Record
from communities.models import Note, Review
from exchange.imports.filing import format_record_count
from exchange.imports.references import hash_description
from exchange.models import Import, ImportLine
from exchange.reference_updates import (
    DescriptionUpdate,
    get_locked_reference_ids,
    save_descriptions,
)
from folders import events, policy, trash, tree
from folders.models import (
    Annotation,
    Citation,
    CitationKey,
    Deletion,
    Event,
    Folder,
    Item,
    ItemPair,
    Reference,
    Tag,
)
from folders.policy import Action
from folders.references.descriptions import get_reference_entry
from folders.references.search_text import refresh_search_text

LINE_BATCH_SIZE = 200
MAX_BATCH_COST = 400
FOLDER_BATCH_SIZE = 30

_ADDITIONS = ("tag", "annotation", "citation", "key")


def _collect_ids(lines: Collection[ImportLine], name: str) -> list[int]:
    return [pk for line in lines for pk in line.made.get(name, ())]


def _estimate_cost(line: ImportLine) -> int:
    """Further items are in subfolders, and each of those needs a trash entry and an event."""
    item_count = len(line.made.get("item", ()))
    if not item_count:
        return 1 + 10 * ("description" in line.made) + 5 * len(line.made.get("annotation", ()))
    return 1 + 10 * (item_count - 1)


class FolderUndo:
    """One batch. The caller holds `events.changing`, and saves the import's counts and state."""

    def __init__(self, job: Import) -> None:
        assert job.created_by
        self.job = job
        self.actor = job.created_by
        self.folder = policy.folder(self.actor, job.folder_id or 0, Action.CONTRIBUTE)
        subtree = policy.folders(self.actor).filter(
            root=self.folder.root_id, path__startswith=self.folder.path
        )
        self.subtree_items = Item.objects.filter(Exists(subtree.filter(pk=OuterRef("folder"))))
        self._changed_successors: dict[int, ImportLine] = {}

    def undo_lines(self, remaining_lines: QuerySet[ImportLine]) -> list[ImportLine]:
        """Undo the first of `remaining_lines`, and return them."""
        lines = self._load_batch(remaining_lines)
        created_ids = set(_collect_ids(lines, "item"))
        successors = self._load_successors(lines, created_ids)
        self._remove_items(lines, created_ids, successors)
        unshared_lines = [line for line in lines if not self._pass_on_additions(line, successors)]
        older_items = self.subtree_items.exclude(pk__in=created_ids)
        self._remove_additions(unshared_lines, older_items)
        self._restore_references(unshared_lines, created_ids)
        for successor in self._changed_successors.values():
            successor.save(update_fields=["made"])
        successor_ids = {line.of_id for line in self._changed_successors.values()}
        state = self.job.undo_state
        state["successor_ids"] = sorted({*state.get("successor_ids", ()), *successor_ids})
        return lines

    def delete_empty_subfolders(self) -> bool:
        """Return False once none is left to check. A subfolder is checked before its parent."""
        folder_ids = sorted(self.job.created_folder_ids)
        self.job.created_folder_ids = folder_ids[:-FOLDER_BATCH_SIZE]
        batch_ids = folder_ids[-FOLDER_BATCH_SIZE:]
        has_contents = Exists(Item.objects.filter(folder=OuterRef("pk"))) | Exists(
            Note.objects.filter(folder=OuterRef("pk"))
        )
        readable = policy.folders(self.actor).filter(pk__in=batch_ids).exclude(has_contents)
        children = Folder.objects.filter(parent__in=batch_ids)
        child_counts = Counter(children.values_list("parent", flat=True))
        kept_ids = set(batch_ids)
        for folder in readable.select_related("parent").order_by("-pk"):
            parent = folder.parent
            if (
                parent
                and not child_counts[folder.pk]
                and policy.may_change(self.actor, folder, folder)
            ):
                subject = tree.name_outside(folder)
                events.log(self.actor, Event.Verb.DELETED, parent, noun="folder", subject=subject)
                rows = Folder.objects.filter(pk=folder.pk)
                trash.discard(self.actor, rows, "folder", folder.name, folder)
                child_counts[parent.pk] -= 1
                kept_ids.remove(folder.pk)
                self._count_reverted(1)
        successor_ids = self.job.undo_state.get("successor_ids", []) if kept_ids else []
        for successor in Import.objects.filter(pk__in=successor_ids):
            successor.created_folder_ids += sorted(kept_ids)
            successor.save(update_fields=["created_folder_ids"])
        return bool(folder_ids)

    def _load_batch(self, remaining_lines: QuerySet[ImportLine]) -> list[ImportLine]:
        """All lines of one work go together, since they add to each other's items."""
        lines: dict[int, ImportLine] = {}
        cost = 0
        for line in remaining_lines[:LINE_BATCH_SIZE]:
            cost += _estimate_cost(line)
            if lines and cost > MAX_BATCH_COST:
                break
            lines[line.pk] = line
        reference_ids = {line.reference_id for line in lines.values()} - {None}
        for line in ImportLine.objects.filter(reference__in=reference_ids).exclude(pk__in=lines):
            if line.of_id == self.job.pk and not line.is_undone:
                lines[line.pk] = line
        return list(lines.values())

    def _load_successors(
        self, lines: Sequence[ImportLine], created_ids: Collection[int]
    ) -> dict[int, list[ImportLine]]:
        """Return, by item id, the lines of other imports that found the item already filed."""
        # An item's reference differs from its line's after a merge.
        item_references = Item.objects.filter(pk__in=created_ids).values_list("reference")
        reference_ids = {line.reference_id for line in lines} | {pk for (pk,) in item_references}
        other_lines = ImportLine.objects.filter(reference__in=reference_ids - {None})
        successors = defaultdict(list)
        for line in other_lines.exclude(of=self.job).order_by("pk"):
            if line.is_done and not line.is_undone:
                for item_id in line.made.get("used_item", ()):
                    successors[item_id].append(line)
        return successors

    def _remove_items(
        self,
        lines: Sequence[ImportLine],
        created_ids: Collection[int],
        successors: dict[int, list[ImportLine]],
    ) -> None:
        own_note_ids = _collect_ids(lines, "annotation")
        own_notes = Annotation.objects.filter(pk__in=own_note_ids)
        live_items = Item.objects.filter(pk__in=created_ids, folder__trash=None)
        live_ids = set(live_items.values_list("pk", flat=True))
        inherited_ids = live_ids & {pk for pk, others in successors.items() if others}
        for item_id in inherited_ids:
            self._extend_successor(successors[item_id][0], "item", [item_id])
        for note_id, item_id in own_notes.filter(item__in=inherited_ids).values_list("pk", "item"):
            self._extend_successor(successors[item_id][0], "annotation", [note_id])
        is_in_use = (
            Q(rating_count__gt=0)
            | Exists(Annotation.objects.filter(item=OuterRef("pk")).exclude(pk__in=own_note_ids))
            | Exists(Review.objects.filter(item=OuterRef("pk")))
            | Exists(ItemPair.objects.filter(keeper=OuterRef("pk"), moved__isnull=False))
        )
        removable = self.subtree_items.filter(pk__in=live_ids - inherited_ids).exclude(is_in_use)
        if not policy.may(self.folder, Action.CHANGE):
            removable = removable.filter(created_by=self.actor)
        ids_by_folder = defaultdict(list)
        for item_id, folder_id in removable.values_list("pk", "folder"):
            ids_by_folder[folder_id].append(item_id)
        for folder in Folder.objects.filter(pk__in=ids_by_folder).order_by("pk"):
            self._discard_items(folder, ids_by_folder[folder.pk])
        removed_count = sum(map(len, ids_by_folder.values()))
        self.job.items_removed += removed_count
        self.job.items_kept += len(live_ids) - removed_count

    def _discard_items(self, folder: Folder, item_ids: Sequence[int]) -> None:
        """All batches share one trash entry and one event for each folder."""
        items = Item.objects.filter(pk__in=item_ids)
        entries = self.job.undo_state.setdefault("trash_entries", {})
        deletion_id, event_id, item_count = entries.get(str(folder.pk), (None, None, 0))
        subject = format_record_count(item_count + len(item_ids))
        deletions = Deletion.objects.filter(pk=deletion_id, is_purged=False)
        if deletion_id and deletions.update(subject=subject):
            items.update(trash=deletion_id)
            Event.objects.filter(pk=event_id).delete()
        else:
            item_count = 0
            subject = format_record_count(len(item_ids))
            deletion_id = trash.discard(self.actor, items, "item", subject, folder).pk
        event = events.build_event(self.actor, Event.Verb.DELETED, folder, subject=subject)
        event.save()
        entries[str(folder.pk)] = deletion_id, event.pk, item_count + len(item_ids)

    def _pass_on_additions(self, line: ImportLine, successors: dict[int, list[ImportLine]]) -> bool:
        """Return whether another import has the same entry, and so takes over its additions."""
        item_ids = [*line.made.get("item", ()), *line.made.get("used_item", ())]
        for successor in (other for pk in item_ids for other in successors[pk]):
            if successor.made.get("fingerprint", 0) == line.made.get("fingerprint"):
                for name in _ADDITIONS:
                    self._extend_successor(successor, name, line.made.get(name, []))
                for name in line.made.keys() & {"description", "replaced_key"}:
                    successor.made.setdefault(name, line.made[name])
                return True
        return False

    def _extend_successor(self, successor: ImportLine, name: str, ids: Sequence[int]) -> None:
        successor.made[name] = list(dict.fromkeys([*successor.made.get(name, ()), *ids]))
        self._changed_successors[successor.pk] = successor

    def _remove_additions(self, lines: Sequence[ImportLine], older_items: QuerySet[Item]) -> None:
        """Remove the tags, notes and imported entries that `lines` added to `older_items`."""
        is_on_older_item = Exists(older_items.filter(pk=OuterRef("item")))
        # A note that its author has edited since stays.
        notes = Annotation.objects.filter(pk__in=_collect_ids(lines, "annotation"), version=1)
        for note in notes.filter(is_on_older_item).select_related("item__folder"):
            rows = Annotation.objects.filter(pk=note.pk)
            trash.discard(
                self.actor, rows, "annotation", str(note.item), note.item.folder, note.item
            )
            self._count_reverted(1)
        Citation.objects.filter(is_on_older_item, pk__in=_collect_ids(lines, "citation")).delete()
        tags = Tag.objects.filter(is_on_older_item, pk__in=_collect_ids(lines, "tag"))
        untagged_ids = set(tags.values_list("item", flat=True))
        self._count_reverted(tags.delete()[0])
        refresh_search_text(Item.objects.filter(pk__in=untagged_ids))

    def _restore_references(
        self, lines: Sequence[ImportLine], created_ids: Collection[int]
    ) -> None:
        """Give the works that the tree had before the import their descriptions and keys back."""
        live_items = Item.objects.filter(reference__in={line.reference_id for line in lines})
        rows = list(live_items.filter(folder__trash=None).values_list("pk", "reference"))
        kept_ids = {reference_id for pk, reference_id in rows if pk in created_ids}
        older_ids = {reference_id for pk, reference_id in rows if pk not in created_ids}
        lines = [line for line in lines if line.reference_id not in kept_ids]
        keys = CitationKey.objects.filter(pk__in=_collect_ids(lines, "key"))
        # Items in the trash keep their further keys, for when they are restored.
        is_released = Q(reference__in=older_ids) | Q(key=F("reference__key"))
        released_ids = list(keys.filter(is_released).values_list("pk", flat=True))
        CitationKey.objects.filter(pk__in=released_ids).update(is_imported=False)
        older_ids -= get_locked_reference_ids(self.actor, self.folder, older_ids)
        for line in reversed(lines):
            if line.reference_id in older_ids:
                self._restore_key(line)
                self._restore_description(line)

    def _restore_key(self, line: ImportLine) -> None:
        old_key, new_key = line.made.get("replaced_key", ("", ""))
        rows = CitationKey.objects.filter(reference=line.reference_id, key=new_key)
        if new_key and not rows.filter(is_exported=True).exists():
            references = Reference.objects.filter(pk=line.reference_id or 0, key=new_key)
            self._count_reverted(references.update(key=old_key))

    def _restore_description(self, line: ImportLine) -> None:
        """Do nothing if the description has changed again since."""
        if not (old := line.made.get("description")):
            return
        reference = Reference.objects.get(pk=line.reference_id or 0)
        if reference.record and hash_description(get_reference_entry(reference)) == old["new_hash"]:
            reference.source_archive_id = old["source_archive_id"]
            catalogue_record = Record.objects.filter(pk=old["record_id"]).first()
            entry = Entry(old["csl"], reference.key, extra=old["extra"])
            save_descriptions(
                reference.root_id, [DescriptionUpdate(reference, entry, catalogue_record)]
            )
            self._count_reverted(1)

    def _count_reverted(self, change_count: int) -> None:
        state = self.job.undo_state
        state["reverted_count"] = state.get("reverted_count", 0) + change_count
