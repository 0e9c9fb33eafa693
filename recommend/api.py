from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api import PersonSerializer
from accounts.web import Endpoint
from catalog.models import Record
from catalog.selectors import live_records
from catalog.serializers import RecordSerializer
from core.api import IdField, IdList, Input
from core.web import afterwards
from folders import policy
from recommend import administration, contacts, feedback, whats_new
from recommend.models import Batch, Contact, Kind
from recommend.selectors import Panel

SIMILAR = 20

in_recommendations = extend_schema(tags=["recommendations"])


def _shown(thing: Any) -> dict[str, Any]:
    return (
        dict(RecordSerializer(thing).data)
        if isinstance(thing, Record)
        else {"id": thing.pk, "name": str(thing)}
    )


class Recommended(serializers.Serializer[Any]):
    """A record comes with all of its fields."""

    id = serializers.IntegerField(help_text="A community's is its folder's.")
    title = serializers.CharField(required=False)
    name = serializers.CharField(required=False)
    reason = serializers.CharField()

    def to_representation(self, instance: Any) -> dict[str, Any]:
        return {**_shown(instance.thing), "reason": instance.reason}


class Wanted(Input):
    kind = serializers.ChoiceField(Kind.values, default=Kind.RECORDS.value)


class Dismissed(Wanted):
    id = IdField(source="target")

    def to_representation(self, instance: Any) -> dict[str, Any]:
        return {"kind": instance[0], **_shown(instance[1])}


class Muting(Input):
    term = serializers.CharField(source="word")
    muted = serializers.BooleanField(source="is_muted")


class Limits(Input):
    collections = IdList(required=False, help_text="By default the folder's; empty means all.")


class BatchSerializer(serializers.ModelSerializer[Batch]):
    records = IdList()

    class Meta:
        model = Batch
        fields = ("id", "asked_at", "records")


class ContactSerializer(serializers.ModelSerializer[Contact]):
    sender = PersonSerializer()
    recipient = PersonSerializer()
    accepted = serializers.SerializerMethodField()
    addresses = serializers.SerializerMethodField()

    class Meta:
        model = Contact
        fields = ("id", "sender", "recipient", "message", "accepted", "addresses")

    def get_accepted(self, contact: Contact) -> bool:
        return bool(contact.is_accepted)

    def get_addresses(self, contact: Contact) -> list[str]:
        return [contact.sender.email, contact.recipient.email] if contact.is_accepted else []


class NewContact(Input):
    user = IdField(source="user_id")
    message = serializers.CharField(required=False, allow_blank=True)


class Answer(Input):
    accept = serializers.BooleanField()


class Methods(Input):
    record_method = serializers.CharField()
    user_method = serializers.CharField()
    measure = serializers.BooleanField(help_text="Fit and measure now.")


@in_recommendations
class Recommendations(Endpoint):
    @extend_schema(parameters=[Wanted], responses=Recommended(many=True))
    def get(self, request: Request, folder_id: int) -> Response:
        """A folder's recommendations, best first."""
        kind = Wanted.parse(request.query_params)["kind"]
        panel = Panel(self.actor, policy.folder(self.actor, folder_id))
        afterwards(response := self.listing(panel.of(kind), Recommended), panel.refresh_if_stale)
        return response


@in_recommendations
class Dismissals(Endpoint):
    @extend_schema(responses=Dismissed(many=True))
    def get(self, request: Request, folder_id: int) -> Response:
        """What the caller is not interested in, for this folder."""
        return self.listing(feedback.dismissed(self.actor, folder_id), Dismissed)

    @extend_schema(request=Dismissed, responses={204: None})
    def post(self, request: Request, folder_id: int) -> Response:
        """Not interested."""
        feedback.dismiss(self.actor, folder_id, **Dismissed.parse(request.data))
        return Response(status=204)


@in_recommendations
class OneDismissal(Endpoint):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, folder_id: int, kind: str, target: int) -> Response:
        """Undo a dismissal."""
        feedback.undo(self.actor, folder_id, kind, target)
        return Response(status=204)


@extend_schema(tags=["recommendations"], responses=OpenApiTypes.OBJECT)
class Topic(Endpoint):
    def get(self, request: Request, folder_id: int) -> Response:
        """A folder's profile: its `terms`, each a word and a weight, and its `muted` words."""
        from recommend import profiles  # The web server loads SciPy only when someone asks.

        folder = policy.folder(self.actor, folder_id)
        muted = list(folder.muted_terms.values_list("spelling", flat=True))
        return Response({"terms": profiles.current(folder).top_terms(), "muted": muted})

    @extend_schema(request=Muting)
    def post(self, request: Request, folder_id: int) -> Response:
        """Mute a term, or let it count again."""
        feedback.set_muted(self.actor, folder_id, **Muting.parse(request.data))
        return self.get(request, folder_id)


@in_recommendations
class WhatsNew(Endpoint):
    @extend_schema(responses=BatchSerializer(many=True))
    def get(self, request: Request, folder_id: int) -> Response:
        """The caller's earlier batches."""
        return self.listing(
            whats_new.batches(self.actor, folder_id).exclude(records=[]), BatchSerializer
        )

    @extend_schema(request=Limits, responses=RecordSerializer(many=True))
    def post(self, request: Request, folder_id: int) -> Response:
        """The relevant records that arrived since the caller last asked, best first.

        With `has_more`, asking again brings the next best."""
        batch = whats_new.ask(self.actor, folder_id, Limits.parse(request.data).get("collections"))
        return Response(
            {
                "results": RecordSerializer(live_records(batch.records), many=True).data,
                "next": None,
                "has_more": batch.has_more,
            }
        )


@in_recommendations
class Similar(Endpoint):
    @extend_schema(responses=RecordSerializer(many=True))
    def get(self, request: Request, record_id: int) -> Response:
        """The records most like this one."""
        from recommend import on_demand

        found = on_demand.similar_to(
            get_object_or_404(policy.records(self.actor), pk=record_id), SIMILAR
        )
        return self.listing(live_records(found), RecordSerializer)


@in_recommendations
class Contacts(Endpoint):
    @extend_schema(responses=ContactSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The caller's requests to get in touch, sent and received."""
        return self.listing(contacts.involving(self.actor), ContactSerializer)

    @extend_schema(request=NewContact, responses={200: ContactSerializer, 201: ContactSerializer})
    def post(self, request: Request) -> Response:
        """Ask someone to get in touch. If either has asked before, 200 returns that request."""
        contact, is_created = contacts.ask(self.actor, **NewContact.parse(request.data))
        return Response(ContactSerializer(contact).data, 201 if is_created else 200)


@in_recommendations
class OneContact(Endpoint):
    @extend_schema(request=Answer, responses=ContactSerializer)
    def put(self, request: Request, contact_id: int) -> Response:
        """Accept a request, which shows both addresses, or decline it."""
        return Response(
            ContactSerializer(
                contacts.answer(self.actor, contact_id, **Answer.parse(request.data))
            ).data
        )


@extend_schema(tags=["admin"], responses=OpenApiTypes.OBJECT)
class Recommender(Endpoint):
    def get(self, request: Request) -> Response:
        """The methods in use, their recall here, and the state of the embeddings."""
        return Response(administration.overview(self.actor))

    @extend_schema(request=Methods)
    def patch(self, request: Request) -> Response:
        """Choose methods, or measure them now."""
        administration.change(self.actor, **Methods.parse(request.data, partial=True))
        return self.get(request)
