"""Invitations to groups. Only the invited account, or one with the invited address, can accept."""

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext

from accounts.models import User
from accounts.services import require_admin
from communities import invitation_links, membership, notifications
from communities.models import Invitation, Notification
from core import limits
from core.errors import Refused
from core.validation import check
from folders import events, policy
from folders.models import Folder, Membership
from folders.policy import Action

MAX_OPEN = 500


class NotInvitable(Refused):
    """This invitee cannot be invited, which does not affect the others in a list."""


def received(user: User) -> QuerySet[Invitation]:
    own = Invitation.objects.filter_acceptable().filter_invitee(user)
    return own.exclude(root__memberships__user=user).exclude(root__blocks__user=user)


def sent(actor: User, folder_id: int) -> QuerySet[Invitation]:
    root = membership.shared_root(actor, folder_id, Action.MANAGE)
    return Invitation.objects.filter_pending().filter(root=root)


def invitable(actor: User, root: Folder) -> QuerySet[User]:
    known = policy.people(actor).filter(is_active=True).order_by("full_name")
    return known.exclude(memberships__root=root).exclude(pk__in=root.blocks.values("user"))


@events.changing()
def invite(
    actor: User,
    folder_id: int,
    user: int | None = None,
    email: str = "",
    role: str = Membership.Role.MEMBER,
) -> tuple[Invitation, bool]:
    """Return the invitation and whether it is new. A pending one is renewed without a second mail.

    The result does not reveal whether an address outside the group has an account.
    """
    root = membership.shared_root(actor, folder_id, Action.MANAGE)
    email = email.strip().lower()
    if bool(user) == bool(email):
        raise Refused(gettext("Invite either an account or an e-mail address."))
    limits.INVITATIONS.spend(actor.pk)
    account = get_invitable_account(actor, root, user) if user else None
    if email:
        _require_invitable_address(actor, root, email)
    pending = Invitation.objects.filter_pending()
    earlier = pending.filter(root=root, user=account, email=email).first()
    if not earlier and pending.filter(invited_by=actor).count() >= MAX_OPEN:
        raise Refused(
            gettext("You have %(max_open)s open invitations. Revoke some first.")
            % {"max_open": MAX_OPEN}
        )
    invitation = earlier or Invitation(root=root, user=account, email=email)
    needs_mail = not earlier or earlier.needs_confirmation
    invitation.role = role
    _renew_invitation(actor, invitation)
    if needs_mail:
        _enqueue_mail(invitation)
    return invitation, not earlier


@events.changing()
def resend_invitation(actor: User, invitation_id: int) -> Invitation:
    """Renew a pending invitation in the actor's name, which also ends a hold, and mail it again."""
    invitation = get_managed_invitation(actor, invitation_id)
    limits.INVITATIONS.spend(actor.pk)
    _renew_invitation(actor, invitation)
    _enqueue_mail(invitation)
    return invitation


@events.changing()
def create_link_for_admin(actor: User, invitation_id: int) -> tuple[Invitation, str]:
    """Return a link to pass on. It confirms the address, so only an admin may see it."""
    invitation = get_managed_invitation(actor, invitation_id)
    require_admin(actor)
    if not invitation.email:
        raise Refused(gettext("This invitation is for an existing account, and needs no link."))
    _renew_invitation(actor, invitation)
    return invitation, invitation_links.create_url(invitation)


@events.changing()
def accept(actor: User, invitation_id: int) -> Folder:
    invitation = get_object_or_404(received(actor), pk=invitation_id)
    membership.admit(actor, invitation.root, invitation.role)
    return policy.folder(actor, invitation.root_id)


@events.changing()
def withdraw(actor: User, invitation_id: int) -> Invitation:
    """The invitee declines, or a manager revokes."""
    invitation = received(actor).filter(pk=invitation_id).first()
    if invitation is None:
        invitation = get_managed_invitation(actor, invitation_id)
    elif invitation.invited_by:
        notifications.notify_user(
            invitation.invited_by,
            Notification.Kind.INVITATION_DECLINED,
            invitation.root,
            # Whoever invited an address does not learn the name of its account.
            None if invitation.email else actor,
            detail=invitation.email,
        )
    invitation.delete()
    return invitation


def get_managed_invitation(actor: User, invitation_id: int) -> Invitation:
    invitation = get_object_or_404(Invitation.objects.filter_pending(), pk=invitation_id)
    membership.shared_root(actor, invitation.root_id, Action.MANAGE)
    return invitation


def get_invitable_account(actor: User, root: Folder, user_id: int) -> User:
    if account := invitable(actor, root).filter(pk=user_id).first():
        return account
    raise NotInvitable(
        gettext("That person is a member already, is blocked, or is not known to you.")
    )


def _require_invitable_address(actor: User, root: Folder, email: str) -> None:
    if email == actor.email:
        reason = gettext("%(email)s is your own address.")
    elif root.memberships.filter(user__email=email).exists():
        reason = gettext("%(email)s is already a member.")
    elif root.blocks.filter(user__email=email).exists():
        reason = gettext("%(email)s is blocked. Unblock them under “Former members” first.")
    else:
        return
    raise NotInvitable(reason % {"email": email})


def _renew_invitation(actor: User, invitation: Invitation) -> None:
    invitation.invited_by = actor
    invitation.is_on_hold = False
    invitation.expires_at = timezone.now() + Invitation.LIFETIME
    check(invitation)
    invitation.save()


def _enqueue_mail(invitation: Invitation) -> None:
    invitation_links.compose_invitation.post(invitation.recipient, invitation.pk)
