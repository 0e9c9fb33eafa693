"""Joining, leaving, roles and blocks."""

from django.db.models import Exists, OuterRef, QuerySet
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext

from accounts.models import User
from accounts.services import require_admin
from communities import notifications, reviews
from communities.models import Block, Invitation, Notification
from core.errors import Forbidden, Refused
from core.validation import check
from folders import events, policy, trash
from folders.models import Event, Folder, Membership
from folders.policy import Action

Role = Membership.Role


def shared_root(actor: User, folder_id: int, action: Action = Action.READ) -> Folder:
    root = policy.folder(actor, folder_id, action)
    if not (root.is_shared and root.is_root):
        raise Refused(gettext("This applies only to a community or a project as a whole."))
    return root


def members(root: Folder) -> QuerySet[Membership]:
    return root.memberships.select_related("user").order_by("user__full_name", "pk")


@events.changing()
def join(actor: User, folder_id: int) -> Folder:
    if not policy.folders(actor).filter(pk=folder_id, parent=None).exists():
        root = get_object_or_404(Folder, pk=folder_id, parent=None, is_listed=True)
        # Whoever was invited gets the role that they were invited to.
        invitations = Invitation.objects.filter_acceptable().filter_invitee(actor).filter(root=root)
        role = invitations.values_list("role", flat=True).first()
        if not (root.is_open or role):
            raise Forbidden(
                gettext("Joining “%(group)s” takes an invitation from one of its managers.")
                % {"group": root}
            )
        admit(actor, root, role or root.joiner_role)
    return shared_root(actor, folder_id)


def admit(user: User, root: Folder, role: str) -> None:
    if root.blocks.filter(user=user).exists():
        raise Forbidden(
            gettext("A manager of “%(group)s” has blocked you from it.") % {"group": root}
        )
    Invitation.objects.filter_invitee(user).filter(root=root).delete()
    defaults = {"role": role, "since_event": events.latest_id()}
    if root.memberships.get_or_create(user=user, defaults=defaults)[1]:
        events.log(user, Event.Verb.JOINED, root)


def is_last_member(user: User, root: Folder) -> bool:
    return not root.memberships.exclude(user=user).exists()


def is_last_manager(user: User, root: Folder) -> bool:
    managers = root.memberships.filter(role=Role.MANAGER, user__is_active=True).values_list(
        "user", flat=True
    )
    return list(managers) == [user.pk]


@events.changing()
def leave(actor: User, folder_id: int, successor: int | None = None) -> None:
    """What the leaver added stays. The last member takes the folder along, into their trash."""
    root = shared_root(actor, folder_id)
    if successor and successor != actor.pk:
        set_role(actor, folder_id, successor, Role.MANAGER)
    if is_last_member(actor, root):
        trash.discard(actor, root.subtree(), "folder", root.name, root)
    else:
        _part(actor, root, Event.Verb.LEFT)


@events.changing()
def set_role(actor: User, folder_id: int, user_id: int, role: str) -> Membership:
    root = shared_root(actor, folder_id, Action.MANAGE)
    member = get_object_or_404(members(root), user=user_id)
    if role != Role.MANAGER and is_last_manager(member.user, root):
        raise Refused(gettext("Make someone else a manager first."))
    if role == member.role:
        return member
    member.role = role
    check(member)
    member.save()
    notifications.notify_user(member.user, Notification.Kind.ROLE_CHANGED, root, actor, detail=role)
    if role != Role.MANAGER and member.user != actor:
        # Otherwise an invitation to a second address would undo the demotion.
        root.invitations.filter(invited_by=user_id, role=Role.MANAGER).update(is_on_hold=True)
    if role not in Action.CONTRIBUTE.value:
        reviews.decline_open_requests(member.user, root)
    return member


@events.changing()
def remove(actor: User, folder_id: int, user_id: int) -> None:
    root = shared_root(actor, folder_id, Action.MANAGE)
    if user_id == actor.pk:
        raise Refused(gettext("To go yourself, leave."))
    user = get_object_or_404(members(root), user=user_id).user
    _part(user, root, Event.Verb.REMOVED)
    _hold_invitations(root, sender=user)
    notifications.notify_user(user, Notification.Kind.REMOVED, root, actor)


@events.changing()
def block(actor: User, folder_id: int, user_id: int) -> bool:
    """Keep a member or former member out of the group. Return False if already blocked."""
    root = shared_root(actor, folder_id, Action.MANAGE)
    if root.memberships.filter(user=user_id).exists():
        remove(actor, folder_id, user_id)
    user = get_object_or_404(former_members(root), pk=user_id)
    _hold_invitations(root, sender=user)
    Invitation.objects.filter_invitee(user).filter(root=root).delete()
    return Block.objects.get_or_create(root=root, user=user)[1]


@events.changing()
def unblock(actor: User, folder_id: int, user_id: int) -> None:
    get_object_or_404(shared_root(actor, folder_id, Action.MANAGE).blocks, user=user_id).delete()


def former_members(root: Folder) -> QuerySet[User]:
    """Each with `is_blocked`."""
    gone = root.events.filter(verb__in=[Event.Verb.LEFT, Event.Verb.REMOVED]).values("actor")
    people = User.objects.filter(pk__in=gone, is_deleted=False).exclude(memberships__root=root)
    blocked = Exists(root.blocks.filter(user=OuterRef("pk")))
    return people.annotate(is_blocked=blocked).order_by("full_name", "pk")


def unmanaged(actor: User) -> QuerySet[Folder]:
    """For admins: the communities and projects that have no manager who can sign in."""
    require_admin(actor)
    managers = Membership.objects.filter(
        root=OuterRef("pk"), role=Role.MANAGER, user__is_active=True
    )
    roots = Folder.objects.filter(parent=None, home_of=None, is_sample=False)
    return roots.filter(~Exists(managers)).prefetch_related("memberships__user").order_by("name")


@events.changing()
def appoint(actor: User, folder_id: int, user_id: int) -> Membership:
    root = get_object_or_404(unmanaged(actor), pk=folder_id)
    if not (member := root.memberships.filter(user=user_id, user__is_active=True).first()):
        raise Refused(gettext("Only a member who can sign in can be appointed."))
    member.role = Role.MANAGER
    member.save(update_fields=["role"])
    kind = Notification.Kind.ROLE_CHANGED
    notifications.notify_user(member.user, kind, root, actor, detail=member.role)
    return member


def _hold_invitations(root: Folder, sender: User) -> None:
    """An expelled member's invitations could let them back in, so a manager must confirm each."""
    root.invitations.filter(invited_by=sender).update(is_on_hold=True)


def _part(user: User, root: Folder, verb: Event.Verb) -> None:
    root.memberships.filter(user=user).delete()
    Invitation.objects.filter_invitee(user).filter(root=root).delete()
    Folder.admitted.through.objects.filter(folder__root=root, user=user).delete()
    root.subtree().filter(on_profile_of=user).update(on_profile_of=None)
    reviews.decline_open_requests(user, root)
    events.log(user, verb, root)
