from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api import PersonSerializer
from accounts.web import Endpoint
from communities import directory, invitation_links, invitations, membership
from communities.models import Invitation
from core.api import IdField, Input
from folders.api.folders import FolderSerializer
from folders.models import Folder, Membership
from folders.policy import Action

in_communities = extend_schema(tags=["communities"])
no_content = extend_schema(request=None, responses={204: None})


class ListingSerializer(serializers.ModelSerializer[Folder]):
    open = serializers.BooleanField(source="is_open")
    member_count = serializers.IntegerField()
    joined = serializers.BooleanField(source="is_joined")

    class Meta:
        model = Folder
        fields = ("id", "name", "description", "kind", "open", "member_count", "joined")


class MemberSerializer(serializers.ModelSerializer[Membership]):
    user = PersonSerializer()

    class Meta:
        model = Membership
        fields = ("user", "role", "joined_at")


class UnmanagedSerializer(serializers.ModelSerializer[Folder]):
    members = MemberSerializer(source="memberships", many=True)

    class Meta:
        model = Folder
        fields = ("id", "name", "kind", "members")


class InvitationSerializer(serializers.ModelSerializer[Invitation]):
    folder = serializers.IntegerField(source="root_id")
    name = serializers.CharField(source="root.name")
    invitee = serializers.CharField()
    invited_by = PersonSerializer(allow_null=True, help_text="Null if the account is deleted.")
    on_hold = serializers.BooleanField(
        source="needs_confirmation", help_text="It works only after a manager invites again."
    )

    class Meta:
        model = Invitation
        fields = ("id", "folder", "name", "invitee", "role", "invited_by", "expires_at", "on_hold")


class SavedInvitationSerializer(InvitationSerializer):
    created = serializers.SerializerMethodField(help_text="False if a pending one was renewed.")
    advice = serializers.SerializerMethodField(help_text="What else it takes for it to work.")

    class Meta(InvitationSerializer.Meta):
        fields = (*InvitationSerializer.Meta.fields, "created", "advice")  # type: ignore[assignment]

    def get_created(self, invitation: Invitation) -> bool:
        return bool(self.context["is_new"])

    def get_advice(self, invitation: Invitation) -> str:
        return invitation_links.get_inviter_advice(invitation)


class Access(Input):
    open = serializers.BooleanField(source="is_open")
    listed = serializers.BooleanField(source="is_listed")
    joiner_role = serializers.ChoiceField(Membership.Role.choices[1:])
    shapes_recommendations = serializers.BooleanField()
    confirm = serializers.BooleanField(write_only=True, help_text="Needed to open a community.")


class Words(Input):
    q = serializers.CharField(default="", allow_blank=True, max_length=500)


class Leaving(Input):
    successor = IdField(required=False, allow_null=True, help_text="A member to make manager.")


class RoleInput(Input):
    role = serializers.ChoiceField(Membership.Role.choices)


class NewInvitation(Input):
    user = IdField(required=False)
    email = serializers.EmailField(required=False)
    role = serializers.ChoiceField(Membership.Role.choices, default=Membership.Role.MEMBER)


class Appointee(Input):
    user = IdField()


