"""Shows stored recommendations, as the folders and the privacy rules stand at this moment."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.text import Truncator

from accounts.models import User
from catalog import works
from catalog.models import Record
from catalog.selectors import live_records, records
from communities import directory
from core import clock
from folders import events
from folders.items import of_works
from folders.models import Folder, Item
from folders.selectors import WORK
from recommend import privacy, reasons
from recommend.models import Kind, Recommendations
from recommend.tasks import refresh_folder
from search import collections

STALE_AFTER = timedelta(seconds=15)

Entry = dict[str, Any]


@dataclass(frozen=True)
class Recommendation:
    thing: Any
    reason: str


def candidates(viewer: User, kind: str) -> QuerySet[Any]:
    """All that could be recommended to the viewer, of one kind."""
    if kind == Kind.RECORDS:
        return records().filter(archive__is_private=False)
    if kind == Kind.USERS:
        return privacy.recommendable_users()
    return directory.listed(viewer) if kind == Kind.COMMUNITIES else collections.visible(viewer)


def known_records(viewer: User, folder: Folder) -> QuerySet[Record]:
    """What the folder ever held, and what the viewer dismissed from it."""
    filed = Item.with_trash.filter(folder=folder, record__isnull=False).values("record")
    dismissed = folder.dismissals.filter(user=viewer, kind=Kind.RECORDS).values("target")
    return Record.objects.filter(pk__in=filed.order_by().union(dismissed.order_by()))


class Panel:
    """A folder's recommendations for one viewer, who may read it."""

    def __init__(self, viewer: User, folder: Folder) -> None:
        self.viewer, self.folder = viewer, folder
        self.stored = Recommendations.objects.filter(folder=folder).first()
        self._is_stale = not self.stored or clock.has_interval_elapsed(
            self.stored.computed_at, STALE_AFTER
        )

    def refresh_if_stale(self) -> None:
        """New records and other people's changes do not wait for the periodic run."""
        if self.is_updating and not refresh_folder.is_pending(self.folder.pk):
            refresh_folder.enqueue(self.folder.pk)

    @cached_property
    def is_updating(self) -> bool:
        if self._is_stale or not self.stored or refresh_folder.is_pending(self.folder.pk):
            return True
        return events.has_changed(self.folder, self.stored.as_of_event)

    def of(self, kind: str) -> list[Recommendation]:
        if not self.stored:
            return []
        found = (
            self._records(self.stored)
            if kind == Kind.RECORDS
            else self._groups(self.stored.lists[kind], kind)
        )
        return [
            each for each in found if each.reason
        ]  # What has no true reason is not recommended.

    def _records(self, stored: Recommendations) -> list[Recommendation]:
        # One folder that no longer counts may have moved any record, so all of them go.
        is_intact = len(self._lenders) == len(stored.lenders)
        entries = {
            e["id"]: e for e in (stored.lists[Kind.RECORDS] if is_intact else stored.by_content)
        }
        live = [
            r for r in live_records(list(entries)) if not (r.archive.is_sample and self._is_real)
        ]
        fresh = works.other_than(known_records(self.viewer, self.folder), live)
        reasons = self._reasons([entries[r.pk] for r in fresh])
        return [*map(Recommendation, fresh, reasons, strict=True)]

    def _groups(self, entries: list[Entry], kind: str) -> list[Recommendation]:
        eligible = candidates(self.viewer, kind)
        if kind == Kind.COLLECTIONS:
            is_sample = Q(archive__is_sample=True) | Q(owner__is_sample=True)
        elif kind == Kind.USERS:
            entries, is_sample = (
                _still_counting(entries, "root__memberships__user"),
                Q(is_sample=True),
            )
            eligible = eligible.exclude(memberships__root=self.folder.root_id)
        else:
            entries, is_sample = _still_counting(entries, "root"), Q(is_sample=True)
            eligible = eligible.filter(is_joined=False).exclude(blocks__user=self.viewer)
        eligible = eligible.exclude(is_sample) if self._is_real else eligible
        dismissed = self.folder.dismissals.filter(user=self.viewer, kind=kind).values("target")
        found = eligible.exclude(pk__in=dismissed).in_bulk([entry["id"] for entry in entries])
        return [
            Recommendation(found[e["id"]], reasons.of_group(e)) for e in entries if e["id"] in found
        ]

    @cached_property
    def _is_real(self) -> bool:
        return privacy.holds_real_records(self.folder)

    @cached_property
    def _lenders(self) -> list[int]:
        counting = privacy.counting_for(self.folder).filter(
            pk__in=self.stored.lenders if self.stored else []
        )
        return list(counting.values_list("pk", flat=True))

    def _reasons(self, entries: list[Entry]) -> list[str]:
        own = of_works(self.folder.items.all(), {pk for entry in entries for pk in entry["like"]})
        titles = dict(own.values_list(WORK, "record__title"))
        filed = of_works(Item.objects.filter(folder__in=self._lenders), [e["id"] for e in entries])
        filings = Counter(work for work, _ in set(filed.values_list(WORK, "folder")))
        close = {pk: f"“{Truncator(title).chars(50)}”" for pk, title in titles.items() if title}
        return [
            reasons.of_record(
                [close[pk] for pk in e["like"] if pk in close], e["terms"], filings[e["id"]]
            )
            for e in entries
        ]


def _still_counting(entries: list[Entry], group: str) -> list[Entry]:
    """Those all of whose folders are still theirs, and still public."""
    counting = privacy.public().filter(pk__in={pk for entry in entries for pk in entry["lenders"]})
    theirs = counting.filter(**{f"{group}__in": [entry["id"] for entry in entries]})
    pairs = set(theirs.values_list(group, "pk"))
    return [e for e in entries if all((e["id"], pk) in pairs for pk in e["lenders"])]
