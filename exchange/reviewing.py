"""Admins' decisions on the catalogue's duplicates."""

from collections.abc import Collection

from django.db.models import F, Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext

from accounts.models import User
from accounts.services import require_admin
from catalog import duplicates
from catalog.models import Pair, Record
from catalog.selectors import BULKY_FIELDS
from core.errors import Refused
from folders import events
from folders.references.separating import separate_references


def pairs(actor: User, state: str = Pair.State.DOUBTFUL) -> QuerySet[Pair]:
    require_admin(actor)
    found = Pair.objects.filter(state=state, first__withdrawn=False, second__withdrawn=False)
    bulky = (f"{side}__{name}" for side in ("first", "second") for name in BULKY_FIELDS)
    found = found.select_related("first__archive", "second__archive").defer(*bulky)
    return found.order_by(F("decided_at").desc(nulls_last=True), "pk")


@events.changing()
def decide(actor: User, ids: Collection[int], state: str) -> int:
    """Making a pair doubtful again undoes the decision. Returns how many there were."""
    require_admin(actor)
    chosen = Pair.objects.filter(pk__in=ids)
    records = {pk for pair in chosen.values_list("first", "second") for pk in pair}
    if state not in Pair.State.values or not records:
        raise Refused(gettext("Tick some pairs, and choose what to do with them."))
    count = chosen.update(
        state=state, decided_at=None if state == Pair.State.DOUBTFUL else timezone.now()
    )
    duplicates.rework(records)
    if state == Pair.State.APART:
        for first_id, second_id in chosen.values_list("first", "second"):
            separate_references(first_id, second_id)
    return count


@events.changing()
def separate(actor: User, record_id: int) -> None:
    """Take a record out of the work that it was joined to."""
    require_admin(actor)
    shared = Record.objects.filter(archive__is_private=False)
    record = get_object_or_404(shared, pk=record_id)
    others = shared.filter(Q(work=record.work_key) | Q(pk=record.work_key)).exclude(pk=record.pk)
    other_ids = list(others.values_list("pk", flat=True))
    for other in other_ids:
        first, second = sorted((record.pk, other))
        apart = {"state": Pair.State.APART, "decided_at": timezone.now()}
        Pair.objects.update_or_create(first_id=first, second_id=second, defaults=apart)
    duplicates.rework([record.pk])
    for other in other_ids:
        separate_references(record.pk, other)
