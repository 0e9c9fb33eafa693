"""Finds the records that an archive dropped without saying so."""

from array import array
from collections.abc import Iterable
from datetime import timedelta
from itertools import batched

from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext_noop

from accounts.services import mail_admins
from catalog import store
from catalog.models import Archive
from core import jobs, mail
from core.fingerprints import fingerprint
from harvest.client import Client, ListFault, Rejected
from harvest.models import Missing, Run, Source
from harvest.replies import Identity

# An archive that keeps its deletions still gets a rare pass, for edits without a new datestamp.
FULL_PASS_EVERY = {False: timedelta(days=30), True: timedelta(days=365)}
LARGEST_SHARE = 0.1


def is_due(source: Source, identity: Identity) -> bool:
    if source.complete_until is None or source.last_full_at is None:
        return True
    return timezone.now() - source.last_full_at > FULL_PASS_EVERY[identity.keeps_deletions]


def note(run: Run, identifiers: Iterable[str]) -> None:
    run.sightings.create(hashes=array("q", map(_hash, identifiers)).tobytes())


def find_missing(run: Run) -> None:
    """After a full pass that reached its end: list the older records that it did not see."""
    source = run.source
    if run.added >= Archive.objects.get(pk=source.pk).record_count:
        Source.objects.filter(pk=source.pk).update(is_scope_changed=False)
        return  # A first harvest.
    import numpy as np  # Eight bytes a record, and only a full pass pays for the import.

    older = source.archive.records.filter(withdrawn=False, changed_at__lt=run.started_at)
    seen = np.sort(
        np.frombuffer(b"".join(run.sightings.values_list("hashes", flat=True)), np.int64)
    )
    source.missing.all().delete()
    identifiers = older.values_list("identifier", flat=True).iterator()
    unseen: list[str] = []
    for batch in batched(identifiers, 10_000):
        hashes = np.array([*map(_hash, batch)], np.int64)
        absent = np.searchsorted(seen, hashes, "left") == np.searchsorted(seen, hashes, "right")
        unseen += (batch[position] for position in np.flatnonzero(absent))
    source.archive.refresh_from_db()
    source.sweep_awaits_admin = len(unseen) > LARGEST_SHARE * source.archive.record_count
    for batch in batched(unseen, store.BATCH):  # An interrupted run comes back here.
        Missing.objects.bulk_create(Missing(source=source, identifier=key) for key in batch)
    with transaction.atomic():
        source.is_scope_changed &= source.sweep_awaits_admin
        source.save(update_fields=["sweep_awaits_admin", "is_scope_changed"])
        if source.sweep_awaits_admin:
            template = "sweep_after_change" if source.is_scope_changed else "sweep_waits"
            letter = mail.compose(template, source=source, count=len(unseen))
            mail_admins(gettext_noop("Withdrawal awaits an admin"), letter)


def settle(run: Run, client: Client) -> None:
    """Request each missing record, since a list in unstable order skips some."""
    source = run.source
    while not source.sweep_awaits_admin and (missing := source.missing.first()):
        jobs.pause()
        is_gone = _is_gone(source, client, missing.identifier)
        with transaction.atomic():
            if is_gone:
                run.withdrawn += store.apply(source.archive, {missing.identifier: None}).withdrawn
                Run.objects.filter(pk=run.pk).update(withdrawn=run.withdrawn)
            missing.delete()


def withdraw_missing(source: Source) -> None:
    """Withdraw the records that an admin approved, and count them in the pass that missed them."""
    full_run = source.runs.filter(is_full=True).order_by("-pk").values("pk")[:1]
    while batch := dict(source.missing.values_list("pk", "identifier")[: store.BATCH]):
        with transaction.atomic():
            withdrawn_count = store.apply(source.archive, dict.fromkeys(batch.values())).withdrawn
            Run.objects.filter(pk__in=full_run).update(withdrawn=F("withdrawn") + withdrawn_count)
            source.missing.filter(pk__in=batch).delete()
        jobs.pause()
    Source.objects.filter(pk=source.pk).update(is_scope_changed=False)


def _is_gone(source: Source, client: Client, identifier: str) -> bool:
    request = {"verb": "GetRecord", "identifier": identifier, "metadataPrefix": "oai_dc"}
    try:
        reply = client.ask(request, retry=False)
    except ListFault:
        return False  # The next full pass asks again.
    except Rejected as rejection:
        return rejection.status in (404, 410)
    changes = reply.entries(lambda found: found).changes
    if not (found := changes.get(identifier)):
        return reply.error == "idDoesNotExist" or identifier in changes
    followed = (f"{spec}:" for spec in source.sets)
    return bool(source.sets and found.sets) and not any(
        f"{own}:".startswith(spec) for spec in followed for own in found.sets
    )


def _hash(identifier: str) -> int:
    return fingerprint(identifier.encode())
