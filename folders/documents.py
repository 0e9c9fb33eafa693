"""Uploaded documents and their versions."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import Q, QuerySet, Sum
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext

from accounts.models import User
from core import jobs, uploads
from core.errors import Refused
from core.validation import tidy
from core.web import attachment
from folders import events, extraction, items, policy
from folders.models import DocumentText, DocumentVersion, Event, Folder, Item
from folders.policy import Action
from search.sql import searchable

STORAGE_FOLDER = "documents"


def upload(actor: User, folder_id: int, file: File[Any], title: str = "") -> Item:
    policy.folder(actor, folder_id, Action.CONTRIBUTE)
    with _stored(file) as version, events.changing():
        folder = policy.folder(actor, folder_id, Action.CONTRIBUTE)
        new = Item(kind=Item.Kind.DOCUMENT, title=tidy(title) or version.name)
        return _attach(actor, items.add(actor, folder, new), version)


def add_version(actor: User, item_id: int, file: File[Any]) -> Item:
    policy.item(actor, item_id, Action.CHANGE)
    with _stored(file) as version, events.changing():
        item = policy.item(actor, item_id, Action.CHANGE)
        if item.kind != Item.Kind.DOCUMENT:
            raise Refused(gettext("Only a document has versions."))
        events.log(actor, Event.Verb.CHANGED, item.folder, item)
        return _attach(actor, item, version)


def download(actor: User, item_id: int, number: int) -> FileResponse:
    version = get_object_or_404(policy.item(actor, item_id).versions, number=number)
    return attachment(default_storage.open(version.stored_as), version.name)


def space_used(folder: Folder) -> int:
    """By all versions in the folder's project, those in the trash too."""
    return _size(DocumentVersion.objects.filter(item__folder__root=folder.root_id))


def require_room(folder: Folder, arriving: QuerySet[DocumentVersion]) -> None:
    if arriving.exists():
        _require_space(folder, _size(arriving))


@jobs.task("folders.read_document", jobs.BATCH)
def read_document(item_id: int) -> None:
    if version := DocumentVersion.objects.filter(item=item_id).first():
        with default_storage.open(version.stored_as) as file:
            text = extraction.text_of(file.read())
        content = DocumentText(item_id=item_id, text=text, search_text=searchable(text))
        # Copies that were made in the meantime share the file, and need its text too.
        same_file = DocumentVersion.objects.filter(stored_as=version.stored_as)
        outdated = same_file.filter(Q(item__content=None) | Q(item=item_id))
        for copy_id in set(outdated.values_list("item", flat=True)):
            with events.changing():
                if Item.with_trash.filter(pk=copy_id).exists():
                    content.item_id = copy_id
                    content.save()


def delete_unused_files() -> None:
    used = DocumentVersion.objects.values_list("stored_as", flat=True)
    uploads.delete_unused(STORAGE_FOLDER, used)


@contextmanager
def _stored(file: File[Any]) -> Iterator[DocumentVersion]:
    """The file is written before the transaction, which must not wait for a disk."""
    if file.size > settings.MAX_UPLOAD_BYTES:
        raise Refused(
            gettext("An upload can be at most %(size)s.")
            % {"size": filesizeformat(settings.MAX_UPLOAD_BYTES)}
        )
    path = default_storage.save(f"{STORAGE_FOLDER}/{uuid.uuid4().hex}", file)
    try:
        yield DocumentVersion(name=file.name or "document", size=file.size, stored_as=path)
    except BaseException:
        default_storage.delete(path)
        raise


def _attach(actor: User, item: Item, version: DocumentVersion) -> Item:
    _require_space(item.folder, version.size)
    version.item, version.created_by, version.number = item, actor, item.versions.count() + 1
    version.save()
    read_document.enqueue(item.pk)
    return item


def _require_space(folder: Folder, size: int) -> None:
    if folder.kind != Folder.Kind.PROJECT:
        raise Refused(
            gettext("Only project folders hold documents. Those in a folder's trash count too.")
        )
    if (free := settings.PROJECT_QUOTA_BYTES - space_used(folder)) < size:
        raise Refused(
            gettext(
                "This project has %(size)s left, and this needs %(size2)s. Delete documents "
                "for good from the trash to make room."
            )
            % {"size": filesizeformat(max(free, 0)), "size2": filesizeformat(size)}
        )


def _size(versions: QuerySet[DocumentVersion]) -> int:
    return int(versions.aggregate(total=Sum("size"))["total"] or 0)
