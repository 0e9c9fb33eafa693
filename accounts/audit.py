"""The admin log. It notes each request that needed an admin and then changed something."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import connection
from django.http import HttpRequest, HttpResponse

from accounts.models import AdminAction, User
from core.web import form_was_refused

KEPT_FOR = timedelta(days=730)


@dataclass
class _Watch:
    admin: User | None = None
    action: str = ""
    has_written: bool = False

    def __call__(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        if self.admin and sql.startswith(("INSERT", "UPDATE", "DELETE")):
            self.has_written = True
        return execute(sql, *arguments)


_watch: ContextVar[_Watch | None] = ContextVar("admin_watch", default=None)


def acts_as_admin(admin: User) -> None:
    if watch := _watch.get():
        watch.admin = admin


def describe(action: str) -> None:
    """Word the entry, where the route's name does not tell enough. Use ids, never typed text."""
    if watch := _watch.get():
        watch.action = action


def note_command(action: str) -> None:
    AdminAction.objects.create(action=action)


def middleware(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    def watching(request: HttpRequest) -> HttpResponse:
        if request.method in ("GET", "HEAD", "OPTIONS"):
            return get_response(request)
        previous = _watch.set(watch := _Watch())
        form_was_refused.set(False)
        try:
            with connection.execute_wrapper(watch):
                response = get_response(request)
        finally:
            _watch.reset(previous)
        if watch.has_written and response.status_code < 400 and not form_was_refused.get():
            AdminAction.objects.create(
                actor=watch.admin,
                action=(watch.action or _named(request))[:200],
                request=f"{request.method} {request.path}"[:200],
            )
        return response

    return watching


def _named(request: HttpRequest) -> str:
    """By its view's summary, or else its route's name."""
    assert request.resolver_match
    view = request.resolver_match.func
    if api := getattr(view, "view_class", None):
        view = getattr(api, str(request.method).lower())
    if summary := view.__doc__:
        return str(summary).strip().splitlines()[0].partition(". ")[0].rstrip(".")
    return (request.resolver_match.url_name or "change").replace("-", " ").capitalize()
