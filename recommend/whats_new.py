"""The records relevant to a folder that arrived since a user last asked."""

from collections.abc import Collection

from django.db.models import Max, Q, QuerySet

from accounts.models import User
from catalog import works
from catalog.selectors import live_records
from folders import default_collections, policy
from recommend.models import Batch
from recommend.selectors import known_records
from search import collections, index
from search.query import AllOf, ArrivedAfter

MOST_RECORDS, MOST_OF_A_PERIOD = 200, 2000


def batches(actor: User, folder_id: int) -> QuerySet[Batch]:
    return Batch.objects.filter(user=actor, folder=policy.folder(actor, folder_id)).order_by("-pk")


def ask(actor: User, folder_id: int, collection_ids: Collection[int] | None = None) -> Batch:
    """Each choice of collections keeps its own place, so asking in one skips nothing in others."""
    from recommend import on_demand  # The web server loads SciPy only when someone asks.

    folder, earlier = policy.folder(actor, folder_id), batches(actor, folder_id)
    chosen = (
        default_collections.of(folder)
        if collection_ids is None
        else collections.chosen(actor, collection_ids)
    )
    key = ",".join(map(str, sorted(collection.pk for collection in chosen)))
    place = earlier.filter(collections__in=["", key]).aggregate(last=Max("up_to"))["last"]
    after, up_to = place or folder.since_record, index.complete_id()
    batch = Batch(user=actor, folder=folder, collections=key, up_to=up_to, records=[])
    if up_to <= after:
        return batch
    told = {
        pk
        for records in earlier.filter(Q(up_to__gt=after) | Q(has_more=True)).values_list(
            "records", flat=True
        )
        for pk in records
        if pk > after
    }
    limits = ArrivedAfter(after, up_to), collections.union(chosen)
    found = on_demand.relevant_to(
        folder, AllOf(tuple(limit for limit in limits if limit)), MOST_RECORDS + len(told) + 1
    )
    if found is not None:  # Without a topic nothing was looked at, so the place stays.
        untold = [pk for pk in found if pk not in told]
        fresh = works.other_than(known_records(actor, folder), live_records(untold))
        batch.records = [record.pk for record in fresh[:MOST_RECORDS]]
        batch.has_more = (
            len(untold) > MOST_RECORDS
            and bool(batch.records)
            and len(told) + MOST_RECORDS < MOST_OF_A_PERIOD
        )
        batch.up_to = after if batch.has_more else up_to
        batch.save()
    return batch
