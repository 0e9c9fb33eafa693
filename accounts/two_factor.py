"""Two-factor sign-in with an authenticator app, which an admin can require."""

from collections.abc import Callable
from typing import Any

import qrcode
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.models import Authenticator
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy
from qrcode.image.svg import SvgPathFillImage

from accounts.models import Registration, User

REQUIRED = gettext_lazy("This portal requires two-factor sign-in. Set it up to go on.")


def is_required(user: User) -> bool:
    of = Registration.current().two_factor
    return of == Registration.TwoFactor.EVERYONE or (
        of == Registration.TwoFactor.ADMINS and user.is_admin
    )


def clear(user: User) -> None:
    Authenticator.objects.filter(user=user).delete()


class Adapter(DefaultMFAAdapter):
    def can_delete_authenticator(self, authenticator: Any) -> bool:
        return not is_required(authenticator.user)

    def build_totp_svg(self, url: str) -> str:
        """On white, or it could not be scanned from a dark page."""
        return str(qrcode.make(url, image_factory=SvgPathFillImage).to_string(encoding="unicode"))


class Requirement:
    """Middleware: until it is set up, a session that needs it reaches only the sign-in pages."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        user = request.user
        if not isinstance(user, User) or request.path.startswith("/accounts/"):
            return None
        apps = Authenticator.objects.filter(user=user, type=Authenticator.Type.TOTP)
        if not is_required(user) or apps.exists():
            return None
        if request.path.startswith("/api/"):
            return JsonResponse({"detail": REQUIRED}, status=403)
        messages.warning(request, REQUIRED)
        return redirect("mfa_activate_totp")
