"""The outbox. Mail is stored in the sender's transaction and leaves through a job."""

import smtplib
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from email.policy import Policy
from typing import Any, Self

from django.conf import settings
from django.core.mail import EmailMultiAlternatives
from django.db import transaction
from django.db.models import Max
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext, gettext_noop

from core import clock, jobs
from core.models import Job, Mail

KEPT_FOR = timedelta(days=30)
WAITS_FOR = timedelta(days=7)
MIN_RETRY_DELAY = timedelta(seconds=5)
MAX_RETRY_DELAY = timedelta(minutes=15)


@dataclass(frozen=True)
class Letter:
    subject: str
    text: str
    html: str = ""
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Composed:
    recipient: str
    letter: Letter
    on_sent: Callable[[], None] = lambda: None


@dataclass(frozen=True)
class Composer:
    """Writes a letter at the moment it is sent, so that it shows only what may be seen by then."""

    name: str
    kind: str
    write: Callable[..., Composed | None]

    def post(self, recipient: str, *ids: int) -> None:
        """Do nothing if the same letter is still waiting. The caller holds a lock."""
        content = {"composer": self.name, "ids": ids}
        if not Mail.objects.filter(state=Mail.State.WAITING, content=content).exists():
            _store(recipient, self.kind, content)


_composers: dict[str, Composer] = {}


def composer(
    name: str, kind: str = gettext_noop("Notification")
) -> Callable[[Callable[..., Composed | None]], Composer]:
    """Register a function of ids that returns None when there is nothing to send any more.

    Admins see the kind beside the recipient, so it must not tell, say, who reviews.
    """

    def register(write: Callable[..., Composed | None]) -> Composer:
        _composers[name] = Composer(name, kind, write)
        return _composers[name]

    return register


def can_send() -> bool:
    return bool(settings.SMTP_HOST)


def compose(template: str, **context: Any) -> Letter:
    """Render `mail/<template>.txt`, whose first line is the subject."""
    subject, _, text = render_to_string(f"mail/{template}.txt", context).strip().partition("\n")
    return Letter(subject, text.strip() + "\n")


def post(recipient: str, kind: str, letter: Letter) -> None:
    _store(recipient, kind, asdict(letter))


@transaction.atomic
def _store(recipient: str, kind: str, content: dict[str, Any]) -> None:
    mail = Mail.objects.create(recipient=recipient, kind=kind, content=content)
    if can_send():
        deliver.enqueue(mail.pk)


@jobs.task("mail.deliver", jobs.MAIL)
def deliver(mail_id: int) -> None:
    waiting = Mail.objects.filter(pk=mail_id, state=Mail.State.WAITING)
    if not (can_send() and (mail := waiting.first())):
        return
    composed = (
        _composers[mail.content["composer"]].write(*mail.content["ids"])
        if "ids" in mail.content
        else Composed(mail.recipient, Letter(**mail.content))
    )
    if composed is None:
        mail.delete()
        return
    jobs.pause()  # If writing it outlasted the lease, another worker has the job now.
    try:
        _hand_over(composed.recipient, composed.letter)
    except OSError as error:
        # A server's reply can quote the message, so only its code is kept.
        code = _reply_code(error)
        is_message_error = isinstance(error, smtplib.SMTPRecipientsRefused | smtplib.SMTPDataError)
        if code >= 500 and is_message_error:
            reason = gettext("The mail server rejected it with code %(code)s.") % {"code": code}
            waiting.update(state=Mail.State.REJECTED, error=reason, content={})
            return
        reason = (
            gettext("The mail server answered with code %(code)s.") % {"code": code}
            if code
            else gettext("The mail server could not be reached: %(error).250s") % {"error": error}
        )
        delay = _get_retry_delay(mail.created_at)
        if is_message_error:
            waiting.update(error=reason)
        elif _postpone_outbox(reason):
            delay *= 2  # The others go first, in case this message caused the failure.
        raise jobs.Later(timezone.now() + delay) from error
    with transaction.atomic():
        waiting.update(state=Mail.State.SENT, error="", content={})
        composed.on_sent()


def _get_retry_delay(created_at: datetime) -> timedelta:
    return min(max((timezone.now() - created_at) / 2, MIN_RETRY_DELAY), MAX_RETRY_DELAY)


@transaction.atomic
def _postpone_outbox(reason: str) -> int:
    """After a server failure, spare every other message its own timeout. Returns their count."""
    waiting = Mail.objects.filter(state=Mail.State.WAITING)
    waiting.exclude(error=reason).update(error=reason)
    newest_at = waiting.aggregate(at=Max("created_at", default=timezone.now()))["at"]
    retry_at = timezone.now() + _get_retry_delay(newest_at)
    queued_jobs = deliver.get_jobs().filter(state=Job.State.QUEUED, run_at__lt=retry_at)
    return queued_jobs.update(run_at=retry_at, sent_at=None)


def tidy() -> None:
    """Expire stale mail, forget old mail, and send what waited for a server to be set."""
    now = timezone.now()
    Mail.objects.filter(created_at__gt=now + clock.MAX_CLOCK_SKEW).update(created_at=now)
    waiting = Mail.objects.filter(state=Mail.State.WAITING)
    waiting.filter(created_at__lt=now - WAITS_FOR).update(state=Mail.State.EXPIRED, content={})
    Mail.objects.filter(created_at__lt=now - KEPT_FOR).delete()
    if can_send():
        for mail_id in waiting.values_list("pk", flat=True):
            deliver.enqueue(mail_id)


class _Unfolded(str):
    """A header on one line. Folding encodes a long URL, which mail services then miss."""

    name: str

    def __new__(cls, name: str, value: str) -> Self:
        header = super().__new__(cls, value)
        header.name = name
        return header

    def fold(self, *, policy: Policy) -> str:
        return f"{self.name}: {self}{policy.linesep}"


def _hand_over(recipient: str, letter: Letter) -> None:
    subject = " ".join(letter.subject.split())
    headers: dict[str, str] = {
        name: _Unfolded(name, value) for name, value in letter.headers.items()
    }
    message = EmailMultiAlternatives(subject, letter.text, to=[recipient], headers=headers)
    if letter.html:
        message.attach_alternative(letter.html, "text/html")
    message.send()


def _reply_code(error: OSError) -> int:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return min(code for code, _ in error.recipients.values())
    return error.smtp_code if isinstance(error, smtplib.SMTPResponseException) else 0
