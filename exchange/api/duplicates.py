from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.services import require_admin
from accounts.web import Endpoint
from catalog.models import Pair
from catalog.serializers import RecordSerializer
from core.api import IdField, IdList, Input
from exchange import reviewing
from folders import doubles, policy
from folders.models import ItemPair


class PairSerializer(serializers.ModelSerializer[Pair]):
    first, second = RecordSerializer(), RecordSerializer()

    class Meta:
        model = Pair
        fields = ("id", "state", "first", "second")


class PairQuery(Input):
    state = serializers.ChoiceField(Pair.State.choices, default=Pair.State.DOUBTFUL)


class Decision(Input):
    ids = IdList()
    state = serializers.ChoiceField(Pair.State.choices, help_text="`doubtful` undoes a decision.")


class Suspects(Input):
    keeper, double = IdField(help_text="An item."), IdField(help_text="An item.")


class ItemDecision(Input):
    pairs = serializers.ListField(child=Suspects(), max_length=1000, min_length=1)
    merge = serializers.BooleanField(help_text="False says that they are different works.")


class ItemPairSerializer(serializers.ModelSerializer[ItemPair]):
    class Meta:
        model = ItemPair
        fields = ("id", "keeper", "double")


@extend_schema(tags=["duplicates"])
class Duplicates(Endpoint):
    @extend_schema(parameters=[PairQuery], responses=PairSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Records of the catalogue that may be one work. For admins."""
        return self.listing(
            reviewing.pairs(self.actor, **PairQuery.parse(request.query_params)), PairSerializer
        )

    @extend_schema(request=Decision, responses={204: None})
    def post(self, request: Request) -> Response:
        """Merge pairs, keep them apart, or undo either. For admins."""
        require_admin(self.actor)
        reviewing.decide(self.actor, **Decision.parse(request.data))
        return Response(status=204)


@extend_schema(tags=["duplicates"])
class FolderDuplicates(Endpoint):
    @extend_schema(responses=Suspects(many=True))
    def get(self, request: Request, folder_id: int) -> Response:
        """Items of a folder that may be one work."""
        found = doubles.suspects(policy.folder(self.actor, folder_id))
        return self.listing([{"keeper": a.pk, "double": b.pk} for a, b in found], Suspects)

    @extend_schema(request=ItemDecision, responses={201: ItemPairSerializer(many=True)})
    def post(self, request: Request, folder_id: int) -> Response:
        """Merge pairs or keep them apart. The answer has the ids that undo it, in order."""
        sent = ItemDecision.parse(request.data)
        pairs = [(pair["keeper"], pair["double"]) for pair in sent["pairs"]]
        made = doubles.decide(self.actor, folder_id, pairs, merge=sent["merge"])[::-1]
        return Response({"results": ItemPairSerializer(made, many=True).data, "next": None}, 201)


class FolderDecision(Endpoint):
    @extend_schema(tags=["duplicates"], responses={204: None})
    def delete(self, request: Request, folder_id: int, pair_id: int) -> Response:
        """Undo a merge, or a "not a duplicate"."""
        doubles.undo(self.actor, folder_id, pair_id)
        return Response(status=204)
