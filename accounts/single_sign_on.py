"""Signing in through the institution's OpenID Connect provider, or through ORCID.

A provider's account never joins an existing one because the addresses match: its owner signs in
and connects it. New accounts follow the registration policy like any other.
"""

from contextlib import suppress
from typing import Any

import requests
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.providers.openid_connect import views
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.translation import gettext

from accounts import services
from accounts.models import User
from core.errors import Refused, Unavailable

ORCID = "orcid"
PROVIDERS = ("sso", ORCID)


class Adapter(DefaultSocialAccountAdapter):
    def populate_user(self, request: HttpRequest, sociallogin: Any, data: dict[str, Any]) -> Any:
        user = super().populate_user(request, sociallogin, data)
        parts = filter(None, (data.get("first_name"), data.get("last_name")))
        user.full_name = (data.get("name") or " ".join(parts))[:150]
        return user

    def get_signup_form_initial_data(self, sociallogin: Any) -> dict[str, Any]:
        initial = super().get_signup_form_initial_data(sociallogin)
        return {**initial, "full_name": sociallogin.user.full_name}

    def save_user(self, request: HttpRequest, sociallogin: Any, form: Any = None) -> Any:
        user = super().save_user(request, sociallogin, form)
        _note_orcid(user, sociallogin.account)
        return user

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: Any) -> str:
        if socialaccount.user_id:  # Unless it was refused, as being someone else's.
            _note_orcid(socialaccount.user, socialaccount)
        return str(super().get_connect_redirect_url(request, socialaccount))

    def on_authentication_error(self, *args: Any, **details: Any) -> None:
        if isinstance(details.get("exception"), requests.RequestException):
            raise Unavailable(
                gettext(
                    "The sign-in provider does not answer. Try again later, or use your password."
                )
            )


@login_not_required
def login(request: HttpRequest, provider_id: str) -> HttpResponse:
    response: HttpResponse = views.login(request, provider_id)
    if not isinstance(response, HttpResponseRedirect):
        return response
    # The content security policy lets no form lead to another site, not even by a redirect.
    onward = render(request, "socialaccount/leaving.html", {"url": response.url})
    onward["Refresh"], onward["Cache-Control"] = f"0; url={response.url}", "no-store"
    return onward


def _note_orcid(user: User, account: Any) -> None:
    if account.provider == ORCID:
        with suppress(Refused):
            services.update_profile(user, orcid=account.uid)
