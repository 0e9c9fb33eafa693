from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from accounts.web import SignedIn
from activity import awareness, subscriptions
from activity.forms import SubscriptionForm
from activity.models import Subscription
from core.web import back, parse_id
from folders import policy


def history(request: SignedIn, folder_id: int) -> HttpResponse:
    folder = policy.folder(request.user, folder_id)
    page = Paginator(awareness.history(request.user, folder), 50).get_page(request.GET.get("page"))
    return render(request, "activity/history.html", {"folder": folder, "page": page})


@require_POST
def catch_up(request: SignedIn, folder_id: int) -> HttpResponse:
    awareness.catch_up(request.user, folder_id, parse_id(request.POST.get("event")) or None)
    return back(request)


def report_settings(request: SignedIn) -> HttpResponse:
    current = subscriptions.of(request.user)
    initial = {**vars(current), "time_zone": request.user.time_zone}
    form = SubscriptionForm(request.POST or None, initial=initial)
    if form.is_valid():
        subscriptions.change(request.user, **form.cleaned_data)
        return back(request, gettext("Your report settings are saved."))
    return render(request, "activity/report_settings.html", {"form": form, "current": current})


@csrf_exempt  # Mail programs post here by themselves (RFC 8058); the signed key is the proof.
@login_not_required
def unsubscribe(request: HttpRequest, key: str) -> HttpResponse:
    user = subscriptions.holder_of(key)
    if request.method == "POST":
        subscriptions.change(user, Subscription.Frequency.NEVER)
    return render(request, "activity/unsubscribe.html", {"is_done": request.method == "POST"})
