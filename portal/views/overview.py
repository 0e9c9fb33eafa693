from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts.models import User
from accounts.services import require_admin
from accounts.web import SignedIn
from activity import awareness
from catalog import store
from catalog.selectors import archives as live_archives
from communities import forums, invitations, membership, notifications, reviews
from exchange import publishing
from folders import policy, tree
from harvest.presets import PRESETS
from portal.sample import library
from recommend import contacts

FEED_LENGTH = 20


@never_cache
@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        store.latest_change()
    except DatabaseError:
        return HttpResponse("The database does not answer.\n", "text/plain", 503)
    return HttpResponse("ok\n", "text/plain")


def home(request: SignedIn) -> HttpResponse:
    archives = list(live_archives().order_by("-record_count"))
    recent = policy.items(request.user).filter(created_by=request.user).order_by("-pk")
    context = {
        "archives": archives,
        "record_count": sum(archive.record_count for archive in archives),
        "home": tree.home(request.user),
        "latest": recent.exclude(record=None).select_related("folder").first(),
        "contacts": contacts.involving(request.user).filter(
            recipient=request.user, is_accepted=None
        ),
        "feed": awareness.feed(request.user)[:FEED_LENGTH],
        "invitations": invitations.received(request.user),
        "notifications": list(notifications.get_notifications(request.user)),
        "unread_mentions": forums.get_unread_mentions(request.user)[:FEED_LENGTH],
        "reviews": reviews.visible(request.user).filter(reviewer=request.user, text=""),
        "unmanaged": request.user.is_admin and membership.unmanaged(request.user).count(),
        "waiting": request.user.is_admin
        and User.objects.filter(is_approved=False, is_deleted=False).count(),
    }
    return render(request, "portal/home.html", context)


def person(request: SignedIn, user_id: int) -> HttpResponse:
    shown = get_object_or_404(policy.people(request.user), pk=user_id)
    context = {"person": shown, "published": publishing.published().filter(on_profile_of=shown)}
    contact = contacts.between(request.user, shown)
    return render(request, "portal/person.html", {**context, "contact": contact})


def welcome(request: SignedIn) -> HttpResponse:
    require_admin(request.user)
    return render(request, "portal/welcome.html", {"presets": PRESETS})


@require_POST
def load_sample(request: SignedIn) -> HttpResponse:
    require_admin(request.user)
    if not library.load():
        messages.info(request, gettext("The sample library is loaded already."))
    return redirect("home")


@require_POST
def remove_sample(request: SignedIn) -> HttpResponse:
    require_admin(request.user)
    if (kept_roots := library.remove()) is None:
        messages.info(request, gettext("No sample library is loaded."))
        return redirect("home")
    messages.success(request, gettext("The sample library is removed."))
    for root in kept_roots:
        message = gettext("The community “%(group)s” stays, because it holds real work.")
        messages.info(request, message % {"group": root})
    return redirect("home")
