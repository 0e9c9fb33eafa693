"""Published folders that their managers offer as OAI-PMH sets."""

from itertools import batched

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from catalog import store
from catalog.models import Record
from catalog.selectors import still_present
from exchange import publishing
from exchange.models import SetEntry
from folders.models import Folder

PREFIX = "folder-"


def offered() -> QuerySet[Folder]:
    return publishing.published().filter(is_oai_set=True)


def synchronise(folder_id: int) -> None:
    """A record that joins or leaves a set gets a new datestamp, so that harvesters notice."""
    if not (folder := offered().filter(pk=folder_id).first()):
        SetEntry.objects.filter(folder=folder_id).delete()
        return
    filed = set(
        folder.items.filter(record__archive__is_sample=False).values_list("record", flat=True)
    )
    known = set(
        SetEntry.objects.filter(folder=folder, is_removed=False).values_list("record", flat=True)
    )
    for batch in batched(sorted(filed ^ known), store.BATCH):
        with transaction.atomic():
            if not offered().filter(pk=folder_id).exists():
                return
            record_ids = still_present(set(batch))
            SetEntry.objects.bulk_create(
                [
                    SetEntry(folder=folder, record_id=pk, is_removed=pk in known)
                    for pk in record_ids
                ],
                update_conflicts=True,
                unique_fields=["folder", "record"],
                update_fields=["is_removed"],
            )
            Record.objects.filter(pk__in=record_ids).update(changed_at=timezone.now())
