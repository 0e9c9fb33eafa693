from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.web import Endpoint
from core.api import Input
from core.web import public_url
from exchange import alerts, public_records, publishing
from folders import policy


class Publication(Input):
    url = serializers.URLField(read_only=True, allow_null=True)
    feed = serializers.URLField(read_only=True, allow_null=True)
    withheld = serializers.IntegerField(
        read_only=True, help_text="Works left out: their archive is not offered."
    )
    on_profile = serializers.BooleanField(
        default=False, help_text="Listed on the caller's profile."
    )
    oai_set = serializers.BooleanField(default=False, help_text="Offered as an OAI-PMH set.")


class AlertChoice(Input):
    in_report = serializers.BooleanField(default=False)
    feed = serializers.BooleanField(default=False)
    feed_url = serializers.URLField(read_only=True, allow_null=True)


@extend_schema(tags=["items"], responses=AlertChoice)
class ItemAlert(Endpoint):
    def get(self, request: Request, item_id: int) -> Response:
        """How the caller hears of new matches of a saved search."""
        alert = alerts.of(self.actor, policy.item(self.actor, item_id))
        url = public_url(reverse("alert-feed", args=[alert.feed_key])) if alert.feed_key else None
        return Response({"in_report": alert.in_report, "feed": bool(url), "feed_url": url})

    @extend_schema(request=AlertChoice)
    def put(self, request: Request, item_id: int) -> Response:
        """Choose the activity report, an Atom feed, both or neither."""
        alerts.choose(self.actor, item_id, **AlertChoice.parse(request.data))
        return self.get(request, item_id)


@extend_schema(tags=["folders"], responses={200: Publication})
class FolderPublication(Endpoint):
    def get(self, request: Request, folder_id: int) -> Response:
        """The folder's public link and Atom feed, or nulls."""
        folder = policy.folder(self.actor, folder_id)
        key = folder.public_key
        return Response(
            {
                "url": key and public_url(reverse("published", args=[key])),
                "feed": key and public_url(reverse("published-feed", args=[key])),
                "withheld": public_records.get_withheld_works(folder.items.all()).count,
                "oai_set": bool(key) and folder.is_oai_set,
                "on_profile": folder.on_profile_of_id == self.actor.pk,
            }
        )

    @extend_schema(request=Publication)
    def put(self, request: Request, folder_id: int) -> Response:
        """Publish the folder's records. For its owner or managers."""
        publishing.publish(self.actor, folder_id, **Publication.parse(request.data))
        return self.get(request, folder_id)

    def delete(self, request: Request, folder_id: int) -> Response:
        """Stop publishing, which kills the link for good."""
        publishing.unpublish(self.actor, folder_id)
        return self.get(request, folder_id)
