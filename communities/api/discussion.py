from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api import PersonSerializer
from accounts.web import Endpoint
from communities import forums, reviews
from communities.models import Note, Review
from core.api import IdList, Input
from folders import policy
from folders.api.items import EditedText, Text


class NoteSerializer(serializers.ModelSerializer[Note]):
    author = PersonSerializer(source="created_by", allow_null=True)

    class Meta:
        model = Note
        fields = (
            *("id", "folder", "thread", "reply_to", "title", "text", "author", "created_at"),
            *("version", "is_pinned", "is_locked"),
        )


class SavedNoteSerializer(NoteSerializer):
    warnings = serializers.ListField(
        child=serializers.CharField(), help_text="About mentions that notified nobody."
    )

    class Meta(NoteSerializer.Meta):
        fields = (*NoteSerializer.Meta.fields, "warnings")  # type: ignore[assignment]


class ThreadSerializer(NoteSerializer):
    note_count = serializers.IntegerField()
    unread_count = serializers.IntegerField()
    last_at = serializers.DateTimeField()

    class Meta(NoteSerializer.Meta):
        fields = (*NoteSerializer.Meta.fields, "note_count", "unread_count", "last_at")  # type: ignore[assignment]


class ReviewSerializer(serializers.ModelSerializer[Review]):
    reviewer = serializers.SerializerMethodField()
    instructions = serializers.SerializerMethodField()
    state = serializers.CharField()

    class Meta:
        model = Review
        fields = (
            "id",
            "item",
            "state",
            "reviewer",
            "instructions",
            "text",
            "is_anonymous",
            "version",
        )

    @extend_schema_field(PersonSerializer(allow_null=True))
    def get_reviewer(self, review: Review) -> Any:
        reviewer = reviews.shown_reviewer(review)
        return PersonSerializer(reviewer).data if reviewer else None

    def get_instructions(self, review: Any) -> str:
        return str(review.instructions) if review.is_insider else ""


class NewThread(Text):
    title = serializers.CharField()


class EditedNote(EditedText):
    title = serializers.CharField(required=False)


class Moderation(Input):
    is_pinned = serializers.BooleanField()
    is_locked = serializers.BooleanField()


class ReviewRequest(Input):
    reviewers = IdList()
    instructions = serializers.CharField(required=False, allow_blank=True)


class Release(Input):
    anonymous = serializers.BooleanField(default=True, help_text="Without the reviewer's name.")
    version = serializers.IntegerField(
        required=False,
        help_text="The version that you read; any other gives 409. Needed once it was edited.",
    )


@extend_schema(tags=["forums"])
class Threads(Endpoint):
    @extend_schema(responses=ThreadSerializer(many=True))
    def get(self, request: Request, folder_id: int) -> Response:
        """A folder's threads, each as its first note."""
        found = forums.threads(self.actor, policy.folder(self.actor, folder_id))
        return self.listing(found, ThreadSerializer)

    @extend_schema(request=NewThread, responses={201: SavedNoteSerializer})
    def post(self, request: Request, folder_id: int) -> Response:
        """Start a thread."""
        first = forums.start(self.actor, folder_id, **NewThread.parse(request.data))
        return Response(SavedNoteSerializer(first).data, 201)


@extend_schema(tags=["forums"])
class Thread(Endpoint):
    @extend_schema(operation_id="threads_read", responses=NoteSerializer(many=True))
    def get(self, request: Request, note_id: int) -> Response:
        """A thread's notes in reading order. They then count as read."""
        placed = forums.read_thread(self.actor, forums.first_note(self.actor, note_id))
        return self.listing([entry.note for entry in placed], NoteSerializer)

    @extend_schema(request=Moderation, responses=NoteSerializer)
    def patch(self, request: Request, note_id: int) -> Response:
        """Pin or lock a thread. For managers."""
        first = forums.moderate(self.actor, note_id, **Moderation.parse(request.data, partial=True))
        return Response(NoteSerializer(first).data)


class Replies(Endpoint):
    @extend_schema(tags=["forums"], request=Text, responses={201: SavedNoteSerializer})
    def post(self, request: Request, note_id: int) -> Response:
        """Reply to a note. `@Full Name` tells that person."""
        note = forums.reply(self.actor, note_id, **Text.parse(request.data))
        return Response(SavedNoteSerializer(note).data, 201)


@extend_schema(tags=["forums"])
class OneNote(Endpoint):
    @extend_schema(request=EditedNote, responses=SavedNoteSerializer)
    def put(self, request: Request, note_id: int) -> Response:
        """Edit one's own note."""
        note = forums.edit(self.actor, note_id, **EditedNote.parse(request.data))
        return Response(SavedNoteSerializer(note).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, note_id: int) -> Response:
        """Put a note into the trash; a first note takes its thread along."""
        forums.delete(self.actor, note_id)
        return Response(status=204)


class MyReviews(Endpoint):
    @extend_schema(tags=["reviews"], responses=ReviewSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The reviews that the caller was asked for."""
        return self.listing(
            reviews.visible(self.actor).filter(reviewer=self.actor), ReviewSerializer
        )


@extend_schema(tags=["reviews"], responses=ReviewSerializer(many=True))
class Reviews(Endpoint):
    def get(self, request: Request, item_id: int) -> Response:
        """An item's reviews: all for managers; for others their own and the released ones."""
        found = reviews.visible(self.actor).filter(item=policy.item(self.actor, item_id))
        return self.listing(found, ReviewSerializer)

    @extend_schema(request=ReviewRequest)
    def post(self, request: Request, item_id: int) -> Response:
        """Ask members to review an item. For managers."""
        reviews.ask(self.actor, item_id, **ReviewRequest.parse(request.data))
        return self.get(request, item_id)


@extend_schema(tags=["reviews"])
class OneReview(Endpoint):
    @extend_schema(request=EditedText, responses=ReviewSerializer)
    def put(self, request: Request, review_id: int) -> Response:
        """Write the report. For its reviewer, until it is released."""
        review = reviews.submit(self.actor, review_id, **EditedText.parse(request.data))
        return Response(ReviewSerializer(review).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, review_id: int) -> Response:
        """Decline or withdraw a request that has no report yet."""
        reviews.cancel(self.actor, review_id)
        return Response(status=204)


class ReviewRelease(Endpoint):
    @extend_schema(tags=["reviews"], request=Release, responses=ReviewSerializer)
    def post(self, request: Request, review_id: int) -> Response:
        """Show a report to everyone who can read the item. For managers."""
        review = reviews.release(self.actor, review_id, **Release.parse(request.data))
        return Response(ReviewSerializer(review).data)
