"""Users propose archives. The portal asks no proposed address anything until an admin does."""

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext, gettext_noop

from accounts.models import User
from accounts.services import mail_admins, require_admin
from core import mail
from core.errors import Refused
from core.validation import check, tidy
from harvest.addresses import base_url, redact_url
from harvest.models import Proposal, Source

MAX_OPEN = 20


def visible(user: User) -> QuerySet[Proposal]:
    found = Proposal.objects.select_related("proposed_by").order_by("pk")
    return found if user.is_admin else found.filter(proposed_by=user)


@transaction.atomic
def propose(actor: User, url: str, reason: str = "") -> Proposal:
    if Proposal.objects.filter(proposed_by=actor).count() >= MAX_OPEN:
        raise Refused(
            gettext("You have %(max_open)s open proposals. Wait for an admin to answer some.")
            % {"max_open": MAX_OPEN}
        )
    proposal = Proposal(url=redact_url(base_url(url)), reason=tidy(reason), proposed_by=actor)
    check(proposal)
    if Proposal.objects.filter(proposed_by=actor, url=proposal.url).exists():
        raise Refused(gettext("You have proposed this archive already. An admin will answer."))
    proposal.save()
    mail_admins(
        gettext_noop("Archive proposed"), mail.compose("archive_proposed", proposal=proposal)
    )
    return proposal


@transaction.atomic
def decline(actor: User, proposal_id: int) -> None:
    """An admin declines, or the proposer takes it back."""
    proposal = get_object_or_404(visible(actor), pk=proposal_id)
    if proposal.proposed_by != actor:
        require_admin(actor)
        _answer(proposal, None)
    proposal.delete()


def grant(source: Source) -> None:
    for proposal in Proposal.objects.filter(url=source.redacted_url):
        _answer(proposal, source)
        proposal.delete()


def _answer(proposal: Proposal, source: Source | None) -> None:
    letter = mail.compose("proposal_answered", proposal=proposal, source=source)
    mail.post(proposal.proposed_by.email, gettext_noop("Proposal answered"), letter)
