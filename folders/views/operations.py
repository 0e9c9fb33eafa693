"""Bulk actions on a selection, and their progress."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from accounts.web import SignedIn
from core.errors import Refused
from core.web import back, parse_id
from folders import bulk_actions, copying, moving, operations, policy
from folders.models import BulkOperation
from folders.operation_messages import describe_operation, has_changes
from folders.selection import Selection, get_selection

Action = BulkOperation.Action


@require_POST
def apply_selection_action(request: SignedIn, folder_id: int) -> HttpResponse:
    folder = policy.folder(request.user, folder_id)
    selection = get_selection(folder, request.POST)
    operation = _start_operation(request, folder_id, selection)
    if selection.missing_item_count:
        message = gettext("Selected, but no longer in this folder: %(count)s.")
        messages.warning(request, message % {"count": f"{selection.missing_item_count:,}"})
    response = report_operation(request, operation)
    if operation.action == Action.DELETE and folder_id in selection.folder_ids:
        return redirect("folder", folder.parent_id)
    return response


def report_operation(request: SignedIn, operation: BulkOperation) -> HttpResponse:
    """Return to the form's page with a notice. That page shows a running operation's progress."""
    if operation.state != BulkOperation.State.RUNNING:
        level = messages.SUCCESS if has_changes(operation) else messages.WARNING
        messages.add_message(request, level, describe_operation(operation))
    return back(request)


def show_progress(request: SignedIn) -> HttpResponse:
    """`running` lists the operations that the polling page last saw running."""
    response = render(request, "folders/_operations.html")
    previous_ids = [parse_id(value) for value in request.GET.getlist("running")]
    previous = operations.get_operations(request.user).filter(pk__in=previous_ids)
    if previous.exclude(state=BulkOperation.State.RUNNING).exists():
        trigger_client_event(response, "folders-changed")
    return response


@require_POST
def dismiss_operation(request: SignedIn) -> HttpResponse:
    operations.dismiss_operation(request.user, parse_id(request.POST.get("operation")))
    return back(request)


def _start_operation(request: SignedIn, folder_id: int, selection: Selection) -> BulkOperation:
    actor = request.user
    action = request.POST.get("action")
    if action in (Action.MOVE, Action.COPY):
        target_id = parse_id(request.POST.get("to"))
        if action == Action.MOVE and target_id == folder_id:
            raise Refused(gettext("Choose another folder to move it to."))
        service = moving.move if action == Action.MOVE else copying.copy
        return service(
            actor,
            target_id,
            selection.item_ids,
            selection.folder_ids,
            confirm="confirm" in request.POST,
            source_id=folder_id,
        )
    if action == Action.DELETE:
        return bulk_actions.delete_selection(
            actor, folder_id, selection.item_ids, selection.folder_ids
        )
    if action not in (Action.TAG, Action.READ, Action.UNREAD):
        raise Refused(gettext("Choose what to do with the selection."))
    if selection.folder_ids:
        raise Refused(gettext("Tags and read marks are for items. Untick the folders first."))
    if action == Action.TAG:
        tags = [request.POST.get("tags", "")]
        return bulk_actions.tag_selection(actor, folder_id, selection.item_ids, tags)
    is_read = action == Action.READ
    return bulk_actions.mark_selection(actor, folder_id, selection.item_ids, is_read=is_read)
