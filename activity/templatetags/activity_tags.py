from collections.abc import Iterable
from typing import Any

from django import template
from django.template import RequestContext

from activity import awareness
from activity.awareness import Mark
from folders import events
from folders.models import Folder, Item

register = template.Library()
register.simple_tag(events.latest_id, name="latest_event")


@register.simple_tag(takes_context=True)
def folder_marks(context: RequestContext, folder: Folder) -> list[Mark]:
    if not folder.is_shared:
        return []
    request: Any = context.request
    if not hasattr(request, "folder_marks"):
        request.folder_marks = awareness.folder_marks(request.user)
    return list(request.folder_marks.get(folder.pk, []))


@register.simple_tag(takes_context=True)
def item_marks(
    context: RequestContext, folder: Folder, items: Iterable[Item]
) -> list[tuple[Item, list[Mark]]]:
    items = list(items)
    marks = awareness.item_marks(context["user"], folder, items) if folder.is_shared else {}
    return [(item, marks.get(item.pk, [])) for item in items]
