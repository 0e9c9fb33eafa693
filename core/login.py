from typing import Any

from django.contrib.auth import middleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseRedirect
from django.utils.http import MAX_URL_LENGTH


class LoginRequiredMiddleware(middleware.LoginRequiredMiddleware):
    """Omits a very long query string from `next`, where Django would answer 400 or ignore it."""

    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> HttpResponseRedirect:
        if len(request.get_full_path()) > MAX_URL_LENGTH:
            return redirect_to_login(request.path[:MAX_URL_LENGTH])
        return super().handle_no_permission(request, view_func)
