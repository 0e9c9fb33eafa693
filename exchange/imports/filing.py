"""Files an import's entries in a folder, one batch in each transaction."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext, gettext_noop, ngettext

from accounts.models import User
from bibliography.formats.entries import Entry
from catalog.models import Record
from exchange.describing import fingerprint, tag_for
from exchange.imports.references import PendingEntry, ReferenceResolver
from exchange.imports.subfolders import SubfolderIndex, get_group_paths
from exchange.models import Import, ImportLine
from folders import events, items, policy, tree
from folders.models import MAX_TEXT, Annotation, Citation, Event, Folder, Item, Tag
from folders.policy import Action
from folders.references.aliases import build_record_alias
from folders.references.search_text import build_search_text, refresh_search_text
from search.sql import searchable

MAX_ROWS_PER_BATCH = 400
MAX_FINGERPRINTS_IN_QUERY = 1000

IN_FOLDER = gettext_noop("It is in this folder already.")
IN_CATALOGUE = gettext_noop("The catalogue has this work.")

Outcome = ImportLine.Outcome


def get_imported_items(
    actor: User, folder: Folder, fingerprints: Sequence[int]
) -> dict[int, list[tuple[int, int]]]:
    """Map each entry that was imported before to the item and reference ids that it has.

    An item still counts after a move into a subfolder.
    """
    subtree_items = policy.items(actor).filter(folder__in=folder.subtree())
    citations = Citation.objects.filter(item__in=subtree_items)
    if len(fingerprints) <= MAX_FINGERPRINTS_IN_QUERY:
        citations = Citation.objects.filter(fingerprint__in=fingerprints).filter(
            models.Exists(subtree_items.filter(pk=models.OuterRef("item")))
        )
    imported_items = defaultdict(list)
    for value, *ids in citations.values_list("fingerprint", "item", "item__reference"):
        imported_items[value].append((ids[0], ids[1]))
    return imported_items


def limit_batch(lines: Sequence[ImportLine]) -> Sequence[ImportLine]:
    """Return the first lines that together create at most MAX_ROWS_PER_BATCH rows, or one line."""
    row_count = 0
    for index, line in enumerate(lines):
        entry = line.entry or {}
        tag_count = min(len(entry.get("keywords", ())), items.MAX_TAGS)
        rows_per_item = 3 + tag_count // 2 + len(entry.get("notes", ()))
        row_count += 4 + rows_per_item * (1 + len(entry.get("groups", ())))
        if index and row_count > MAX_ROWS_PER_BATCH:
            return lines[:index]
    return lines


def format_record_count(record_count: int) -> str:
    """How the history and the trash name what an import filed."""
    message = ngettext("%(count)s imported record", "%(count)s imported records", record_count)
    return message % {"count": f"{record_count:,}"}


class Batch:
    """The caller holds `events.changing`, and saves the lines.

    `line.made` lists the ids of the rows that a line created, by model name, and under
    `used_item` the items that it found. Undoing another import leaves those in place.
    """

    def __init__(self, job: Import, lines: Sequence[ImportLine]) -> None:
        assert job.created_by
        self.job = job
        self.actor = job.created_by
        self.folder = policy.folder(self.actor, job.folder_id or 0, Action.CONTRIBUTE)
        self.pending = self._skip_imported_entries(lines)
        self.subfolders = SubfolderIndex(self.actor, self.folder)
        self.existing_items: list[Item] = []
        self._new_rows: list[tuple[ImportLine, models.Model]] = []

    def create_subfolders(self) -> bool:
        """Create some of the missing subfolders. Return False if none was missing."""
        paths = self.subfolders.get_missing_paths(
            path for each in self.pending for path in get_group_paths(each.entry)
        )
        if paths:
            folder_ids = self.subfolders.create_folders(paths[: tree.SUBFOLDER_BATCH_SIZE])
            self.job.created_folder_ids += folder_ids
            self.job.save(update_fields=["created_folder_ids"])
        return bool(paths)

    def file_entries(self) -> None:
        ReferenceResolver(self.job, self.actor, self.folder, self.pending).resolve_references()
        filed = self._get_or_create_items()
        new_items = [row for _, row in self._new_rows if isinstance(row, Item)]
        self._add_contents(filed)
        for model in Item, Tag, Annotation, Citation:
            self._insert_rows(model)
        for each, item in filed:
            if item.pk not in each.line.made.get("item", ()):
                each.line.made.setdefault("used_item", []).append(item.pk)
        new_ids = {item.pk for item in new_items}
        tagged_ids = {row.item.pk for _, row in self._new_rows if isinstance(row, Tag)}
        refresh_search_text(Item.objects.filter(pk__in=tagged_ids - new_ids))
        Import.objects.filter(pk=self.job.pk).update(items_added=F("items_added") + len(new_ids))
        item_counts = Counter(item.folder_id for item in new_items)
        for folder in Folder.objects.filter(pk__in=item_counts).order_by("pk"):
            events.log(
                self.actor,
                Event.Verb.CREATED,
                folder,
                subject=format_record_count(item_counts[folder.pk]),
                url=folder.get_absolute_url(),
            )

    def _skip_imported_entries(self, lines: Sequence[ImportLine]) -> list[PendingEntry]:
        entries = [PendingEntry(line, Entry(**(line.entry or {"csl": {}}))) for line in lines]
        for each in entries:
            if record_id := each.line.made.get("tree_record"):
                each.aliases.append(build_record_alias(record_id))
            each.line.made = {"fingerprint": fingerprint(each.entry)}
        imported_items = get_imported_items(
            self.actor, self.folder, [line.made["fingerprint"] for line in lines]
        )
        pending = []
        for each in entries:
            line = each.line
            if each.entry.csl and (ids := imported_items.get(line.made["fingerprint"])):
                line.outcome = Outcome.MATCHED
                line.reason = gettext("It was imported before.")
                line.made["used_item"] = [item_id for item_id, _ in ids]
                line.reference_id = ids[0][1]
            elif each.entry.csl or line.record_id:
                line.reason = ""
                pending.append(each)
            else:
                line.outcome = Outcome.REFUSED
                line.reason = gettext("Its record was deleted before it could be filed.")
        return pending

    def _get_or_create_items(self) -> list[tuple[PendingEntry, Item]]:
        """Each entry is in the folder itself, and in the subfolder of each of its groups."""
        references = {each.reference.pk for each in self.pending}
        record_ids = {self._get_item_record(each).pk for each in self.pending}
        candidates = Item.objects.filter(Q(reference__in=references) | Q(record__in=record_ids))
        self.existing_items = [
            item
            for item in candidates.filter(folder__root=self.folder.root_id).order_by("-pk")
            if item.folder_id in self.subfolders.paths_by_id
        ]
        by_record = {(item.folder_id, item.record_id): item for item in self.existing_items}
        by_path = {
            (self.subfolders.paths_by_id[item.folder_id], item.reference_id): item
            for item in self.existing_items
        }
        earlier_numbers = dict(
            self.job.lines.filter(reference__in=references, is_done=True)
            .order_by("-number")
            .values_list("reference", "number")
        )
        filed = []
        for each in self.pending:
            line, reference, record = each.line, each.reference, self._get_item_record(each)
            paths = get_group_paths(each.entry)
            is_in_a_group = any((path, reference.pk) in by_path for path in paths)
            # A tree's own export must not add the works of its subfolders to the top folder.
            if ((), reference.pk) in by_path or not is_in_a_group:
                paths.insert(0, ())
            is_new = False
            for path in paths:
                folder_id = self.subfolders.ids_by_path[path]
                item = by_path.get((path, reference.pk)) or by_record.get((folder_id, record.pk))
                if not item:
                    item = Item(
                        folder_id=folder_id,
                        record=record,
                        reference=reference,
                        created_by=self.actor,
                    )
                    by_path[path, reference.pk] = by_record[folder_id, record.pk] = item
                    self._new_rows.append((line, item))
                    is_new |= not path
                filed.append((each, item))
            line.record = record
            line.reference = reference
            self._set_outcome(each, earlier_numbers.get(reference.pk), is_new=is_new)
            earlier_numbers.setdefault(reference.pk, line.number)
        return filed

    @staticmethod
    def _get_item_record(each: PendingEntry) -> Record:
        assert each.reference.record
        return each.catalogue_record or each.reference.record

    @staticmethod
    def _set_outcome(each: PendingEntry, earlier_number: int | None, *, is_new: bool) -> None:
        """The folder may have changed since the preview."""
        line = each.line
        if is_new:
            reason = gettext(IN_CATALOGUE) if each.catalogue_record else ""
        elif earlier_number is None:
            reason = gettext(IN_FOLDER)
        else:
            reason = gettext("It is the same work as line %(number)s.") % {"number": earlier_number}
        line.outcome = Outcome.MATCHED if reason else Outcome.IMPORTED
        line.reason = f"{reason} {line.reason}".strip()[:500]

    def _add_contents(self, filed: Sequence[tuple[PendingEntry, Item]]) -> None:
        """Queue the tags, annotations and citations. Items are keyed by `id`: some are unsaved."""
        tags: dict[int, set[str]] = defaultdict(set)
        notes: dict[int, set[str]] = defaultdict(set)
        # An export joins the tags and notes of a work's items, which its import must not spread.
        work_tags: dict[int | None, set[str]] = defaultdict(set)
        work_notes: dict[int | None, set[str]] = defaultdict(set)
        existing = {item.pk: item for item in self.existing_items}
        for item_id, name in Tag.objects.filter(item__in=existing).values_list("item", "name"):
            tags[id(existing[item_id])].add(name)
            work_tags[existing[item_id].reference_id].add(name)
        annotations = Annotation.objects.filter(item__in=existing)
        for item_id, text in annotations.values_list("item", "text"):
            work_notes[existing[item_id].reference_id].add(" ".join(text.split()))
        for each, item in filed:
            if not policy.may_change(self.actor, self.folder, item):
                continue  # A contributor leaves other people's items as they are.
            known_tags = work_tags[item.reference_id] if item.pk else set()
            self._add_tags(each, item, tags[id(item)], known_tags)
            notes[id(item)] |= work_notes[item.reference_id] if item.pk else set()
            self._add_annotations(each, item, notes[id(item)])
            if each.entry.csl:
                self._add_citation(each, item, tags[id(item)] | known_tags)
            if not item.pk:
                item.search_text = build_search_text(item, sorted(tags[id(item)]))

    def _add_tags(
        self, each: PendingEntry, item: Item, item_tags: set[str], known_tags: set[str]
    ) -> None:
        for name in map(tag_for, each.entry.keywords):
            is_missing = name not in item_tags and name not in known_tags
            if name and is_missing and len(item_tags) < items.MAX_TAGS:
                item_tags.add(name)
                self._new_rows.append((each.line, Tag(item=item, name=name)))

    def _add_annotations(self, each: PendingEntry, item: Item, known_texts: set[str]) -> None:
        for note in each.entry.notes:
            for start in range(0, len(note), MAX_TEXT):
                text = note[start : start + MAX_TEXT].strip()
                if text and (normalized_text := " ".join(text.split())) not in known_texts:
                    known_texts.add(normalized_text)
                    annotation = Annotation(
                        item=item, created_by=self.actor, text=text, search_text=searchable(text)
                    )
                    self._new_rows.append((each.line, annotation))

    def _add_citation(self, each: PendingEntry, item: Item, tags: set[str]) -> None:
        entry = each.entry
        citation = Citation(
            item=item,
            fingerprint=each.line.made["fingerprint"],
            key=entry.key,
            format=self.job.format,
            csl=entry.csl,
            keywords=[
                [word, tag_for(word) if tag_for(word) in tags else ""] for word in entry.keywords
            ],
            extra=entry.extra,
            original=entry.original,
        )
        self._new_rows.append((each.line, citation))

    def _insert_rows(self, model: Any) -> None:
        rows = [(line, row) for line, row in self._new_rows if isinstance(row, model)]
        model.objects.bulk_create([row for _, row in rows])
        for line, row in rows:
            line.made.setdefault(model._meta.model_name, []).append(row.pk)
