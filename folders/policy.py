"""The one access policy. Whatever shows or changes a folder's contents starts from here.

A loader fetches and authorises in one call, so a hidden object answers like a missing one.
"""

from collections.abc import Collection, Sequence
from enum import Enum

from django.db.models import Exists, ExpressionWrapper, F, OuterRef, Q, QuerySet, TextField
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext

from accounts.models import User
from catalog.models import Record
from core.errors import Forbidden
from core.templatetags.translating import word
from folders.models import Annotation, Contribution, Event, Folder, Item, Membership

Role = Membership.Role


class Action(Enum):
    """What each role may do. Anything else is denied."""

    READ = (Role.MANAGER, Role.MEMBER, Role.CONTRIBUTOR, Role.READER)
    CONTRIBUTE = (Role.MANAGER, Role.MEMBER, Role.CONTRIBUTOR)  # Add, and change one's own.
    CHANGE = (Role.MANAGER, Role.MEMBER)  # Change or remove the items and folders of others.
    MANAGE = (Role.MANAGER,)


def gates() -> QuerySet[Folder]:
    """In a query on folders: the restricted folders on the way down to each."""
    restricted = Folder.with_trash.filter(root=OuterRef("root"), is_restricted=True)
    below = ExpressionWrapper(OuterRef("path"), TextField())
    return restricted.alias(below=below).filter(below__startswith=F("path"))


def folders(user: User, *, with_trash: bool = False) -> QuerySet[Folder]:
    """The folders that the user may read, each with the user's `role`."""
    joined = (Folder.with_trash if with_trash else Folder.objects).filter(
        root__memberships__user=user
    )
    with_role = joined.annotate(role=F("root__memberships__role"))  # type: ignore[no-redef]
    return with_role.filter(Q(role=Role.MANAGER) | ~Exists(gates().exclude(admitted=user)))


def readers(place: Folder) -> QuerySet[User]:
    """`folders` seen from the other side: who may read this one."""
    admitted = Q()
    for gate in Folder.with_trash.filter(pk__in=place.lineage, is_restricted=True):
        admitted &= Q(user__in=gate.admitted.all())
    members = Membership.objects.filter(root=place.root_id)
    allowed = members.filter(Q(role=Role.MANAGER) | admitted) if admitted else members
    return User.objects.filter(pk__in=allowed.values("user"))


def is_restricted(place: Folder) -> bool:
    return Folder.with_trash.filter(pk__in=place.lineage, is_restricted=True).exists()


def is_open_to_joiners(place: Folder) -> bool:
    return Folder.objects.filter(tree=place, is_open=True).exists() and not is_restricted(place)


def items(user: User) -> QuerySet[Item]:
    return Item.objects.filter(folder__in=folders(user).values("pk"))


def records(user: User) -> QuerySet[Record]:
    """The shared catalogue, and what users brought into folders that this one may read."""
    is_filed = Exists(items(user).filter(record=OuterRef("pk")))
    return Record.objects.filter(Q(archive__is_private=False) | is_filed).select_related("archive")


def annotations(user: User) -> QuerySet[Annotation]:
    return Annotation.objects.filter(item__in=items(user))


def people(user: User) -> QuerySet[User]:
    """Whose profile the user may see: their fellow members, and whoever chose to be seen."""
    fellows = Membership.objects.filter(root__in=folders(user).values("root")).values("user")
    publishers = Folder.objects.filter(public_key__isnull=False).values("on_profile_of")
    chosen = Q(discoverable=True) | Q(pk__in=publishers)
    return User.objects.filter(Q(pk=user.pk) | Q(pk__in=fellows) | chosen, is_approved=True)


def folder(user: User, folder_id: int, action: Action = Action.READ) -> Folder:
    found = get_object_or_404(folders(user), pk=folder_id)
    require(found, action)
    return found


def item(user: User, item_id: int, action: Action = Action.READ) -> Item:
    found = get_object_or_404(Item.objects.select_related("record__archive"), pk=item_id)
    found.folder = folder(user, found.folder_id)
    if action is Action.CHANGE:
        require_changeable(user, found.folder, [found])
    else:
        require(found.folder, action)
    return found


def load_folders(
    user: User, folder_ids: Collection[int], action: Action = Action.READ
) -> dict[int, Folder]:
    """`folder` for many ids."""
    loaded = folders(user).in_bulk(folder_ids)
    if loaded.keys() != set(folder_ids):
        raise Http404
    for each in loaded.values():
        require(each, action)
    return loaded


def filter_locked_items(user: User, candidates: QuerySet[Item]) -> QuerySet[Item]:
    """The `candidates` that `user` may not change as a contributor.

    Those are the items of others, and those that someone else has annotated or reviewed.
    """
    # The review model belongs to an upper layer, so it is reached through the relation.
    reviews = Item.reviews.field.model._default_manager.filter(item=OuterRef("pk")).exclude(text="")
    notes = Annotation.objects.filter(item=OuterRef("pk"))
    return candidates.filter(
        ~Q(created_by=user)
        | Exists(notes.exclude(created_by=user))
        | Exists(reviews.exclude(reviewer=user))
    )


def filter_locked_folders(user: User, candidates: QuerySet[Folder]) -> QuerySet[Folder]:
    """The `candidates` that others made, or that directly hold their items or writing."""
    locked_items = filter_locked_items(user, Item.objects.filter(folder=OuterRef("pk")))
    posts = Event.objects.filter(folder=OuterRef("pk"), verb=Event.Verb.POSTED)
    return candidates.filter(
        ~Q(created_by=user) | Exists(locked_items) | Exists(posts.exclude(actor=user))
    )


def may_change(user: User, container: Folder, content: Contribution) -> bool:
    """Whether `user` may edit, move or delete `content`, an item or subfolder in `container`."""
    if may(container, Action.CHANGE):
        return True
    if content.created_by_id != user.pk or not may(container, Action.CONTRIBUTE):
        return False
    if not isinstance(content, Item) or content.pk is None:
        return True
    return not filter_locked_items(user, Item.with_trash.filter(pk=content.pk)).exists()


def require_changeable(user: User, container: Folder, contents: Sequence[Item]) -> None:
    """`may_change` for many items of `container`. Raises Forbidden for the first that fails."""
    if may(container, Action.CHANGE) or not contents:
        return
    is_own = all(content.created_by_id == user.pk for content in contents)
    require(container, Action.CONTRIBUTE if is_own else Action.CHANGE)
    item_ids = {content.pk for content in contents}
    candidates = Item.with_trash.filter(folder=container, pk__range=(min(item_ids), max(item_ids)))
    if locked_ids := item_ids & set(
        filter_locked_items(user, candidates).values_list("pk", flat=True)
    ):
        raise Forbidden(
            gettext(
                "Others have written on “%(item)s”, so only a member or a manager can change, "
                "move or remove it."
            )
            % {"item": Item.with_trash.get(pk=min(locked_ids))}
        )


def may(place: Folder, action: Action) -> bool:
    return place.role in action.value


def require(place: Folder, action: Action) -> None:
    if not may(place, action):
        raise Forbidden(
            gettext("A %(role)s of “%(folder)s” cannot do this. Ask one of its managers.")
            % {"role": word(place.role), "folder": place}
        )


def require_author(user: User, place: Folder, text: Contribution, *, or_manager: bool) -> None:
    """Only its author edits what someone wrote; a manager may also remove it."""
    if text.created_by_id == user.pk:
        require(place, Action.CONTRIBUTE)
    elif or_manager:
        require(place, Action.MANAGE)
    else:
        raise Forbidden(gettext("Only its author can edit this."))
