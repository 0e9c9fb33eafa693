"""Recomputes the stored `search_text` columns. A migration enqueues this when analysis changes."""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from communities.models import Note
from core import jobs
from folders.models import Annotation, DocumentText, Item
from folders.references.search_text import build_search_text
from search.sql import searchable


class Table(NamedTuple):
    rows: QuerySet[Any]
    build_search_text: Callable[[Any], str]
    batch_size: int


# The base managers include the trash.
TABLES = (
    Table(
        Item._base_manager.select_related("record__archive", "reference__record").prefetch_related(
            "tags"
        ),
        lambda item: build_search_text(item, [tag.name for tag in item.tags.all()]),
        batch_size=500,
    ),
    Table(Annotation._base_manager.all(), lambda row: searchable(row.text), batch_size=500),
    Table(Note._base_manager.all(), lambda note: searchable(note.title, note.text), batch_size=500),
    Table(DocumentText._base_manager.all(), lambda row: searchable(row.text), batch_size=5),
)


@jobs.task("portal.refresh_search_text", jobs.BATCH)
def refresh_search_text(table_index: int, after_id: int) -> None:
    """Refresh one batch of TABLES[table_index], then enqueue the next."""
    table = TABLES[table_index]
    batch = list(table.rows.filter(pk__gt=after_id).order_by("pk")[: table.batch_size])
    updates = [(row, table.build_search_text(row)) for row in batch if row.search_text]
    with transaction.atomic():
        for row, search_text in updates:
            if search_text != row.search_text:  # The filter skips a row that was edited meanwhile.
                unedited = table.rows.filter(pk=row.pk, search_text=row.search_text)
                unedited.update(search_text=search_text)
        if len(batch) == table.batch_size:
            refresh_search_text.enqueue(table_index, batch[-1].pk)
        elif table_index + 1 < len(TABLES):
            refresh_search_text.enqueue(table_index + 1, 0)
