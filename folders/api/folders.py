from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api import PersonSerializer
from accounts.web import Endpoint
from core.api import IdField, IdList, Input
from folders import copying, default_collections, events, moving, policy, restoring, trash, tree
from folders.api.operations import (
    build_operation_response,
    extend_operation_schema,
    require_completion,
)
from folders.models import Deletion, Folder


class FolderSerializer(serializers.ModelSerializer[Folder]):
    open = serializers.BooleanField(source="is_open")
    restricted = serializers.BooleanField(source="is_restricted")
    role = serializers.CharField(help_text="The caller's.")

    class Meta:
        model = Folder
        fields = (
            *("id", "name", "description", "kind", "parent", "open", "restricted", "role"),
            *("version", "created_at"),
        )


class FolderTexts(Input):
    name = serializers.CharField()
    description = serializers.CharField(required=False, allow_blank=True)
    parent = IdField(source="parent_id", required=False, allow_null=True)  # type: ignore[assignment]


class NewFolder(FolderTexts):
    kind = serializers.ChoiceField(Folder.Kind.choices, required=False)
    open = serializers.BooleanField(source="is_open", required=False)


class FolderChange(FolderTexts):
    version = IdField(help_text="The one that was edited. Needed to replace a description.")
    confirm = serializers.BooleanField(help_text="Move it even to a wider audience.")


class Move(Input):
    items = IdList(source="item_ids", required=False)
    folders = IdList(source="folder_ids", required=False)
    confirm = serializers.BooleanField(default=False, help_text="Even to a wider audience.")


class Restriction(Input):
    admitted = IdList(allow_null=True, help_text="Members' ids; null admits all members.")


class DeletionSerializer(serializers.ModelSerializer[Deletion]):
    deleted_by = PersonSerializer(allow_null=True)

    class Meta:
        model = Deletion
        fields = ("id", "noun", "subject", "folder", "deleted_by", "deleted_at")


@extend_schema(tags=["folders"])
class Folders(Endpoint):
    @extend_schema(responses=FolderSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The caller's folders, the home folder included."""
        tree.home(self.actor)
        return self.listing(policy.folders(self.actor).order_by("pk"), FolderSerializer)

    @extend_schema(request=NewFolder, responses={201: FolderSerializer})
    def post(self, request: Request) -> Response:
        """Make a folder, a community or a project."""
        folder = tree.create(self.actor, **NewFolder.parse(request.data))
        return Response(FolderSerializer(folder).data, 201)


@extend_schema(tags=["folders"])
class OneFolder(Endpoint):
    @extend_schema(responses=FolderSerializer)
    def get(self, request: Request, folder_id: int) -> Response:
        """One folder."""
        return Response(FolderSerializer(policy.folder(self.actor, folder_id)).data)

    @extend_schema(request=FolderChange, responses=FolderSerializer)
    def patch(self, request: Request, folder_id: int) -> Response:
        """Rename, describe or move a folder."""
        changes: dict[str, Any] = FolderChange.parse(request.data, partial=True)
        confirm = changes.pop("confirm", False)
        operation = None
        with events.changing():
            tree.edit(
                self.actor, folder_id, **{k: v for k, v in changes.items() if k != "parent_id"}
            )
            if "parent_id" in changes:
                parent_id = changes["parent_id"] or tree.home(self.actor).pk
                operation = moving.move(self.actor, parent_id, [], [folder_id], confirm=confirm)
        if operation:
            require_completion(operation)
        return self.get(request, folder_id)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, folder_id: int) -> Response:
        """Put a folder into the trash, with all that is in it."""
        tree.delete(self.actor, folder_id)
        return Response(status=204)


class MoveHere(Endpoint):
    @extend_operation_schema(tags=["folders"], request=Move)
    def post(self, request: Request, folder_id: int) -> Response:
        """Move items and folders into this folder. A wider audience gives 409 until confirmed."""
        operation = moving.move(self.actor, folder_id, **Move.parse(request.data))
        return build_operation_response(request, operation)


class CopyHere(Endpoint):
    @extend_operation_schema(tags=["folders"], request=Move)
    def post(self, request: Request, folder_id: int) -> Response:
        """Copy items and folders into this folder, without their ratings and annotations."""
        operation = copying.copy(self.actor, folder_id, **Move.parse(request.data))
        return build_operation_response(request, operation)


@extend_schema(tags=["folders"], responses=Restriction)
class FolderRestriction(Endpoint):
    def get(self, request: Request, folder_id: int) -> Response:
        """Which members, besides the managers, may open a subfolder."""
        folder = policy.folder(self.actor, folder_id)
        admitted = list(folder.admitted.values_list("pk", flat=True))
        return Response({"admitted": admitted if folder.is_restricted else None})

    @extend_schema(request=Restriction)
    def put(self, request: Request, folder_id: int) -> Response:
        """Restrict a subfolder to some members, or open it again."""
        tree.restrict(self.actor, folder_id, **Restriction.parse(request.data))
        return self.get(request, folder_id)


class CollectionIds(Input):
    collections = IdList()


@extend_schema(tags=["collections"], responses=CollectionIds)
class DefaultCollections(Endpoint):
    def get(self, request: Request, folder_id: int) -> Response:
        """The collections that the folder's searches look in by default."""
        found = default_collections.of(policy.folder(self.actor, folder_id))
        return Response({"collections": [collection.pk for collection in found]})

    @extend_schema(request=CollectionIds)
    def put(self, request: Request, folder_id: int) -> Response:
        """Choose them. None means the whole catalogue."""
        default_collections.choose(
            self.actor, folder_id, CollectionIds.parse(request.data)["collections"]
        )
        return self.get(request, folder_id)


class Trash(Endpoint):
    @extend_schema(tags=["trash"], responses=DeletionSerializer(many=True))
    def get(self, request: Request) -> Response:
        """What was deleted from the caller's folders in the last 30 days."""
        return self.listing(trash.entries(self.actor), DeletionSerializer)


@extend_operation_schema(tags=["trash"], request=None)
class TrashEntry(Endpoint):
    def post(self, request: Request, deletion_id: int) -> Response:
        """Restore it, whole."""
        operation = restoring.restore(self.actor, deletion_id)
        return build_operation_response(request, operation)

    def delete(self, request: Request, deletion_id: int) -> Response:
        """Delete it for good. For managers."""
        operation = trash.purge(self.actor, deletion_id)
        return build_operation_response(request, operation)
