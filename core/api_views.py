"""The API's error format and its browsable reference."""

from typing import Any

from django.http import Http404
from drf_spectacular.views import SpectacularSwaggerSplitView
from rest_framework import exceptions
from rest_framework.response import Response
from rest_framework.views import exception_handler

from core.errors import EditConflict, Refused
from core.web import CONTENT_POLICY


class Docs(SpectacularSwaggerSplitView):
    def finalize_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().finalize_response(*args, **kwargs)
        response["Content-Security-Policy"] = f"{CONTENT_POLICY}; style-src 'self' 'unsafe-inline'"
        return response


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every error is `{"detail": TEXT}`; invalid input adds `errors`, by field."""
    if isinstance(error, Refused):
        details = error.details if isinstance(error, EditConflict) else {}
        wait = getattr(error, "retry_after", None)
        headers = {"Retry-After": str(wait)} if wait else None
        return Response({"detail": str(error), **details}, error.status, headers=headers)
    if isinstance(error, Http404):
        error = exceptions.NotFound()
    response = exception_handler(error, context)
    if response is not None and isinstance(error, exceptions.ValidationError):
        fields = error.detail if isinstance(error.detail, dict) else {"request": error.detail}
        summary = " ".join(
            f"{name}: {problems[0] if isinstance(problems, list) else 'Invalid.'}"
            for name, problems in fields.items()
        )
        response.data = {"detail": summary, "errors": fields}
    return response
