"""Removes what word processors leave in text that was pasted into an archive's form."""

import re

from core.text import plain_text

_HIDDEN_MARKUP = re.compile(
    r"<!--(?:(?!<!--).)*?-->"
    r"|<style\b[^<>]*>(?=[^<{]*(?:\{|<!--))(?:(?!<style).)*?</style>"
    r"|<xml>(?= ?<)(?:(?!<xml>).)*?</xml>"
    r"|<!\[(?:if [^\[\]<>]*|endif)\]>|<\?xml[^<>]*>|<(?:meta|link) [^<>]*=[^<>]*>"
    # The same blocks, after the archive has stripped their tags.
    r"|\bNormal 0 (?:\d+ )?(?:false ){3}(?-i:(?:[A-Z]{2}(?:-[A-Z]{2})? |X-NONE ){0,3})"
    r"(?:MicrosoftInternetExplorer4)?"
    r"|/\* Style Definitions \*/(?: ?\w+\.Mso[^{}]{0,200}\{[^{}]*\})+",
    re.IGNORECASE,
)
_INLINE_TAG = re.compile(r"</?(?:st1|w|v|m):\w+(?: [^<>]*)?/?>")


def clean_text(value: str) -> str:
    """`plain_text`, without comments, style sheets and Word's XML."""
    text = plain_text(value)
    if "<" in text or "false false" in text or "/* Style" in text:
        return plain_text(_INLINE_TAG.sub("", _HIDDEN_MARKUP.sub(" ", text)))
    return text
