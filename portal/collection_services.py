"""Changes to a collection that affect the folders and saved searches that use it."""

from typing import Any

from django.db.models import Q
from django.utils.translation import gettext

from accounts.models import User
from catalog.models import Collection
from core.errors import NeedsConfirmation
from folders import events, policy
from folders.models import Folder, Item
from search import collections

MAX_LISTED_FOLDERS = 5


@events.changing()
def update_collection(
    actor: User, collection_id: int, changes: dict[str, Any], *, confirm: bool = False
) -> Collection:
    was_shared = collections.get_editable_collection(actor, collection_id).is_shared
    collection = collections.save(actor, collection_id, **changes)
    if was_shared and not collection.is_shared and not confirm:
        # A private collection still works in its owner's private folders.
        private_folders = policy.folders(actor).filter(root__kind=Folder.Kind.PRIVATE)
        folder_ids = _find_dependent_folder_ids(collection)
        _require_unused(actor, collection, folder_ids - {f.pk for f in private_folders.only("pk")})
    return collection


@events.changing()
def delete_collection(actor: User, collection_id: int, *, confirm: bool = False) -> Collection:
    collection = collections.get_editable_collection(actor, collection_id)
    if not confirm:
        _require_unused(actor, collection, _find_dependent_folder_ids(collection))
    collection.delete()
    return collection


def _find_dependent_folder_ids(collection: Collection) -> set[int]:
    """The folders that have `collection` as a default, or hold a saved search that names it."""
    parameter = f"collection={collection.pk}"
    saved_searches = Item.objects.filter(
        Q(filters__endswith=parameter) | Q(filters__contains=f"{parameter}&"), kind=Item.Kind.QUERY
    )
    return {
        *Folder.objects.filter(collections=collection).values_list("pk", flat=True),
        *saved_searches.values_list("folder", flat=True),
    }


def _require_unused(actor: User, collection: Collection, folder_ids: set[int]) -> None:
    """Folders that `actor` cannot read are neither named nor counted."""
    if not folder_ids:
        return
    readable = policy.folders(actor).filter(pk__in=folder_ids).order_by("name")
    names = [f"“{folder}”" for folder in readable[:MAX_LISTED_FOLDERS]]
    if len(names) < len(folder_ids):
        names.append(gettext("other folders") if names else gettext("other people's folders"))
    raise NeedsConfirmation(
        gettext(
            "The collection “%(collection)s” is used in %(folders)s. Saved searches that name it "
            "will stop working, and folders will lose it as their default."
        )
        % {"collection": collection, "folders": ", ".join(names)}
    )
