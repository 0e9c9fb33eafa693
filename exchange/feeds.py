"""Records as an Atom feed."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from django.http import HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape
from django.utils.translation import gettext

from catalog.models import Record
from core.text import xml_safe
from core.web import public_url

FEED_LENGTH = 100


class FeedEntry(NamedTuple):
    record: Record  # Holds the description.
    record_id: int  # Of the record whose page identifies the entry.
    added_at: datetime


def atom(
    title: str, page: str, path: str, entries: Iterable[FeedEntry], subtitle: str = ""
) -> HttpResponse:
    feed = Atom1Feed(
        xml_safe(title),
        public_url(page),
        "",
        subtitle=subtitle or None,
        author_name="Cyclades",
        feed_url=public_url(path),
    )
    for record, record_id, added_at in entries:
        own_page = public_url(reverse("record", args=[record_id]))
        feed.add_item(
            title=xml_safe(
                gettext("[Invented sample] %(title)s") % {"title": record}
                if record.archive.is_sample
                else str(record)
            ),
            link=record.url or own_page,
            description=escape(xml_safe(record.abstract)),  # Readers take it as HTML.
            author_name=xml_safe(record.byline) or None,
            unique_id=own_page,
            updateddate=min(added_at, timezone.now()),
        )
    response = HttpResponse(feed.writeString("utf-8"), feed.content_type)
    response["X-Robots-Tag"] = "noindex"
    return response
