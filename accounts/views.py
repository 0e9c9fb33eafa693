"""A person's own account."""

from allauth.account.utils import perform_login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts import credentials, services
from accounts.forms import OneTimeLinkForm, ProfileForm
from accounts.models import OneTimeLink, User
from accounts.web import SignedIn
from core.web import back, refusals_on


@never_cache
@login_not_required
def one_time_link(request: HttpRequest, secret: str) -> HttpResponse:
    link = credentials.find_link(secret)
    if link is None:
        return render(request, "accounts/link_spent.html", status=404)
    form = OneTimeLinkForm(link, request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            user = services.redeem(link, **form.cleaned_data)
            first = link.purpose == OneTimeLink.Purpose.FIRST_ADMIN
            page = reverse("welcome" if first else "home")
            response: HttpResponse = perform_login(request, user, redirect_url=page)
            return response
    return render(request, "accounts/one_time_link.html", {"form": form, "link": link})


@login_not_required
def awaiting_approval(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/awaiting_approval.html")


def profile(request: SignedIn) -> HttpResponse:
    # A copy, so that rejected input does not show in the rest of the page.
    form = ProfileForm(request.POST or None, instance=User.objects.get(pk=request.user.pk))
    if form.is_valid():
        services.update_profile(request.user, **form.cleaned_data)
        return back(request, gettext("Your profile is saved."))
    return render(request, "accounts/profile.html", {"form": form})


@never_cache
def tokens(request: SignedIn) -> HttpResponse:
    secret = None
    if request.method == "POST":
        _, secret = credentials.create_token(request.user, request.POST.get("name", ""))
    context = {"tokens": request.user.tokens.order_by("-pk"), "secret": secret}
    return render(request, "accounts/tokens.html", context)


@require_POST
def revoke_token(request: SignedIn, token_id: int) -> HttpResponse:
    credentials.revoke_token(request.user, token_id)
    return back(request, gettext("The token no longer works."))
