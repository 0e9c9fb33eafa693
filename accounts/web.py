"""What views and API routes know about the person who calls them."""

from collections.abc import Callable, Sequence
from typing import Any, cast

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from rest_framework.generics import GenericAPIView
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from accounts.models import User


class SignedIn(HttpRequest):
    """A request that the login middleware has let through."""

    user: User


class Endpoint(GenericAPIView[Any]):
    @property
    def actor(self) -> User:
        return cast(User, self.request.user)

    def listing(
        self, rows: QuerySet[Any] | Sequence[Any], serializer: type[BaseSerializer[Any]]
    ) -> Response:
        page = self.paginate_queryset(rows)
        context = {"actor": self.actor}
        return self.get_paginated_response(serializer(page, many=True, context=context).data)


def local_time(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware: pages show times in their reader's zone."""

    def middleware(request: HttpRequest) -> HttpResponse:
        with timezone.override(getattr(request.user, "time_zone", "UTC")):
            return get_response(request)

    return middleware
