"""Getting in touch. Nobody learns an address until the person asked has agreed."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext

from accounts.models import User
from core import mail
from core.errors import Refused
from core.validation import check, tidy
from folders import policy
from recommend.models import Contact

MAX_UNANSWERED = 20
UNANSWERED_WINDOW = timedelta(days=30)


def involving(user: User) -> QuerySet[Contact]:
    """A sender is not told of a refusal: to them it stays unanswered."""
    own = Contact.objects.filter(Q(sender=user) | Q(recipient=user))
    return own.select_related("sender", "recipient").order_by("-pk")


def between(user: User, other: User) -> Contact | None:
    """The accepted request, or else the open one. One that `user` declined does not count."""
    if user == other:
        return None
    requests = involving(user).filter(Q(sender=other) | Q(recipient=other))
    requests = requests.exclude(recipient=user, is_accepted=False)
    return requests.filter(is_accepted=True).first() or requests.first()


@transaction.atomic
def ask(actor: User, user_id: int, message: str = "") -> tuple[Contact, bool]:
    """Return the request between the two users, and whether this call sent it."""
    person = get_object_or_404(policy.people(actor), pk=user_id)
    if person == actor or not person.is_active:
        raise Refused(gettext("This account cannot be contacted."))
    if existing := between(actor, person):
        return existing, False
    recent = Contact.objects.filter(sender=actor, sent_at__gt=timezone.now() - UNANSWERED_WINDOW)
    if recent.exclude(is_accepted=True).count() >= MAX_UNANSWERED:
        raise Refused(
            gettext("You have %(count)s unanswered requests from the last %(days)s days, the most.")
            % {"count": MAX_UNANSWERED, "days": UNANSWERED_WINDOW.days}
        )
    contact, is_created = Contact.objects.get_or_create(sender=actor, recipient=person)
    if is_created:
        contact.message = tidy(message)
        check(contact)
        contact.save()
        letter.post(person.email, contact.pk, person.pk)
    return contact, is_created


@transaction.atomic
def answer(actor: User, contact_id: int, *, accept: bool) -> Contact:
    contact = get_object_or_404(involving(actor), pk=contact_id, recipient=actor)
    if accept and not contact.is_accepted:
        letter.post(contact.sender.email, contact.pk, contact.sender_id)
    contact.is_accepted = accept
    contact.save()
    return contact


@mail.composer("contact")
def letter(contact_id: int, user_id: int) -> mail.Composed | None:
    if not (contact := Contact.objects.filter(pk=contact_id).first()):
        return None
    if user_id == contact.recipient_id:
        return mail.Composed(
            contact.recipient.email, mail.compose("contact_asked", contact=contact)
        )
    accepted = mail.compose("contact_accepted", contact=contact)
    return mail.Composed(contact.sender.email, accepted) if contact.is_accepted else None
