"""Records and items as entries, and as files."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import batched
from typing import Any

from django.db.models import Q, QuerySet
from django.http import FileResponse
from django.utils.text import slugify
from django.utils.translation import gettext

from accounts.models import User
from bibliography.formats import writing
from bibliography.formats.corrections import apply_corrections
from bibliography.formats.entries import Entry
from catalog.models import Record
from core.errors import Refused
from core.web import attachment
from folders import policy
from folders.models import Annotation, Citation, CitationKey, Folder, Item, Reference, Tag
from folders.references.attaching import attach_items, load_reference
from folders.references.descriptions import get_record_csl, get_reference_entry
from folders.references.keys import get_keys_in_use, mark_keys_exported

BATCH = 500

ItemIds = list[tuple[int, int]]  # Each item's id and its folder's.


def of_record(record: Record) -> Entry:
    return Entry(get_record_csl(record), keywords=record.subjects)


def of_records(records: QuerySet[Record]) -> Iterator[Entry]:
    for record in records.select_related("archive").defer(None).iterator(BATCH):
        entry = of_record(record)
        entry.csl["id"] = str(record.pk)
        yield entry


def of_ids(ids: Sequence[int]) -> Iterator[Entry]:
    for batch in batched(ids, BATCH):
        found = Record.objects.select_related("archive").in_bulk(batch)
        yield from (of_record(found[pk]) for pk in batch if pk in found)


def get_folder_items(user: User, folder: Folder, *, subfolders: bool) -> QuerySet[Item]:
    items = policy.items(user).exclude(record=None)
    return items.filter(folder__in=folder.subtree()) if subfolders else items.filter(folder=folder)


def get_selected_items(
    user: User, item_ids: Sequence[int], folder_ids: Sequence[int] = ()
) -> QuerySet[Item]:
    """Return the selected record items, and all those in and below the selected folders."""
    selected_folders = policy.load_folders(user, folder_ids)
    root_ids = {each.root_id for each in selected_folders.values()}
    subtree_ids = [
        each.pk
        for each in Folder.objects.filter(root__in=root_ids).only("path")
        if not selected_folders.keys().isdisjoint(each.lineage)
    ]
    is_selected = Q(pk__in=item_ids) | Q(folder__in=subtree_ids)
    items = policy.items(user).exclude(record=None).filter(is_selected)
    if not items.exists():
        raise Refused(gettext("The selection holds no records, so there is nothing to export."))
    return items


def load_references(items: QuerySet[Item]) -> Iterator[list[tuple[Reference, ItemIds]]]:
    """Yield batches of the references of `items`, in the order of filing."""
    attach_items(items)
    ids_by_reference: dict[int, ItemIds] = defaultdict(list)
    for reference_id, pk, folder_id in items.order_by("pk").values_list(
        "reference", "pk", "folder"
    ):
        ids_by_reference[reference_id].append((pk, folder_id))
    described = Reference.objects.exclude(record=None).select_related("record__archive")
    for batch in batched(ids_by_reference, BATCH):
        references = described.in_bulk(batch)
        yield [(references[pk], ids_by_reference[pk]) for pk in batch if pk in references]


def export_bibtex_keys(references: Sequence[Reference]) -> dict[int, list[str]]:
    """Return each reference's primary key, then the others by which a manuscript may cite it.

    All are marked as exported, so that undoing the import that brought one does not retract it.
    """
    rows = get_keys_in_use([reference.pk for reference in references])
    if new_ids := [row.pk for own_rows in rows.values() for row in own_rows if not row.is_exported]:
        CitationKey.objects.filter(pk__in=new_ids).update(is_exported=True)
    return {
        each.pk: list(dict.fromkeys([each.key, *(row.key for row in rows[each.pk])]))
        for each in references
    }


def get_item_entries(items: QuerySet[Item], top: Folder | None, to: str) -> Iterator[Entry]:
    """Yield each reference once, or in BibTeX once for each key. Subfolders become groups."""
    paths = _get_group_paths(top) if top else {}
    for batch in load_references(items):
        references = [reference for reference, _ in batch]
        mark_keys_exported(references)
        keys = export_bibtex_keys(references) if to == "bibtex" else {}
        contents = _ItemContents([pk for _, ids in batch for pk, _ in ids])
        for reference, ids in batch:
            entry = contents.build_entry(reference, [pk for pk, _ in ids])
            group_paths = (paths.get(folder_id) for _, folder_id in ids)
            entry.groups = [list(path) for path in dict.fromkeys(group_paths) if path]
            for key in keys.get(reference.pk, [reference.key]):
                yield replace(entry, key=key)


def get_cited_entry(item: Item) -> Entry:
    reference = load_reference(item)
    mark_keys_exported([reference])
    return get_reference_entry(reference)


def download(entries: Iterable[Entry], to: str, name: str) -> FileResponse:
    if to not in writing.FORMATS:
        raise Refused(
            gettext("Export to one of: %(formats)s.") % {"formats": ", ".join(writing.FORMATS)}
        )
    file = tempfile.TemporaryFile()  # noqa: SIM115  The response closes it.
    file.writelines(text.encode() for text in writing.write(entries, to))
    file.seek(0)
    return attachment(
        file,
        f"{slugify(name, allow_unicode=True)[:80] or 'records'}.{writing.FORMATS[to].extension}",
    )


def _get_group_paths(top: Folder) -> dict[int, tuple[str, ...]]:
    """Return the names on the way down from `top` to each folder below it."""
    folders = top.subtree().only("name", "path").in_bulk()
    depth = len(top.lineage)
    return {
        pk: tuple(folders[above].name for above in folder.lineage[depth:] if above in folders)
        for pk, folder in folders.items()
    }


class _ItemContents:
    """The tags, annotations and imported entries of some items. Prefetching is slower."""

    def __init__(self, item_ids: list[int]) -> None:
        tags = Tag.objects.filter(item__in=item_ids)
        self._tags = _group_by_item(tags.values_list("item", "name"))
        notes = Annotation.objects.filter(item__in=item_ids).order_by("pk")
        self._notes = _group_by_item(notes.values_list("item", "text"))
        citations = Citation.objects.filter(item__in=item_ids).defer("original").order_by("pk")
        self._citations = _group_by_item((citation.item_id, citation) for citation in citations)

    def build_entry(self, reference: Reference, item_ids: Sequence[int]) -> Entry:
        entry = get_reference_entry(reference)
        tags = {tag for pk in item_ids for tag in self._tags[pk]}
        entry.notes = list(dict.fromkeys(note for pk in item_ids for note in self._notes[pk]))
        latest = {each.key: each for pk in item_ids for each in self._citations[pk]}
        keywords: dict[str, str] = {}
        if citation := latest.get(reference.key) or next(iter(latest.values()), None):
            # A keyword keeps its own spelling for as long as the tag made of it exists.
            keywords = {word: tag for word, tag in citation.keywords if not tag or tag in tags}
            entry.extra = _add_private_fields(entry, citation)
        entry.keywords = [*keywords, *sorted(tags - set(keywords.values()))]
        return entry


def _add_private_fields(entry: Entry, citation: Citation) -> dict[str, Any]:
    """Return `entry.extra` with the citation's further fields, such as a file path."""
    imported = Entry(citation.csl, extra=citation.extra)
    if imported.extra and imported.csl != entry.csl:
        imported = apply_corrections(imported, entry.csl)
    public_fields = imported.public().extra.get("bibtex", {})
    bibtex_fields = {
        name: value
        for name, value in imported.extra.get("bibtex", {}).items()
        if name not in public_fields
    }
    extra = imported.extra | {"bibtex": bibtex_fields | entry.extra.get("bibtex", {})}
    return {name: fields for name, fields in extra.items() if fields}


def _group_by_item[Value](pairs: Iterable[tuple[int, Value]]) -> dict[int, list[Value]]:
    values = defaultdict(list)
    for item_id, value in pairs:
        values[item_id].append(value)
    return values
