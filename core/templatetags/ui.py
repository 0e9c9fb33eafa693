from datetime import datetime, timedelta
from functools import cache

from django import template
from django.templatetags.static import static
from django.urls import reverse
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.html import format_html
from django.utils.timesince import timesince, timeuntil
from django.utils.translation import gettext

from core import markdown
from core.web import public_url

register = template.Library()


@register.simple_tag
def icon(name: str) -> str:
    return _icon(name)


@cache
def _icon(name: str) -> str:
    sprite = static("vendor/lucide/icons.svg")
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name
    )


@register.filter
def ago(moment: datetime) -> str:
    """A relative time, with the exact one as its tooltip."""
    distance = timezone.now() - moment
    if abs(distance) < timedelta(minutes=1):
        text = gettext("just now") if distance >= timedelta() else gettext("in a moment")
    elif distance > timedelta():
        text = gettext("%(time)s ago") % {"time": timesince(moment, depth=1)}
    else:
        text = gettext("in %(time)s") % {"time": timeuntil(moment, depth=1)}
    exact = date_format(timezone.localtime(moment), gettext("j M Y, H:i T"))
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, text)


@register.simple_tag(takes_context=True)
def link(context: template.RequestContext, name: str, *args: int) -> str:
    """The attributes of a navigation link, which is marked when it leads to this page."""
    path = reverse(name, args=args)
    current = ' aria-current="page"' if path == context.request.path else ""
    return format_html('href="{}"' + current, path)


@register.simple_tag
def site_address(path: str = "") -> str:
    return public_url(path)


register.filter("markdown", markdown.render_markdown)


@register.filter
def name(person: object) -> str:
    """What people who deleted their account wrote stays, without their name."""
    return str(person) if person else gettext("A former member")
