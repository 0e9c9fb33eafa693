from typing import Any

from django import template
from django.template import RequestContext

from communities import forums, reviews
from folders import policy
from folders.models import Folder, Item
from folders.policy import Action

register = template.Library()
register.filter(reviews.shown_reviewer)


@register.simple_tag(takes_context=True)
def unread_notes(context: RequestContext, folder: Folder) -> int:
    return forums.unread_count(context["user"], folder)


@register.inclusion_tag("communities/_reviews.html", takes_context=True)
def review_panel(context: RequestContext, item: Item) -> dict[str, Any]:
    found = list(reviews.visible(context["user"]).filter(item=item))
    is_manager = item.folder.is_shared and policy.may(item.folder, Action.MANAGE)
    return {
        "user": context["user"],
        "item": item,
        "reviews": found,
        "is_manager": is_manager,
        "candidates": reviews.get_candidates(item) if is_manager else [],
    }
