from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.web import Endpoint
from catalog.models import Archive
from catalog.selectors import archives
from core.api import Input
from harvest import proposals, services, set_names
from harvest.models import Proposal, Run, Source


class ArchiveSerializer(serializers.ModelSerializer[Archive]):
    class Meta:
        model = Archive
        fields = ("id", "name", "record_count", "is_sample", "is_offered")


class RunSerializer(serializers.ModelSerializer[Run]):
    class Meta:
        model = Run
        fields = (
            *("id", "state", "is_full", "started_at", "finished_at", "seen", "expected", "added"),
            *(
                "updated",
                "withdrawn",
                "skipped",
                "skip_reasons",
                "repairs",
                "empty_sets",
                "warning",
                "error",
            ),
        )


class SourceSerializer(serializers.ModelSerializer[Source]):
    id = serializers.IntegerField(source="pk")
    name = serializers.CharField(source="archive.name")
    record_count = serializers.IntegerField(source="archive.record_count")
    is_offered = serializers.BooleanField(source="archive.is_offered")
    url = serializers.CharField(source="redacted_url", help_text="Credentials are shown as ***.")
    status = serializers.CharField()
    last_run = RunSerializer(allow_null=True)

    class Meta:
        model = Source
        fields = (
            *("id", "name", "record_count", "url", "sets", "since", "delay", "interval_hours"),
            *("paused", "next_at", "status", "last_run", "is_offered", "sweep_awaits_admin"),
        )


class SourceInput(Input):
    name = serializers.CharField()
    url = serializers.CharField()
    sets = serializers.ListField(child=serializers.CharField(), required=False)
    since = serializers.DateField(required=False, allow_null=True)
    delay = serializers.FloatField(required=False, help_text="Seconds between requests.")
    interval_hours = serializers.IntegerField(required=False)
    paused = serializers.BooleanField(required=False)
    is_offered = serializers.BooleanField(
        required=False, help_text="Whether its records may be served without sign-in. Default: no."
    )


class HarvestInput(Input):
    full = serializers.BooleanField(default=False, help_text="Read the whole archive again.")


class SweepInput(Input):
    withdraw = serializers.BooleanField()


class OfferInput(Input):
    is_offered = serializers.BooleanField()


class Address(Input):
    url = serializers.CharField()
    token = serializers.CharField(default="", help_text="From an earlier answer, for more sets.")


class ProposalSerializer(serializers.ModelSerializer[Proposal]):
    class Meta:
        model = Proposal
        fields = ("id", "url", "reason", "created_at")


class NewProposal(Input):
    url = serializers.CharField()
    reason = serializers.CharField(required=False, allow_blank=True)


@extend_schema(tags=["archives"])
class Archives(Endpoint):
    @extend_schema(responses=ArchiveSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The archives in the catalogue."""
        return self.listing(archives(), ArchiveSerializer)

    @extend_schema(request=SourceInput, responses={201: SourceSerializer})
    def post(self, request: Request) -> Response:
        """Follow an OAI-PMH archive and start its first harvest. For admins."""
        source = services.follow(self.actor, **SourceInput.parse(request.data))
        return Response(SourceSerializer(source).data, 201)


@extend_schema(tags=["archives"], responses=SourceSerializer)
class OneArchive(Endpoint):
    def get(self, request: Request, archive_id: int) -> Response:
        """An archive's settings and progress. For admins."""
        return Response(SourceSerializer(services.source(self.actor, archive_id)).data)

    @extend_schema(request=SourceInput)
    def patch(self, request: Request, archive_id: int) -> Response:
        """Change or pause an archive. For admins."""
        changes = SourceInput.parse(request.data, partial=True)
        return Response(SourceSerializer(services.change(self.actor, archive_id, **changes)).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, archive_id: int) -> Response:
        """Remove an archive. Records that people filed stay in their folders. For admins."""
        services.unregister(services.source(self.actor, archive_id).archive)
        return Response(status=204)


@extend_schema(tags=["archives"])
class Harvests(Endpoint):
    @extend_schema(responses=RunSerializer(many=True))
    def get(self, request: Request, archive_id: int) -> Response:
        """An archive's harvests, the latest first. For admins."""
        runs = services.source(self.actor, archive_id).runs.order_by("-pk")
        return self.listing(runs, RunSerializer)

    @extend_schema(request=HarvestInput, responses={202: SourceSerializer})
    def post(self, request: Request, archive_id: int) -> Response:
        """Harvest now, which also ends a pause. For admins."""
        source = services.harvest_now(self.actor, archive_id, **HarvestInput.parse(request.data))
        return Response(SourceSerializer(source).data, 202)


class Sweep(Endpoint):
    @extend_schema(tags=["archives"], request=SweepInput, responses=SourceSerializer)
    def post(self, request: Request, archive_id: int) -> Response:
        """Withdraw or keep the many records that a full pass did not see. For admins."""
        source = services.decide_sweep(self.actor, archive_id, **SweepInput.parse(request.data))
        return Response(SourceSerializer(source).data)


class Offer(Endpoint):
    @extend_schema(tags=["archives"], request=OfferInput, responses={204: None})
    def put(self, request: Request, archive_id: int) -> Response:
        """Offer a harvested or loaded archive's records without sign-in, or stop. For admins."""
        services.set_offered(self.actor, archive_id, **OfferInput.parse(request.data))
        return Response(status=204)


class TryOut(Endpoint):
    @extend_schema(tags=["archives"], request=Address, responses=OpenApiTypes.OBJECT)
    def post(self, request: Request) -> Response:
        """Test an address: the archive's `name`, its `sets` and a `token` for more. For admins."""
        asked = Address.parse(request.data)
        client = services.connect(self.actor, asked["url"])
        name = client.identify()[0].name
        sets, token = set_names.fetch(client, asked["token"])
        return Response({"name": name, "sets": sets, "token": token})


@extend_schema(tags=["archives"])
class Proposals(Endpoint):
    @extend_schema(responses=ProposalSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The caller's open proposals; for admins, everyone's."""
        return self.listing(proposals.visible(self.actor), ProposalSerializer)

    @extend_schema(request=NewProposal, responses={201: ProposalSerializer})
    def post(self, request: Request) -> Response:
        """Propose an archive to the admins."""
        proposal = proposals.propose(self.actor, **NewProposal.parse(request.data))
        return Response(ProposalSerializer(proposal).data, 201)


class OneProposal(Endpoint):
    @extend_schema(tags=["archives"], responses={204: None})
    def delete(self, request: Request, proposal_id: int) -> Response:
        """Take a proposal back or, as an admin, decline it."""
        proposals.decline(self.actor, proposal_id)
        return Response(status=204)
