from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext, ngettext_lazy
from django.views.decorators.http import require_POST

from accounts.web import SignedIn
from catalog import duplicates
from catalog.models import Pair
from core.errors import Refused
from core.web import back, parse_id, posted_ids
from exchange import reviewing
from folders import doubles, policy

PAGE_SIZE = 50
_DONE = {
    "merged": ngettext_lazy("%(count)s pair merged.", "%(count)s pairs merged.", "count"),
    "apart": ngettext_lazy(
        "%(count)s pair marked as different works.",
        "%(count)s pairs marked as different works.",
        "count",
    ),
    "doubtful": ngettext_lazy("%(count)s pair undone.", "%(count)s pairs undone.", "count"),
}


def catalogue(request: SignedIn) -> HttpResponse:
    """Decide on duplicates."""
    if request.method == "POST":
        state = request.POST.get("state", "")
        return _done(
            request, reviewing.decide(request.user, posted_ids(request, "pairs"), state), state
        )
    state = request.GET["state"] if request.GET.get("state") in Pair.State.values else "doubtful"
    page = Paginator(reviewing.pairs(request.user, state), PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    rows = [(pair.pk, pair.first, pair.second) for pair in page]
    context = {"page": page, "rows": rows, "state": state, "backlog": duplicates.backlog()}
    return render(request, "exchange/catalogue_duplicates.html", context)


@require_POST
def separate(request: SignedIn, record_id: int) -> HttpResponse:
    """Part a record from its work."""
    reviewing.separate(request.user, record_id)
    return back(request, gettext("The record is a work of its own again."))


def folder(request: SignedIn, folder_id: int) -> HttpResponse:
    if "undo" in request.POST:
        doubles.undo(request.user, folder_id, parse_id(request.POST["undo"]))
        return _done(request, 1, "doubtful")
    if request.method == "POST":
        ticked = (text.partition("-") for text in request.POST.getlist("pairs"))
        pairs = [(parse_id(first), parse_id(second)) for first, _, second in ticked]
        merge = request.POST.get("state") == "merged"
        if not (count := len(doubles.decide(request.user, folder_id, pairs, merge=merge))):
            raise Refused(gettext("Tick some pairs first."))
        return _done(request, count, "merged" if merge else "apart")
    shown = policy.folder(request.user, folder_id)
    page = Paginator(doubles.suspects(shown), PAGE_SIZE).get_page(request.GET.get("page"))
    rows = [
        (f"{first.pk}-{second.pk}", first.displayed_record, second.displayed_record)
        for first, second in page
    ]
    context = {
        "folder": shown,
        "page": page,
        "rows": rows,
        "decided": doubles.decided(shown)[:PAGE_SIZE],
    }
    return render(request, "exchange/folder_duplicates.html", context)


def _done(request: SignedIn, count: int, state: str) -> HttpResponse:
    return back(request, _DONE[state] % {"count": count})
