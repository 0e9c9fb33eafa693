from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.web import Endpoint
from communities import notifications
from communities.models import Notification
from core.web import MAX_ID


class NotificationSerializer(serializers.ModelSerializer[Notification]):
    text = serializers.CharField()
    url = serializers.CharField()

    class Meta:
        model = Notification
        fields = ("id", "kind", "text", "url", "created_at")


@extend_schema(tags=["communities"])
class NotificationList(Endpoint):
    @extend_schema(responses=NotificationSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The caller's notifications of the last 30 days, the latest first."""
        return self.listing(notifications.get_notifications(self.actor), NotificationSerializer)

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Dismiss all of the caller's notifications."""
        notifications.dismiss_notifications(self.actor, MAX_ID)
        return Response(status=204)
