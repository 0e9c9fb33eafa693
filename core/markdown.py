"""Renders users' Markdown. Time and output size stay proportional to the length of the text."""

from functools import lru_cache

import nh3
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

MAX_LINES = 3_000
MAX_BLOCK_TOKENS = 7_500  # A table cell takes 3, a list item 5.
MAX_BLOCK_DEPTH = 42  # A list takes 2 for each level.
MAX_LINK_CHARACTERS = 60_000  # A reference's URL is repeated wherever the reference is used.

# No images: they would tell another server who reads what. The parser drops all content past
# maxNesting, so MAX_BLOCK_DEPTH has to be reached first.
_OPTIONS = {"breaks": True, "maxNesting": MAX_BLOCK_DEPTH + 3}
_PARSER = MarkdownIt("js-default", _OPTIONS).disable("image")


class _LimitExceeded(Exception):
    pass


class _BoundedTokenList(list[Token]):
    """Stops the parser early, since it pads short table rows with any number of cells."""

    def append(self, token: Token) -> None:
        if len(self) >= MAX_BLOCK_TOKENS or token.level > MAX_BLOCK_DEPTH:
            raise _LimitExceeded
        super().append(token)


def render_markdown(text: str) -> SafeString:
    """Return sanitised HTML. A text that exceeds a limit is shown whole, without formatting."""
    if (html := _convert_to_html(text)) is not None:
        return mark_safe(html)
    notice = gettext("Shown as typed: it has too many lines, cells, levels or links to format.")
    return format_html('<p class="muted small">{}</p><p class="lines">{}</p>', notice, text)


@lru_cache(maxsize=256)
def _convert_to_html(text: str) -> str | None:
    if text.count("\n") > MAX_LINES:
        return None
    state = StateCore(text, _PARSER, {})
    state.tokens = _BoundedTokenList()
    try:
        _PARSER.core.process(state)
    except _LimitExceeded:
        return None
    if _count_link_characters(state.tokens) > MAX_LINK_CHARACTERS:
        return None
    return nh3.clean(
        _PARSER.renderer.render(state.tokens, _PARSER.options, state.env),
        url_schemes={"http", "https", "mailto"},
        link_rel="nofollow noopener noreferrer",
    )


def _count_link_characters(tokens: list[Token]) -> int:
    inline_tokens = (child for token in tokens for child in token.children or ())
    return sum(len(str(value)) for token in inline_tokens for value in token.attrs.values())
