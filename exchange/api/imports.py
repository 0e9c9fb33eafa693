from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.services import require_admin
from accounts.web import Endpoint
from bibliography.formats.spreadsheet_columns import FIELD_LABELS
from core.api import Input
from exchange import typing_in
from exchange.imports import services
from exchange.models import Import, ImportLine
from folders.api.items import ItemEndpoint, ItemSerializer


class ColumnChoice(Input):
    index = serializers.IntegerField(min_value=0)
    field = serializers.ChoiceField(list(FIELD_LABELS), allow_blank=True)


class ColumnSerializer(ColumnChoice):
    heading = serializers.CharField()
    example = serializers.CharField()


class ColumnChoices(Input):
    columns = serializers.ListField(child=ColumnChoice(), max_length=1000)


class ImportSerializer(serializers.ModelSerializer[Import]):
    counts = serializers.DictField(child=serializers.IntegerField())
    columns = ColumnSerializer(many=True, help_text="Empty unless the file is a table.")

    class Meta:
        model = Import
        fields = (
            "id",
            "name",
            "folder",
            "archive",
            "state",
            "format",
            "counts",
            "error",
            "warnings",
            "columns",
            "created_at",
        )


class LineSerializer(serializers.ModelSerializer[ImportLine]):
    line = serializers.IntegerField(source="number")

    class Meta:
        model = ImportLine
        fields = ("line", "title", "outcome", "reason", "is_done", "record")


class Bibliography(Input):
    file = serializers.FileField()
    preview = serializers.BooleanField(default=False, help_text="Wait for a POST to the import.")


class ArchiveBibliography(Bibliography):
    name = serializers.CharField(help_text="Of the archive.")


class Identifiers(Input):
    text = serializers.CharField(help_text="DOIs, arXiv ids or their URLs, in any layout.")


class LineQuery(Input):
    outcome = serializers.ChoiceField(ImportLine.Outcome.choices, required=False)


class Description(Input):
    csl = serializers.DictField(help_text="A CSL-JSON item, with any `citation-key`.")
    version = serializers.IntegerField(required=False, help_text="The item's, to notice conflicts.")


in_imports = extend_schema(tags=["imports"], responses={202: ImportSerializer})


@in_imports
class FolderImports(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(request=Bibliography)
    def post(self, request: Request, folder_id: int) -> Response:
        """Import a bibliography in any supported format."""
        job = services.into_folder(self.actor, folder_id, **Bibliography.parse(request.data))
        return Response(ImportSerializer(job).data, 202)


@in_imports
class FolderIdentifiers(Endpoint):
    @extend_schema(request=Identifiers)
    def post(self, request: Request, folder_id: int) -> Response:
        """File the records that identifiers name."""
        job = services.by_identifiers(self.actor, folder_id, **Identifiers.parse(request.data))
        return Response(ImportSerializer(job).data, 202)


@in_imports
class Imports(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(responses=ImportSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The caller's imports, the latest first."""
        return self.listing(services.visible(self.actor), ImportSerializer)

    @extend_schema(request=ArchiveBibliography)
    def post(self, request: Request) -> Response:
        """Load a bibliography into the shared catalogue, as an archive. For admins."""
        require_admin(self.actor)
        job = services.into_catalogue(self.actor, **ArchiveBibliography.parse(request.data))
        return Response(ImportSerializer(job).data, 202)


@in_imports
class OneImport(Endpoint):
    @extend_schema(responses=ImportSerializer)
    def get(self, request: Request, import_id: int) -> Response:
        """An import's progress."""
        return Response(ImportSerializer(services.one(self.actor, import_id)).data)

    @extend_schema(request=None, operation_id="imports_proceed")
    def post(self, request: Request, import_id: int) -> Response:
        """Confirm a preview, or try failed look-ups again."""
        return Response(ImportSerializer(services.proceed(self.actor, import_id)).data, 202)

    @extend_schema(request=ColumnChoices)
    def patch(self, request: Request, import_id: int) -> Response:
        """Preview a table again, with other fields for some of its columns."""
        services.one(self.actor, import_id)
        choices = ColumnChoices.parse(request.data)["columns"]
        fields = {choice["index"]: choice["field"] for choice in choices}
        job = services.map_columns(self.actor, import_id, fields)
        return Response(ImportSerializer(job).data, 202)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, import_id: int) -> Response:
        """Cancel or undo it. One that is large, or into the catalogue, is `undoing` for a while."""
        services.undo(self.actor, import_id)
        return Response(status=204)


class Lines(Endpoint):
    @extend_schema(tags=["imports"], parameters=[LineQuery], responses=LineSerializer(many=True))
    def get(self, request: Request, import_id: int) -> Response:
        """The report: what became, or will become, of each entry."""
        lines = services.one(self.actor, import_id).lines.defer("entry", "made").order_by("pk")
        return self.listing(lines.filter(**LineQuery.parse(request.query_params)), LineSerializer)


@extend_schema(tags=["items"], request=Description)
class TypedRecords(ItemEndpoint):
    @extend_schema(responses={201: ItemSerializer})
    def post(self, request: Request, folder_id: int) -> Response:
        """Type a record in. Only those who can read the folder see it."""
        return self.show(
            typing_in.add(self.actor, folder_id, Description.parse(request.data)["csl"]).pk, 201
        )


@extend_schema(tags=["items"], request=Description, responses=Description)
class ItemDescription(Endpoint):
    def get(self, request: Request, item_id: int) -> Response:
        """The item's bibliographic description."""
        item = typing_in.of_record(self.actor, item_id)
        return Response({"csl": typing_in.description_of(item), "version": item.version})

    def put(self, request: Request, item_id: int) -> Response:
        """Correct it, for every item of the work in this tree."""
        sent = Description.parse(request.data)
        typing_in.correct(self.actor, item_id, sent["csl"], sent.get("version"))
        return self.get(request, item_id)
