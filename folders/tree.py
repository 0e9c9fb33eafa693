"""Making, changing and deleting folders."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from functools import reduce
from operator import or_

from django.db.models import Q, QuerySet, TextField, Value
from django.db.models.functions import Cast, Concat
from django.utils import timezone
from django.utils.translation import gettext

from accounts.models import User
from catalog.models import Record
from core.errors import Forbidden, Refused
from core.templatetags.translating import word
from core.validation import check, revise, tidy
from folders import events, policy, trash
from folders.models import Event, Folder, Membership
from folders.policy import Action

MAX_DEPTH = 30
SUBFOLDER_BATCH_SIZE = 100
REPEATED_SUBMIT_WINDOW = timedelta(minutes=1)


def home(user: User) -> Folder:
    """The root of the user's private folders, made when it is first asked for."""
    if not Folder.objects.filter(home_of=user).exists():
        with events.changing():
            if not Folder.objects.filter(home_of=user).exists():
                _plant(user, Folder(name=gettext("Home"), kind=Folder.Kind.PRIVATE, home_of=user))
    return policy.folders(user).get(home_of=user)


@events.changing()
def create(
    actor: User,
    name: str,
    kind: str | None = None,
    parent_id: int | None = None,
    description: str = "",
    is_open: bool = False,
) -> Folder:
    """A subfolder has its parent's kind. Communities and projects start at the home folder."""
    parent = (
        home(actor) if parent_id is None else policy.folder(actor, parent_id, Action.CONTRIBUTE)
    )
    new = Folder(name=tidy(name), description=tidy(description), kind=kind or parent.kind)
    check(new)
    is_root = new.is_shared and bool(parent.home_of_id)
    if is_open and not (is_root and new.kind == Folder.Kind.COMMUNITY):
        raise Refused(gettext("Only a community as a whole can be open."))
    if is_root:
        new.is_open = new.is_listed = is_open
        _plant(actor, new)
    elif new.kind != parent.kind:
        raise Refused(
            gettext("A subfolder has its parent's kind, and “%(parent)s” is %(kind)s.")
            % {"parent": parent, "kind": word(parent.kind)}
        )
    else:
        require_depth(len(parent.lineage) + 1)
        new.parent, new.root_id, new.created_by = parent, parent.root_id, actor
        _save_with_path(new, parent.path)
    events.log(actor, Event.Verb.CREATED, new, noun="folder")
    return policy.folder(actor, new.pk)


@events.changing()
def create_unless_repeated(
    actor: User,
    name: str,
    kind: str | None = None,
    parent_id: int | None = None,
    description: str = "",
    is_open: bool = False,
) -> Folder:
    """`create` for pages: a form that is sent twice returns the folder that it already made."""
    parent = home(actor) if parent_id is None else policy.folder(actor, parent_id)
    kind = kind or parent.kind
    now = timezone.now()
    duplicates = policy.folders(actor).filter(
        parent=parent if kind == parent.kind else None,
        kind=kind,
        name=tidy(name),
        description=tidy(description),
        is_open=is_open,
        created_by=actor,
        created_at__range=(now - REPEATED_SUBMIT_WINDOW, now + REPEATED_SUBMIT_WINDOW),
    )
    return duplicates.first() or create(actor, name, kind, parent_id, description, is_open)


@events.changing()
def create_subfolders(actor: User, subfolders: Sequence[Folder]) -> None:
    """Save unsaved `Folder(name=…, parent=…)` instances, with a few queries per level.

    A parent is a stored folder or another of `subfolders`. Each instance gets its id, path and
    `role`. Pass at most SUBFOLDER_BATCH_SIZE per transaction.
    """
    parent_ids = {each.parent.pk for each in subfolders if each.parent} - {None}
    parents = policy.load_folders(actor, parent_ids, Action.CONTRIBUTE)
    since_record = _get_latest_record_id()
    pending = list(subfolders)
    while pending:
        level = [each for each in pending if each.parent and each.parent.pk]
        if not level:
            raise ValueError("Each parent must be a stored folder or one of `subfolders`.")
        for each in level:
            assert each.parent
            parent = parents[each.parent.pk]
            require_depth(len(parent.lineage) + 1)
            each.name = tidy(each.name)
            each.kind = parent.kind
            each.root_id = parent.root_id
            each.path = parent.path
            each.role = parent.role
            each.created_by = actor
            each.since_record = since_record
            check(each)
        Folder.objects.bulk_create(level)
        Folder.objects.filter(pk__in=[each.pk for each in level]).update(
            path=Concat("path", Cast("pk", TextField()), Value("/"), output_field=TextField())
        )
        for each in level:
            each.path += f"{each.pk}/"
            parents[each.pk] = each
        pending = [each for each in pending if each.pk is None]
    Event.objects.bulk_create(
        events.build_event(actor, Event.Verb.CREATED, each, noun="folder") for each in subfolders
    )


