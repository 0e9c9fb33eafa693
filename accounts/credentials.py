"""API tokens and one-time links. Only a hash of each is stored."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from accounts.models import ApiToken, OneTimeLink, User
from core import clock
from core.validation import check
from core.web import public_url

LINK_LIFETIMES = {
    OneTimeLink.Purpose.FIRST_ADMIN: timedelta(days=7),
    OneTimeLink.Purpose.INVITATION: timedelta(days=14),
    OneTimeLink.Purpose.RESET: timedelta(days=1),
}


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def digest(secret: str) -> str:
    # The secrets are random and long, so a fast hash is enough.
    return hashlib.sha256(secret.encode()).hexdigest()


def create_token(user: User, name: str) -> tuple[ApiToken, str]:
    secret = f"cyc_{new_secret()}"
    token = ApiToken(user=user, name=name.strip(), digest=digest(secret))
    check(token)
    token.save()
    return token, secret


def revoke_token(user: User, token_id: int) -> None:
    get_object_or_404(user.tokens, pk=token_id).delete()


@transaction.atomic
def revoke_credentials(user: User) -> int:
    """Invalidate the user's sessions, reset links and API tokens. Return the number of tokens."""
    User.objects.filter(pk=user.pk).update(session_generation=F("session_generation") + 1)
    user.refresh_from_db(fields=["session_generation"])
    OneTimeLink.objects.filter(purpose=OneTimeLink.Purpose.RESET, email=user.email).delete()
    return user.tokens.all().delete()[0]


def token_holder(secret: str) -> User | None:
    usable = ApiToken.objects.filter(user__is_active=True, user__is_approved=True)
    token = usable.select_related("user").filter(digest=digest(secret)).first()
    if token is None:
        return None
    # By the day, so that reading through the API does not write.
    if token.last_used_on != (today := timezone.now().date()):
        ApiToken.objects.filter(pk=token.pk).update(last_used_on=today)
    return token.user


def create_link(
    purpose: OneTimeLink.Purpose, email: str = "", created_by: User | None = None
) -> str:
    """Return the address of a new link, which replaces earlier ones of its kind."""
    secret = new_secret()
    OneTimeLink.objects.filter(purpose=purpose, email=email).delete()
    OneTimeLink.objects.create(
        purpose=purpose,
        email=email,
        created_by=created_by,
        digest=digest(secret),
        expires_at=timezone.now() + LINK_LIFETIMES[purpose],
    )
    return public_url(reverse("one-time-link", args=[secret]))


def create_mailed_url(link: OneTimeLink) -> str:
    """Return a second URL for `link`. The URL that `create_link` returned stays valid."""
    secret = new_secret()
    OneTimeLink.objects.filter(pk=link.pk).update(mailed_digest=digest(secret))
    return public_url(reverse("one-time-link", args=[secret]))


def find_link(secret: str) -> OneTimeLink | None:
    secret_digest = digest(secret)
    return live_links().filter(Q(digest=secret_digest) | Q(mailed_digest=secret_digest)).first()


def live_links() -> QuerySet[OneTimeLink]:
    # Also expired: a link that was created while the clock was ahead.
    is_unexpired = Q()
    for purpose, lifetime in LINK_LIFETIMES.items():
        is_unexpired |= Q(purpose=purpose) & ~clock.build_due_filter("expires_at", lifetime)
    links = OneTimeLink.objects.filter(is_unexpired)
    if User.objects.filter(is_admin=True).exists():
        return links.exclude(purpose=OneTimeLink.Purpose.FIRST_ADMIN)
    return links
