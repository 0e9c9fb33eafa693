from dataclasses import asdict

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from accounts.web import SignedIn
from catalog.selectors import live_records
from core.web import afterwards, back, is_fragment, parse_id, posted_ids
from folders import default_collections, policy
from folders.selectors import holdings
from recommend import administration, contacts, feedback, triage, whats_new
from recommend.engine.choices import RECORD_METHODS, USER_METHODS
from recommend.models import Kind
from recommend.selectors import Panel
from search import collections

STEP = 10
SIMILAR = 8
TERMS_SHOWN = 40


def panel(request: SignedIn, folder_id: int) -> HttpResponse:
    opened, sent = Panel(request.user, policy.folder(request.user, folder_id)), request.GET
    kind = sent["kind"] if sent.get("kind") in Kind.values else Kind.RECORDS.value
    found, count = opened.of(kind), parse_id(sent.get("count")) or STEP
    context = {
        "panel": opened,
        "folder": opened.folder,
        "kinds": Kind.choices,
        "kind": kind,
        "shown": found[:count],
        "count": count,
        "more": count + STEP if len(found) > count else None,
        "is_empty": not opened.folder.items.exclude(record=None).exists(),
    }
    template = "_panel" if is_fragment(request) else "recommendations"
    response = render(request, f"recommend/{template}.html", context)
    afterwards(response, opened.refresh_if_stale)
    return response


@require_POST
def apply_triage_action(request: SignedIn, folder_id: int) -> HttpResponse:
    result = triage.apply_action(
        request.user,
        folder_id,
        action=request.POST.get("action", ""),
        kind=request.POST.get("kind", ""),
        target=parse_id(request.POST.get("target")),
    )
    return JsonResponse(asdict(result)) if is_fragment(request) else back(request, result.notice)


def topic(request: SignedIn, folder_id: int) -> HttpResponse:
    from recommend import profiles  # The web server loads SciPy only when someone asks.

    if request.method == "POST":
        is_muted = "mute" in request.POST
        feedback.set_muted(
            request.user,
            folder_id,
            request.POST.get("mute" if is_muted else "unmute", ""),
            is_muted=is_muted,
        )
        return back(request)
    folder = policy.folder(request.user, folder_id)
    context = {
        "folder": folder,
        "terms": profiles.current(folder).top_terms()[:TERMS_SHOWN],
        "muted": folder.muted_terms.order_by("spelling"),
        "dismissed": feedback.dismissed(request.user, folder_id),
    }
    return render(request, "recommend/topic.html", context)


def news(request: SignedIn, folder_id: int) -> HttpResponse:
    if request.method == "POST":
        batch = whats_new.ask(request.user, folder_id, posted_ids(request, "collection"))
        if not batch.records:
            messages.info(
                request, gettext("Nothing new on this folder's topic since you last asked.")
            )
        return redirect("whats-new", folder_id)
    folder = policy.folder(request.user, folder_id)
    earlier = whats_new.batches(request.user, folder_id).exclude(records=[])
    page = Paginator(earlier, 1).get_page(request.GET.get("page"))
    found = live_records(page[0].records) if page else []
    held = holdings(request.user, found)
    context = {
        "folder": folder,
        "page": page,
        "hits": [(record, held[record.pk]) for record in found],
        "collections": collections.visible(request.user),
        "defaults": default_collections.of(folder),
    }
    return render(request, "recommend/whats_new.html", context)


def similar(request: SignedIn, record_id: int) -> HttpResponse:
    from recommend import on_demand

    found = on_demand.similar_to(
        get_object_or_404(policy.records(request.user), pk=record_id), SIMILAR
    )
    return render(request, "recommend/_similar.html", {"records": live_records(found)})


@require_POST
def ask_contact(request: SignedIn, user_id: int) -> HttpResponse:
    contact, is_created = contacts.ask(request.user, user_id, request.POST.get("message", ""))
    if is_created:
        template = gettext(
            "Your request is sent to %(name)s. Once accepted, it shows under Contacts."
        )
    elif contact.is_accepted:
        template = gettext("You are in touch with %(name)s already. The address is under Contacts.")
    elif contact.recipient == request.user:
        template = gettext("%(name)s has already asked you. Answer under Contacts.")
    else:
        template = gettext("You have already asked %(name)s, so nothing was sent.")
    notice = template % {"name": contact.get_other_person(request.user)}
    messages.add_message(request, messages.SUCCESS if is_created else messages.INFO, notice)
    return back(request)


def list_contacts(request: SignedIn) -> HttpResponse:
    own_contacts = contacts.involving(request.user)
    accepted = {
        contact.get_other_person(request.user) for contact in own_contacts.filter(is_accepted=True)
    }
    unaccepted = own_contacts.exclude(is_accepted=True)
    context = {
        "accepted": sorted(accepted, key=str),
        "received": unaccepted.filter(recipient=request.user, is_accepted=None),
        "sent": unaccepted.filter(sender=request.user).exclude(recipient__in=accepted),
    }
    return render(request, "recommend/contacts.html", context)


@require_POST
def answer_contact(request: SignedIn, contact_id: int) -> HttpResponse:
    contact = contacts.answer(request.user, contact_id, accept="accept" in request.POST)
    return back(
        request,
        gettext("Write to %(email)s. The address stays under Contacts.")
        % {"email": contact.sender.email}
        if contact.is_accepted
        else gettext("Declined."),
    )


def admin_page(request: SignedIn) -> HttpResponse:
    if request.method == "POST":
        methods = {
            name: request.POST[name]
            for name in ("record_method", "user_method")
            if name in request.POST
        }
        administration.change(request.user, measure="measure" in request.POST, **methods)
        return back(
            request,
            ""
            if "measure" in request.POST
            else gettext("Folders take it up as they are refreshed."),
        )
    context = {"record_methods": RECORD_METHODS, "user_methods": USER_METHODS}
    return render(request, "recommend/admin.html", context | administration.overview(request.user))
