"""Keeps from recommending what a reader knows. Unlike a join, that needs only a likeness."""

from collections.abc import Hashable, Iterable

from django.db.models import Q, QuerySet
from django.db.models.functions import Lower

from catalog.models import Record
from core.text import words


def other_than(known: QuerySet[Record], wanted: Iterable[Record]) -> list[Record]:
    """The first record of each work that is not among the known ones."""
    wanted = list(wanted)
    titles, works = [record.title for record in wanted], {record.work_key for record in wanted}
    suspects = known.alias(lower=Lower("title")).filter(
        Q(pk__in=works)
        | Q(work__in=works)
        | Q(doi__in={record.doi for record in wanted} - {""})
        | Q(title__in=titles)
        | Q(lower__in=[title.lower() for title in titles])
    )
    seen = {
        key
        for record in suspects.only("title", "creators", "year", "doi", "work")
        for key in _keys(record)
    }
    fresh = []
    for record in wanted:
        if seen.isdisjoint(keys := _keys(record)):
            fresh.append(record)
        seen.update(keys)
    return fresh


def _keys(record: Record) -> list[Hashable]:
    keys: list[Hashable] = [record.work_key, *filter(None, [record.doi])]
    if title := tuple(words(record.title)):
        keys.append((title, frozenset(words(" ".join(record.creators[:1]))) or record.year))
    return keys
