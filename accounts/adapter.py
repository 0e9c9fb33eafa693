"""Fits django-allauth to the registration policy and the outbox."""

import time
from typing import Any
from urllib.parse import urlsplit

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.authentication import get_authentication_records
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.urls import resolve, reverse
from django.utils.translation import gettext

from accounts import emails, services
from accounts.models import Registration
from core import mail
from core.web import public_url

FRESH_SECONDS = 300


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return Registration.current().mode != Registration.Mode.INVITATION

    def clean_email(self, email: str) -> str:
        """New and changed addresses follow the policy. Anyone may reset their password."""
        pages = "account_signup", "socialaccount_signup", "account_email"
        is_new = resolve(self.request.path).url_name in pages
        if is_new and not (registration := Registration.current()).admits(email):
            domains = ", ".join(registration.domain_list)
            raise ValidationError(
                gettext("Use an address at one of these domains: %(domains)s.")
                % {"domains": domains}
            )
        return email

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        """Having just signed in is enough: who came through a provider may have no password."""
        steps = get_authentication_records(self.request, self.request.user)
        # `abs`: a timestamp from a clock that was ahead must not count as recent.
        is_fresh = any(abs(time.time() - step["at"]) < FRESH_SECONDS for step in steps)
        return not is_fresh and super().is_reauthentication_required(app=app, **kwargs)

    def get_login_stages(self) -> list[str]:
        return [*super().get_login_stages(), "accounts.stages.ApprovalStage"]

    def get_email_verification_redirect_url(self, email_address: Any) -> str:
        if not email_address.user.is_approved:
            return reverse("awaiting-approval")
        return str(super().get_email_verification_redirect_url(email_address))

    def save_user(self, request: HttpRequest, user: Any, form: Any, commit: bool = True) -> Any:
        for name in "full_name", "discoverable", "time_zone":
            setattr(user, name, form.cleaned_data[name])
        user.is_approved = not services.needs_approval()
        super().save_user(request, user, form, commit)
        if not user.is_approved:
            services.ask_admins_to_approve(user)
        return user

    def send_password_reset_mail(self, user: Any, email: str, context: dict[str, Any]) -> None:
        emails.compose_password_reset.post(user.email, user.pk)

    def send_confirmation_mail(
        self, request: HttpRequest, emailconfirmation: Any, signup: bool
    ) -> None:
        address = emailconfirmation.email_address
        emails.compose_address_confirmation.post(address.email, address.pk)

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        # Links point at the public address, whatever Host header the request came with.
        links = {
            name: public_url(urlsplit(value).path)
            for name, value in context.items()
            if name.endswith("_url")
        }
        message = self.render_mail(template_prefix, email, {"email": email, **context, **links})
        kind = template_prefix.rpartition("/")[2].replace("_", " ").capitalize()
        mail.post(email, kind, mail.Letter(str(message.subject), str(message.body)))
