from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api import PersonSerializer
from accounts.web import Endpoint
from catalog.models import Collection
from catalog.selectors import with_copies
from catalog.serializers import FullRecordSerializer, RecordSerializer
from core.api import IdField, IdList, Input, Window, page_url
from exchange.api.exports import FormatQuery
from folders import policy
from portal import asking, collection_services
from search import collections, facets, spelling
from search.engine import DEEPEST_HIT, SORTS
from search.facets import Choice


def _repeatable(help_text: str) -> serializers.ListField:
    return serializers.ListField(
        child=serializers.CharField(allow_blank=True), required=False, help_text=help_text
    )


class SearchQuery(Window):
    q = serializers.CharField(default="", allow_blank=True, help_text="Empty lists all records.")
    folder = IdField(required=False, help_text="Rank the matches by this folder's topic too.")
    collection = _repeatable("Ids. With `folder`, empty overrides its default collections.")
    archive = _repeatable("Ids.")
    set = _repeatable("ARCHIVE_ID:SPEC")
    year = _repeatable("2019 or 2019..2021")
    creator = _repeatable("A whole name.")
    subject = _repeatable("A whole subject.")
    venue = _repeatable("A whole name of a journal, proceedings or book.")
    type = _repeatable("As the facet gives it.")
    language = _repeatable("A code or an English name.")
    sort = serializers.ChoiceField(list(SORTS), required=False)
    facets = serializers.BooleanField(default=False, help_text="Count the matches by facet.")


class ChoiceSerializer(serializers.Serializer[Choice]):
    value = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    count = serializers.IntegerField()


class SearchResults(serializers.Serializer[None]):
    count = serializers.IntegerField()
    results = RecordSerializer(many=True)
    next = serializers.URLField(allow_null=True)
    did_you_mean = serializers.CharField(allow_null=True)
    facets = serializers.DictField(child=ChoiceSerializer(many=True), required=False)


class Records(Endpoint):
    @extend_schema(
        tags=["records"],
        operation_id="records_search",
        parameters=[SearchQuery],
        responses=SearchResults,
    )
    def get(self, request: Request) -> Response:
        """Search the catalogue, best matches first."""
        window = SearchQuery.parse(request.query_params)
        asked, by_folder = asking.read(self.actor, request.query_params)
        found = asking.run(asked, by_folder, window["limit"], window["offset"])
        end = window["offset"] + window["limit"]
        body = {
            "count": found.count,
            "results": RecordSerializer(found.records, many=True).data,
            "next": page_url(request, end) if end < min(found.count, DEEPEST_HIT) else None,
            "did_you_mean": None if found.count else spelling.suggestion(asked),
        }
        if window["facets"]:
            body["facets"] = {
                name: [*map(vars, found)] for name, found in facets.counts(asked).items()
            }
        return Response(body)


class SearchExport(Endpoint):
    @extend_schema(
        tags=["records"], parameters=[SearchQuery, FormatQuery], responses=OpenApiTypes.BINARY
    )
    def get(self, request: Request) -> HttpResponseBase:
        """The first 10,000 matches of a search, as a bibliography."""
        return asking.export(self.actor, request.query_params)


class OneRecord(Endpoint):
    @extend_schema(tags=["records"], responses=FullRecordSerializer)
    def get(self, request: Request, record_id: int) -> Response:
        """One record, with its Dublin Core as the archive sent it."""
        found = get_object_or_404(policy.records(self.actor), pk=record_id)
        return Response(FullRecordSerializer(with_copies([found])[0]).data)


class BrowseQuery(Input):
    by = serializers.ChoiceField(facets.BROWSABLE, default="archive")
    start = serializers.CharField(
        default="", allow_blank=True, help_text="Of a creator, subject or venue."
    )


class Browse(Endpoint):
    @extend_schema(
        tags=["records"], parameters=[BrowseQuery], responses=ChoiceSerializer(many=True)
    )
    def get(self, request: Request) -> Response:
        """The commonest values of a facet in the whole catalogue."""
        asked = BrowseQuery.parse(request.query_params)
        return self.listing(facets.browse(asked["by"], asked["start"]), ChoiceSerializer)


class CompletionQuery(Input):
    field = serializers.ChoiceField(list(facets.NAMED_FACETS), default="creator")
    q = serializers.CharField(default="", allow_blank=True)


class Completions(Endpoint):
    @extend_schema(
        tags=["records"], parameters=[CompletionQuery], responses=ChoiceSerializer(many=True)
    )
    def get(self, request: Request) -> Response:
        """Creators, subjects or venues that complete what was typed."""
        asked = CompletionQuery.parse(request.query_params)
        return self.listing(facets.complete(asked["field"], asked["q"]), ChoiceSerializer)


class CollectionSerializer(serializers.ModelSerializer[Collection]):
    owner = PersonSerializer(allow_null=True)

    class Meta:
        model = Collection
        fields = (
            "id",
            "name",
            "description",
            "archive",
            "owner",
            "is_shared",
            "archives",
            "sets",
            "filter",
        )


class CollectionInput(Input):
    name = serializers.CharField()
    description = serializers.CharField(required=False, allow_blank=True)
    archives = IdList(required=False)
    sets = serializers.ListField(child=serializers.CharField(max_length=320), required=False)
    filter = serializers.CharField(required=False, allow_blank=True)
    is_shared = serializers.BooleanField(required=False)


class CollectionConfirmation(Input):
    confirm = serializers.BooleanField(
        default=False, help_text="Proceed although folders or saved searches use the collection."
    )


@extend_schema(tags=["collections"])
class Collections(Endpoint):
    @extend_schema(responses=CollectionSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The archives' collections, the shared ones and the caller's own."""
        return self.listing(collections.visible(self.actor), CollectionSerializer)

    @extend_schema(request=CollectionInput, responses={201: CollectionSerializer})
    def post(self, request: Request) -> Response:
        """Define a collection."""
        made = collections.save(self.actor, **CollectionInput.parse(request.data))
        return Response(CollectionSerializer(made).data, 201)


@extend_schema(tags=["collections"])
class OneCollection(Endpoint):
    @extend_schema(
        request=CollectionInput,
        parameters=[CollectionConfirmation],
        responses=CollectionSerializer,
    )
    def patch(self, request: Request, collection_id: int) -> Response:
        """Change a collection. Unsharing one that others use answers 409 without `confirm`."""
        changes = CollectionInput.parse(request.data, partial=True)
        confirm = CollectionConfirmation.parse(request.query_params)["confirm"]
        collection = collection_services.update_collection(
            self.actor, collection_id, changes, confirm=confirm
        )
        return Response(CollectionSerializer(collection).data)

    @extend_schema(parameters=[CollectionConfirmation], responses={204: None})
    def delete(self, request: Request, collection_id: int) -> Response:
        """Delete a collection. One that is in use answers 409 without `confirm`."""
        confirm = CollectionConfirmation.parse(request.query_params)["confirm"]
        collection_services.delete_collection(self.actor, collection_id, confirm=confirm)
        return Response(status=204)
