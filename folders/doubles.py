"""Items of one folder that may be the same work, and merging them."""

from collections.abc import Iterable
from itertools import batched

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext

from accounts.models import User
from bibliography.matching.grouping import group
from catalog import csl, match_keys
from core.errors import Refused
from folders import events, merging, policy, restoring, trash
from folders.models import Event, Folder, Item, ItemPair
from folders.policy import Action
from folders.references.merging import merge_references

MERGE_BATCH_SIZE = 4


def suspects(folder: Folder) -> list[tuple[Item, Item]]:
    """The earlier item of each pair comes first."""
    filed = folder.items.exclude(record=None)
    near = match_keys.near_another(filed.values_list("record", flat=True))
    loaded = filed.select_related("record__archive", "reference__record").order_by("pk")
    items = list(loaded.filter(record__in=near).defer("search_text", "record__elements"))
    records = [record for item in items if (record := item.displayed_record)]
    certain, doubtful = group([csl.facts(record) for record in records])
    pairs = {*doubtful, *((members[0], other) for members in certain for other in members[1:])}
    first_of: dict[int, int] = {}
    pairs |= {(first_of.setdefault(record.work_key, n), n) for n, record in enumerate(records)}
    apart = set(decided(folder).filter(moved__isnull=True).values_list("keeper", "double"))
    return [
        (items[a], items[b])
        for a, b in sorted(pairs)
        if a != b and (items[a].pk, items[b].pk) not in apart
    ]


def decided(folder: Folder) -> QuerySet[ItemPair]:
    here = ItemPair.objects.filter(keeper__folder=folder, double__folder=folder)
    return here.select_related("keeper__record", "double__record").order_by("-pk")


def decide(
    actor: User, folder_id: int, pairs: Iterable[tuple[int, int]], *, merge: bool
) -> list[ItemPair]:
    """The first of a pair gets the other's ratings, annotations and tags. Commits in batches."""
    pairs = list(pairs)
    item_ids = {pk for pair in pairs for pk in pair}
    filed = policy.folder(actor, folder_id, Action.CHANGE).items.exclude(record=None)
    if filed.filter(pk__in=item_ids).count() < len(item_ids):
        raise Http404
    primary_ids: dict[int, int] = {}  # By the id of each duplicate that this call has merged.
    decisions = []
    for batch in batched(pairs, MERGE_BATCH_SIZE):
        with events.changing():
            folder = policy.folder(actor, folder_id, Action.CHANGE)
            for pair in batch:
                ids = [_resolve_item_id(pk, primary_ids) for pk in pair]
                if ids[0] == ids[1]:
                    continue
                primary, duplicate = (
                    get_object_or_404(filed, pk=pk) for pk in (ids if merge else sorted(ids))
                )
                moved = merging.hand_over(duplicate, primary) if merge else None
                decisions.append(
                    ItemPair.objects.create(keeper=primary, double=duplicate, moved=moved)
                )
                if merge:
                    primary_ids[duplicate.pk] = primary.pk
                    rows = Item.objects.filter(pk=duplicate.pk)
                    trash.discard(actor, rows, "item", str(duplicate), folder)
                    merge_references(primary.pk, duplicate.pk)
                    events.log(actor, Event.Verb.CHANGED, folder, primary, noun="duplicate")
    return decisions


def _resolve_item_id(item_id: int, primary_ids: dict[int, int]) -> int:
    while item_id in primary_ids:
        item_id = primary_ids[item_id]
    return item_id


@events.changing()
def undo(actor: User, folder_id: int, pair_id: int) -> None:
    pair = get_object_or_404(decided(policy.folder(actor, folder_id, Action.CHANGE)), pk=pair_id)
    keeper, double = pair.keeper, pair.double
    if pair.moved is None:
        pair.delete()
        return
    if keeper.trash_id:
        raise Refused(
            gettext("“%(keeper)s” was merged or deleted since. Undo that first.")
            % {"keeper": keeper}
        )
    if double.trash_id and keeper.folder.items.filter(record=double.record_id).exists():
        raise Refused(
            gettext("“%(double)s” has been filed here again. Delete that item first.")
            % {"double": double}
        )
    merging.undo_merge(actor, pair)
    if double.trash_id:
        restoring.restore(actor, double.trash_id)
