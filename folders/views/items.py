from collections.abc import Callable

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext, gettext_lazy
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event
from django_stubs_ext import StrOrPromise

from accounts.web import SignedIn
from core.errors import Refused
from core.web import back, is_fragment, parse_id, refusals_on
from folders import annotations, documents, items, policy, ratings, selectors
from folders.forms import DocumentForm, ItemForm, LinkForm, QueryForm
from folders.models import Item
from folders.policy import Action

NEW_ITEMS: dict[str, tuple[StrOrPromise, type[forms.Form], Callable[..., Item]]] = {
    "link": (gettext_lazy("Add a link"), LinkForm, items.add_link),
    "query": (gettext_lazy("Save a search"), QueryForm, items.save_query),
    "document": (gettext_lazy("Upload a document"), DocumentForm, documents.upload),
}


def item(request: SignedIn, item_id: int) -> HttpResponse:
    shown = selectors.detailed_item(request.user, item_id)
    form = ItemForm(shown, request.POST or None)
    if request.method == "POST":
        policy.item(request.user, item_id, Action.CHANGE)
    if form.is_valid():
        with refusals_on(form):
            tags = [form.cleaned_data.pop("tag_list")]
            return redirect(items.edit(request.user, item_id, tags=tags, **form.cleaned_data))
    context = {
        "item": shown,
        "folder": shown.folder,
        "form": form,
        "annotations": shown.annotations.select_related("created_by").order_by("pk"),
        "versions": shown.versions.select_related("created_by"),
    }
    return render(request, "folders/item.html", context)


def new_item(request: SignedIn, folder_id: int, kind: str) -> HttpResponse:
    folder = policy.folder(request.user, folder_id, Action.CONTRIBUTE)
    if kind not in NEW_ITEMS:
        raise Http404
    heading, form_class, add = NEW_ITEMS[kind]
    form = form_class(request.POST, request.FILES) if request.method == "POST" else form_class()
    if form.is_valid():
        with refusals_on(form):
            add(request.user, folder_id, **form.cleaned_data)
            return redirect(folder)
    context = {"form": form, "folder": folder, "heading": heading}
    return render(request, "folders/new_item.html", context)


@require_POST
def file_record(request: SignedIn, record_id: int) -> HttpResponse:
    folder_id = parse_id(request.POST.get("folder"))
    filed, is_created = items.file_record(request.user, folder_id, record_id)
    if is_fragment(request):
        return _holdings(request, record_id)
    names = {"item": filed, "folder": filed.folder}
    if is_created:
        return back(request, gettext("Filed “%(item)s” in “%(folder)s”.") % names)
    messages.warning(request, gettext("“%(item)s” is already in “%(folder)s”.") % names)
    return back(request)


@require_POST
def save_query(request: SignedIn) -> HttpResponse:
    folder_id = parse_id(request.POST.get("folder"))
    saved = items.save_query(
        request.user,
        folder_id,
        request.POST.get("query", ""),
        filters=request.POST.get("filters", ""),
    )
    return back(request, gettext("The search is saved in “%(folder)s”.") % {"folder": saved.folder})


@require_POST
def remove(request: SignedIn, item_id: int) -> HttpResponse:
    gone = items.remove(request.user, item_id)
    shown = (
        parse_id(request.GET.get("record")) or gone.record_id or 0
    )  # May be another of its work.
    if is_fragment(request):
        return _holdings(request, shown)
    messages.success(request, gettext("“%(item)s” is in the trash.") % {"item": gone})
    return redirect(gone.folder)


@require_POST
def rate(request: SignedIn, item_id: int) -> HttpResponse:
    ratings.rate(request.user, item_id, parse_id(request.POST.get("value")) or None)
    return _marks(request, item_id)


@require_POST
def mark_read(request: SignedIn, item_id: int) -> HttpResponse:
    items.mark_read(request.user, item_id, request.POST.get("read") == "yes")
    return _marks(request, item_id)


@require_POST
def annotate(request: SignedIn, item_id: int) -> HttpResponse:
    return redirect(annotations.add(request.user, item_id, request.POST.get("text", "")))


@require_POST
def edit_annotation(request: SignedIn, annotation_id: int) -> HttpResponse:
    text, version = request.POST.get("text", ""), parse_id(request.POST.get("version"))
    return redirect(annotations.edit(request.user, annotation_id, text, version))


@require_POST
def delete_annotation(request: SignedIn, annotation_id: int) -> HttpResponse:
    annotations.delete(request.user, annotation_id)
    return back(request, gettext("The annotation is in the trash."))


@require_POST
def add_version(request: SignedIn, item_id: int) -> HttpResponse:
    form = DocumentForm(request.POST, request.FILES)
    if not form.is_valid():
        raise Refused(gettext("Choose a file to upload."))
    return redirect(documents.add_version(request.user, item_id, form.cleaned_data["file"]))


def download(request: SignedIn, item_id: int, number: int) -> HttpResponseBase:
    return documents.download(request.user, item_id, number)


def _marks(request: SignedIn, item_id: int) -> HttpResponse:
    if not is_fragment(request):
        return back(request)
    shown = selectors.detailed_item(request.user, item_id)
    return render(request, "folders/_marks.html", {"item": shown, "folder": shown.folder})


def _holdings(request: SignedIn, record_id: int) -> HttpResponse:
    held = selectors.holdings(request.user, policy.records(request.user).filter(pk=record_id)).get(
        record_id, []
    )
    response = render(request, "folders/_filed.html", {"record_id": record_id, "held": held})
    return trigger_client_event(response, "folders-changed")
