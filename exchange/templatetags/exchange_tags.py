from typing import Any

from django import template
from django.template import RequestContext
from django.utils.html import format_html, format_html_join

from catalog.embedded_metadata import build_meta_tags, build_openurl
from catalog.models import Record
from exchange import alerts
from folders.models import Item

register = template.Library()


@register.simple_tag
def coins(record: Record) -> str:
    """An OpenURL in a span, from which Zotero's connector saves a record out of a list."""
    return format_html('<span class="Z3988" title="{}"></span>', build_openurl(record))


@register.simple_tag
def citation_tags(record: Record) -> str:
    return format_html_join("\n", '<meta name="{}" content="{}">', build_meta_tags(record))


@register.inclusion_tag("exchange/_alert.html", takes_context=True)
def alert_panel(context: RequestContext, item: Item) -> dict[str, Any]:
    return {"item": item, "alert": alerts.of(context["user"], item)}
