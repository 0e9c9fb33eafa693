from statistics import median

from django.db.models import Q
from django.utils.translation import gettext

from accounts.models import User
from core.errors import Refused
from folders import events, policy
from folders.models import Event, Item
from folders.policy import Action


@events.changing()
def rate(actor: User, item_id: int, value: int | None) -> Item:
    """None takes the actor's rating back."""
    item = policy.item(actor, item_id, Action.CONTRIBUTE)
    if value is not None and not 1 <= value <= 5:
        raise Refused(gettext("A rating is a whole number from 1 to 5."))
    own_rating = item.ratings.filter(user=actor)
    if value == own_rating.values_list("value", flat=True).first():
        return item
    # Trying out stars is one event.
    item.events.filter(Q(verb=Event.Verb.RATED) | Q(noun="rating"), actor=actor).delete()
    if value is None:
        own_rating.delete()
        events.log(actor, Event.Verb.DELETED, item.folder, item, noun="rating")
    else:
        item.ratings.update_or_create(user=actor, defaults={"value": value})
        events.log(actor, Event.Verb.RATED, item.folder, item)
    summarise(item)
    return item


def summarise(item: Item) -> None:
    values = list(item.ratings.values_list("value", flat=True))
    item.rating, item.rating_count = median(values) if values else None, len(values)
    item.save(update_fields=["rating", "rating_count"])
