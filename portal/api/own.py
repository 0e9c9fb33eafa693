from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api import PersonSerializer
from accounts.services import require_admin
from accounts.web import Endpoint
from core.api import Input
from core.web import public_url
from exchange import publishing
from folders import policy
from portal import takeout
from portal.account_deletion import delete_account
from portal.own_search import Match, Matches
from portal.sample import library
from search import query


@extend_schema(tags=["admin"], request=None, responses={204: None})
class Sample(Endpoint):
    def put(self, request: Request) -> Response:
        """Load the invented sample library."""
        require_admin(self.actor)
        library.load()
        return Response(status=204)

    def delete(self, request: Request) -> Response:
        """Remove the sample library."""
        require_admin(self.actor)
        library.remove()
        return Response(status=204)


class OwnQuery(Input):
    q = serializers.CharField(default="", allow_blank=True)


class MatchSerializer(serializers.Serializer[Match]):
    kind = serializers.ChoiceField(["item", "annotation", "note", "document"])
    id = serializers.IntegerField(help_text="A document's is its item's.")
    title = serializers.CharField()
    folder = serializers.IntegerField(source="folder.pk")
    url = serializers.CharField()


class OwnSearch(Endpoint):
    @extend_schema(tags=["folders"], parameters=[OwnQuery], responses=MatchSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Search the items, annotations, forum notes and documents in the caller's folders."""
        tree = query.parse(OwnQuery.parse(request.query_params)["q"])
        return self.listing(Matches(self.actor, tree), MatchSerializer)


class OnePerson(Endpoint):
    @extend_schema(tags=["account"], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, user_id: int) -> Response:
        """A profile: name, affiliation, ORCID iD, published folders and any shared `contact`."""
        person = get_object_or_404(policy.people(self.actor), pk=user_id)
        contact = {
            name: getattr(person, name) for name in ("email", "postal_address", "phone", "fax")
        }
        published = [
            {"name": folder.name, "url": public_url(reverse("published", args=[folder.public_key]))}
            for folder in publishing.published().filter(on_profile_of=person)
        ]
        return Response(
            {
                **PersonSerializer(person).data,
                "affiliation": person.affiliation,
                "orcid": person.orcid,
                "contact": contact if person.shares_contact else None,
                "published": published,
            }
        )


class FolderExport(Endpoint):
    @extend_schema(tags=["folders"], responses=OpenApiTypes.BINARY)
    def get(self, request: Request, folder_id: int) -> HttpResponseBase:
        """A folder and its subfolders as a zip file."""
        return takeout.of_folder(self.actor, folder_id)


class AccountExport(Endpoint):
    @extend_schema(tags=["account"], responses=OpenApiTypes.BINARY)
    def get(self, request: Request) -> HttpResponseBase:
        """All of the caller's data as a zip file."""
        return takeout.of_account(self.actor)


class OwnAddress(Input):
    email = serializers.CharField(help_text="The caller's, to confirm.")


class AccountDeletion(Endpoint):
    @extend_schema(tags=["account"], request=OwnAddress, responses={204: None})
    def post(self, request: Request) -> Response:
        """Delete the caller's account for good. Shared contributions stay, without the name."""
        delete_account(self.actor, **OwnAddress.parse(request.data))
        return Response(status=204)
