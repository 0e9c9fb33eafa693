"""Registering archives and steering their harvests."""

import math
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext

from accounts.models import User
from accounts.services import require_admin
from catalog import store
from catalog.models import Archive, Collection
from catalog.selectors import archives
from core.errors import Refused
from core.validation import check
from harvest import presets, proposals, schedule
from harvest.addresses import remove_credentials, resolve_url
from harvest.client import IN_PAGE, Client
from harvest.models import Run, Source
from harvest.tasks import announce, harvest_archive, remove_archive, withdraw_missing

MAX_SETS = 200


def sources(actor: User) -> QuerySet[Source]:
    require_admin(actor)
    return schedule.get_sources()


def source(actor: User, archive_id: int) -> Source:
    return get_object_or_404(sources(actor), pk=archive_id)


def connect(actor: User, address: str, archive_id: int | None = None) -> Client:
    """A client for testing `address`. Masked credentials come from the archive `archive_id`."""
    require_admin(actor)
    url = resolve_url(address, source(actor, archive_id).url if archive_id else "")
    return Client(url, presets.polite_delay(url), IN_PAGE)


@transaction.atomic
def register(
    name: str, url: str, delay: float | None = None, is_offered: bool = False, **settings: Any
) -> Source:
    """Add an archive, for the scheduler to harvest."""
    url = resolve_url(url)
    new = Source(url=url, delay=presets.polite_delay(url) if delay is None else delay, **settings)
    _validate(new)
    new.archive = store.create_archive(name)
    store.offer(new.archive, is_offered)
    new.save()
    return new


@transaction.atomic
def follow(actor: User, name: str, url: str, **settings: Any) -> Source:
    """Add an archive and start its first harvest."""
    require_admin(actor)
    new = register(name, url, **settings)
    harvest_archive.enqueue(new.pk)
    proposals.grant(new)
    return source(actor, new.pk)


@transaction.atomic
def change(actor: User, archive_id: int, **changes: Any) -> Source:
    found = source(actor, archive_id)
    stored_url, scope = found.url, _get_scope(found)
    name = changes.pop("name", found.archive.name).strip()
    if "is_offered" in changes:
        set_offered(actor, archive_id, is_offered=changes.pop("is_offered"))
    for field, value in changes.items():
        setattr(found, field, value)
    found.url = resolve_url(found.url, stored_url)
    _validate(found)
    store.rename_archive(found.archive, name)
    unfinished = found.runs.filter(state__in=Run.UNFINISHED)
    if scope != _get_scope(found) or stored_url != found.url:
        unfinished.update(state=Run.State.ABANDONED, finished_at=timezone.now())
        found.missing.all().delete()
        changes |= {
            "sweep_awaits_admin": False,
            "is_scope_changed": found.is_scope_changed or scope != _get_scope(found),
            "complete_until": None,
            "next_at": timezone.now(),
            "failures": 0,
        }
    elif "interval_hours" in changes and found.complete_until and not unfinished.exists():
        changes["next_at"] = found.complete_until + timedelta(hours=found.interval_hours)
    if found.paused:
        unfinished.filter(state=Run.State.RUNNING).update(state=Run.State.WAITING)
    cleaned = {"url": found.url, "sets": found.sets}
    Source.objects.filter(pk=found.pk).update(**changes | cleaned)
    return source(actor, archive_id)


@transaction.atomic
def set_offered(actor: User, archive_id: int, *, is_offered: bool) -> Archive:
    """Allow or forbid serving a harvested or loaded archive's records without sign-in."""
    require_admin(actor)
    archive = get_object_or_404(archives(), pk=archive_id, is_sample=False)
    store.offer(archive, is_offered)
    if is_offered and not archive.is_offered:
        announce.enqueue(archive.pk)
    return archive


@transaction.atomic
def harvest_now(actor: User, archive_id: int, *, full: bool = False) -> Source:
    found = source(actor, archive_id)
    if full:
        Source.objects.filter(pk=found.pk).update(last_full_at=None)
    Source.objects.filter(pk=found.pk).update(next_at=timezone.now(), paused=False)
    harvest_archive.enqueue(found.pk)
    return source(actor, archive_id)


@transaction.atomic
def decide_sweep(actor: User, archive_id: int, *, withdraw: bool) -> Source:
    found = source(actor, archive_id)
    if not Source.objects.filter(pk=found.pk, sweep_awaits_admin=True).update(
        sweep_awaits_admin=False
    ):
        raise Refused(gettext("No withdrawal is waiting for this archive."))
    if withdraw:
        withdraw_missing.enqueue(found.pk)
    else:
        found.missing.all().delete()
    return source(actor, archive_id)


@transaction.atomic
def unregister(archive: Archive) -> None:
    """Its records leave search; those that people filed stay in their folders."""
    Source.objects.filter(archive=archive).delete()
    Collection.objects.filter(archive=archive).delete()
    Archive.objects.filter(pk=archive.pk).update(removed_at=timezone.now())
    remove_archive.enqueue(archive.pk)


def _get_scope(source: Source) -> tuple[object, ...]:
    return remove_credentials(source.url), source.sets, source.since


def _validate(candidate: Source) -> None:
    candidate.sets = sorted({spec.strip() for spec in candidate.sets} - {""})
    check(candidate)
    if math.isnan(candidate.delay):
        raise Refused(gettext("The pause between requests must be a number of seconds."))
    if len(candidate.sets) > MAX_SETS or not all(spec.isprintable() for spec in candidate.sets):
        raise Refused(
            gettext("Give at most %(max_sets)s sets, each by its setSpec.") % {"max_sets": MAX_SETS}
        )
    if candidate.since and candidate.since > timezone.now().date():
        raise Refused(gettext("The date to harvest from is in the future."))
    same_place = Source.objects.filter(url=candidate.url).exclude(pk=candidate.pk)
    for other in same_place.select_related("archive"):
        if other.sets == candidate.sets:
            raise Refused(
                gettext("The archive “%(archive)s” already follows this address.")
                % {"archive": other.archive}
            )
