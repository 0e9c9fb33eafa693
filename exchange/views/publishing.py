from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext, ngettext
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from accounts.web import SignedIn
from core.web import back
from exchange import alerts, feeds, oai_provider, public_records, publishing


@require_POST
def publish(request: SignedIn, folder_id: int) -> HttpResponse:
    if "stop" in request.POST:
        publishing.unpublish(request.user, folder_id)
        return back(request, gettext("The folder is no longer published."))
    publishing.publish(
        request.user,
        folder_id,
        **{name: name in request.POST for name in ("on_profile", "oai_set")},
    )
    return back(request, gettext("The folder is published."))


@require_safe
@login_not_required
def published(request: HttpRequest, key: str) -> HttpResponse:
    folder = publishing.at_link(key)
    page = Paginator(publishing.get_public_items(folder), 50).get_page(request.GET.get("page"))
    context = {
        "name": folder.name,
        "key": key,
        "page": page,
        "records": [each.record for each in publishing.get_public_records(page)],
        "withheld_count": public_records.get_withheld_works(folder.items.all()).count,
    }
    return render(request, "exchange/published.html", context)


@require_safe
@login_not_required
def published_feed(request: HttpRequest, key: str) -> HttpResponse:
    folder = publishing.at_link(key)
    items = publishing.get_public_items(folder)[: feeds.FEED_LENGTH]
    subtitle = ""
    if withheld_count := public_records.get_withheld_works(folder.items.all()).count:
        subtitle = ngettext(
            "%(count)s record is left out, because its archive needs a sign-in.",
            "%(count)s records are left out, because their archives need a sign-in.",
            withheld_count,
        ) % {"count": f"{withheld_count:,}"}
    return feeds.atom(
        folder.name,
        reverse("published", args=[key]),
        request.path,
        publishing.get_public_records(items),
        subtitle,
    )


@require_POST
def choose_alert(request: SignedIn, item_id: int) -> HttpResponse:
    alerts.choose(
        request.user, item_id, **{name: name in request.POST for name in ("in_report", "feed")}
    )
    return back(request, gettext("Your alerts for this search are saved."))


@require_safe
@login_not_required
def alert_feed(request: HttpRequest, key: str) -> HttpResponse:
    return alerts.feed(key)


@csrf_exempt  # The protocol allows POST, and nothing here writes.
@login_not_required
def oai(request: HttpRequest) -> HttpResponse:
    sent = request.POST if request.method == "POST" else request.GET
    return HttpResponse(oai_provider.answer(sent), "text/xml; charset=utf-8")


@require_safe
@login_not_required
def opensearch(request: HttpRequest) -> HttpResponse:
    kind = "application/opensearchdescription+xml"
    return render(request, "exchange/opensearch.xml", content_type=kind)
