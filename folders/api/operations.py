from collections.abc import Callable
from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.web import Endpoint
from core.errors import Conflict
from folders import operations
from folders.models import BulkOperation
from folders.operation_messages import describe_operation


class OperationSerializer(serializers.ModelSerializer[BulkOperation]):
    id = serializers.IntegerField(allow_null=True, help_text="Null if it completed at once.")
    action = serializers.CharField(help_text=f"One of: {', '.join(BulkOperation.Action.values)}.")
    state = serializers.CharField(help_text=f"One of: {', '.join(BulkOperation.State.values)}.")
    done_count = serializers.IntegerField(help_text="Progress, up to `total_count`.")
    total_count = serializers.IntegerField()
    message = serializers.SerializerMethodField()

    class Meta:
        model = BulkOperation
        fields = (
            *("id", "action", "state", "message", "done_count", "total_count"),
            *("item_count", "folder_count", "unchanged_count", "missing_count"),
        )

    def get_message(self, operation: BulkOperation) -> str:
        return describe_operation(operation)


def extend_operation_schema(**options: Any) -> Callable[[Any], Any]:
    """The schema of a method that returns `build_operation_response`."""
    preference = OpenApiParameter(
        "Prefer",
        location=OpenApiParameter.HEADER,
        description=(
            "With `respond-async`, the reply is the operation with its counts: 200 if it is "
            "complete, 202 if it continues in the background. Otherwise it is 204, once complete."
        ),
    )
    responses = {200: OperationSerializer, 202: OperationSerializer, 204: None}
    return extend_schema(parameters=[preference], responses=responses, **options)


def build_operation_response(request: Request, operation: BulkOperation) -> Response:
    if "respond-async" not in request.headers.get("Prefer", "").lower():
        require_completion(operation)
        return Response(status=204)
    body = OperationSerializer(operation).data
    if operation.state != BulkOperation.State.RUNNING:
        return Response(body)
    return Response(body, 202, headers={"Location": f"/api/v1/operations/{operation.pk}/"})


def require_completion(operation: BulkOperation) -> None:
    if operation.action == BulkOperation.Action.PURGE:
        return  # Its contents are already hidden, so a client has nothing to wait for.
    operations.wait_for_operation(operation)
    if operation.state == BulkOperation.State.FAILED:
        raise Conflict(describe_operation(operation))
    operations.dismiss_operation(operation.actor, operation.pk or 0)


class Operations(Endpoint):
    @extend_schema(tags=["folders"], responses=OperationSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The caller's large moves, copies, deletions and restores of the last 7 days."""
        return self.listing(operations.get_operations(self.actor), OperationSerializer)


class OneOperation(Endpoint):
    @extend_schema(tags=["folders"], responses=OperationSerializer)
    def get(self, request: Request, operation_id: int) -> Response:
        """The progress or result of one of the caller's operations."""
        operation = get_object_or_404(operations.get_operations(self.actor), pk=operation_id)
        return Response(OperationSerializer(operation).data)
