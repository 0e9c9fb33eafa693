from django.http import HttpResponseBase
from django.utils.translation import gettext
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api import PersonSerializer
from accounts.web import Endpoint
from catalog.serializers import RecordSerializer
from core.api import IdField, Input
from core.errors import Refused
from folders import annotations, documents, items, policy, ratings, selectors
from folders.models import Annotation, DocumentVersion, Item, Tag


class VersionSerializer(serializers.ModelSerializer[DocumentVersion]):
    class Meta:
        model = DocumentVersion
        fields = ("number", "name", "size", "created_at")


class ItemSerializer(serializers.ModelSerializer[Item]):
    record = RecordSerializer(source="displayed_record", allow_null=True)
    title = serializers.CharField(source="__str__")
    tags = serializers.SlugRelatedField[Tag](slug_field="name", many=True, read_only=True)
    versions = VersionSerializer(many=True)
    created_by = PersonSerializer(allow_null=True)
    my_rating = serializers.IntegerField(allow_null=True)
    read = serializers.BooleanField(source="is_read")
    annotation_count = serializers.IntegerField()

    class Meta:
        model = Item
        fields = (
            *(
                "id",
                "folder",
                "kind",
                "title",
                "record",
                "url",
                "query",
                "filters",
                "versions",
                "tags",
            ),
            *("rating", "rating_count", "my_rating", "read", "annotation_count"),
            *("created_by", "created_at", "version"),
        )


class AnnotationSerializer(serializers.ModelSerializer[Annotation]):
    author = PersonSerializer(source="created_by", allow_null=True)

    class Meta:
        model = Annotation
        fields = ("id", "item", "text", "author", "created_at", "version")


class Narrowing(Input):
    q = serializers.CharField(required=False, allow_blank=True)
    tag = serializers.CharField(required=False)
    kind = serializers.ChoiceField(Item.Kind.choices, required=False)
    read = serializers.BooleanField(default=None, allow_null=True)
    sort = serializers.ChoiceField(list(selectors.ORDERS), required=False)


class ItemTexts(Input):
    title = serializers.CharField(required=False)
    url = serializers.CharField(required=False)
    query = serializers.CharField(required=False)


class NewItem(ItemTexts):
    record = IdField(required=False)
    filters = serializers.CharField(
        required=False, help_text="With a query: `type=article&year=2020`."
    )


class ItemChange(ItemTexts):
    tags = serializers.ListField(child=serializers.CharField(), required=False)
    version = IdField(required=False, help_text="If given, a later edit by another gives 409.")


class Upload(Input):
    file = serializers.FileField(allow_empty_file=True)
    title = serializers.CharField(required=False)


class RatingInput(Input):
    value = serializers.IntegerField(min_value=1, max_value=5)


class Text(Input):
    text = serializers.CharField(help_text="Markdown.")


class EditedText(Text):
    version = IdField(help_text="The one that was edited. If it is not the latest: 409.")


class ItemEndpoint(Endpoint):
    def show(self, item_id: int, status: int = 200) -> Response:
        return Response(ItemSerializer(selectors.detailed_item(self.actor, item_id)).data, status)


@extend_schema(tags=["items"])
class Items(ItemEndpoint):
    @extend_schema(parameters=[Narrowing], responses=ItemSerializer(many=True))
    def get(self, request: Request, folder_id: int) -> Response:
        """A folder's items, by default the latest first."""
        folder, narrowing = (
            policy.folder(self.actor, folder_id),
            Narrowing.parse(request.query_params),
        )
        return self.listing(selectors.contents(self.actor, folder, **narrowing), ItemSerializer)

    @extend_schema(request=NewItem, responses={200: ItemSerializer, 201: ItemSerializer})
    def post(self, request: Request, folder_id: int) -> Response:
        """Add a `record`, a `url` or a `query`. A record that is filed already gives 200."""
        new = NewItem.parse(request.data)
        if new.keys() - {"title"} not in ({"record"}, {"url"}, {"query"}, {"query", "filters"}):
            raise Refused(gettext("Send exactly one of record, url and query."))
        if "record" in new:
            item, is_new = items.file_record(self.actor, folder_id, new["record"])
            return self.show(item.pk, 201 if is_new else 200)
        add = items.add_link if "url" in new else items.save_query
        return self.show(add(self.actor, folder_id, **new).pk, 201)


