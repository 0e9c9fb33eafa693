"""What people tell a folder: not interested, and mute this term."""

from django.db import transaction
from django.utils.translation import gettext

from accounts.models import User
from core.errors import Refused
from core.text import stem, words
from folders import events, policy, tree
from folders.models import Event
from recommend.models import Dismissal, Kind, MutedTerm
from recommend.selectors import candidates
from recommend.tasks import refresh_folder


@transaction.atomic
def dismiss(actor: User, folder_id: int, kind: str, target: int) -> None:
    folder = policy.folder(actor, folder_id)
    if kind not in Kind.values or not candidates(actor, kind).filter(pk=target).exists():
        raise Refused(gettext("There is no such recommendation."))
    Dismissal.objects.get_or_create(user=actor, folder=folder, kind=kind, target=target)
    refresh_folder.enqueue(folder.pk)


@transaction.atomic
def undo(actor: User, folder_id: int, kind: str, target: int) -> bool:
    """Return whether there was such a dismissal."""
    folder = policy.folder(actor, folder_id)
    if kind not in Kind.values:
        return False
    deleted_count, _ = folder.dismissals.filter(user=actor, kind=kind, target=target).delete()
    if deleted_count:
        refresh_folder.enqueue(folder.pk)
    return bool(deleted_count)


def dismissed(actor: User, folder_id: int) -> list[tuple[str, object]]:
    """The actor's own, by kind, the latest first."""
    own = policy.folder(actor, folder_id).dismissals.filter(user=actor).order_by("-pk")
    rows = list(own.values_list("kind", "target")[:1000])
    things = {
        kind: candidates(actor, kind).in_bulk([pk for k, pk in rows if k == kind])
        for kind in {kind for kind, _ in rows}
    }
    return [(kind, things[kind][pk]) for kind, pk in rows if pk in things[kind]]


@events.changing()
def set_muted(actor: User, folder_id: int, word: str, *, is_muted: bool) -> None:
    folder = tree.changeable(actor, folder_id)
    if len(typed := words(word)) != 1:
        raise Refused(gettext("Give one word."))
    if is_muted:
        MutedTerm.objects.get_or_create(
            folder=folder, term=stem(typed[0]), defaults={"spelling": typed[0][:80]}
        )
    else:
        folder.muted_terms.filter(term=stem(typed[0])).delete()
    events.log(actor, Event.Verb.CHANGED, folder, noun="folder")
