from django.shortcuts import get_object_or_404

from accounts.models import User
from core.validation import check, revise, tidy
from folders import events, policy, trash
from folders.models import Annotation, Event
from folders.policy import Action
from search.sql import searchable


@events.changing()
def add(actor: User, item_id: int, text: str) -> Annotation:
    item = policy.item(actor, item_id, Action.CONTRIBUTE)
    annotation = Annotation(item=item, created_by=actor, text=tidy(text))
    check(annotation)
    _save(annotation)
    events.log(actor, Event.Verb.ANNOTATED, item.folder, item, url=annotation.get_absolute_url())
    return annotation


@events.changing()
def edit(actor: User, annotation_id: int, text: str, version: int) -> Annotation:
    annotation = _own(actor, annotation_id, or_manager=False)
    if revise(annotation, version, text=text):
        _save(annotation)
        item = annotation.item
        events.log(actor, Event.Verb.CHANGED, item.folder, item, noun="annotation")
    return annotation


@events.changing()
def delete(actor: User, annotation_id: int) -> None:
    item = _own(actor, annotation_id, or_manager=True).item
    events.log(actor, Event.Verb.DELETED, item.folder, item, noun="annotation")
    gone = item.annotations.filter(pk=annotation_id)
    trash.discard(actor, gone, "annotation", str(item), item.folder, item)


def _own(actor: User, annotation_id: int, *, or_manager: bool) -> Annotation:
    annotation = get_object_or_404(Annotation, pk=annotation_id)
    annotation.item = policy.item(actor, annotation.item_id)
    policy.require_author(actor, annotation.item.folder, annotation, or_manager=or_manager)
    return annotation


def _save(annotation: Annotation) -> None:
    annotation.search_text = searchable(annotation.text)
    annotation.save()
