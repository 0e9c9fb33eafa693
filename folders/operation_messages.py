"""Notices that say what a bulk operation has done."""

from django.utils.text import get_text_list
from django.utils.translation import gettext, gettext_lazy, ngettext

from folders.models import BulkOperation

Action = BulkOperation.Action
State = BulkOperation.State

PROGRESS_MESSAGES = {
    Action.MOVE: gettext_lazy("Moving %(what)s to “%(target)s”…"),
    Action.COPY: gettext_lazy("Copying %(what)s to “%(target)s”…"),
    Action.DELETE: gettext_lazy("Deleting %(what)s…"),
    Action.TAG: gettext_lazy("Tagging %(what)s with “%(target)s”…"),
    Action.READ: gettext_lazy("Marking %(what)s as read…"),
    Action.UNREAD: gettext_lazy("Marking %(what)s as unread…"),
    Action.RESTORE: gettext_lazy("Restoring %(what)s…"),
    Action.PURGE: gettext_lazy("Deleting %(what)s for good…"),
}
RESULT_MESSAGES = {
    Action.MOVE: gettext_lazy("Moved %(what)s to “%(target)s”."),
    Action.COPY: gettext_lazy("Copied %(what)s to “%(target)s”."),
    Action.DELETE: gettext_lazy("Deleted %(what)s. The trash keeps deleted things for 30 days."),
    Action.TAG: gettext_lazy("Tagged %(what)s with “%(target)s”."),
    Action.READ: gettext_lazy("Marked %(what)s as read."),
    Action.UNREAD: gettext_lazy("Marked %(what)s as unread."),
    Action.RESTORE: gettext_lazy("Restored %(what)s."),
    Action.PURGE: gettext_lazy("Deleted %(what)s for good."),
}
UNCHANGED_MESSAGES = {
    Action.MOVE: gettext_lazy("Already in “%(target)s”: %(count)s."),
    Action.COPY: gettext_lazy("Already in “%(target)s”: %(count)s."),
    Action.TAG: gettext_lazy("Already tagged: %(count)s."),
    Action.READ: gettext_lazy("Already read: %(count)s."),
    Action.UNREAD: gettext_lazy("Already unread: %(count)s."),
}


def format_item_count(count: int) -> str:
    return ngettext("%(count)s item", "%(count)s items", count) % {"count": f"{count:,}"}


def format_folder_count(count: int) -> str:
    return ngettext("%(count)s folder", "%(count)s folders", count) % {"count": f"{count:,}"}


def has_changes(operation: BulkOperation) -> bool:
    is_trash_action = operation.action in (Action.RESTORE, Action.PURGE)
    is_complete = operation.state == State.COMPLETE
    return bool(operation.item_count or operation.folder_count or (is_trash_action and is_complete))


def describe_operation(operation: BulkOperation) -> str:
    action = Action(operation.action)
    values = {"what": _describe_subject(operation), "target": operation.target_name}
    if operation.state == State.RUNNING:
        return PROGRESS_MESSAGES[action] % values
    sentences = []
    if not has_changes(operation):
        sentences.append(gettext("Nothing was changed."))
    elif action == Action.RESTORE and operation.target_name:
        sentences.append(gettext("Restored %(what)s in “%(target)s”.") % values)
    else:
        sentences.append(RESULT_MESSAGES[action] % values)
    if operation.unchanged_count:
        values["count"] = f"{operation.unchanged_count:,}"
        sentences.append(UNCHANGED_MESSAGES[action] % values)
    if operation.missing_count:
        message = gettext("Skipped, because moved or deleted in the meantime: %(count)s.")
        sentences.append(message % {"count": f"{operation.missing_count:,}"})
    sentences += operation.notes
    if operation.state == State.FAILED:
        sentences.append(gettext("The rest was not done. %(error)s") % {"error": operation.error})
    return " ".join(sentences)


def _describe_subject(operation: BulkOperation) -> str:
    is_running = operation.state == State.RUNNING
    if operation.action in (Action.RESTORE, Action.PURGE) and operation.state != State.FAILED:
        return operation.subject
    name = gettext("“%(name)s”") % {"name": operation.subject} if operation.subject else ""
    if is_running:
        return name or gettext("the selection")
    counts = [format_item_count(operation.item_count)] if operation.item_count else []
    counts += [format_folder_count(operation.folder_count)] if operation.folder_count else []
    total = str(get_text_list(counts, gettext("and")))
    if not name or operation.state == State.FAILED:
        return total
    return name if operation.item_count + operation.folder_count == 1 else f"{name} ({total})"
