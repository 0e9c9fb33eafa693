from typing import Any

from django import template
from django.template import RequestContext

from folders.models import Item
from folders.references.selectors import get_related_items

register = template.Library()


@register.inclusion_tag("folders/_related_items.html", takes_context=True)
def render_related_items(context: RequestContext, item: Item) -> dict[str, Any]:
    user = context["user"]
    return {"user": user, "related_items": get_related_items(user, item)}
