from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api import PersonSerializer
from accounts.web import Endpoint
from activity import awareness, subscriptions
from activity.models import Subscription
from core.api import IdField, Input
from folders import policy
from folders.models import Event


class EventSerializer(serializers.ModelSerializer[Event]):
    actor = PersonSerializer(allow_null=True)

    class Meta:
        model = Event
        fields = ("id", "at", "actor", "verb", "noun", "subject", "place", "folder", "item")


def _marks_by_id() -> serializers.DictField:
    names = serializers.ChoiceField([mark.name for mark in awareness.MARKS])
    return serializers.DictField(child=serializers.ListField(child=names))


class News(serializers.Serializer[None]):
    folders = _marks_by_id()
    items = _marks_by_id()


class CaughtUp(Input):
    event = IdField(required=False, help_text="The last event seen; by default the latest.")


class ReportSettings(Input):
    frequency = serializers.ChoiceField(Subscription.Frequency.choices)
    hour = serializers.IntegerField(min_value=0, max_value=23)
    time_zone = serializers.CharField()
    with_recommendations = serializers.BooleanField()
    next_at = serializers.DateTimeField(read_only=True, allow_null=True)


class Feed(Endpoint):
    @extend_schema(tags=["activity"], responses=EventSerializer(many=True))
    def get(self, request: Request) -> Response:
        """What others changed in the caller's folders, the latest first."""
        return self.listing(awareness.feed(self.actor), EventSerializer)


class History(Endpoint):
    @extend_schema(tags=["activity"], responses=EventSerializer(many=True))
    def get(self, request: Request, folder_id: int) -> Response:
        """The events of a folder and its subfolders, the latest first."""
        found = awareness.history(self.actor, policy.folder(self.actor, folder_id))
        return self.listing(found, EventSerializer)


@extend_schema(tags=["activity"], responses=News)
class FolderNews(Endpoint):
    def get(self, request: Request, folder_id: int) -> Response:
        """The event icons of a folder, its subfolders and its items, by id."""
        folder = policy.folder(self.actor, folder_id)
        inside = set(folder.subtree().values_list("pk", flat=True))
        marks = {
            "folders": {
                pk: m for pk, m in awareness.folder_marks(self.actor).items() if pk in inside
            },
            "items": awareness.item_marks(self.actor, folder, folder.items.all()),
        }
        return Response(
            {
                kind: {pk: [mark.name for mark in own] for pk, own in found.items()}
                for kind, found in marks.items()
            }
        )

    @extend_schema(request=CaughtUp)
    def post(self, request: Request, folder_id: int) -> Response:
        """Catch up, which clears the icons."""
        awareness.catch_up(self.actor, folder_id, **CaughtUp.parse(request.data))
        return self.get(request, folder_id)


@extend_schema(tags=["activity"], responses=ReportSettings)
class Report(Endpoint):
    def get(self, request: Request) -> Response:
        """When the caller gets the activity report."""
        current = {**vars(subscriptions.of(self.actor)), "time_zone": self.actor.time_zone}
        return Response(ReportSettings().to_representation(current))  # type: ignore[arg-type]

    @extend_schema(request=ReportSettings)
    def patch(self, request: Request) -> Response:
        """Change it."""
        subscriptions.change(self.actor, **ReportSettings.parse(request.data, partial=True))
        return self.get(request)
