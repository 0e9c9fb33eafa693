"""Search in all that a user may read in folders: items, annotations, notes and documents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, overload

from django.db.models import QuerySet

from accounts.models import User
from catalog.models import Record
from communities import forums
from communities.models import Note
from folders import policy, selectors
from folders.models import Annotation, DocumentText, Folder, Item
from search import sql
from search.query import Node


@dataclass(frozen=True)
class Match:
    kind: str
    id: int
    title: str
    text: str
    url: str
    folder: Folder
    record: Record | None = None


class Matches(Sequence[Match]):
    """The four kinds one after another, each the latest first; a slice reads only its own rows."""

    def __init__(self, user: User, tree: Node | None) -> None:
        wanted, items = sql.matching(tree), policy.items(user)
        by_title = selectors.matching_items(items, tree) if tree else items.none()
        parts: list[tuple[QuerySet[Any], Callable[[Any], Match]]] = [
            (by_title.select_related("folder", "record", "reference__record"), _item),
            (
                policy.annotations(user)
                .filter(wanted)
                .select_related("item__folder", "item__record", "item__reference__record"),
                _annotation,
            ),
            (forums.notes(user).filter(wanted).select_related("folder", "thread"), _note),
            (
                DocumentText.objects.filter(wanted, item__in=items).select_related("item__folder"),
                _document,
            ),
        ]
        self._parts = [
            (rows, sorted(rows.values_list("pk", flat=True), reverse=True), convert)
            for rows, convert in parts
        ]

    def __len__(self) -> int:
        return sum(len(ids) for _, ids, _ in self._parts)

    @overload
    def __getitem__(self, wanted: int) -> Match: ...
    @overload
    def __getitem__(self, wanted: slice) -> list[Match]: ...
    def __getitem__(self, wanted: int | slice) -> Match | list[Match]:
        if isinstance(wanted, int):
            return self[wanted : wanted + 1][0]
        start, stop, _ = wanted.indices(len(self))
        found: list[Match] = []
        for rows, ids, convert in self._parts:
            shown = rows.filter(pk__in=ids[max(start, 0) : max(stop, 0)])
            found += map(convert, shown.defer("search_text").order_by("-pk"))
            start, stop = start - len(ids), stop - len(ids)
        return found


def _item(item: Item) -> Match:
    record = item.displayed_record
    text = record.abstract if record else item.url or item.query
    return Match("item", item.pk, str(item), text, item.get_absolute_url(), item.folder, record)


def _annotation(found: Annotation) -> Match:
    url, item = found.get_absolute_url(), found.item
    return Match("annotation", found.pk, str(item), found.text, url, item.folder)


def _note(note: Note) -> Match:
    title = (note.thread or note).title
    return Match("note", note.pk, title, note.text, note.get_absolute_url(), note.folder)


def _document(content: DocumentText) -> Match:
    item = content.item
    return Match("document", item.pk, str(item), content.text, item.get_absolute_url(), item.folder)
