"""Keeps each write transaction of log mining short."""

from typing import Any

from django.db.models import QuerySet

BATCH_SIZE = 1000
WRITE_LOCK = "mining.searches"  # Serialises changes to searches, overlaps and links.


def delete_in_batches(rows: QuerySet[Any]) -> None:
    while row_ids := list(rows.values_list("pk", flat=True)[:BATCH_SIZE]):
        rows.filter(pk__in=row_ids).delete()