@events.changing()
def edit(actor: User, folder_id: int, version: int | None = None, **texts: str) -> Folder:
    """Change the name or description. Only a description needs the version that was edited."""
    folder = changeable(actor, folder_id)
    if version is None and not (folder.description and "description" in texts):
        version = folder.version
    if revise(folder, version, **texts):
        folder.save()
        events.log(actor, Event.Verb.CHANGED, folder, noun="folder")
    return folder


@events.changing()
def restrict(actor: User, folder_id: int, admitted: Collection[int] | None) -> Folder:
    """Keep a subfolder to these members and the managers; None opens it to all members again."""
    folder = policy.folder(actor, folder_id, Action.MANAGE)
    if folder.is_root or not folder.is_shared:
        raise Refused(gettext("Only a subfolder of a community or project can be restricted."))
    members = Membership.objects.filter(root=folder.root_id).values_list("user", flat=True)
    if set(admitted or ()) - set(members):
        raise Refused(gettext("A folder can be opened only to members. Invite the others first."))
    previous = set(folder.admitted.values_list("pk", flat=True)) if folder.is_restricted else None
    if previous == (None if admitted is None else set(admitted)):
        return folder
    folder.is_restricted = admitted is not None
    if folder.is_restricted:
        folder.subtree().update(public_key=None, on_profile_of=None)
    folder.save(update_fields=["is_restricted"])
    folder.admitted.set(admitted or ())
    events.log(actor, Event.Verb.CHANGED, folder, noun="folder")
    return folder


@events.changing()
def delete(actor: User, folder_id: int) -> Folder:
    """Put a folder into the trash with all that is in it, and return its parent."""
    [folder] = load_removable_folders(actor, [folder_id])
    parent = policy.folder(actor, folder.parent_id or 0)
    events.log(actor, Event.Verb.DELETED, parent, noun="folder", subject=name_outside(folder))
    trash.discard(actor, folder.subtree(), "folder", folder.name, folder)
    return parent


def changeable(actor: User, folder_id: int) -> Folder:
    folder = policy.folder(actor, folder_id)
    _require_changeable(actor, folder)
    return folder


def load_removable_folders(actor: User, folder_ids: Sequence[int]) -> list[Folder]:
    """Folders that `actor` may move or delete, with their contents. See `get_subtrees`."""
    loaded = policy.load_folders(actor, folder_ids)
    folders = [loaded[pk] for pk in folder_ids]
    for folder in folders:
        _require_changeable(actor, folder)
        if folder.home_of_id:
            raise Refused(gettext("Your home folder cannot be moved or deleted."))
        if folder.is_root:
            raise Refused(
                gettext("A %(kind)s stays where it is, and goes when its last member leaves.")
                % {"kind": word(folder.kind)}
            )
    unmanaged = [folder for folder in folders if not policy.may(folder, Action.MANAGE)]
    contributed = [folder for folder in folders if not policy.may(folder, Action.CHANGE)]
    hidden = get_subtrees(unmanaged).exclude(pk__in=policy.folders(actor).values("pk"))
    locked = policy.filter_locked_folders(actor, get_subtrees(contributed))
    if blocker := hidden.filter(trash=None).first() or locked.filter(trash=None).first():
        raise Forbidden(
            gettext("“%(folder)s” holds things that you may not change. Ask a manager.")
            % {"folder": next(folder for folder in folders if folder.pk in blocker.lineage)}
        )
    return folders


def get_subtrees(folders: Sequence[Folder]) -> QuerySet[Folder]:
    """`Folder.subtree` for up to SUBFOLDER_BATCH_SIZE folders."""
    if not folders:
        return Folder.with_trash.none()
    is_below = reduce(or_, (Q(path__startswith=folder.path) for folder in folders))
    return Folder.with_trash.filter(is_below, root__in={folder.root_id for folder in folders})


def remove_nested(folders: Sequence[Folder]) -> list[Folder]:
    """The `folders` that are not below another of them."""
    folder_ids = {folder.pk for folder in folders}
    return [folder for folder in folders if folder_ids.isdisjoint(folder.lineage[:-1])]


def name_outside(folder: Folder) -> str:
    """For the history of its parent, which more people may read."""
    return gettext("(restricted)") if folder.is_restricted else folder.name


def require_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise Refused(
            gettext("Folders can be nested at most %(max_depth)s deep.") % {"max_depth": MAX_DEPTH}
        )


def _plant(owner: User, root: Folder) -> None:
    root.created_by, root.is_sample = owner, owner.is_sample
    _save_with_path(root, "/")
    Membership.objects.create(root=root, user=owner, role=Membership.Role.MANAGER)


def _save_with_path(new: Folder, parent_path: str) -> None:
    new.since_record = _get_latest_record_id()
    new.save()
    new.path, new.root_id = f"{parent_path}{new.pk}/", new.root_id or new.pk
    new.save(update_fields=["path", "root"])


def _get_latest_record_id() -> int:
    return Record.objects.order_by("-pk").values_list("pk", flat=True).first() or 0


def _require_changeable(actor: User, folder: Folder) -> None:
    if folder.is_root:
        policy.require(folder, Action.MANAGE)
    elif not policy.may_change(actor, folder, folder):
        policy.require(folder, Action.CHANGE)
