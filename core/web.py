"""What all pages share: reporting refusals, the content security policy and addresses."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import IO, Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.db import DatabaseError
from django.forms import BaseForm
from django.forms.renderers import TemplatesSetting
from django.http import (
    FileResponse,
    HttpRequest,
    HttpResponse,
    HttpResponseRedirect,
    JsonResponse,
    QueryDict,
)
from django.shortcuts import render
from django.template.defaultfilters import filesizeformat
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.cache import patch_vary_headers
from django.utils.encoding import escape_uri_path
from django.utils.http import MAX_URL_LENGTH, url_has_allowed_host_and_scheme
from django.utils.translation import gettext
from django.views import defaults
from django_htmx.http import HttpResponseClientRedirect

from core import logs, outages
from core.errors import Conflict, EditConflict, NeedsConfirmation, Refused, Unavailable

logger = logging.getLogger(__name__)

MAX_ID = 10**18 - 1
CONTENT_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)

# Such a request answers 200, and the admin log must not take it for done.
form_was_refused = ContextVar("form_was_refused", default=False)


class IdConverter:
    """A path segment that fits a 64-bit column."""

    regex = "[0-9]{1,18}"

    def to_python(self, value: str) -> int:
        return int(value)

    def to_url(self, value: int) -> str:
        return str(value)


class FormRenderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


class PagesMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        # Refused before the body is read, which would fill the disk first.
        if parse_id(request.headers.get("Content-Length")) > settings.MAX_UPLOAD_BYTES + (1 << 20):
            return _too_large(request)
        started = time.monotonic()
        response = _replace_dead_end(request, self.get_response(request))
        fields = {"status": response.status_code, "ms": round(1000 * (time.monotonic() - started))}
        logger.info("Request", extra={"fields": logs.describe(request) | fields})
        if response.status_code in (429, 503):
            response.headers.setdefault("Retry-After", "60")
        response.headers.setdefault("Content-Security-Policy", CONTENT_POLICY)
        patch_vary_headers(response, ["HX-Request"])  # Or Back may show a cached fragment.
        if is_fragment(request) and isinstance(response, HttpResponseRedirect):
            # htmx would follow it and put a whole page into the fragment's place.
            return HttpResponseClientRedirect(response.url)
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if outage := outages.explain(error):
            if outage is not error:
                logger.warning(str(outage), exc_info=error)
            return _unavailable(request, outage)
        if not isinstance(error, Refused):
            return None
        if is_fragment(request):
            return HttpResponse(str(error), "text/plain; charset=utf-8", error.status)
        context: dict[str, Any] = {"reason": error, "back": _referring_page(request)}
        if not isinstance(error, EditConflict | NeedsConfirmation):
            # A form with `back` was itself the answer to one, which a browser would send again.
            context["returns_to_form"] = request.method == "POST" and "back" not in request.POST
            return render(request, "refused.html", context, status=error.status)
        # The page sends the same form again, with the person's answer.
        context |= getattr(error, "details", {})
        context["versions"] = [
            (name, text, context["theirs"][name]) for name, text in context.get("yours", {}).items()
        ]
        replaced = {"csrfmiddlewaretoken", "version", "back", *context.get("yours", ())}
        context["sent"] = [
            (name, sent) for name, sent in request.POST.lists() if name not in replaced
        ]
        page = "conflict.html" if isinstance(error, EditConflict) else "confirm.html"
        return render(request, page, context, status=error.status)


def _replace_dead_end(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    """Replace the responses after which a browser would show a blank error or lose typed text."""
    if response.status_code == 405 and request.method == "GET" and not response.content:
        reason = gettext("This address only receives forms. Go back and send the form again.")
        page = render(request, "refused.html", {"reason": reason, "back": "/"}, status=405)
        page["Allow"] = response["Allow"]
        return page
    if not isinstance(response, HttpResponseRedirect) or not _requires_sign_in(request, response):
        return response
    if is_fragment(request):  # A poll must not navigate away from a half-typed text.
        reason = gettext("Your sign-in has expired. Reload the page to sign in again.")
        return HttpResponse(reason, "text/plain; charset=utf-8", 401)
    if request.method == "POST":  # After signing in, the browser would GET the form's action.
        page_url = _referring_page(request)
        is_too_long = len(page_url) > MAX_URL_LENGTH
        query = {"next": page_url.partition("?")[0] if is_too_long else page_url, "expired": "1"}
        response["Location"] = reverse(settings.LOGIN_URL, query=query)
    return response


def _requires_sign_in(request: HttpRequest, redirect: HttpResponseRedirect) -> bool:
    location = urlsplit(redirect.url)
    next_page = QueryDict(location.query).get("next", "")
    is_this_page = urlsplit(next_page).path == escape_uri_path(request.path)
    return location.path == reverse(settings.LOGIN_URL) and is_this_page


def _unavailable(request: HttpRequest, outage: Unavailable) -> HttpResponse:
    response: HttpResponse
    if request.path.startswith("/api/"):
        response = JsonResponse({"detail": str(outage)})
    elif is_fragment(request):
        response = HttpResponse(str(outage), "text/plain; charset=utf-8")
    else:  # Without the request, whose session may be out of reach.
        response = HttpResponse(render_to_string("operations/unavailable.html", {"reason": outage}))
    response.status_code, response["Retry-After"] = outage.status, outage.retry_after
    return response


def server_error(request: HttpRequest) -> HttpResponse:
    """An outage can also strike in middleware, where no view reports it."""
    if (error := sys.exception()) and (outage := outages.explain(error)):
        return _unavailable(request, outage)
    return defaults.server_error(request)


def _too_large(request: HttpRequest) -> HttpResponse:
    reason = gettext("An upload can be at most %(size)s.") % {
        "size": filesizeformat(settings.MAX_UPLOAD_BYTES)
    }
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": reason}, status=413)
    return render(request, "refused.html", {"reason": reason, "back": "/"}, status=413)


def attachment(content: IO[bytes], name: str) -> FileResponse:
    """A download that no browser runs, whatever it holds."""
    response = FileResponse(
        content, as_attachment=True, filename=name, content_type="application/octet-stream"
    )
    response["Content-Security-Policy"] = "sandbox; default-src 'none'"
    response["Cache-Control"] = "private, no-store"
    return response


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": gettext("Not found.")}, status=404)
    return render(request, "404.html", status=404)


@contextmanager
def refusals_on(form: BaseForm) -> Iterator[None]:
    """Show a service's refusal in the form, which keeps what was typed."""
    try:
        yield
    except Conflict:
        raise  # It has a page of its own.
    except Refused as refusal:
        form.add_error(None, str(refusal))
        form_was_refused.set(True)


