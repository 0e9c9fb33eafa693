import re

from core.text import fold

MAX_LENGTH = 300

_SUBDIVISION = re.compile(r" ?(?:-(?: ?-)+|—) ?| [-–] ")
_AT_THE_ENDS = " .,;:/!?*'\"“”‘’«»·-"


def term_key(text: str) -> str:
    """One key for a term, whatever its case, accents, spacing, end punctuation and `--`."""
    if text.isascii() and text.isalnum():
        return text.lower()
    key = " ".join((text.lower() if text.isascii() else fold(text)).split())
    if "- " in key or " -" in key or "---" in key or not key.isascii():
        key = _SUBDIVISION.sub("--", key)
    # A full stop may begin a name, as in ".NET".
    return key.rstrip(_AT_THE_ENDS).lstrip(_AT_THE_ENDS.replace(".", ""))
