from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import User
from accounts.web import Endpoint
from bibliography.formats.entries import Entry
from core.api import IdList, Input
from exchange import citing, exports, typing_in
from folders import policy

_STYLE_HELP = "A name in the CSL repository, such as `nature`, or that of an uploaded style."


class StyleSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    title = serializers.CharField()


class CitationSerializer(serializers.Serializer[Any]):
    text = serializers.CharField()
    html = serializers.CharField()


class StyleSearch(Input):
    q = serializers.CharField(required=False, max_length=200, help_text="Words of the title.")


class StyleUpload(Input):
    file = serializers.FileField()


class StyleQuery(Input):
    style = serializers.CharField(required=False, help_text=_STYLE_HELP)  # type: ignore[assignment]


class BibliographyQuery(Input):
    style = serializers.CharField(default="apa", help_text=_STYLE_HELP)  # type: ignore[assignment]
    subfolders = serializers.BooleanField(default=False)
    item = IdList(required=False, help_text="Only these items.")


def _format_by_style(user: User, entry: Entry, request: Request) -> Response:
    style_name = StyleQuery.parse(request.query_params).get("style")
    names = [style_name] if style_name else citing.DEFAULT_TITLES
    return Response({name: citing.format_citation(user, entry, name).text for name in names})


class RecordCitations(Endpoint):
    @extend_schema(tags=["records"], parameters=[StyleQuery], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, record_id: int) -> Response:
        """The record cited as plain text: in `style`, or `apa`, `mla`, `chicago` and `ieee`."""
        record = get_object_or_404(policy.records(self.actor), pk=record_id)
        return _format_by_style(self.actor, exports.of_record(record), request)


class ItemCitations(Endpoint):
    @extend_schema(tags=["items"], parameters=[StyleQuery], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, item_id: int) -> Response:
        """The item cited as plain text: in `style`, or `apa`, `mla`, `chicago` and `ieee`."""
        item = typing_in.of_record(self.actor, item_id)
        return _format_by_style(self.actor, exports.get_cited_entry(item), request)


class FolderCitations(Endpoint):
    @extend_schema(
        tags=["folders"], parameters=[BibliographyQuery], responses=CitationSerializer(many=True)
    )
    def get(self, request: Request, folder_id: int) -> Response:
        """The folder's bibliography, in the order of `style`. At most 1,000 references."""
        folder = policy.folder(self.actor, folder_id)
        query = BibliographyQuery.parse(request.query_params)
        if query.get("item"):
            items = exports.get_selected_items(self.actor, query["item"])
        else:
            items = exports.get_folder_items(self.actor, folder, subfolders=query["subfolders"])
        entries = exports.get_item_entries(items, None, "csl-json")
        citations = citing.format_bibliography(self.actor, entries, query["style"])
        return self.listing(citations, CitationSerializer)


@extend_schema(tags=["citation styles"])
class CitationStyles(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(parameters=[StyleSearch], responses=StyleSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The caller's styles or, with `q`, the best matches in the CSL repository."""
        query = StyleSearch.parse(request.query_params).get("q")
        styles = citing.search_styles(query) if query else citing.list_styles(self.actor)
        return self.listing(styles, StyleSerializer)

    @extend_schema(request=StyleUpload, responses={200: StyleSerializer, 201: StyleSerializer})
    def post(self, request: Request) -> Response:
        """Upload a `.csl` file. It replaces an earlier upload with the same title."""
        style, is_created = citing.upload_style(self.actor, **StyleUpload.parse(request.data))
        return Response(StyleSerializer(style).data, 201 if is_created else 200)


@extend_schema(tags=["citation styles"], request=None)
class OneCitationStyle(Endpoint):
    @extend_schema(responses={200: StyleSerializer, 201: StyleSerializer})
    def put(self, request: Request, style_name: str) -> Response:
        """Add a style of the CSL repository to those that the caller's pages offer."""
        style, is_created = citing.add_style(self.actor, style_name)
        return Response(StyleSerializer(style).data, 201 if is_created else 200)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, style_name: str) -> Response:
        """Remove a style that the caller added or uploaded."""
        citing.remove_style(self.actor, style_name)
        return Response(status=204)
