"""The admins' pages for archives."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from accounts.services import require_admin
from accounts.web import SignedIn
from catalog import selectors
from core.errors import Refused
from core.web import back, is_fragment, parse_id, refusals_on, typed
from harvest import proposals, services, set_names
from harvest.forms import FollowForm, ProposalForm, SettingsForm
from harvest.models import Run
from harvest.presets import PRESETS

RUNS_SHOWN = 20


def archives(request: SignedIn) -> HttpResponse:
    context = {
        "sources": services.sources(request.user),
        "proposals": proposals.visible(request.user),
        "offerable_archives": selectors.archives().filter(is_sample=False),
    }
    return render(request, "harvest/archives.html", context)


def follow(request: SignedIn) -> HttpResponse:
    require_admin(request.user)
    preset = PRESETS.get(request.GET.get("preset", ""))
    form = FollowForm(preset, request.POST or None, typed(request, "url"))
    needs_confirmation = form.is_valid() and form.needs_confirmation()
    if form.is_valid() and not needs_confirmation:
        with refusals_on(form):
            given = form.cleaned_data
            url = preset.url if preset else given["url"]
            own_name = (
                preset.name if preset else services.connect(request.user, url).identify()[0].name
            )
            parts = [part.rstrip("/").rpartition("/")[2] for part in given["sets"]]
            name = given["name"] or f"{own_name} {', '.join(parts)}"[:100]
            settings = {"sets": form.set_specs(), "since": form.since()}
            return redirect(services.follow(request.user, name, url, **settings))
    context = {
        "form": form,
        "preset": preset,
        "presets": PRESETS,
        "needs_confirmation": needs_confirmation,
    }
    return render(request, "harvest/follow.html", context)


def archive(request: SignedIn, archive_id: int) -> HttpResponse:
    """Change an archive's settings."""
    source = services.source(request.user, archive_id)
    runs = source.runs.order_by("-pk")
    context = {
        "source": source,
        "runs": runs[:RUNS_SHOWN],
        "last_full_run": runs.filter(is_full=True).exclude(state=Run.State.ABANDONED).first(),
    }
    if is_fragment(request):
        return render(request, "harvest/_status.html", context)
    form = SettingsForm(
        request.POST or None,
        instance=services.source(request.user, archive_id),
        initial={
            "name": source.archive.name,
            "url": source.redacted_url,
            "is_offered": source.archive.is_offered,
        },
    )
    if form.is_valid():
        with refusals_on(form):
            services.change(request.user, archive_id, **form.cleaned_data)
            return back(request, gettext("The archive's settings are saved."))
    return render(request, "harvest/archive.html", {**context, "form": form})


@require_POST
def harvest_now(request: SignedIn, archive_id: int) -> HttpResponse:
    return redirect(services.harvest_now(request.user, archive_id, full="full" in request.POST))


@require_POST
def pause(request: SignedIn, archive_id: int) -> HttpResponse:
    return redirect(services.change(request.user, archive_id, paused=True))


@require_POST
def set_offered(request: SignedIn, archive_id: int) -> HttpResponse:
    is_offered = "is_offered" in request.POST
    archive = services.set_offered(request.user, archive_id, is_offered=is_offered)
    message = (
        gettext("Anyone can read the records of “%(archive)s” without signing in.")
        if is_offered
        else gettext("“%(archive)s” is not offered. Reading its records needs a sign-in.")
    )
    return back(request, message % {"archive": archive})


@require_POST
def try_out(request: SignedIn) -> HttpResponse:
    """Try an address. Shows who answers there, and its sets to tick."""
    require_admin(request.user)
    token = request.POST.get("token", "")
    context: dict[str, Any] = {"is_continued": bool(token)}
    try:
        preset = PRESETS.get(request.POST.get("preset", ""))
        url = preset.url if preset else request.POST.get("url", "")
        client = services.connect(request.user, url, parse_id(request.POST.get("archive", "")))
        context["identity"] = None if token else client.identify()[0]
        context["sets"], context["token"] = set_names.fetch(client, token)
    except Refused as problem:
        context["problem"] = problem
    return render(request, "harvest/_tried.html", context)


@require_POST
def decide_sweep(request: SignedIn, archive_id: int) -> HttpResponse:
    withdraw = "withdraw" in request.POST
    services.decide_sweep(request.user, archive_id, withdraw=withdraw)
    return back(
        request, gettext("They are being withdrawn.") if withdraw else gettext("They stay.")
    )


@require_POST
def remove(request: SignedIn, archive_id: int) -> HttpResponse:
    services.unregister(services.source(request.user, archive_id).archive)
    messages.success(
        request, gettext("The archive is removed. Its records are leaving search now.")
    )
    return redirect("archives")


def propose(request: SignedIn) -> HttpResponse:
    form = ProposalForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            proposals.propose(request.user, **form.cleaned_data)
            return back(request, gettext("Thank you. The admins have your proposal."))
    own = proposals.visible(request.user).filter(proposed_by=request.user)
    return render(request, "harvest/propose.html", {"form": form, "proposals": own})


@require_POST
def decline_proposal(request: SignedIn, proposal_id: int) -> HttpResponse:
    proposals.decline(request.user, proposal_id)
    return back(request, gettext("The proposal is closed."))
