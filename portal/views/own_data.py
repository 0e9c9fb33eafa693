from django.contrib import messages
from django.contrib.auth import logout
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext

from accounts.web import SignedIn
from communities import membership
from exchange.models import BibLink
from folders import policy
from mining import own_searches
from portal import takeout
from portal.account_deletion import delete_account


def export_folder(request: SignedIn, folder_id: int) -> HttpResponseBase:
    return takeout.of_folder(request.user, folder_id)


def export_account(request: SignedIn) -> HttpResponseBase:
    return takeout.of_account(request.user)


def own_data(request: SignedIn) -> HttpResponse:
    if request.method == "POST":
        delete_account(request.user, request.POST.get("email", ""))
        logout(request)
        messages.success(request, gettext("Your account is deleted."))
        return redirect("account_login")
    roots = policy.folders(request.user).filter(parent=None, home_of=None)
    context = {
        "logs_searches": own_searches.is_logged(request.user),
        "has_opted_out": own_searches.has_opted_out(request.user),
        "shared_bib_links": BibLink.objects.filter(
            user=request.user, folder__in=policy.folders(request.user).exclude(kind="private")
        ).select_related("folder"),
        "going": [root for root in roots if membership.is_last_member(request.user, root)],
        "orphaned": [
            root
            for root in roots
            if membership.is_last_manager(request.user, root)
            and not membership.is_last_member(request.user, root)
        ],
    }
    return render(request, "portal/own_data.html", context)
