"""Undoes the filing of a record, so that it can be recommended again."""

from accounts.models import User
from folders import events, items
from folders.models import Deletion, Event, Item


@events.changing()
def unfile(actor: User, item_id: int) -> Item:
    """The trash keeps only an item that someone has typed in or used."""
    item = items.remove(actor, item_id)
    steps = sorted(item.events.values_list("verb", "actor"))
    is_untouched = steps == [(Event.Verb.CREATED, actor.pk), (Event.Verb.DELETED, actor.pk)]
    if is_untouched and item.record and not item.record.archive.is_private and not item.tags.all():
        Deletion.objects.filter(pk__in=Item.with_trash.filter(pk=item.pk).values("trash")).delete()
    return item
