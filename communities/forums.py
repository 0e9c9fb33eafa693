"""Threaded notes in shared folders."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Count, F, Max, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext

from accounts.models import User
from communities import mentions
from communities.models import Mention, Note, ThreadVisit
from core.errors import Forbidden, Refused
from core.validation import check, revise, tidy
from folders import events, policy, trash
from folders.models import Event, Folder
from folders.policy import Action
from search.sql import searchable


@dataclass(frozen=True)
class Placed:
    note: Note
    depth: int
    is_unread: bool


def notes(user: User) -> QuerySet[Note]:
    return Note.objects.filter(folder__in=policy.folders(user).values("pk"), thread__trash=None)


def note(user: User, note_id: int, action: Action = Action.READ) -> Note:
    found = get_object_or_404(Note, pk=note_id, thread__trash=None)
    found.folder = policy.folder(user, found.folder_id, action)
    return found


def first_note(user: User, thread_id: int, action: Action = Action.READ) -> Note:
    return note(user, note(user, thread_id).thread_id or 0, action)


def threads(user: User, folder: Folder) -> QuerySet[Note]:
    """Pinned threads, then the latest active, each with its counts."""
    inside = Note.objects.filter(thread=OuterRef("pk")).values("thread")
    unread = _unread(user, inside)
    return (
        folder.notes.filter(thread=F("pk"))
        .select_related("created_by")
        .annotate(
            note_count=Subquery(inside.annotate(n=Count("pk")).values("n")),
            last_at=Subquery(inside.annotate(at=Max("created_at")).values("at")),
            unread_count=Coalesce(Subquery(unread.annotate(n=Count("pk")).values("n")), 0),
        )
        .order_by("-is_pinned", "-last_at")
    )


def unread_count(user: User, folder: Folder) -> int:
    return _unread(user, folder.notes.filter(thread__trash=None)).count()


def get_unread_mentions(user: User) -> QuerySet[Note]:
    mentioning = notes(user).filter(pk__in=Mention.objects.filter(user=user).values("note"))
    return _unread(user, mentioning).select_related("created_by", "thread").order_by("-pk")


def read_thread(user: User, first: Note) -> list[Placed]:
    """The notes in reading order, each under the one that it answers. They now count as read."""
    everything = Note.with_trash.filter(thread=first).select_related("created_by")
    answers = defaultdict(list)
    for found in everything.prefetch_related("mentions").order_by("-pk"):
        found.folder = first.folder
        answers[None if found.is_first else found.reply_to_id or first.pk].append(found)
    unread = set(_unread(user, first.thread_notes.all()).values_list("pk", flat=True))
    placed, waiting = [], [(found, 0) for found in answers[None]]
    while waiting:
        found, depth = waiting.pop()
        if not found.trash_id:
            placed.append(Placed(found, depth, found.pk in unread))
        waiting += [(answer, depth + (not found.trash_id)) for answer in answers[found.pk]]
    if unread:
        visit = {"last_note": max(entry.note.pk for entry in placed)}
        ThreadVisit.objects.update_or_create(thread=first, user=user, defaults=visit)
    return placed


@events.changing()
def start(actor: User, folder_id: int, title: str, text: str) -> Note:
    folder = policy.folder(actor, folder_id, Action.CONTRIBUTE)
    if not folder.is_shared:
        raise Refused(gettext("Only community and project folders have a forum."))
    if not tidy(title):
        raise Refused(gettext("Give the thread a title."))
    return _post(Note(folder=folder, created_by=actor, title=tidy(title), text=tidy(text)), actor)


@events.changing()
def reply(actor: User, note_id: int, text: str) -> Note:
    answered = note(actor, note_id, Action.CONTRIBUTE)
    _require_unlocked(answered)
    new = Note(folder=answered.folder, thread=answered.thread, reply_to=answered, created_by=actor)
    new.text = tidy(text)
    return _post(new, actor)


@events.changing()
def edit(actor: User, note_id: int, text: str, version: int, title: str | None = None) -> Note:
    own = note(actor, note_id)
    policy.require_author(actor, own.folder, own, or_manager=False)
    _require_unlocked(own)
    titles = {"title": title} if own.is_first and title and tidy(title) else {}
    if revise(own, version, text=text, **titles):
        _save(own)
        _log(actor, Event.Verb.CHANGED, own, "note")
    else:
        own.warnings = []
    return own


@events.changing()
def delete(actor: User, note_id: int) -> Note:
    """Answers to a note stay. The first note takes its whole thread along."""
    gone = note(actor, note_id)
    policy.require_author(actor, gone.folder, gone, or_manager=True)
    is_answered = gone.is_first and gone.thread_notes.exclude(created_by=actor).exists()
    if is_answered and not policy.may(gone.folder, Action.MANAGE):
        raise Forbidden(gettext("Others have replied, so only a manager can delete this thread."))
    title = str(gone.thread and gone.thread.title)
    events.log(actor, Event.Verb.DELETED, gone.folder, noun="note", subject=title)
    if gone.is_first:
        gone.folder.events.filter(url__startswith=reverse("thread", args=[gone.pk])).update(url="")
    which = Q(thread=gone) if gone.is_first else Q(pk=gone.pk)
    trash.discard(actor, Note.objects.filter(which), "note", title, gone.folder)
    return gone


@events.changing()
def moderate(actor: User, thread_id: int, **flags: bool) -> Note:
    """Set `is_pinned` or `is_locked`."""
    first = first_note(actor, thread_id, Action.MANAGE)
    Note.objects.filter(pk=first.pk).update(**flags)
    return note(actor, first.pk)


def _unread[Row](user: User, found: QuerySet[Note, Row]) -> QuerySet[Note, Row]:
    visit = ThreadVisit.objects.filter(thread=OuterRef("thread"), user=user).values("last_note")
    return found.filter(pk__gt=Coalesce(Subquery(visit), 0)).exclude(created_by=user)


def _require_unlocked(inside: Note) -> None:
    if inside.thread and inside.thread.is_locked and not policy.may(inside.folder, Action.MANAGE):
        raise Forbidden(gettext("A manager has locked this thread."))


def _post(new: Note, actor: User) -> Note:
    check(new)
    new.save()
    new.thread = new.thread or new
    _save(new)
    _log(actor, Event.Verb.POSTED, new)
    return new


def _save(changed: Note) -> None:
    changed.search_text = searchable(changed.title, changed.text)
    changed.save()
    changed.warnings = mentions.update(changed)


def _log(actor: User, verb: Event.Verb, about: Note, noun: str = "") -> None:
    title = str(about.thread and about.thread.title)
    events.log(actor, verb, about.folder, noun=noun, subject=title, url=about.get_absolute_url())