def afterwards(response: HttpResponse, write: Callable[[], None]) -> None:
    """Write what can be missed once the reply is sent, so a busy database keeps nobody waiting."""
    close = response.close

    def write_and_close() -> None:
        try:
            write()
        except DatabaseError as error:
            logger.warning("A write after a reply failed: %s", type(error).__name__)
        finally:
            close()

    response.close = write_and_close  # type: ignore[method-assign]


def is_fragment(request: HttpRequest) -> bool:
    return request.headers.get("HX-Request") == "true"


def back(request: HttpRequest, message: str = "") -> HttpResponse:
    """Return to the page that sent the form."""
    if message:
        messages.success(request, message)
    return HttpResponseRedirect(_referring_page(request), max_length=sys.maxsize)


def _referring_page(request: HttpRequest) -> str:
    page = request.POST.get("back") or request.headers.get("Referer", "")
    path = page.partition("?")[0]  # Django rejects a long URL, such as that of a long query.
    return page if url_has_allowed_host_and_scheme(path, {request.get_host()}) else "/"


def parse_id(value: str | None) -> int:
    """An id from a form or query string; 0, which no row has, for anything else."""
    return int(value) if value and value.isdecimal() and len(value) <= 18 else 0


def public_url(path: str) -> str:
    return f"{settings.PUBLIC_URL}{path}"


def typed(request: HttpRequest, name: str) -> str:
    """Text from the query string, fit for a database."""
    return request.GET.get(name, "").replace("\0", " ").strip()


def posted_ids(request: HttpRequest, name: str) -> list[int]:
    return [parse_id(value) for value in request.POST.getlist(name)]
