"""The API's conventions: how input is read and how lists are paged."""

from collections.abc import Sequence
from typing import IO, Any

import orjson
from django.conf import settings
from django.db.models import QuerySet
from django.utils.translation import gettext
from rest_framework import exceptions, serializers
from rest_framework.pagination import BasePagination
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from core.web import MAX_ID

DEFAULT_LIMIT, MAX_LIMIT = 20, 100


class IdField(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=MAX_ID, **options)


class IdList(serializers.ListField):
    def __init__(self, **options: Any) -> None:
        super().__init__(child=IdField(), max_length=1000, **options)


class JsonParser(JSONParser):
    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if len(body := stream.read(limit + 1)) > limit:
            raise exceptions.ParseError(f"A request can have at most {limit:,} bytes.")
        try:
            # Unlike the standard parser, this refuses deep nesting and half surrogates.
            return orjson.loads(body)
        except orjson.JSONDecodeError as error:
            raise exceptions.ParseError(
                gettext("The body is not valid JSON: %(error)s") % {"error": error}
            ) from None


class Input(serializers.Serializer[None]):
    """A request body or query string."""

    @classmethod
    def parse(cls, data: Any, *, partial: bool = False) -> dict[str, Any]:
        parsed = cls(data=data, partial=partial)
        parsed.is_valid(raise_exception=True)
        return dict(parsed.validated_data)


class Window(Input):
    limit = serializers.IntegerField(
        min_value=1, default=DEFAULT_LIMIT, help_text=f"At most {MAX_LIMIT} are returned."
    )
    offset = serializers.IntegerField(min_value=0, max_value=10**9, default=0)

    def validate_limit(self, limit: int) -> int:
        return min(limit, MAX_LIMIT)


class Pagination(BasePagination):
    """`{"results": [...], "next": URL or null}`, without counting the whole list."""

    next_url: str | None = None

    def paginate_queryset(
        self, queryset: QuerySet[Any] | Sequence[Any], request: Request, view: Any = None
    ) -> list[Any]:
        window = Window.parse(request.query_params)
        end = window["offset"] + window["limit"]
        rows = list(queryset[window["offset"] : end + 1])
        self.next_url = page_url(request, end) if len(rows) > window["limit"] else None
        return rows[: window["limit"]]

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.next_url})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        following = {"type": "string", "format": "uri", "nullable": True}
        return {
            "type": "object",
            "required": ["results", "next"],
            "properties": {"results": schema, "next": following},
        }

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        return [
            {"name": name, "in": "query", "schema": {"type": "integer", **bounds}}
            for name, bounds in [
                ("limit", {"minimum": 1, "maximum": MAX_LIMIT, "default": DEFAULT_LIMIT}),
                ("offset", {"minimum": 0, "default": 0}),
            ]
        ]


def page_url(request: Request, offset: int) -> str:
    return replace_query_param(request.build_absolute_uri(), "offset", offset)
