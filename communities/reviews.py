"""Peer review. Until a report is released, only its reviewer and the managers know of it."""

from collections.abc import Collection
from functools import partial
from random import SystemRandom

from django.db.models import Case, F, Q, QuerySet, When
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext

from accounts.models import User
from communities import notifications
from communities.models import Notification, Review
from core import mail
from core.errors import Conflict, Forbidden, Refused
from core.validation import check, revise, tidy
from folders import events, policy
from folders.models import Event, Folder, Item, Membership
from folders.policy import Action

FIRST_SUBMITTED_VERSION = 2  # The empty request is version 1.


def visible(user: User) -> QuerySet[Review]:
    """Each with `is_insider`: whether the user may know its reviewer and instructions anyway."""
    managed = Membership.objects.filter(user=user, role=Membership.Role.MANAGER).values("root")
    insider = (Q(root__in=managed) | Q(reviewer=user)) & Q(root=F("item__folder__root"))
    found = Review.objects.filter(insider | Q(is_released=True), item__in=policy.items(user))
    found = found.select_related("reviewer", "item__record")
    return found.annotate(is_insider=Case(When(insider, then=True), default=False)).order_by("pk")


def shown_reviewer(review: Review) -> User | None:
    return review.reviewer if review.is_insider or not review.is_anonymous else None  # type: ignore[attr-defined]


def eligible(item: Item) -> QuerySet[User]:
    roles = Membership.objects.filter(root=item.folder.root_id, role__in=Action.CONTRIBUTE.value)
    able = policy.readers(item.folder).filter(pk__in=roles.values("user"), is_active=True)
    return able.order_by("full_name")


def get_candidates(item: Item) -> QuerySet[User]:
    """Who can still be asked. Omitting another group's reviewers would identify them."""
    asked = item.reviews.filter(root=item.folder.root_id, reviewer__isnull=False)
    return eligible(item).exclude(pk__in=asked.values("reviewer"))


@events.changing()
def ask(
    actor: User, item_id: int, reviewers: Collection[int], instructions: str = ""
) -> list[User]:
    """Return the reviewers who had not been asked before."""
    item = policy.item(actor, item_id, Action.MANAGE)
    if not item.folder.is_shared:
        raise Refused(gettext("Only items in community and project folders can be reviewed."))
    people = eligible(item).filter(pk__in=reviewers)
    if not reviewers or len(people) != len(set(reviewers)):
        raise Refused(gettext("Choose reviewers among those who can contribute to this folder."))
    new_reviewers = list(people.filter(pk__in=get_candidates(item).values("pk")))
    # Readers see review ids and their order, which must not follow the reviewers' names or ids.
    for person in SystemRandom().sample(new_reviewers, len(new_reviewers)):
        review = Review(
            item=item, root_id=item.folder.root_id, reviewer=person, instructions=tidy(instructions)
        )
        check(review)
        review.save()
        request_letter.post(person.email, review.pk, person.pk)
    return new_reviewers


@events.changing()
def submit(actor: User, review_id: int, text: str, version: int) -> Review:
    review = _load(actor, review_id, Action.CONTRIBUTE)
    if review.reviewer_id != actor.pk:
        raise Forbidden(gettext("Only its reviewer can write this report."))
    if review.is_released:
        raise Refused(gettext("This report is released, and so can no longer change."))
    if not tidy(text):
        raise Refused(gettext("The report is empty."))
    is_first = not review.text
    if revise(review, version, text=text):
        review.save()
    managers = Membership.objects.filter(root=review.root_id, role=Membership.Role.MANAGER)
    for manager in managers.exclude(user=actor) if is_first else []:
        submission_letter.post(manager.user.email, review.pk, manager.user_id)
    return review


@events.changing()
def release(
    actor: User, review_id: int, *, anonymous: bool = True, version: int = FIRST_SUBMITTED_VERSION
) -> Review:
    """`version` is the one that the actor read. The default fits a report that was never edited."""
    review = _load(actor, review_id, Action.MANAGE)
    if review.state != "submitted":
        raise Refused(
            gettext("Only a report that is submitted, and not yet released, can be released.")
        )
    if version != review.version:
        raise Conflict(
            gettext(
                "The reviewer has changed the report, so it was not released. "
                "Read its current version, and then release that."
            )
        )
    review.is_released, review.is_anonymous = True, anonymous
    review.save()
    item = review.item
    events.log(actor, Event.Verb.RELEASED, item.folder, item, url=review.get_absolute_url())
    return review


@events.changing()
def cancel(actor: User, review_id: int) -> Review:
    """A manager withdraws a request, or its reviewer declines it."""
    review = _load(actor, review_id, Action.READ)
    if review.reviewer_id != actor.pk:
        policy.require(review.item.folder, Action.MANAGE)
    if review.text:
        raise Refused(gettext("A report that is written stays."))
    item = review.item
    root = Folder.objects.get(pk=item.folder.root_id or 0)
    if review.reviewer == actor:
        notifications.notify_managers(Notification.Kind.REVIEW_DECLINED, root, actor, item)
    elif review.reviewer:
        kind = Notification.Kind.REVIEW_WITHDRAWN
        notifications.notify_user(review.reviewer, kind, root, actor, item=item)
    review.delete()
    return review


def decline_open_requests(reviewer: User, root: Folder) -> None:
    """For a reviewer who can no longer contribute to `root`. The caller holds the folder lock."""
    requests = Review.objects.filter(root=root, reviewer=reviewer, text="")
    for review in requests.select_related("item"):
        kind = Notification.Kind.REVIEW_DECLINED
        notifications.notify_managers(kind, root, reviewer, review.item)
    requests.delete()


def _load(actor: User, review_id: int, action: Action) -> Review:
    review = get_object_or_404(visible(actor), pk=review_id)
    review.item = policy.item(actor, review.item_id, action)
    return review


def _letter(template: str, review_id: int, user_id: int) -> mail.Composed | None:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if user and (review := visible(user).filter(pk=review_id, is_released=False).first()):
        return mail.Composed(user.email, mail.compose(template, review=review))
    return None


request_letter = mail.composer("review request")(partial(_letter, "review_request"))
submission_letter = mail.composer("review submitted")(partial(_letter, "review_submitted"))
