from functools import cache
from typing import Any

from django import template
from django.template import RequestContext
from django.utils.html import format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext

from core.templatetags.ui import icon
from core.web import parse_id
from folders import operations, policy, selectors, trash
from folders.models import BulkOperation, Contribution, Deletion, Folder
from folders.operation_messages import describe_operation
from folders.policy import Action
from folders.selectors import Branch

register = template.Library()
register.filter(describe_operation)


@register.simple_tag(takes_context=True)
def get_displayed_operations(context: RequestContext) -> list[BulkOperation]:
    return list(operations.get_displayed_operations(context["user"]))


@register.filter
def has_running_operation(displayed: list[BulkOperation]) -> bool:
    return any(operation.state == BulkOperation.State.RUNNING for operation in displayed)


@register.simple_tag(takes_context=True)
def forest(context: RequestContext) -> list[Branch]:
    """The viewer's folders, read once however many parts of the page list them."""
    request: Any = context.request
    if not hasattr(request, "forest"):
        request.forest = selectors.forest(request.user)
    return list(request.forest)


@register.simple_tag(takes_context=True)
def destinations(context: RequestContext) -> list[Branch]:
    return selectors.destinations(forest(context))


@register.simple_tag(takes_context=True)
def every_folder(context: RequestContext) -> list[Branch]:
    return list(selectors.walk(forest(context)))


@register.simple_tag(takes_context=True)
def filing_target(context: RequestContext) -> int | None:
    sent = context.request.GET
    return (
        parse_id(sent.get("into"))
        or parse_id(sent.get("folder"))
        or selectors.last_used(context["user"])
    )


@register.simple_tag(takes_context=True)
def subfolders(context: RequestContext, folder: Folder) -> list[Branch]:
    return selectors.subfolders(forest(context), folder)


@register.simple_tag(takes_context=True)
def ancestors(context: RequestContext, folder: Folder) -> list[Folder]:
    known = {branch.folder.pk: branch.folder for branch in selectors.walk(forest(context))}
    return [known[pk] for pk in folder.lineage[:-1]]


@register.filter
def allows(folder: Folder, action: str) -> bool:
    return policy.may(folder, Action[action.upper()])


@register.simple_tag(takes_context=True)
def may_change(context: RequestContext, folder: Folder, thing: Contribution) -> bool:
    if isinstance(thing, Folder) and thing.is_root:
        return policy.may(thing, Action.MANAGE)
    return policy.may_change(context["user"], folder, thing)


@register.simple_tag(takes_context=True)
def may_restore(context: RequestContext, deletion: Deletion) -> bool:
    return trash.may_restore(context["user"], deletion)


@register.simple_tag
def stars(item_id: int, rating: int | None) -> str:
    """As a template loop, these buttons took a third of a folder's page."""
    return SafeString(_stars(rating).replace("star-0-", f"star-{item_id:d}-"))


@cache
def _stars(rating: int | None) -> str:
    button = (
        '<button id="star-0-{}" name="value" value="{}"{} aria-label="{}" aria-pressed="{}">'
        "{}</button>"
    )
    label, lit = gettext("Rate %(digit)s"), SafeString(' class="lit"')
    return format_html_join(
        "",
        button,
        (
            (
                digit,
                "" if digit == rating else digit,  # Pressing it again takes the rating back.
                lit if digit <= (rating or 0) else "",
                label % {"digit": digit},
                str(digit == rating).lower(),
                icon("star"),
            )
            for digit in range(1, 6)
        ),
    )
