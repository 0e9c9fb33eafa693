from django.utils.translation import gettext
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts import credentials, services
from accounts.authentication import BearerAuthentication
from accounts.models import AdminAction, ApiToken, User
from accounts.web import Endpoint
from core.api import Input
from core.errors import Forbidden


class PersonSerializer(serializers.ModelSerializer[User]):
    """A person as others see them."""

    name = serializers.CharField(source="__str__")

    class Meta:
        model = User
        fields = ("id", "name")


class MeSerializer(serializers.ModelSerializer[User]):
    class Meta:
        model = User
        fields = ("id", "email", "is_admin", *services.PROFILE_FIELDS)
        read_only_fields = ("email", "is_admin")


class TokenSerializer(serializers.ModelSerializer[ApiToken]):
    token = serializers.CharField(required=False, help_text="Given once, when it is made.")

    class Meta:
        model = ApiToken
        fields = ("id", "name", "created_at", "last_used_on", "token")


class NewToken(Input):
    name = serializers.CharField()


class AccountSerializer(serializers.ModelSerializer[User]):
    class Meta:
        model = User
        fields = ("id", "email", "full_name", "is_approved", "is_active", "is_admin", "joined_at")


class Standing(Input):
    is_admin = serializers.BooleanField()
    is_active = serializers.BooleanField(help_text="False suspends the account.")


@extend_schema(tags=["account"], responses=MeSerializer)
class Me(Endpoint):
    def get(self, request: Request) -> Response:
        """The caller's account and profile."""
        return Response(MeSerializer(self.actor).data)

    @extend_schema(request=MeSerializer)
    def patch(self, request: Request) -> Response:
        """Change the caller's profile."""
        changes = MeSerializer(data=request.data, partial=True)
        changes.is_valid(raise_exception=True)
        services.update_profile(self.actor, **changes.validated_data)
        return self.get(request)


@extend_schema(tags=["account"])
class Tokens(Endpoint):
    @extend_schema(responses=TokenSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The caller's API tokens."""
        return self.listing(self.actor.tokens.order_by("-pk"), TokenSerializer)

    @extend_schema(request=NewToken, responses={201: TokenSerializer})
    def post(self, request: Request) -> Response:
        """Make a token. This needs a browser session: a token cannot make another."""
        if isinstance(request.successful_authenticator, BearerAuthentication):
            raise Forbidden(
                gettext("An API token cannot create tokens. Make one under Settings, API tokens.")
            )
        token, secret = credentials.create_token(self.actor, **NewToken.parse(request.data))
        return Response({**TokenSerializer(token).data, "token": secret}, 201)


class Token(Endpoint):
    @extend_schema(tags=["account"], responses={204: None})
    def delete(self, request: Request, token_id: int) -> Response:
        """Revoke a token."""
        credentials.revoke_token(self.actor, token_id)
        return Response(status=204)


class Accounts(Endpoint):
    @extend_schema(tags=["admin"], responses=AccountSerializer(many=True))
    def get(self, request: Request) -> Response:
        """All accounts, those that await approval first."""
        return self.listing(services.people(self.actor), AccountSerializer)


class Account(Endpoint):
    @extend_schema(tags=["admin"], request=Standing, responses=AccountSerializer)
    def patch(self, request: Request, user_id: int) -> Response:
        """Suspend or reinstate an account, or change whether it is an admin."""
        standing = Standing.parse(request.data, partial=True)
        user = services.set_standing(self.actor, user_id, **standing)
        return Response(AccountSerializer(user).data)


@extend_schema(tags=["admin"], request=None)
class Approval(Endpoint):
    @extend_schema(responses=AccountSerializer)
    def post(self, request: Request, user_id: int) -> Response:
        """Approve a new account."""
        return Response(AccountSerializer(services.approve(self.actor, user_id)).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, user_id: int) -> Response:
        """Decline a new account, which deletes it."""
        services.decline(self.actor, user_id)
        return Response(status=204)


class AdminActionSerializer(serializers.ModelSerializer[AdminAction]):
    actor = PersonSerializer(allow_null=True)

    class Meta:
        model = AdminAction
        fields = ("id", "actor", "action", "request", "done_at")


class AdminLog(Endpoint):
    @extend_schema(tags=["admin"], responses=AdminActionSerializer(many=True))
    def get(self, request: Request) -> Response:
        """What admins have changed, the latest first."""
        return self.listing(services.admin_log(self.actor), AdminActionSerializer)
