from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext

from accounts.web import SignedIn
from bibliography.citations.markup import FormattedCitation
from bibliography.formats import writing
from bibliography.formats.entries import Entry
from core.errors import Refused
from core.web import typed
from exchange import citing, exports, typing_in
from folders import policy
from folders.selection import get_selection

_SELECTION_FIELDS = ("items", "all_items", "folders")


def cite_record(request: SignedIn, record_id: int) -> HttpResponse:
    record = get_object_or_404(policy.records(request.user), pk=record_id)
    return _render_citations(request, exports.of_record(record))


def cite_item(request: SignedIn, item_id: int) -> HttpResponse:
    return _render_citations(
        request, exports.get_cited_entry(typing_in.of_record(request.user, item_id))
    )


def cite_folder(request: SignedIn, folder_id: int) -> HttpResponse:
    """The bibliography of the folder, or of a posted selection."""
    folder = policy.folder(request.user, folder_id)
    parameters = request.POST or request.GET
    if request.method == "POST":
        selection = get_selection(folder, request.POST)
        items = exports.get_selected_items(request.user, selection.item_ids, selection.folder_ids)
    else:
        items = exports.get_folder_items(
            request.user, folder, subfolders="subfolders" in parameters
        )
    styles = citing.list_styles(request.user)
    style_name = parameters.get("style") or styles[0].name
    entries = exports.get_item_entries(items, None, "csl-json")
    context = {
        "folder": folder,
        "styles": styles,
        "style_name": style_name,
        "includes_subfolders": "subfolders" in parameters,
        "selection_fields": [
            (name, ",".join(request.POST.getlist(name)))
            for name in _SELECTION_FIELDS
            if name in request.POST
        ],
    }
    try:
        context["citations"] = citing.format_bibliography(request.user, entries, style_name)
    except Refused as error:  # The page still offers the other styles.
        context["error"] = str(error)
    return render(request, "exchange/bibliography.html", context)


def manage_styles(request: SignedIn) -> HttpResponse:
    if request.method == "POST":
        messages.success(request, _change_styles(request))
        return redirect("citation-styles")
    query = typed(request, "name")
    context = {
        "own_styles": request.user.citation_styles.defer("xml").order_by("-pk"),
        "style_query": query,
        "matches": citing.search_styles(query),
    }
    return render(request, "exchange/citation_styles.html", context)


def _change_styles(request: SignedIn) -> str:
    """Return the notice."""
    if name := request.POST.get("remove"):
        title = citing.remove_style(request.user, name).title
        return gettext("Removed “%(title)s”.") % {"title": title}
    if name := request.POST.get("add"):
        style, is_created = citing.add_style(request.user, name)
        repeat_notice = gettext("“%(title)s” is among your styles already.")
    elif file := request.FILES.get("file"):
        style, is_created = citing.upload_style(request.user, file)
        repeat_notice = gettext("Replaced “%(title)s”.")
    else:
        raise Refused(gettext("Choose a file to upload."))
    notice = gettext("Added “%(title)s”. It shows under Cite.") if is_created else repeat_notice
    return notice % {"title": style.title}


def _render_citations(request: SignedIn, entry: Entry) -> HttpResponse:
    citations: list[tuple[citing.StyleChoice, FormattedCitation | None, str]] = []
    for style in citing.list_styles(request.user):
        try:
            citations.append((style, citing.format_citation(request.user, entry, style.name), ""))
        except Refused as error:  # One faulty style must not hide the others.
            citations.append((style, None, str(error)))
    bibtex = "".join(writing.write([entry.public()], "bibtex")).strip()
    return render(request, "exchange/_citations.html", {"citations": citations, "bibtex": bibtex})
