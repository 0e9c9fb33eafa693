"""Django's tags for translation, made safe inside attributes, and words for stored codes."""

import re

from django import template
from django.template.base import Node, Parser, Token
from django.templatetags import i18n
from django.utils.safestring import SafeString
from django.utils.translation import pgettext_lazy
from django_stubs_ext import StrOrPromise

register = template.Library()

_TAG_OR_QUOTE = re.compile(r'(<[^>]*>)|"')
_WORDS = {
    "manager": pgettext_lazy("role", "manager"),
    "member": pgettext_lazy("role", "member"),
    "contributor": pgettext_lazy("role", "contributor"),
    "reader": pgettext_lazy("role", "reader"),
    "community": pgettext_lazy("kind", "community"),
    "private": pgettext_lazy("kind", "private"),
    "project": pgettext_lazy("kind", "project"),
    "item": pgettext_lazy("kind", "item"),
    "annotation": pgettext_lazy("kind", "annotation"),
    "note": pgettext_lazy("kind", "note"),
    "document": pgettext_lazy("kind", "document"),
    "name": pgettext_lazy("field", "name"),
    "description": pgettext_lazy("field", "description"),
    "title": pgettext_lazy("field", "title"),
    "text": pgettext_lazy("field", "text"),
    "url": pgettext_lazy("field", "url"),
    "address": pgettext_lazy("field", "address"),
    "query": pgettext_lazy("field", "query"),
    "tag": pgettext_lazy("field", "tag"),
    "archive": pgettext_lazy("field", "archive"),
    "set": pgettext_lazy("field", "set"),
    "year": pgettext_lazy("field", "year"),
    "creator": pgettext_lazy("field", "creator"),
    "author": pgettext_lazy("field", "author"),
    "subject": pgettext_lazy("field", "subject"),
    "type": pgettext_lazy("field", "type"),
    "language": pgettext_lazy("field", "language"),
    "any": pgettext_lazy("access point", "any"),
    "other": pgettext_lazy("access point", "other"),
    "harvesting": pgettext_lazy("state of a harvest", "harvesting"),
    "paused": pgettext_lazy("state of a harvest", "paused"),
    "queued": pgettext_lazy("state of a harvest", "queued"),
    "failing": pgettext_lazy("state of a harvest", "failing"),
    "current": pgettext_lazy("state of a harvest", "current"),
    "waiting": pgettext_lazy("state", "waiting"),
    "sent": pgettext_lazy("state of a mail", "sent"),
    "rejected": pgettext_lazy("state of a mail", "rejected"),
    "expired": pgettext_lazy("state of a mail", "expired"),
    "matched": pgettext_lazy("imported entry", "matched"),
    "refused": pgettext_lazy("imported entry", "refused"),
    "created": pgettext_lazy("event icon", "created"),
    "changed": pgettext_lazy("event icon", "changed"),
    "moved": pgettext_lazy("event icon", "moved"),
    "discussed": pgettext_lazy("event icon", "discussed"),
    "read": pgettext_lazy("event icon", "read"),
    "venue": pgettext_lazy("field", "venue"),
    "short": pgettext_lazy("queue of jobs", "short"),
    "mail": pgettext_lazy("queue of jobs", "mail"),
    "network": pgettext_lazy("queue of jobs", "network"),
    "batch": pgettext_lazy("queue of jobs", "batch"),
    "long": pgettext_lazy("queue of jobs", "long"),
    "cliques": pgettext_lazy("mining method", "cliques"),
    "components": pgettext_lazy("mining method", "components"),
    "louvain": pgettext_lazy("mining method", "louvain"),
}


@register.filter
def word(code: str) -> StrOrPromise:
    """What people read for a code, which in English is the code itself."""
    return _WORDS.get(code, code)


class _Quoted(Node):
    """Django trusts a translation, so a double quote in one would end an attribute."""

    child_nodelists = ()

    def __init__(self, message: Node, is_constant: bool = False) -> None:
        self.message, self.is_constant = message, is_constant
        self.known: dict[bool, str] = {}

    def render(self, context: template.Context) -> str:
        if known := self.known.get(context.autoescape):
            return known
        text = self.message.render(context)
        if context.autoescape and '"' in text:
            text = SafeString(_TAG_OR_QUOTE.sub(lambda found: found[1] or "&quot;", text))
        if self.is_constant:  # An install has one language, so one look-up is enough.
            self.known[context.autoescape] = text
        return text


@register.tag
def translate(parser: Parser, token: Token) -> Node:
    is_constant = re.fullmatch(
        r"""translate ("[^"]*"|'[^']*')( context "[^"]*")?""", token.contents
    )
    return _Quoted(i18n.do_translate(parser, token), bool(is_constant))


@register.tag
def blocktranslate(parser: Parser, token: Token) -> Node:
    return _Quoted(i18n.do_block_translate(parser, token))
