"""What admins do with runs and their vocabularies."""

import math
from datetime import UTC, date, datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext

from accounts.models import User
from accounts.services import require_admin
from core import counters, jobs
from core.errors import Refused
from core.validation import check, tidy
from folders import events
from folders.models import Folder
from mining import library, mined_communities
from mining.batches import delete_in_batches
from mining.engine.terms import term_key
from mining.hidden_terms import HiddenTermFilter
from mining.models import HiddenTerm, Run, Vocabulary

EARLIEST_DAY = date(1970, 1, 1)
PUBLISHING_LOCK = "mining.publishing"


def runs(actor: User) -> QuerySet[Run]:
    require_admin(actor)
    return Run.objects.exclude(state=Run.State.DELETING).order_by("-pk")


def run(actor: User, run_id: int) -> Run:
    return get_object_or_404(runs(actor), pk=run_id)


def finished(actor: User, run_id: int) -> Run:
    if (found := run(actor, run_id)).state != Run.State.COMPLETE:
        raise Refused(gettext("This run has not finished."))
    return found


@transaction.atomic
def start(actor: User, authority: int | None = None, **choices: Any) -> Run:
    require_admin(actor)
    new = Run(**choices)
    if authority:
        new.authority = (
            library.get_usable_authorities().select_for_update().filter(pk=authority).first()
        )
        if not new.authority:
            raise Refused(gettext("There is no such authority file, or it has not been read yet."))
    if new.first_day and not new.last_day:
        new.last_day = datetime.now(UTC).date()
    check(new)
    if new.threshold is not None and math.isnan(new.threshold):
        raise Refused(gettext("A threshold is a number from 0 to 1."))
    if (
        new.first_day
        and new.last_day
        and not EARLIEST_DAY <= new.first_day <= new.last_day < date(3000, 1, 1)
    ):
        raise Refused(
            gettext("The period must end after it begins, and lie between 1970 and 3000.")
        )
    new.save()
    mine.enqueue(new.pk)
    return new


@jobs.task("mining.run", jobs.BATCH)
def mine(run_id: int) -> None:
    from mining import findings  # Web processes need not load the mathematics.

    for found in Run.objects.filter(pk=run_id).exclude(
        state__in=[Run.State.COMPLETE, Run.State.DELETING]
    ):
        try:
            findings.carry_out(found)
        except Refused as refusal:
            found.update_unless_deleted(state=Run.State.FAILED, error=str(refusal))
        except jobs.Later:
            raise
        except Exception:
            found.update_unless_deleted(
                state=Run.State.FAILED, error=gettext("It broke off, and will be tried again.")
            )
            raise


@transaction.atomic
def change(
    actor: User,
    run_id: int,
    is_published: bool | None = None,
    expansion: str = "",
    threshold: float | None = None,
) -> Run:
    """Publishing a run unpublishes the previous one. `threshold` is one of the run's sweep."""
    counters.lock(PUBLISHING_LOCK)
    changed = finished(actor, run_id)
    if threshold is not None:
        available = [row["threshold"] for row in changed.findings["sweep"] if "problem" not in row]
        if threshold not in available:
            raise Refused(
                gettext("This run has communities only at these thresholds: %(thresholds)s.")
                % {"thresholds": ", ".join(f"{value:g}" for value in available)}
            )
        changed.findings["measured_threshold"] = changed.measured_threshold
        changed.threshold = threshold
    changed.expansion = expansion or changed.expansion
    if is_published is not None:
        changed.is_published = is_published
    check(changed)
    if is_published:
        Run.objects.filter(is_published=True).update(is_published=False)
    changed.save(update_fields=["expansion", "is_published", "threshold", "findings"])
    return changed


def delete_run(actor: User, run_id: int) -> None:
    with transaction.atomic():
        counters.lock(PUBLISHING_LOCK)
        run(actor, run_id).note(state=Run.State.DELETING, is_published=False)
    purge_deleted_runs()


def purge_deleted_runs() -> None:
    for deleted in Run.objects.filter(state=Run.State.DELETING):
        delete_in_batches(deleted.suggestions.all())
        delete_in_batches(deleted.vocabularies.all())
        deleted.delete()
        if deleted.authority_id:
            library.purge_deleted_authorities.enqueue()


def vocabularies(of: Run, threshold: float | None = None) -> QuerySet[Vocabulary]:
    found = of.vocabularies.filter(
        threshold=(of.threshold or 0) if threshold is None else threshold
    )
    return found.defer("edges").order_by("-sessions", "pk")


def vocabulary(actor: User, vocabulary_id: int) -> Vocabulary:
    require_admin(actor)
    stored = get_object_or_404(Vocabulary.objects.defer("edges"), pk=vocabulary_id)
    return HiddenTermFilter().filter_vocabularies([stored])[0]


def get_failed_searches(of: Run) -> list[tuple[str, int]]:
    return HiddenTermFilter().filter_failed_searches(of.findings.get("found_nothing", []))


def hidden_terms(actor: User) -> QuerySet[HiddenTerm]:
    require_admin(actor)
    return HiddenTerm.objects.order_by("key")


def hide(actor: User, term: str) -> HiddenTerm:
    require_admin(actor)
    new = HiddenTerm(key=term_key(term), term=tidy(term))
    if not new.key:
        raise Refused(gettext("The term is empty."))
    check(new)
    with events.changing():  # A community that is being made is either filtered or found below.
        hidden, _ = HiddenTerm.objects.get_or_create(key=new.key, defaults={"term": new.term})
    mined_communities.apply_hidden_terms()
    return hidden


def unhide_term(actor: User, term_id: int) -> None:
    get_object_or_404(hidden_terms(actor), pk=term_id).delete()
    mined_communities.apply_hidden_terms()


def rename(actor: User, vocabulary_id: int, name: str) -> Vocabulary:
    found = vocabulary(actor, vocabulary_id)
    found.name = tidy(name)
    check(found)
    found.save(update_fields=["name"])
    return vocabulary(actor, vocabulary_id)


@events.changing()
def get_or_create_community(
    actor: User, vocabulary_id: int, name: str | None = None
) -> tuple[Folder, bool]:
    """The vocabulary's portal community, and whether it is new. `name` renames the vocabulary."""
    source = vocabulary(actor, vocabulary_id)
    if name is not None and name != source.name:
        rename(actor, vocabulary_id, name)
    if existing := Folder.objects.filter(pk=source.community_id or 0).first():
        return existing, False
    return mined_communities.create_community(actor, vocabulary_id), True
