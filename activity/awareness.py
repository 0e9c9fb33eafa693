"""What others have done since the viewer caught up."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, Greatest

from accounts.models import User
from activity.models import CatchUp
from folders import events, policy
from folders.models import Event, Folder, Item, Membership

Verb = Event.Verb


class Mark(NamedTuple):
    name: str
    icon: str
    verbs: tuple[str, ...]


MARKS = (
    Mark("created", "sparkle", (Verb.CREATED, Verb.RESTORED)),
    Mark("changed", "pencil", (Verb.CHANGED, Verb.RATED, Verb.DELETED, Verb.PUBLISHED)),
    Mark("moved", "arrow-right-left", (Verb.MOVED,)),
    Mark("discussed", "message-square", (Verb.ANNOTATED, Verb.POSTED, Verb.RELEASED)),
    Mark("read", "eye", (Verb.READ,)),
)


def history(user: User, folder: Folder) -> QuerySet[Event]:
    """The folder's events and those of the subfolders that the user may read."""
    return _events_in(
        policy.folders(user).filter(root=folder.root_id, path__startswith=folder.path)
    )


def feed(user: User) -> QuerySet[Event]:
    """What others changed in the user's shared folders."""
    shared = _events_in(policy.folders(user).exclude(kind=Folder.Kind.PRIVATE))
    return shared.exclude(actor=user).exclude(verb=Verb.READ)


def _events_in(folders: QuerySet[Folder]) -> QuerySet[Event]:
    """With joins, the database would sort all the events to find the latest few."""
    items = Prefetch("item", Item.with_trash.only("trash", "folder"))
    found = Event.objects.filter(folder__in=folders.values("pk"))
    return found.prefetch_related("actor", "folder", items).order_by("-pk")


def folder_marks(user: User) -> dict[int, list[Mark]]:
    """By folder, rolled up from the subfolders that the user may read."""
    unseen = Event.objects.filter(folder=OuterRef("pk"), pk__gt=OuterRef("seen")).exclude(
        actor=user
    )
    tests = {mark.name: Exists(unseen.filter(verb__in=mark.verbs)) for mark in MARKS}
    names: dict[int, set[str]] = defaultdict(set)
    for row in _shared_folders(user).annotate(**tests).values("path", *tests):
        for above in Folder(path=row["path"]).lineage:
            names[above].update(name for name in tests if row[name])
    return {pk: [mark for mark in MARKS if mark.name in own] for pk, own in names.items() if own}


def item_marks(user: User, folder: Folder, items: Iterable[Item]) -> dict[int, list[Mark]]:
    seen = _shared_folders(user).filter(pk=folder.pk).values("seen")  # type: ignore[misc]
    unseen = Event.objects.filter(folder=folder, item__in=items, pk__gt=seen)
    verbs: dict[int, set[str]] = defaultdict(set)
    for item_id, verb in unseen.exclude(actor=user).values_list("item", "verb").distinct():
        verbs[item_id].add(verb)
    return {pk: [m for m in MARKS if own.intersection(m.verbs)] for pk, own in verbs.items()}


@events.changing()
def catch_up(user: User, folder_id: int, event: int | None = None) -> None:
    """Clear the marks of a folder and its subfolders, up to the event that the user was shown."""
    folder, latest = policy.folder(user, folder_id), events.latest_id()
    event = latest if event is None else min(event, latest)
    below = Q() if folder.home_of_id else Q(root=folder.root_id, path__startswith=folder.path)
    behind = _shared_folders(user).filter(below, seen__lt=event).values_list("pk", flat=True)  # type: ignore[misc]
    CatchUp.objects.bulk_create(
        [CatchUp(user=user, folder_id=pk, event=event) for pk in behind],
        update_conflicts=True,
        unique_fields=["user", "folder"],
        update_fields=["event"],
    )


def joined_at_event(user: User, root: str) -> Subquery:
    """In a query with the field `root`: the last event from before the user joined."""
    return Subquery(Membership.objects.filter(user=user, root=OuterRef(root)).values("since_event"))


def _shared_folders(user: User) -> QuerySet[Folder]:
    """Each with `seen`, the last event that is no news."""
    caught_up = CatchUp.objects.filter(user=user, folder=OuterRef("pk")).values("event")
    seen = Greatest(Coalesce(Subquery(caught_up), 0), joined_at_event(user, "root"))
    return policy.folders(user).exclude(kind=Folder.Kind.PRIVATE).annotate(seen=seen)