@extend_schema(tags=["items"])
class OneItem(ItemEndpoint):
    @extend_schema(responses=ItemSerializer)
    def get(self, request: Request, item_id: int) -> Response:
        """One item."""
        return self.show(item_id)

    @extend_schema(request=ItemChange, responses=ItemSerializer)
    def patch(self, request: Request, item_id: int) -> Response:
        """Change an item's tags, title, address or query."""
        return self.show(items.edit(self.actor, item_id, **ItemChange.parse(request.data)).pk)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, item_id: int) -> Response:
        """Put an item into the trash."""
        items.remove(self.actor, item_id)
        return Response(status=204)


@extend_schema(tags=["items"], responses={200: ItemSerializer})
class ItemRating(ItemEndpoint):
    @extend_schema(request=RatingInput)
    def put(self, request: Request, item_id: int) -> Response:
        """Rate an item."""
        return self.show(ratings.rate(self.actor, item_id, **RatingInput.parse(request.data)).pk)

    def delete(self, request: Request, item_id: int) -> Response:
        """Take the caller's rating back."""
        return self.show(ratings.rate(self.actor, item_id, None).pk)


@extend_schema(tags=["items"], request=None, responses={200: ItemSerializer})
class ReadStatus(ItemEndpoint):
    def put(self, request: Request, item_id: int) -> Response:
        """Mark an item as read by the caller."""
        items.mark_read(self.actor, item_id, True)
        return self.show(item_id)

    def delete(self, request: Request, item_id: int) -> Response:
        """Mark it as unread."""
        items.mark_read(self.actor, item_id, False)
        return self.show(item_id)


@extend_schema(tags=["documents"], request=Upload, responses={201: ItemSerializer})
class Documents(ItemEndpoint):
    parser_classes = [MultiPartParser]

    def post(self, request: Request, folder_id: int) -> Response:
        """Upload a document into a project folder."""
        return self.show(
            documents.upload(self.actor, folder_id, **Upload.parse(request.data)).pk, 201
        )


@extend_schema(tags=["documents"], request=Upload, responses={201: ItemSerializer})
class Versions(ItemEndpoint):
    parser_classes = [MultiPartParser]

    def post(self, request: Request, item_id: int) -> Response:
        """Upload a new version of a document."""
        documents.add_version(self.actor, item_id, Upload.parse(request.data)["file"])
        return self.show(item_id, 201)


class Version(Endpoint):
    @extend_schema(tags=["documents"], responses=OpenApiTypes.BINARY)
    def get(self, request: Request, item_id: int, number: int) -> HttpResponseBase:
        """Download a version."""
        return documents.download(self.actor, item_id, number)


@extend_schema(tags=["annotations"])
class Annotations(Endpoint):
    @extend_schema(responses=AnnotationSerializer(many=True))
    def get(self, request: Request, item_id: int) -> Response:
        """An item's annotations, the earliest first."""
        found = policy.item(self.actor, item_id).annotations.select_related("created_by")
        return self.listing(found.order_by("pk"), AnnotationSerializer)

    @extend_schema(request=Text, responses={201: AnnotationSerializer})
    def post(self, request: Request, item_id: int) -> Response:
        """Annotate an item."""
        annotation = annotations.add(self.actor, item_id, **Text.parse(request.data))
        return Response(AnnotationSerializer(annotation).data, 201)


@extend_schema(tags=["annotations"])
class OneAnnotation(Endpoint):
    @extend_schema(request=EditedText, responses=AnnotationSerializer)
    def put(self, request: Request, annotation_id: int) -> Response:
        """Edit one's own annotation."""
        annotation = annotations.edit(self.actor, annotation_id, **EditedText.parse(request.data))
        return Response(AnnotationSerializer(annotation).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, annotation_id: int) -> Response:
        """Put an annotation into the trash. For its author and managers."""
        annotations.delete(self.actor, annotation_id)
        return Response(status=204)
