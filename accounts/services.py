"""Making, approving and changing accounts."""

from typing import Any

from allauth.account.models import EmailAddress
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext, gettext_noop

from accounts import audit, credentials, emails
from accounts.models import AdminAction, OneTimeLink, Registration, User
from core import counters, limits, mail
from core.errors import Forbidden, Refused
from core.validation import check
from core.web import public_url

PROFILE_FIELDS = (
    *("full_name", "affiliation", "orcid", "postal_address", "phone", "fax"),
    *("shares_contact", "discoverable", "time_zone"),
)


def require_admin(actor: User) -> None:
    if not actor.is_admin:
        raise Forbidden(gettext("Only an admin of this portal can do this."))
    audit.acts_as_admin(actor)


def user_with_address(email: str) -> User:
    real_users = User.objects.filter(is_sample=False, is_deleted=False)
    if user := real_users.filter(email=email.strip().lower()).first():
        return user
    raise Refused(gettext("No account has the address %(email)s.") % {"email": email})


@transaction.atomic
def create_user(
    email: str, password: str | None = None, *, is_approved: bool = True, **fields: Any
) -> User:
    """Create an account with a confirmed address."""
    user = User(email=email.strip(), is_approved=is_approved, **fields)
    user.set_password(password)
    check(user)
    _require_unused(user.email)
    user.save()
    _confirm_address(user)
    OneTimeLink.objects.filter(purpose=OneTimeLink.Purpose.INVITATION, email=user.email).delete()
    return user


def update_profile(user: User, **changes: Any) -> None:
    for name, value in changes.items():
        setattr(user, name, value)
    check(user)
    user.save(update_fields=changes)


def needs_approval() -> bool:
    """Without a mail server nobody can confirm an address, so an admin vouches for it."""
    return Registration.current().mode == Registration.Mode.APPROVAL or not mail.can_send()


def people(actor: User) -> QuerySet[User]:
    """Every real account, for an admin; those waiting come first."""
    require_admin(actor)
    confirmed = EmailAddress.objects.filter(user=OuterRef("pk"), verified=True)
    real = User.objects.filter(is_sample=False, is_deleted=False)
    return real.annotate(is_confirmed=Exists(confirmed)).order_by("is_approved", "-joined_at")


def admin_log(actor: User) -> QuerySet[AdminAction]:
    require_admin(actor)
    return AdminAction.objects.select_related("actor").order_by("-pk")


def mail_admins(kind: str, letter: mail.Letter) -> None:
    for admin in User.objects.filter(is_admin=True, is_active=True):
        mail.post(admin.email, kind, letter)


def ask_admins_to_approve(user: User, inviter: User | None = None) -> None:
    url = public_url(reverse("people"))
    letter = mail.compose("approval_wanted", applicant=user, inviter=inviter, url=url)
    mail_admins(gettext_noop("Account awaits approval"), letter)


@transaction.atomic
def approve(actor: User, user_id: int) -> User:
    user = get_object_or_404(people(actor), pk=user_id)
    audit.describe(gettext("Approve account %(user_id)s") % {"user_id": user_id})
    if not mail.can_send():
        _confirm_address(user)
    if not user.is_approved:
        update_profile(user, is_approved=True)
        letter = mail.compose("approved", url=public_url(reverse("account_login")))
        mail.post(user.email, gettext_noop("Account approved"), letter)
    return user


def decline(actor: User, user_id: int) -> None:
    get_object_or_404(people(actor), pk=user_id, is_approved=False).delete()
    audit.describe(gettext("Decline account %(user_id)s") % {"user_id": user_id})


@transaction.atomic
def set_standing(actor: User, user_id: int, **standing: bool) -> User:
    """Change `is_admin` or `is_active`; never one's own, so that an admin always remains."""
    if not lock_active_admins().filter(pk=actor.pk).exists():
        raise Forbidden(gettext("Only an admin of this portal can do this."))
    user = get_object_or_404(people(actor), pk=user_id, is_approved=True)
    if user == actor:
        raise Refused(gettext("Ask another admin to change your own account."))
    changes = {name: value for name, value in standing.items() if getattr(user, name) != value}
    if not changes:
        return user
    update_profile(user, **changes)
    if changes.get("is_active") is False:
        credentials.revoke_credentials(user)
        OneTimeLink.objects.filter(created_by=user).delete()
    if "is_admin" in changes and user.is_active:
        letter = mail.compose("admin_role_changed", is_admin=user.is_admin)
        mail.post(user.email, gettext_noop("Admin role changed"), letter)
    summary = ", ".join(f"{name[3:]}: {'yes' if on else 'no'}" for name, on in changes.items())
    audit.describe(
        gettext("Change account %(user_id)s (%(changes)s)")
        % {"user_id": user_id, "changes": summary}
    )
    return user


def lock_active_admins() -> QuerySet[User]:
    """Serialize changes to the set of admins until commit, so that two cannot remove each other."""
    counters.lock("accounts.admins")
    return User.objects.filter(is_admin=True, is_active=True)


@transaction.atomic
def invite(actor: User, email: str) -> str:
    """Mail a link that makes an approved account, and return it."""
    require_admin(actor)
    email = email.strip().lower()
    _require_unused(email)
    limits.INVITATIONS.spend(actor.pk)
    audit.describe(gettext("Invite someone to the portal"))
    url = credentials.create_link(OneTimeLink.Purpose.INVITATION, email, created_by=actor)
    emails.compose_invitation.post(email, invitations(actor).get(email=email).pk)
    return url


def invitations(actor: User) -> QuerySet[OneTimeLink]:
    require_admin(actor)
    return credentials.live_links().filter(purpose=OneTimeLink.Purpose.INVITATION).order_by("email")


@transaction.atomic
def redeem(link: OneTimeLink, password: str, email: str = "", **profile: Any) -> User:
    """Use a link up, and return the account that it made or reset."""
    if not credentials.live_links().filter(pk=link.pk).delete()[0]:
        raise Refused(gettext("This link has just been used."))
    if link.purpose != OneTimeLink.Purpose.RESET:
        is_admin = link.purpose == OneTimeLink.Purpose.FIRST_ADMIN
        return create_user(link.email or email, password, is_admin=is_admin, **profile)
    user = user_with_address(link.email)
    user.set_password(password)
    user.is_approved = True
    user.save()
    credentials.revoke_credentials(user)
    _confirm_address(user)
    return user


def is_address_in_use(email: str) -> bool:
    confirmed = EmailAddress.objects.filter(email=email, verified=True)
    return User.objects.filter(email=email).exists() or confirmed.exists()


def _require_unused(email: str) -> None:
    if is_address_in_use(email):
        raise Refused(
            gettext("An account with the address %(email)s exists already.") % {"email": email}
        )


def _confirm_address(user: User) -> None:
    EmailAddress.objects.update_or_create(
        user=user, email=user.email, defaults={"verified": True, "primary": True}
    )
