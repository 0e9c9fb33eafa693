from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from allauth.account.utils import perform_login
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext, ngettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts.address_lists import parse_address_list
from accounts.forms import OneTimeLinkForm
from accounts.models import OneTimeLink, Registration, User
from accounts.services import is_address_in_use
from accounts.web import SignedIn
from communities import invitation_links, invitations, membership
from communities.models import Invitation
from core import mail
from core.errors import Refused
from core.templatetags.translating import word
from core.web import back, posted_ids, refusals_on
from folders.policy import Action

MAX_LISTED_ENTRIES = 10


@require_POST
def send_invitations(request: SignedIn, folder_id: int) -> HttpResponse:
    membership.shared_root(request.user, folder_id, Action.MANAGE)
    address_list = parse_address_list(request.POST.get("emails", ""))
    invitees: list[dict[str, Any]] = [
        *({"user": user_id} for user_id in set(posted_ids(request, "user")) - {0}),
        *({"email": address} for address in address_list.addresses),
    ]
    if not invitees:
        raise Refused(gettext("Choose a person, or give an e-mail address."))
    if len(invitees) > invitations.MAX_OPEN:
        raise Refused(
            gettext("You can invite at most %(max_count)s people at once.")
            % {"max_count": invitations.MAX_OPEN}
        )
    role = request.POST.get("role", "")
    created: list[Invitation] = []
    renewed: list[Invitation] = []
    problems = []
    # One transaction for each invitee, so that a long list does not block other writers.
    for index, invitee in enumerate(invitees):
        try:
            invitation, is_new = invitations.invite(request.user, folder_id, role=role, **invitee)
            (created if is_new else renewed).append(invitation)
        except invitations.NotInvitable as error:
            problems.append(str(error))
        except Refused as error:
            if not index:
                raise
            message = gettext("%(reason)s Not invited: %(entries)s.")
            remaining = [entry["email"] for entry in invitees[index:] if "email" in entry]
            messages.error(
                request, message % {"reason": error, "entries": _join_entries(remaining)}
            )
            break
    _report_invitations(request, created, renewed)
    if problems:
        messages.warning(request, _join_entries(problems, separator=" "))
    if ignored := [f"“{entry[:60]}”" for entry in address_list.ignored_entries]:
        message = gettext("No e-mail address was found in %(entries)s.")
        messages.warning(request, message % {"entries": _join_entries(ignored)})
    return back(request)


@require_POST
def resend_invitation(request: SignedIn, invitation_id: int) -> HttpResponse:
    invitation = invitations.resend_invitation(request.user, invitation_id)
    if mail.can_send() and not invitation.accepted_by_id:
        message = gettext("The invitation to %(invitee)s is renewed and sent again.")
    else:
        message = gettext("The invitation to %(invitee)s is renewed.")
    return back(request, message % {"invitee": invitation.invitee})


@never_cache
@require_POST
def create_invitation_link(request: SignedIn, invitation_id: int) -> HttpResponse:
    invitation, url = invitations.create_link_for_admin(request.user, invitation_id)
    context = {"invitation": invitation, "url": url}
    return render(request, "communities/invitation_link_created.html", context)


@require_POST
def accept_invitation(request: SignedIn, invitation_id: int) -> HttpResponse:
    return redirect(invitations.accept(request.user, invitation_id))


@require_POST
def withdraw_invitation(request: SignedIn, invitation_id: int) -> HttpResponse:
    is_invitee = invitations.received(request.user).filter(pk=invitation_id).exists()
    invitation = invitations.withdraw(request.user, invitation_id)
    if is_invitee:
        message = gettext("You have declined the invitation to “%(group)s”.")
    else:
        message = gettext("The invitation to %(invitee)s is revoked.")
    return back(request, message % {"group": invitation.root, "invitee": invitation.invitee})


@never_cache
@login_not_required
def open_invitation_link(request: HttpRequest, secret: str) -> HttpResponse:
    if not (invitation := invitation_links.find_invitation(secret)):
        return render(request, "communities/invitation_link_invalid.html", status=404)
    context: dict[str, Any] = {"invitation": invitation}
    if isinstance(request.user, User):
        context["can_accept"] = invitations.received(request.user).filter(pk=invitation.pk).exists()
    elif is_address_in_use(invitation.email):
        context["has_account"] = True
    else:
        access = invitation_links.get_signup_access(invitation)
        link = OneTimeLink(purpose=OneTimeLink.Purpose.INVITATION, email=invitation.email)
        form = OneTimeLinkForm(link, request.POST or None)
        if access.is_allowed and form.is_valid():
            with refusals_on(form):
                profile = {key: value for key, value in form.cleaned_data.items() if key != "email"}
                user = invitation_links.register_invitee(secret, **profile)
                folder_url = invitation.root.get_absolute_url()
                response: HttpResponse = perform_login(request, user, redirect_url=folder_url)
                return response
        domains = ", ".join(Registration.current().domain_list)
        context |= {"access": access, "form": form, "domains": domains}
    return render(request, "communities/invitation_link.html", context)


def _report_invitations(
    request: SignedIn, created: list[Invitation], renewed: list[Invitation]
) -> None:
    if count := len(created):
        if mail.can_send():
            message = ngettext(
                "%(count)s invitation sent: %(invitees)s.",
                "%(count)s invitations sent: %(invitees)s.",
                count,
            )
        else:
            message = ngettext(
                "%(count)s invitation saved: %(invitees)s.",
                "%(count)s invitations saved: %(invitees)s.",
                count,
            )
        invitees = _join_entries([invitation.invitee for invitation in created])
        messages.success(request, message % {"count": count, "invitees": invitees})
    if renewed:
        message = gettext("Already invited: %(invitees)s. Renewed for 14 days, as a %(role)s.")
        invitees = _join_entries([invitation.invitee for invitation in renewed])
        messages.info(request, message % {"invitees": invitees, "role": word(renewed[0].role)})
    invitees_by_advice = defaultdict(list)
    for invitation in created + renewed:
        if advice := invitation_links.get_inviter_advice(invitation):
            invitees_by_advice[advice].append(invitation.invitee)
    for advice, names in invitees_by_advice.items():
        messages.warning(request, f"{_join_entries(names)}: {advice}")


def _join_entries(entries: Sequence[str], separator: str = ", ") -> str:
    text = separator.join(entries[:MAX_LISTED_ENTRIES])
    if (omitted_count := len(entries) - MAX_LISTED_ENTRIES) > 0:
        return gettext("%(entries)s and %(count)s more") % {"entries": text, "count": omitted_count}
    return text
