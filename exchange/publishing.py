"""A folder's records at a link that needs no account. Nothing else of the folder shows there."""

import secrets
from collections.abc import Iterable

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext

from accounts.models import User
from catalog.selectors import BULKY_FIELDS
from core.errors import Refused
from exchange import public_records
from exchange.feeds import FeedEntry
from folders import events, policy
from folders.models import Event, Folder, Item
from folders.policy import Action


@events.changing()
def publish(
    actor: User, folder_id: int, *, on_profile: bool = False, oai_set: bool = False
) -> Folder:
    folder = policy.folder(actor, folder_id, Action.MANAGE)
    if policy.is_restricted(folder):
        raise Refused(
            gettext("A restricted folder cannot be published. Open it to all members first.")
        )
    if not folder.public_key or oai_set != folder.is_oai_set:
        events.log(actor, Event.Verb.PUBLISHED, folder, noun="folder")
    folder.public_key, folder.is_oai_set = folder.public_key or secrets.token_urlsafe(16), oai_set
    if on_profile or folder.on_profile_of_id == actor.pk:
        folder.on_profile_of = actor if on_profile else None
    folder.save(update_fields=["public_key", "is_oai_set", "on_profile_of"])
    return folder


@events.changing()
def unpublish(actor: User, folder_id: int) -> None:
    """The link is dead for good; publishing again makes another."""
    folder = policy.folder(actor, folder_id, Action.MANAGE)
    Folder.objects.filter(pk=folder.pk).update(public_key=None, on_profile_of=None)


def published() -> QuerySet[Folder]:
    """A suspended account's private folders are off the air."""
    return Folder.objects.filter(public_key__isnull=False).exclude(root__home_of__is_active=False)


def at_link(key: str) -> Folder:
    return get_object_or_404(published(), public_key=key)


def get_public_items(folder: Folder) -> QuerySet[Item]:
    items = public_records.filter_public_items(folder.items.all())
    bulky_fields = (f"reference__record__{name}" for name in BULKY_FIELDS)
    loaded = items.select_related("reference__record__archive").defer("search_text", *bulky_fields)
    return loaded.order_by("-pk")


def get_public_records(items: Iterable[Item]) -> list[FeedEntry]:
    """Return the description of each of `get_public_items`, with the time of its filing."""
    pairs = [(item, item.reference) for item in items if item.reference]
    withheld_ids = public_records.get_ids_with_withheld_abstract([each for _, each in pairs])
    records = []
    for item, reference in pairs:
        assert reference.record
        record = reference.record
        if reference.pk in withheld_ids:
            record.abstract = ""
        records.append(FeedEntry(record, item.record_id or 0, item.created_at))
    return records
