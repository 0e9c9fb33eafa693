from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST, require_safe

from accounts.web import SignedIn
from bibliography.formats import writing
from core.errors import Refused
from core.web import back
from exchange import bib_links, exports
from folders import policy
from folders.selection import get_selection


def folder(request: SignedIn, folder_id: int) -> HttpResponseBase:
    """The choices; or the file, of the whole folder or of a posted selection."""
    shown, sent = policy.folder(request.user, folder_id), request.POST or request.GET
    if not (to := sent.get("format")):
        context = {
            "folder": shown,
            "formats": writing.FORMATS,
            "bib_link": bib_links.get_link(request.user, shown),
            "withheld": bib_links.get_withheld_works(request.user, shown),
        }
        return render(request, "exchange/export.html", context)
    if request.method == "POST":
        selection = get_selection(shown, request.POST)
        items = exports.get_selected_items(request.user, selection.item_ids, selection.folder_ids)
    else:
        items = exports.get_folder_items(request.user, shown, subfolders="subfolders" in sent)
    return exports.download(exports.get_item_entries(items, shown, to), to, shown.name)


@require_POST
def choose_link(request: SignedIn, folder_id: int) -> HttpResponse:
    if "revoke" in request.POST:
        if not bib_links.revoke_link(request.user, folder_id):
            raise Refused(gettext("You have no link for this folder."))
        return back(request, gettext("The link no longer works."))
    bib_links.create_link(request.user, folder_id)
    return back(request)


@require_safe
@login_not_required
def bib(request: HttpRequest, key: str) -> HttpResponse:
    headers = {"X-Robots-Tag": "noindex", "Cache-Control": "private, no-cache"}
    return HttpResponse(bib_links.render_bibtex(key), "text/plain; charset=utf-8", headers=headers)
