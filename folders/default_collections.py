"""The collections that a folder's searches look in unless others are chosen."""

from collections.abc import Iterable

from django.db.models import Q
from django.utils.translation import gettext

from accounts.models import User
from catalog.models import Collection
from core.errors import Refused
from folders import events, tree
from folders.models import Event, Folder
from search import collections


def of(folder: Folder) -> list[Collection]:
    """One that its owner has stopped sharing no longer counts for others."""
    own = Q() if folder.is_shared else Q(owner__memberships__root=folder.root_id)
    return list(folder.collections.filter(Q(is_shared=True) | own).distinct())


@events.changing()
def choose(actor: User, folder_id: int, ids: Iterable[int]) -> None:
    folder, chosen = tree.changeable(actor, folder_id), collections.chosen(actor, ids)
    require_usable(folder, chosen)
    if set(folder.collections.all()) == set(chosen):
        return
    folder.collections.set(chosen)
    events.log(actor, Event.Verb.CHANGED, folder, noun="folder")


def require_usable(folder: Folder, chosen: Iterable[Collection]) -> None:
    for collection in chosen:
        if folder.is_shared and not collection.is_shared:
            raise Refused(
                gettext(
                    "Share the collection “%(collection)s” first, so that all members can use it."
                )
                % {"collection": collection}
            )
