"""Decisions in the recommendation panel. Each returns a notice and the request that undoes it."""

from dataclasses import dataclass

from django.utils.text import Truncator
from django.utils.translation import gettext

from accounts.models import User
from core.errors import Refused
from folders import items, unfiling
from folders.models import Item
from recommend import feedback
from recommend.selectors import candidates

MAX_TITLE_LENGTH = 60


@dataclass(frozen=True)
class TriageResult:
    notice: str
    undo: dict[str, str | int] | None = None  # The parameters of `apply_action`.


def apply_action(actor: User, folder_id: int, action: str, kind: str, target: int) -> TriageResult:
    """`target` is the recommended object's id, except for `unfile`, which takes the item's id."""
    match action:
        case "file":
            return _file_record(actor, folder_id, target)
        case "unfile":
            return _unfile_item(actor, target)
        case "dismiss":
            feedback.dismiss(actor, folder_id, kind, target)
            notice = _format_notice(gettext("Dismissed “%(title)s”."), actor, kind, target)
            return TriageResult(notice, {"action": "undismiss", "kind": kind, "target": target})
        case "undismiss":
            if not feedback.undo(actor, folder_id, kind, target):
                raise Refused(gettext("That recommendation is not dismissed."))
            template = gettext("“%(title)s” is no longer dismissed.")
            return TriageResult(_format_notice(template, actor, kind, target))
    raise Refused(gettext("The action must be file, unfile, dismiss or undismiss."))


def _file_record(actor: User, folder_id: int, record_id: int) -> TriageResult:
    item, is_created = items.file_record(actor, folder_id, record_id)
    title = {"title": _shorten_title(item)}
    if not is_created:  # No undo: it would remove an item that this action did not create.
        return TriageResult(gettext("“%(title)s” was in this folder already.") % title)
    undo: dict[str, str | int] = {"action": "unfile", "kind": "records", "target": item.pk}
    return TriageResult(gettext("Filed “%(title)s”.") % title, undo)


def _unfile_item(actor: User, item_id: int) -> TriageResult:
    item = unfiling.unfile(actor, item_id)
    title = {"title": _shorten_title(item)}
    if Item.with_trash.filter(pk=item_id).exists():
        return TriageResult(gettext("“%(title)s” had been used, so it is in the trash.") % title)
    return TriageResult(gettext("“%(title)s” is no longer filed.") % title)


def _format_notice(template: str, actor: User, kind: str, target: int) -> str:
    # The object may have been deleted or hidden since it was dismissed.
    recommended = candidates(actor, kind).filter(pk=target).first() or "…"
    return template % {"title": _shorten_title(recommended)}


def _shorten_title(titled: object) -> str:
    return Truncator(str(titled)).chars(MAX_TITLE_LENGTH)
