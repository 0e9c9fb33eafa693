"""The event log, which upper floors follow by id."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from accounts.models import User
from core import counters
from folders.models import Event, Folder, Item

EVENTS_AT_A_TIME = 1000
CONTENT_VERBS = ("created", "changed", "moved", "deleted", "restored", "rated", "published")


@contextmanager
def changing() -> Iterator[None]:
    """A transaction for a change to folders, with access checked inside it.

    Changes take turns. So events commit in the order of their ids, a check still holds when the
    change commits, and two moves cannot each make a folder the other's child.
    """
    with transaction.atomic():
        counters.lock("folders.changes")
        yield


def build_event(
    actor: User,
    verb: Event.Verb,
    folder: Folder,
    item: Item | None = None,
    *,
    noun: str = "",
    subject: str = "",
    url: str = "",
    place: str = "",
) -> Event:
    """The event is about the item or, without one, the folder, unless `subject` names another."""
    return Event(
        folder=folder,
        item=item,
        actor=actor,
        verb=verb,
        noun=noun,
        place=place,
        subject=(subject or str(item or folder))[:300],
        url=url if url or subject else (item or folder).get_absolute_url(),
    )


def log(
    actor: User, verb: Event.Verb, folder: Folder, item: Item | None = None, **fields: str
) -> None:
    """Store the event that `build_event` returns for these arguments."""
    build_event(actor, verb, folder, item, **fields).save()


def latest_id() -> int:
    return Event.objects.order_by("-pk").values_list("pk", flat=True).first() or 0


@contextmanager
def new_since(cursor: str) -> Iterator[set[int]]:
    """The folders whose contents changed since the named follower last asked.

    Its place moves on in one transaction with whatever the caller enqueues.
    """
    unseen = Event.objects.filter(pk__gt=counters.read(cursor)).order_by("pk")
    if not (found := list(unseen.values_list("pk", "folder", "verb")[:EVENTS_AT_A_TIME])):
        yield set()
        return
    with transaction.atomic():
        yield {folder_id for _, folder_id, verb in found if verb in CONTENT_VERBS}
        counters.write(cursor, found[-1][0])


def has_changed(folder: Folder, since: int) -> bool:
    return folder.events.filter(pk__gt=since, verb__in=CONTENT_VERBS).exists()
