"""The admins' dashboard, and each user's choice about being logged."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from accounts.services import require_admin
from accounts.web import SignedIn
from core.errors import Refused
from core.web import back, is_fragment, parse_id, refusals_on
from mining import charts, exports, library, own_searches, runs
from mining.engine.choices import EXPANSIONS
from mining.forms import LogForm, PolicyForm, RunForm
from mining.hidden_terms import HiddenTermFilter
from mining.models import Policy, Run

PAGE_SIZE = 20
TRENDS_SHOWN = 12


def overview(request: SignedIn) -> HttpResponse:
    """Start a mining run."""
    found = runs.runs(request.user).defer("findings")
    form = RunForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            authority = form.cleaned_data.pop("authority")
            return redirect(
                runs.start(request.user, authority and authority.pk, **form.cleaned_data)
            )
    context = {
        "form": form,
        "page": _page(request, found),
        "has_logs": library.logs(request.user).exists(),
    }
    return render(request, "mining/overview.html", context)


def logs(request: SignedIn) -> HttpResponse:
    """Upload search logs."""
    page = _page(request, library.logs(request.user))
    context = {"page": page, "is_loading": any(log.is_active for log in page)}
    if is_fragment(request):
        return render(request, "mining/_logs.html", context)
    form = LogForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        for file in form.cleaned_data.pop("file"):
            library.upload_log(request.user, file, **form.cleaned_data)
        return redirect("logs")
    return render(request, "mining/logs.html", {**context, "form": form})


@require_POST
def delete_log(request: SignedIn, log_id: int) -> HttpResponse:
    if not library.remove_log(request.user, log_id):
        return back(request)
    return back(
        request,
        gettext(
            "The log is deleted, with the searches that no other log holds. "
            "Finished runs keep their results."
        ),
    )


def options(request: SignedIn) -> HttpResponse:
    """Change the settings for search logs."""
    authorities = list(library.authorities(request.user))
    context: dict[str, Any] = {
        "authorities": authorities,
        "is_loading": any(each.is_active for each in authorities),
    }
    if is_fragment(request):
        return render(request, "mining/_authorities.html", context)
    form = PolicyForm(request.POST or None, instance=Policy.current())
    if form.is_valid():
        library.set_policy(request.user, **form.cleaned_data)
        return back(request, gettext("The settings are saved."))
    context |= {
        "form": form,
        "hidden": runs.hidden_terms(request.user),
        "watched": settings.LOG_FOLDER,
    }
    return render(request, "mining/options.html", context)


@require_POST
def add_authority(request: SignedIn) -> HttpResponse:
    require_admin(request.user)
    if not (file := request.FILES.get("file")):
        raise Refused(gettext("Choose an authority file first."))
    library.upload_authority(request.user, file)
    return back(request)


@require_POST
def delete_authority(request: SignedIn, authority_id: int) -> HttpResponse:
    if library.delete_authority(request.user, authority_id):
        return back(
            request,
            gettext(
                "The authority file is deleted. Runs that were made with it keep its headings."
            ),
        )
    return back(request, gettext("The authority file is deleted."))


@require_POST
def hide_term(request: SignedIn) -> HttpResponse:
    hidden = runs.hide(request.user, request.POST.get("term", ""))
    return back(
        request,
        gettext("“%(term)s” is hidden everywhere. Settings can bring it back.")
        % {"term": hidden.term},
    )


@require_POST
def show_term(request: SignedIn, term_id: int) -> HttpResponse:
    runs.unhide_term(request.user, term_id)
    return back(
        request, gettext("The term shows again. Runs made while it was hidden do not hold it.")
    )


def run(request: SignedIn, run_id: int) -> HttpResponse:
    shown = runs.run(request.user, run_id)
    if shown.state != Run.State.COMPLETE:
        page = "_progress" if is_fragment(request) else "unfinished"
        return render(request, f"mining/{page}.html", {"run": shown})
    if is_fragment(request) and "step" not in request.GET:
        return redirect(shown)  # It has just finished.
    findings, sweep = shown.findings, shown.findings["sweep"]
    step, term_filter = _get_step(request.GET, shown), HiddenTermFilter()
    page = _page(request, runs.vocabularies(shown, sweep[step]["threshold"]))
    context = {
        "run": shown,
        "step": step,
        "point": sweep[step],
        "sweep_curve": charts.curve(sweep, "threshold", sweep[step]["threshold"]),
        "page": page,
        "lacks_edges": shown.vocabularies.filter(
            pk=page[0].pk if page else 0, edges__isnull=True
        ).exists(),
        "vocabularies": term_filter.filter_vocabularies(page),
    }
    if is_fragment(request):
        return render(request, "mining/_threshold.html", context)
    rates = findings["hit_rates"]
    context |= {
        "usage": [(row["collection"], charts.shares(row["points"])) for row in findings["usage"]],
        "size_curve": charts.curve(findings["sizes"], "size", findings["suggested_size"]),
        "trending": term_filter.filter_vocabularies(
            runs.vocabularies(shown).exclude(trend="")[:TRENDS_SHOWN]
        ),
        "found_nothing": runs.get_failed_searches(shown),
        "expansions": [
            (name, label, 100 * rates.get(name, 0)) for name, label in EXPANSIONS.items()
        ],
    }
    return render(request, "mining/run.html", context)


@require_POST
def change_run(request: SignedIn, run_id: int) -> HttpResponse:
    """Publish a run, withdraw it, or choose its expansion."""
    publish = {"yes": True, "no": False}.get(request.POST.get("publish", ""))
    threshold = None
    if publish and "step" in request.POST:
        threshold = _get_threshold(request.POST, runs.finished(request.user, run_id))
    expansion = request.POST.get("expansion", "")
    changed = runs.change(request.user, run_id, publish, expansion, threshold)
    if changed.is_published:
        return back(
            request,
            gettext(
                "The search page and the API now suggest terms from this run, whose threshold is "
                "%(threshold)g."
            )
            % {"threshold": changed.threshold},
        )
    return back(
        request, gettext("Saved. This run is not published, so nobody gets its suggestions.")
    )


@require_POST
def delete_run(request: SignedIn, run_id: int) -> HttpResponse:
    runs.delete_run(request.user, run_id)
    messages.success(request, gettext("The run is deleted."))
    return redirect("mining")


def export(request: SignedIn, run_id: int) -> HttpResponseBase:
    shown = runs.finished(request.user, run_id)
    threshold = _get_threshold(request.GET, shown)
    return exports.download(shown, request.GET.get("to", "csv"), threshold)


def vocabulary(request: SignedIn, vocabulary_id: int) -> HttpResponse:
    """Name a community of terms."""
    if request.method == "POST":
        runs.rename(request.user, vocabulary_id, request.POST.get("name", ""))
        return back(request, gettext("The name is saved."))
    shown = runs.vocabulary(request.user, vocabulary_id)
    thresholds = _list_thresholds(shown.run)
    context = {
        "vocabulary": shown,
        "step": thresholds.index(shown.threshold) if shown.threshold in thresholds else 0,
        "graph": charts.graph(shown),
        "page": _page(request, shown.terms, 100),
    }
    return render(request, "mining/vocabulary.html", context)


@require_POST
def found_community(request: SignedIn, vocabulary_id: int) -> HttpResponse:
    """Make a portal community of a vocabulary."""
    name = request.POST.get("name")
    community, is_new = runs.get_or_create_community(request.user, vocabulary_id, name)
    if is_new:
        messages.success(request, gettext("The community is open, and listed in the directory."))
    return redirect(community)


@require_POST
def choose_logging(request: SignedIn) -> HttpResponse:
    own_searches.choose(request.user, opt_out=(out := "opt_out" in request.POST))
    return back(
        request,
        gettext("Your searches are not logged, and the earlier ones are deleted.")
        if out
        else "Saved.",
    )


def _list_thresholds(mining_run: Run) -> list[float]:
    return [point["threshold"] for point in mining_run.findings.get("sweep", [])]


def _get_step(parameters: QueryDict, mining_run: Run) -> int:
    """The slider's index into the run's thresholds."""
    thresholds = _list_thresholds(mining_run)
    if "step" in parameters:
        return min(parse_id(parameters.get("step")), len(thresholds) - 1)
    return thresholds.index(mining_run.threshold or 0)


def _get_threshold(parameters: QueryDict, mining_run: Run) -> float:
    return _list_thresholds(mining_run)[_get_step(parameters, mining_run)]


def _page(request: SignedIn, rows: Any, size: int = PAGE_SIZE) -> Any:
    return Paginator(rows, size).get_page(request.GET.get("page"))
