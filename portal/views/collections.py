from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from accounts.web import SignedIn
from core.errors import NeedsConfirmation
from core.web import refusals_on
from portal import collection_services
from portal.forms import CollectionForm
from search import collections


def listing(request: SignedIn) -> HttpResponse:
    visible = collections.visible(request.user).select_related("archive")
    editable = {each for each in visible if collections.can_edit(request.user, each)}
    context = {"collections": visible, "editable_collections": editable}
    return render(request, "portal/collections.html", context)


def edit(request: SignedIn, collection_id: int | None = None) -> HttpResponse:
    collection = None
    if collection_id is not None:
        collection = collections.get_editable_collection(request.user, collection_id)
    form = CollectionForm(request.POST or None, vars(collection) if collection else {})
    if form.is_valid():
        try:
            with refusals_on(form):
                if collection is None:
                    return redirect(collections.save(request.user, **form.cleaned_data))
                updated = collection_services.update_collection(
                    request.user,
                    collection.pk,
                    form.cleaned_data,
                    confirm="confirm" in request.POST,
                )
                return redirect(updated)
        except NeedsConfirmation as error:
            return _render_confirmation(request, error, gettext("Stop sharing it"))
    return render(request, "portal/collection_form.html", {"form": form, "collection": collection})


@require_POST
def delete(request: SignedIn, collection_id: int) -> HttpResponse:
    try:
        collection = collection_services.delete_collection(
            request.user, collection_id, confirm="confirm" in request.POST
        )
    except NeedsConfirmation as error:
        return _render_confirmation(request, error, gettext("Delete it"))
    message = gettext("The collection “%(collection)s” is deleted.") % {"collection": collection}
    messages.success(request, message)
    return redirect("collections")


def _render_confirmation(request: SignedIn, error: NeedsConfirmation, label: str) -> HttpResponse:
    fields = [pair for pair in request.POST.lists() if pair[0] != "csrfmiddlewaretoken"]
    context = {"reason": error, "label": label, "fields": fields}
    return render(request, "portal/collection_confirmation.html", context, status=error.status)
