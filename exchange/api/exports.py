from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.web import Endpoint
from bibliography.formats import writing
from core.api import IdList, Input
from core.web import public_url
from exchange import bib_links, exports
from folders import policy


class FormatQuery(Input):
    to = serializers.ChoiceField(list(writing.FORMATS), default="csl-json")


class FolderQuery(FormatQuery):
    subfolders = serializers.BooleanField(default=False)
    item = IdList(required=False, help_text="Only these items.")


class BibAddress(serializers.Serializer[None]):
    url = serializers.URLField(allow_null=True)
    withheld = serializers.IntegerField(help_text="Works left out: their archive is not offered.")


class FolderBibliography(Endpoint):
    @extend_schema(tags=["folders"], parameters=[FolderQuery], responses=OpenApiTypes.BINARY)
    def get(self, request: Request, folder_id: int) -> HttpResponseBase:
        """The folder's records, with citation keys, tags, annotations and imported fields."""
        folder, asked = (
            policy.folder(self.actor, folder_id),
            FolderQuery.parse(request.query_params),
        )
        if asked.get("item"):
            items = policy.items(self.actor).exclude(record=None).filter(pk__in=asked["item"])
        else:
            items = exports.get_folder_items(self.actor, folder, subfolders=asked["subfolders"])
        entries = exports.get_item_entries(items, folder, asked["to"])
        return exports.download(entries, asked["to"], folder.name)


@extend_schema(tags=["folders"], request=None, responses={200: BibAddress})
class FolderBibLink(Endpoint):
    def get(self, request: Request, folder_id: int) -> Response:
        """The caller's `.bib` address for the folder and its subfolders, or null."""
        folder = policy.folder(self.actor, folder_id)
        link = bib_links.get_link(self.actor, folder)
        return Response(
            {
                "url": link and public_url(link.get_absolute_url()),
                "withheld": bib_links.get_withheld_works(self.actor, folder).count,
            }
        )

    def put(self, request: Request, folder_id: int) -> Response:
        """Make it. It needs no account, and stays the same."""
        bib_links.create_link(self.actor, folder_id)
        return self.get(request, folder_id)

    def delete(self, request: Request, folder_id: int) -> Response:
        """Revoke it."""
        bib_links.revoke_link(self.actor, folder_id)
        return self.get(request, folder_id)
