from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext, ngettext
from django.views.decorators.http import require_POST

from accounts.web import SignedIn
from core.web import back, parse_id, posted_ids, refusals_on
from folders import default_collections, documents, policy, selectors, tree
from folders.forms import FolderEditForm, FolderForm, Narrowing
from folders.models import Membership
from folders.policy import Action
from folders.selection import format_id_ranges
from search import collections

PAGE_SIZE = 50


def folder(request: SignedIn, folder_id: int) -> HttpResponse:
    shown, narrowing = policy.folder(request.user, folder_id), Narrowing(request.GET)
    chosen = narrowing.chosen()
    found = selectors.contents(request.user, shown, **chosen)
    item_ids = list(found.order_by().values_list("pk", flat=True))
    paginator = Paginator(found, PAGE_SIZE)
    paginator.count = len(item_ids)  # The number shown is the number that "Select all" selects.
    context = {
        "folder": shown,
        "page": paginator.get_page(request.GET.get("page")),
        "all_item_ids": format_id_ranges(item_ids),
        "is_filtered": bool(chosen.keys() - {"sort"}),
        "narrowing": narrowing,
        "chosen": chosen,
        "tags": selectors.tags_in(shown),
    }
    return render(request, "folders/folder.html", context)


def sidebar(request: SignedIn) -> HttpResponse:
    shown = policy.folders(request.user).filter(pk=parse_id(request.GET.get("folder"))).first()
    return render(request, "folders/_tree.html", {"folder": shown})


def new_folder(request: SignedIn, folder_id: int) -> HttpResponse:
    parent = policy.folder(request.user, folder_id, Action.CONTRIBUTE)
    form = FolderForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            created = tree.create_unless_repeated(
                request.user, parent_id=parent.pk, **form.cleaned_data
            )
            return redirect(created)
    return render(request, "folders/new.html", {"form": form, "folder": parent})


def folder_settings(request: SignedIn, folder_id: int) -> HttpResponse:
    shown = tree.changeable(request.user, folder_id)
    form = FolderEditForm(request.POST or None, initial=vars(shown))
    if form.is_valid():
        with refusals_on(form):
            return redirect(tree.edit(request.user, folder_id, **form.cleaned_data))
    members = Membership.objects.filter(root=shown.root_id).exclude(role=Membership.Role.MANAGER)
    context = {
        "form": form,
        "folder": shown,
        "members": members.select_related("user").order_by("user__full_name"),
        "admitted": set(shown.admitted.values_list("pk", flat=True)),
        "collections": collections.visible(request.user),
        "defaults": default_collections.of(shown),
        "space_used": documents.space_used(shown),
        "quota": settings.PROJECT_QUOTA_BYTES,
    }
    return render(request, "folders/settings.html", context)


@require_POST
def restrict(request: SignedIn, folder_id: int) -> HttpResponse:
    admitted = posted_ids(request, "admitted") if request.POST.get("restricted") != "no" else None
    published = policy.folder(request.user, folder_id).subtree().exclude(public_key=None)
    was_published = published.exists()
    restricted = tree.restrict(request.user, folder_id, admitted)
    if admitted is not None:
        message = ngettext(
            "“%(folder)s” is restricted to the managers and %(count)s member.",
            "“%(folder)s” is restricted to the managers and %(count)s members.",
            len(set(admitted)),
        )
    elif policy.is_restricted(restricted):
        message = gettext(
            "“%(folder)s” is open to all who can open the restricted folder above it."
        )
    else:
        message = gettext("“%(folder)s” is open to all members.")
    if was_published and not published.exists():
        messages.warning(request, gettext("It is no longer published."))
    return back(request, message % {"folder": restricted, "count": len(set(admitted or ()))})


@require_POST
def choose_collections(request: SignedIn, folder_id: int) -> HttpResponse:
    default_collections.choose(request.user, folder_id, posted_ids(request, "collection"))
    return back(request, gettext("The default collections are saved."))
