from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from accounts.web import SignedIn
from bibliography.formats.spreadsheet_columns import FIELD_LABELS
from core.errors import Conflict, Refused
from core.web import back, is_fragment, parse_id, refusals_on
from exchange import typing_in
from exchange.forms import ArchiveFileForm, DescriptionForm, FileForm
from exchange.imports import services
from exchange.imports.undoing import describe_undo
from exchange.models import ImportLine
from folders import policy
from folders.policy import Action
from harvest.services import unregister

PAGE_SIZE, RECENT = 50, 10


def bring(request: SignedIn, folder_id: int) -> HttpResponse:
    """A file or pasted identifiers."""
    folder, problem = policy.folder(request.user, folder_id, Action.CONTRIBUTE), ""
    try:
        if "text" in request.POST:
            return redirect(services.by_identifiers(request.user, folder_id, request.POST["text"]))
        if request.method == "POST":
            if not (form := FileForm(request.POST, request.FILES)).is_valid():
                raise Refused(gettext("Choose a file that is not empty."))
            return redirect(
                services.into_folder(
                    request.user, folder_id, form.cleaned_data["file"], preview=True
                )
            )
    except Refused as refusal:
        problem = str(refusal)
    recent = services.visible(request.user).filter(folder=folder)[:RECENT]
    return render(
        request, "exchange/bring.html", {"folder": folder, "recent": recent, "problem": problem}
    )


def archives(request: SignedIn) -> HttpResponse:
    """Upload a bibliography for the catalogue."""
    loaded = services.loaded_archives(request.user)
    form = ArchiveFileForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        with refusals_on(form):
            return redirect(
                services.into_catalogue(request.user, **form.cleaned_data, preview=True)
            )
    recent = services.visible(request.user).filter(folder=None)[:RECENT]
    return render(
        request, "exchange/archives.html", {"form": form, "archives": loaded, "recent": recent}
    )


@require_POST
def remove_archive(request: SignedIn, archive_id: int) -> HttpResponse:
    unregister(get_object_or_404(services.loaded_archives(request.user), pk=archive_id))
    return back(request, gettext("The archive is removed. Its records are leaving search now."))


def report(request: SignedIn, import_id: int) -> HttpResponse:
    job = services.one(request.user, import_id)
    lines = job.lines.defer("entry", "made").order_by("pk")
    if (outcome := request.GET.get("outcome")) in ImportLine.Outcome.values:
        lines = lines.filter(outcome=outcome)
    context = {
        "job": job,
        "folder": job.folder_id and policy.folder(request.user, job.folder_id),
        "outcome": outcome,
        "field_choices": [(name, gettext(label)) for name, label in FIELD_LABELS.items()],
        "undo_summary": describe_undo(job) if job.state == job.State.UNDONE else "",
        "page": Paginator(lines, PAGE_SIZE).get_page(request.GET.get("page")),
        "has_failed_lookups": not job.format
        and job.lines.filter(attempts__gt=0, record=None).exists(),
    }
    return render(
        request, f"exchange/{'_import' if is_fragment(request) else 'import'}.html", context
    )


@require_POST
def proceed(request: SignedIn, import_id: int) -> HttpResponse:
    """Confirm an import, or preview it again if the form has changed its columns."""
    fields = {
        parse_id(name.removeprefix("column-")): request.POST[name]
        for name in request.POST
        if name.startswith("column-")
    }
    job = services.one(request.user, import_id)
    if fields and job.state == job.State.PREVIEW:
        job = services.map_columns(request.user, import_id, fields)
    if job.state == job.State.READING or "remap" in request.POST:
        return redirect(job)
    return redirect(services.proceed(request.user, import_id))


@require_POST
def undo(request: SignedIn, import_id: int) -> HttpResponse:
    before = services.one(request.user, import_id)
    if before.state == before.State.UNDONE:
        raise Conflict(gettext("This import was undone already."))
    if not (job := services.undo(request.user, import_id)):
        messages.success(request, gettext("Nothing was imported."))
    elif job.state != job.State.UNDONE or not job.folder_id:
        return redirect(job)  # It shows the job's progress.
    elif job.items_kept or not (job.items_removed or job.undo_state.get("reverted_count")):
        messages.warning(request, describe_undo(job))
    else:
        messages.success(request, describe_undo(job))
    return redirect(before.folder or "file-archives")


def type_in(request: SignedIn, folder_id: int) -> HttpResponse:
    folder = policy.folder(request.user, folder_id, Action.CONTRIBUTE)
    form = DescriptionForm(request.POST or None, {})
    if form.is_valid():
        with refusals_on(form):
            return redirect(typing_in.add(request.user, folder_id, form.described()))
    return render(request, "exchange/description.html", {"form": form, "folder": folder})


def correct(request: SignedIn, item_id: int) -> HttpResponse:
    item = typing_in.of_record(request.user, item_id, Action.CHANGE)
    form = DescriptionForm(request.POST or None, typing_in.description_of(item), item.version)
    if form.is_valid():
        with refusals_on(form):
            return redirect(
                typing_in.correct(
                    request.user, item_id, form.described(), form.cleaned_data["version"]
                )
            )
    return render(
        request, "exchange/description.html", {"form": form, "folder": item.folder, "item": item}
    )
