from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from accounts.web import SignedIn
from communities import forums, mentions, reviews
from communities.models import Note
from core.errors import Conflict
from core.web import back, parse_id, posted_ids
from folders import policy
from folders.policy import Action


def forum(request: SignedIn, folder_id: int) -> HttpResponse:
    if request.method == "POST":
        title, text = request.POST.get("title", ""), request.POST.get("text", "")
        return _redirect_to_note(request, forums.start(request.user, folder_id, title, text))
    folder = policy.folder(request.user, folder_id)
    page = Paginator(forums.threads(request.user, folder), 50).get_page(request.GET.get("page"))
    context = {
        "folder": folder,
        "page": page,
        "readers": mentions.get_completions(request.user, folder),
    }
    return render(request, "communities/forum.html", context)


def thread(request: SignedIn, note_id: int) -> HttpResponse:
    first = forums.first_note(request.user, note_id)
    context = {
        "folder": first.folder,
        "first": first,
        "can_write": policy.may(
            first.folder, Action.MANAGE if first.is_locked else Action.CONTRIBUTE
        ),
        "placed": forums.read_thread(request.user, first),
        "readers": mentions.get_completions(request.user, first.folder),
    }
    return render(request, "communities/thread.html", context)


@require_POST
def reply(request: SignedIn, note_id: int) -> HttpResponse:
    return _redirect_to_note(
        request, forums.reply(request.user, note_id, request.POST.get("text", ""))
    )


@require_POST
def edit_note(request: SignedIn, note_id: int) -> HttpResponse:
    text, version = request.POST.get("text", ""), parse_id(request.POST.get("version"))
    note = forums.edit(request.user, note_id, text, version, request.POST.get("title"))
    return _redirect_to_note(request, note)


@require_POST
def delete_note(request: SignedIn, note_id: int) -> HttpResponse:
    gone = forums.delete(request.user, note_id)
    messages.success(request, gettext("Deleted. The trash keeps it for 30 days."))
    return (
        redirect("forum", gone.folder_id) if gone.is_first else redirect("thread", gone.thread_id)
    )


@require_POST
def moderate(request: SignedIn, note_id: int) -> HttpResponse:
    sent = request.POST
    flags = {name: sent[name] == "yes" for name in ("is_pinned", "is_locked") if name in sent}
    return redirect(forums.moderate(request.user, note_id, **flags))


@require_POST
def ask_review(request: SignedIn, item_id: int) -> HttpResponse:
    instructions = request.POST.get("instructions", "")
    asked = reviews.ask(request.user, item_id, posted_ids(request, "reviewers"), instructions)
    if not asked:
        messages.info(request, gettext("Everyone that you chose has been asked already."))
        return back(request)
    names = ", ".join(map(str, asked))
    return back(request, gettext("Asked for a review: %(names)s.") % {"names": names})


@require_POST
def submit_review(request: SignedIn, review_id: int) -> HttpResponse:
    text, version = request.POST.get("text", ""), parse_id(request.POST.get("version"))
    review = reviews.submit(request.user, review_id, text, version)
    messages.success(request, gettext("The managers can read your report."))
    return redirect(review)


@require_POST
def release_review(request: SignedIn, review_id: int) -> HttpResponse:
    version = parse_id(request.POST.get("version")) or reviews.FIRST_SUBMITTED_VERSION
    is_anonymous = "named" not in request.POST
    try:
        review = reviews.release(request.user, review_id, anonymous=is_anonymous, version=version)
    except Conflict as error:
        # The refusal page would return to the cached page, which shows the outdated text.
        messages.warning(request, str(error))
        item_id = get_object_or_404(reviews.visible(request.user), pk=review_id).item_id
        return redirect("item", item_id)
    return redirect(review)


@require_POST
def cancel_review(request: SignedIn, review_id: int) -> HttpResponse:
    review = reviews.cancel(request.user, review_id)
    if review.reviewer == request.user:
        return back(request, gettext("You have declined to review this."))
    message = gettext("The request to %(person)s is withdrawn.")
    return back(request, message % {"person": review.reviewer})


def _redirect_to_note(request: SignedIn, note: Note) -> HttpResponse:
    for warning in note.warnings:
        messages.warning(request, warning)
    # Without the note's anchor, so that the warnings at the top of the page are in view.
    return redirect("thread", note.thread_id) if note.warnings else redirect(note)
