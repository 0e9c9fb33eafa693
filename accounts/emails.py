"""Mail that contains a secret link. The outbox stores ids, and the link is created at send time."""

from typing import Any

from allauth.account.forms import default_token_generator
from allauth.account.models import EmailAddress, EmailConfirmationHMAC
from allauth.account.utils import user_pk_to_url_str
from django.urls import reverse
from django.utils.translation import gettext_noop

from accounts import credentials
from accounts.models import User
from core import mail
from core.web import public_url


@mail.composer("account invitation", gettext_noop("Invitation"))
def compose_invitation(link_id: int) -> mail.Composed | None:
    if not (link := credentials.live_links().filter(pk=link_id).first()):
        return None
    url = credentials.create_mailed_url(link)
    return mail.Composed(link.email, mail.compose("invitation", link=link, url=url))


@mail.composer("password reset", gettext_noop("Password reset"))
def compose_password_reset(user_id: int) -> mail.Composed | None:
    if not (user := User.objects.filter(pk=user_id, is_active=True).first()):
        return None
    key = default_token_generator.make_token(user)
    path = reverse("account_reset_password_from_key", args=[user_pk_to_url_str(user), key])
    return mail.Composed(user.email, mail.compose("password_reset", url=public_url(path)))


@mail.composer("address confirmation", gettext_noop("Address confirmation"))
def compose_address_confirmation(email_address_id: int) -> mail.Composed | None:
    address: Any = EmailAddress.objects.filter(pk=email_address_id, verified=False).first()
    if not address:
        return None
    path = reverse("account_confirm_email", args=[EmailConfirmationHMAC(address).key])
    return mail.Composed(address.email, mail.compose("address_confirmation", url=public_url(path)))
