"""The text by which an item is found in its folder."""

from collections.abc import Iterable

from django.db.models import QuerySet

from folders.models import Item
from search.sql import searchable


def build_search_text(item: Item, tags: Iterable[str]) -> str:
    texts = [str(item), item.url, item.query, *tags]
    if item.record and (record := item.displayed_record):
        texts += record.creators
        # The search index has neither private records nor a tree's own description.
        if item.record.archive.is_private or record is not item.record:
            texts += record.abstract, str(record.year or "")
    return searchable(*texts, record=item.displayed_record)


def refresh_search_text(items: QuerySet[Item]) -> None:
    loaded = items.select_related("record__archive", "reference__record").prefetch_related("tags")
    for item in loaded:
        search_text = build_search_text(item, [tag.name for tag in item.tags.all()])
        if search_text != item.search_text:
            Item.with_trash.filter(pk=item.pk).update(search_text=search_text)
