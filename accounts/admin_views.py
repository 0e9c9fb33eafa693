"""The admins' pages for accounts and the outbox."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext, gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts import audit, services
from accounts.forms import InvitationForm, RegistrationForm
from accounts.models import Registration, User
from accounts.web import SignedIn
from core import mail
from core.errors import Refused
from core.models import Mail
from core.web import back, typed

NOTIFICATION_KIND = "Notification"  # The default kind of `mail.composer`.

# By action: the field, its new value, the message, and the message if it had that value already.
STANDING_CHANGES = {
    "promote": (
        "is_admin",
        True,
        gettext_lazy("%(user)s is now an admin."),
        gettext_lazy("%(user)s is already an admin."),
    ),
    "demote": (
        "is_admin",
        False,
        gettext_lazy("%(user)s is no longer an admin."),
        gettext_lazy("%(user)s is not an admin."),
    ),
    "suspend": (
        "is_active",
        False,
        gettext_lazy("%(user)s is suspended. Their sessions and API tokens are revoked."),
        gettext_lazy("%(user)s is already suspended."),
    ),
    "reinstate": (
        "is_active",
        True,
        gettext_lazy("%(user)s can sign in again."),
        gettext_lazy("%(user)s is not suspended."),
    ),
}


def people(request: SignedIn) -> HttpResponse:
    found = services.people(request.user)
    if text := typed(request, "name"):
        found = found.filter(Q(full_name__icontains=text) | Q(email__icontains=text))
    page = Paginator(found, 50).get_page(request.GET.get("page"))
    return render(request, "accounts/people.html", {"page": page, "name": text})


@require_POST
def decide(request: SignedIn, user_id: int) -> HttpResponse:
    user = get_object_or_404(services.people(request.user), pk=user_id)
    action = request.POST.get("action", "")
    if action == "decline":
        if user.is_approved:
            raise Refused(gettext("%(user)s is already approved.") % {"user": user})
        services.decline(request.user, user_id)
        return back(request, gettext("The request is declined and the account deleted."))
    if action == "approve":
        return _approve_account(request, user)
    if action not in STANDING_CHANGES:
        raise Http404
    field_name, value, message, unchanged_message = STANDING_CHANGES[action]
    if getattr(user, field_name) == value:
        messages.info(request, unchanged_message % {"user": user})
        return back(request)
    services.set_standing(request.user, user_id, **{field_name: value})
    return back(request, message % {"user": user})


def _approve_account(request: SignedIn, user: User) -> HttpResponse:
    is_confirmed = user.is_confirmed  # type: ignore[attr-defined]
    if user.is_approved and (is_confirmed or mail.can_send()):
        messages.info(request, gettext("%(user)s is already approved.") % {"user": user})
        return back(request)
    services.approve(request.user, user.pk)
    if not mail.can_send():
        message = gettext("%(user)s is approved. This portal sends no e-mail, so tell them.")
    elif not is_confirmed:
        message = gettext("%(user)s is approved, and can sign in after confirming their address.")
    else:
        message = gettext("%(user)s is approved.")
    return back(request, message % {"user": user})


@never_cache
def registration(request: SignedIn) -> HttpResponse:
    invitations = services.invitations(request.user)
    inviting = "email" in request.POST
    policy = RegistrationForm(
        None if inviting else request.POST or None, instance=Registration.current()
    )
    invitation = InvitationForm(request.POST if inviting else None)
    link = None
    is_replacement = False
    if policy.is_valid():
        saved = policy.save()
        audit.describe(
            gettext("Set registration to %(mode)s, and two-factor to %(two_factor)s")
            % {"mode": saved.mode, "two_factor": saved.two_factor}
        )
        return back(request, gettext("The registration policy is saved."))
    if invitation.is_valid():
        email = invitation.cleaned_data["email"]
        is_replacement = invitations.filter(email=email).exists()
        link = services.invite(request.user, email)
        invitation = InvitationForm()
    context = {
        "policy": policy,
        "invitation": invitation,
        "link": link,
        "is_replacement": is_replacement,
        "invitations": invitations,
    }
    return render(request, "accounts/registration.html", context)


@require_POST
def revoke_invitation(request: SignedIn, link_id: int) -> HttpResponse:
    get_object_or_404(services.invitations(request.user), pk=link_id).delete()
    return back(request, gettext("The invitation no longer works."))


def outbox(request: SignedIn) -> HttpResponse:
    services.require_admin(request.user)
    # A notification's recipient, time or position in the list could identify a reviewer.
    is_notification = Q(kind=NOTIFICATION_KIND)
    columns = "recipient", "kind", "state", "error", "created_at"  # Never the content.
    rows = Mail.objects.exclude(is_notification).order_by("-pk").values(*columns)
    totals = Mail.objects.filter(is_notification).values("state", "error")
    context = {
        "page": Paginator(rows, 50).get_page(request.GET.get("page")),
        "notification_totals": totals.annotate(count=Count("pk")).order_by("state", "error"),
    }
    return render(request, "accounts/outbox.html", context)


def admin_log(request: SignedIn) -> HttpResponse:
    page = Paginator(services.admin_log(request.user), 50).get_page(request.GET.get("page"))
    return render(request, "accounts/admin_log.html", {"page": page})
