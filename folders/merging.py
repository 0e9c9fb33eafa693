from django.db import IntegrityError, transaction
from django.utils.translation import gettext

from accounts.models import User
from core.errors import Refused
from folders import policy, ratings
from folders.models import Item, ItemPair
from folders.references.merging import carry_keys, split_references
from folders.references.search_text import build_search_text

Moved = dict[str, list[int]]


def absorb(keeper: Item, double: Item) -> None:
    """A folder holds a record once, so a second item hands over all that hangs on it, and goes."""
    carry_keys(double, keeper)
    hand_over(double, keeper)
    keeper.deletions.update(folder=keeper.folder)
    # Items that were merged into `double` must still find their rows when they are restored.
    ItemPair.objects.filter(keeper=double, moved__isnull=False).exclude(double=keeper).update(
        keeper=keeper
    )
    double.delete()


def undo_merge(actor: User, pair: ItemPair) -> bool:
    """Give `pair.double` its annotations, tags and ratings back, and delete `pair`.

    They are on `pair.keeper`, or on an item that it was merged into since. Returns False if
    that item has left the tree or `actor` cannot read it; they then stay there.
    """
    duplicate = pair.double
    holders = [pair.keeper]
    merges = ItemPair.objects.filter(moved__isnull=False)
    while (
        later := merges.filter(double=holders[-1]).exclude(keeper__in=[duplicate, *holders]).last()
    ):
        holders.append(later.keeper)
    pair.delete()
    split_references(duplicate.pk)
    for item in duplicate, *holders:
        item.refresh_from_db(fields=["reference"])
    same_tree = policy.folders(actor, with_trash=True).filter(root=duplicate.folder.root_id)
    folders = same_tree.in_bulk({holder.folder_id for holder in holders})
    reachable = [holder for holder in holders if holder.folder_id in folders]
    for holder in reachable:
        policy.require_changeable(actor, folders[holder.folder_id], [holder])
        hand_over(holder, duplicate, pair.moved)
    duplicate.deletions.update(folder=duplicate.folder)
    for item in duplicate, *reachable:
        _rebuild_search_text(item)
    return len(reachable) == len(holders)


def _rebuild_search_text(item: Item) -> None:
    merged = ItemPair.objects.filter(keeper=item, moved__isnull=False)
    item.search_text = build_search_text(item, item.tags.values_list("name", flat=True))
    item.search_text += "".join(merged.values_list("double__search_text", flat=True))
    item.save(update_fields=["search_text"])


def hand_over(giver: Item, taker: Item, only: Moved | None = None) -> Moved:
    """Move the ratings, annotations and all else, or only what an earlier call returned."""
    moved: Moved = {}
    for relation in Item._meta.related_objects:
        rows, name = relation.related_model._base_manager, relation.related_model._meta.label
        own = rows.filter(**{relation.field.name: giver})
        for row in own if only is None else own.filter(pk__in=only.get(name, [])):
            try:
                with transaction.atomic():
                    rows.filter(pk=row.pk).update(**{relation.field.name: taker})
                moved.setdefault(name, []).append(row.pk)
            except IntegrityError:
                # Of the same tag, or two ratings by one person, the taker's stays. Text is kept.
                if getattr(row, "text", ""):
                    raise Refused(
                        gettext("“%(taker)s” is there already, with a review by the same person.")
                        % {"taker": taker}
                    ) from None
    taker.search_text += giver.search_text
    taker.save(update_fields=["search_text"])
    ratings.summarise(taker)
    ratings.summarise(giver)
    return moved
