"""Collections: some archives or sets, plus a filter."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext

from accounts.models import User
from catalog.models import Collection
from catalog.selectors import archives
from core.errors import Forbidden, Refused
from core.validation import check, tidy
from search.query import AllOf, AnyOf, Facet, Node, parse

MAX_PARTS = 500
MAX_OWN = 200


def visible(user: User | None) -> QuerySet[Collection]:
    own = Q(owner=user) if user else Q()
    return (
        Collection.objects.filter(own | Q(is_shared=True))
        .select_related("owner")
        .order_by("name", "pk")
    )


def chosen(user: User | None, ids: Iterable[int]) -> list[Collection]:
    found = list(visible(user).filter(pk__in=(wanted := set(ids))))
    if len(found) < len(wanted):
        raise Refused(gettext("One of the chosen collections is gone, or is no longer shared."))
    return found


def tree(collection: Collection) -> Node:
    """With no archive or set, the filter applies to the whole catalogue."""
    places = [Facet("archive", pk) for pk in collection.archives]
    places += [Facet("set", key) for key in collection.sets]
    parts = [AnyOf(tuple(places)) if places else None, parse(collection.filter, titles=False)]
    return AllOf(tuple(part for part in parts if part))


def union(collections: Iterable[Collection]) -> Node | None:
    trees = tuple(map(tree, collections))
    return AnyOf(trees) if trees else None


def can_edit(actor: User, collection: Collection) -> bool:
    """Admins maintain a shared collection whose owner's account was deleted."""
    if collection.owner_id is None:
        return actor.is_admin and collection.archive_id is None
    return collection.owner_id == actor.pk


def get_editable_collection(actor: User, collection_id: int) -> Collection:
    collection = get_object_or_404(visible(actor), pk=collection_id)
    if can_edit(actor, collection):
        return collection
    if collection.archive_id:
        raise Forbidden(gettext("An archive's collection cannot be changed."))
    if collection.owner_id is None:
        raise Forbidden(gettext("Only an admin can change a collection that has no owner."))
    raise Forbidden(gettext("Only its owner can change a collection."))


def release_shared_collections(owner: User) -> int:
    """Keep the shared collections of `owner` when the account is deleted. Return their count."""
    return Collection.objects.filter(owner=owner, is_shared=True).update(owner=None)


def save(actor: User, collection_id: int | None = None, **fields: Any) -> Collection:
    if collection_id is None and Collection.objects.filter(owner=actor).count() >= MAX_OWN:
        raise Refused(
            gettext("You can have at most %(max_own)s collections.") % {"max_own": MAX_OWN}
        )
    collection = (
        Collection(owner=actor)
        if collection_id is None
        else get_editable_collection(actor, collection_id)
    )
    for name, value in fields.items():
        setattr(
            collection,
            name,
            tidy(value)
            if isinstance(value, str)
            else sorted(set(value))
            if isinstance(value, list)
            else value,
        )
    if not collection.is_shared:  # Without an owner, a private collection is visible to nobody.
        collection.owner = actor
    check(collection)
    if not tree(collection).parts:  # type: ignore[union-attr]
        raise Refused(gettext("Choose an archive or a set, or give a filter."))
    if len(collection.archives) + len(collection.sets) > MAX_PARTS:
        raise Refused(
            gettext("A collection can have at most %(max_parts)s archives and sets.")
            % {"max_parts": MAX_PARTS}
        )
    named = {
        *map(str, fields.get("archives", ())),
        *(key.partition(":")[0] for key in fields.get("sets", ())),
    }
    if unknown := named - set(map(str, archives().values_list("pk", flat=True))):
        raise Refused(
            gettext("There is no archive %(unknown)s. A set is written ARCHIVE_ID:SPEC.")
            % {"unknown": min(unknown)[:50]}
        )
    collection.save()
    return collection
