"""The mailed link with which an invitee registers and joins, within the registration policy.

The link goes only to the invited address, so it replaces the confirmation mail. It replaces an
admin's approval or invitation only if the group's inviter is an admin.
"""

from enum import StrEnum
from typing import Any

from django.contrib.auth.hashers import make_password
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext, gettext_noop

from accounts import credentials, services
from accounts.models import AdminAction, Registration, User
from communities import membership
from communities.models import Invitation
from core import mail
from core.errors import Forbidden
from core.web import public_url
from folders import events


class SignupAccess(StrEnum):
    """What the registration policy offers an invitee who has no account."""

    IMMEDIATE = "immediate"
    AFTER_APPROVAL = "after-approval"
    OUTSIDE_DOMAINS = "outside-domains"
    CLOSED = "closed"

    @property
    def is_allowed(self) -> bool:
        return self in (SignupAccess.IMMEDIATE, SignupAccess.AFTER_APPROVAL)


def get_signup_access(invitation: Invitation) -> SignupAccess:
    registration = Registration.current()
    if invitation.invited_by and invitation.invited_by.is_admin:
        return SignupAccess.IMMEDIATE
    if registration.mode == Registration.Mode.INVITATION:
        return SignupAccess.CLOSED
    if not registration.admits(invitation.email):
        return SignupAccess.OUTSIDE_DOMAINS
    return SignupAccess.AFTER_APPROVAL if services.needs_approval() else SignupAccess.IMMEDIATE


def get_inviter_advice(invitation: Invitation) -> str:
    """What the inviter must know or do for the invitation to work; empty if nothing."""
    access = get_signup_access(invitation)
    if not invitation.email:
        return "" if mail.can_send() else gettext("They see the invitation when they sign in.")
    if access is SignupAccess.OUTSIDE_DOMAINS:
        return gettext(
            "Only addresses at %(domains)s can register here. If they have no account yet, invite "
            "such an address instead, or ask an admin to invite them to the portal."
        ) % {"domains": ", ".join(Registration.current().domain_list)}
    if access is SignupAccess.CLOSED:
        return gettext(
            "Only admins can invite people to this portal. If they have no account yet, ask an "
            "admin to invite them; your invitation then waits for them."
        )
    if not mail.can_send():
        if access is SignupAccess.IMMEDIATE:
            return gettext("This portal sends no e-mail. Press “Get link”, and pass the link on.")
        return gettext(
            "This portal sends no e-mail. Tell them to sign in or register at %(url)s with the "
            "invited address. An admin approves each new account."
        ) % {"url": public_url("/")}
    if access is SignupAccess.AFTER_APPROVAL:
        return gettext("If they have no account yet, they join once an admin has approved it.")
    return ""


def create_url(invitation: Invitation) -> str:
    """Return a new link, which replaces the invitation's earlier one. Only its hash is stored."""
    secret = credentials.new_secret()
    Invitation.objects.filter(pk=invitation.pk).update(digest=credentials.digest(secret))
    return public_url(reverse("invitation-link", args=[secret]))


def find_invitation(secret: str) -> Invitation | None:
    return Invitation.objects.filter_acceptable().filter(digest=credentials.digest(secret)).first()


def register_invitee(secret: str, password: str, **profile: Any) -> User:
    """Create the invited address's account. It joins the group now, or once it is approved."""
    password_hash = make_password(password)  # Too slow to compute while holding the lock.
    with events.changing():
        acceptable = Invitation.objects.filter_acceptable()
        invitation = get_object_or_404(acceptable, digest=credentials.digest(secret))
        access = get_signup_access(invitation)
        if not access.is_allowed:
            raise Forbidden(gettext("Ask an admin of this portal for an invitation."))
        is_approved = access is SignupAccess.IMMEDIATE
        user = services.create_user(invitation.email, is_approved=is_approved, **profile)
        user.password = password_hash
        user.save(update_fields=["password"])
        if is_approved:
            _log_admin_approval(invitation, user)
            membership.admit(user, invitation.root, invitation.role)
        else:
            Invitation.objects.filter(pk=invitation.pk).update(
                accepted_by=user, digest="", expires_at=timezone.now() + Invitation.LIFETIME
            )
            services.ask_admins_to_approve(user, invitation.invited_by)
    return user


def admit_approved_invitees() -> None:
    """Complete the invitations that were accepted by an account that then awaited approval."""
    ready = Invitation.objects.filter_acceptable().filter(
        accepted_by__is_approved=True, accepted_by__is_active=True
    )
    for invitation_id in list(ready.values_list("pk", flat=True)):
        with events.changing():
            invitation = ready.filter(pk=invitation_id).first()
            if invitation and invitation.accepted_by:
                membership.admit(invitation.accepted_by, invitation.root, invitation.role)


@mail.composer("invitation", gettext_noop("Invitation to a folder"))
def compose_invitation(invitation_id: int) -> mail.Composed | None:
    unanswered = Invitation.objects.filter_acceptable().filter(accepted_by=None)
    if not (invitation := unanswered.filter(pk=invitation_id).first()):
        return None
    for rows in invitation.root.blocks, invitation.root.memberships:
        if rows.filter(user__email=invitation.recipient).exists():
            return None
    has_account = not invitation.email or services.is_address_in_use(invitation.email)
    letter = mail.compose(
        "folder_invitation",
        invitation=invitation,
        url=create_url(invitation) if invitation.email else public_url(reverse("communities")),
        access=None if has_account else get_signup_access(invitation),
        domains=", ".join(Registration.current().domain_list),
    )
    return mail.Composed(invitation.recipient, letter)


def _log_admin_approval(invitation: Invitation, user: User) -> None:
    if invitation.invited_by and invitation.invited_by.is_admin:
        action = gettext("Approve account %(user_id)s by inviting it to a group")
        AdminAction.objects.create(
            actor=invitation.invited_by, action=action % {"user_id": user.pk}
        )