@in_communities
class Directory(Endpoint):
    @extend_schema(parameters=[Words], responses=ListingSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The listed communities and projects, the largest first."""
        found = directory.listed(self.actor, Words.parse(request.query_params)["q"])
        return self.listing(found, ListingSerializer)


@in_communities
class Join(Endpoint):
    @extend_schema(request=None, responses=FolderSerializer)
    def post(self, request: Request, folder_id: int) -> Response:
        """Join an open community."""
        return Response(FolderSerializer(membership.join(self.actor, folder_id)).data)


@in_communities
class Leave(Endpoint):
    @extend_schema(request=Leaving, responses={204: None})
    def post(self, request: Request, folder_id: int) -> Response:
        """Leave a community or project. Its last member takes it into their trash."""
        membership.leave(self.actor, folder_id, **Leaving.parse(request.data))
        return Response(status=204)


@extend_schema(tags=["communities"], responses=Access)
class FolderAccess(Endpoint):
    def get(self, request: Request, folder_id: int) -> Response:
        """Who can find and join a community or project."""
        return Response(Access(membership.shared_root(self.actor, folder_id)).data)  # type: ignore[arg-type]

    @extend_schema(request=Access)
    def patch(self, request: Request, folder_id: int) -> Response:
        """Change it. For managers."""
        directory.configure(self.actor, folder_id, **Access.parse(request.data, partial=True))
        return self.get(request, folder_id)


@in_communities
class Members(Endpoint):
    @extend_schema(responses=MemberSerializer(many=True))
    def get(self, request: Request, folder_id: int) -> Response:
        """The members and their roles."""
        root = membership.shared_root(self.actor, folder_id)
        return self.listing(membership.members(root), MemberSerializer)


@in_communities
class Member(Endpoint):
    @extend_schema(request=RoleInput, responses=MemberSerializer)
    def put(self, request: Request, folder_id: int, user_id: int) -> Response:
        """Change a member's role. For managers."""
        member = membership.set_role(
            self.actor, folder_id, user_id, **RoleInput.parse(request.data)
        )
        return Response(MemberSerializer(member).data)

    @no_content
    def delete(self, request: Request, folder_id: int, user_id: int) -> Response:
        """Remove a member. For managers."""
        membership.remove(self.actor, folder_id, user_id)
        return Response(status=204)


@in_communities
class Blocks(Endpoint):
    @extend_schema(responses=PersonSerializer(many=True))
    def get(self, request: Request, folder_id: int) -> Response:
        """The people who are blocked. For managers."""
        root = membership.shared_root(self.actor, folder_id, Action.MANAGE)
        return self.listing(
            membership.former_members(root).filter(pk__in=root.blocks.values("user")),
            PersonSerializer,
        )


@in_communities
class OneBlock(Endpoint):
    @no_content
    def put(self, request: Request, folder_id: int, user_id: int) -> Response:
        """Block a member or former member. For managers."""
        membership.block(self.actor, folder_id, user_id)
        return Response(status=204)

    @no_content
    def delete(self, request: Request, folder_id: int, user_id: int) -> Response:
        """Lift a block. For managers."""
        membership.unblock(self.actor, folder_id, user_id)
        return Response(status=204)


@in_communities
class SentInvitations(Endpoint):
    @extend_schema(responses=InvitationSerializer(many=True))
    def get(self, request: Request, folder_id: int) -> Response:
        """The open invitations. For managers."""
        return self.listing(invitations.sent(self.actor, folder_id), InvitationSerializer)

    @extend_schema(request=NewInvitation, responses={201: SavedInvitationSerializer})
    def post(self, request: Request, folder_id: int) -> Response:
        """Invite a `user` or an `email` address, for 14 days. For managers."""
        fields = NewInvitation.parse(request.data)
        invitation, is_new = invitations.invite(self.actor, folder_id, **fields)
        return Response(SavedInvitationSerializer(invitation, context={"is_new": is_new}).data, 201)


@in_communities
class ReceivedInvitations(Endpoint):
    @extend_schema(responses=InvitationSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The invitations that the caller can accept."""
        return self.listing(invitations.received(self.actor), InvitationSerializer)


@in_communities
class OneInvitation(Endpoint):
    @extend_schema(request=None, responses=FolderSerializer)
    def post(self, request: Request, invitation_id: int) -> Response:
        """Accept an invitation."""
        return Response(FolderSerializer(invitations.accept(self.actor, invitation_id)).data)

    @no_content
    def delete(self, request: Request, invitation_id: int) -> Response:
        """Decline an invitation or, as a manager, revoke it."""
        invitations.withdraw(self.actor, invitation_id)
        return Response(status=204)


class Unmanaged(Endpoint):
    @extend_schema(tags=["admin"], responses=UnmanagedSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The communities and projects that have no manager."""
        return self.listing(membership.unmanaged(self.actor), UnmanagedSerializer)


class Appointment(Endpoint):
    @extend_schema(tags=["admin"], request=Appointee, responses={204: None})
    def post(self, request: Request, folder_id: int) -> Response:
        """Make one of its members the manager."""
        membership.appoint(self.actor, folder_id, Appointee.parse(request.data)["user"])
        return Response(status=204)
