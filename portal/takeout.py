"""A user's data, or one folder's, as a zip file of JSON in the API's shapes, with the documents."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

import orjson
from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.http import FileResponse
from django.utils.text import slugify
from rest_framework.serializers import Serializer

from accounts.api import MeSerializer, TokenSerializer
from accounts.models import User
from activity import subscriptions
from bibliography.formats import writing
from catalog.models import Collection
from communities import forums, reviews
from communities.api.discussion import NoteSerializer, ReviewSerializer
from communities.models import Note, Review
from core.web import attachment
from exchange import exports
from folders import policy, selectors
from folders.api.folders import FolderSerializer
from folders.api.items import AnnotationSerializer, ItemSerializer
from folders.models import Annotation, DocumentVersion, Event, Folder, Rating
from recommend import contacts
from recommend.api import ContactSerializer
from recommend.models import Dismissal

BATCH = 500


def of_folder(user: User, folder_id: int) -> FileResponse:
    folder = policy.folder(user, folder_id)
    inside = policy.folders(user).filter(root=folder.root_id, path__startswith=folder.path)
    return _zipped(user, inside, {}, slugify(folder.name, allow_unicode=True) or "folder")


def of_account(user: User) -> FileResponse:
    """All the folders that the user can read, and what they wrote, also where they left."""
    report = subscriptions.of(user)
    own = {
        "profile": {**MeSerializer(user).data, "report": [report.frequency, report.hour]},
        "tokens": TokenSerializer(user.tokens.all(), many=True).data,
        "annotations": list(
            Annotation.with_trash.filter(created_by=user).values("item", "text", "created_at")
        ),
        "notes": list(
            Note.with_trash.filter(created_by=user).values("thread", "title", "text", "created_at")
        ),
        "reviews": list(Review.objects.filter(reviewer=user).values("item", "text", "asked_at")),
        "collections": list(Collection.objects.filter(owner=user).values()),
        "citation_styles": list(user.citation_styles.values("name", "title", "xml")),
        "dismissals": list(Dismissal.objects.filter(user=user).values("folder", "kind", "target")),
        "contacts": ContactSerializer(contacts.involving(user), many=True).data,
        "ratings": list(Rating.objects.filter(user=user).values("item", "value")),
        "events": list(Event.objects.filter(actor=user).values("at", "verb", "noun", "subject")),
    }
    return _zipped(user, policy.folders(user), {"account.json": own}, "cyclades-account")


def _zipped(
    user: User, folders: QuerySet[Folder], extras: dict[str, Any], name: str
) -> FileResponse:
    ids = folders.values("pk")
    items = policy.items(user).filter(folder__in=ids).order_by("pk")
    written = policy.annotations(user).filter(item__in=items).select_related("created_by")
    notes = forums.notes(user).filter(folder__in=ids).select_related("created_by")
    tables: dict[str, tuple[QuerySet[Any], Serializer[Any]]] = {
        "folders.json": (folders.order_by("pk"), FolderSerializer()),
        "items.json": (selectors.detailed(user, items), ItemSerializer()),
        "annotations.json": (written.order_by("pk"), AnnotationSerializer()),
        "notes.json": (notes.order_by("pk"), NoteSerializer()),
        "reviews.json": (reviews.visible(user).filter(item__in=items), ReviewSerializer()),
    }
    file = tempfile.TemporaryFile()  # noqa: SIM115  The response closes it.
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path, (rows, serializer) in tables.items():
            with archive.open(path, "w", force_zip64=True) as target:
                target.writelines(_listed(map(serializer.to_representation, rows.iterator(BATCH))))
        for path, table in extras.items():
            archive.writestr(path, _json(table))
        with archive.open("records.csl.json", "w", force_zip64=True) as target:
            entries = exports.get_item_entries(items.exclude(record=None), None, "csl-json")
            target.writelines(text.encode() for text in writing.write(entries, "csl-json"))
        for version in DocumentVersion.objects.filter(item__in=items):
            path = f"documents/{version.item_id}/{version.number}/{version.name}"
            with (
                default_storage.open(version.stored_as) as source,
                archive.open(path, "w", force_zip64=True) as target,
            ):
                shutil.copyfileobj(source, target)
    file.seek(0)
    return attachment(file, f"{name}.zip")


def _listed(rows: Iterable[object]) -> Iterator[bytes]:
    """A JSON list, a row at a time: a large library would not fit in a web process."""
    yield b"["
    for number, row in enumerate(rows):
        yield (b",\n" if number else b"\n") + _json(row)
    yield b"\n]\n"


def _json(value: object) -> bytes:
    return orjson.dumps(value, default=str, option=orjson.OPT_INDENT_2)
