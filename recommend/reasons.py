"""Says in words why something is recommended. With no true reason, the text is empty."""

from typing import Any

from django.utils.text import get_text_list
from django.utils.translation import gettext, ngettext


def of_record(close_titles: list[str], terms: list[str], filings: int) -> str:
    sentences = []
    if close_titles:
        sentences.append(gettext("Close to %(titles)s.") % {"titles": _both(close_titles)})
    if terms:
        sentences.append(gettext("Shared terms: %(terms)s.") % {"terms": ", ".join(terms)})
    if filings:
        filed = ngettext(
            "Filed in %(count)s related folder.", "Filed in %(count)s related folders.", filings
        )
        sentences.append(filed % {"count": filings})
    return " ".join(sentences)


def of_group(entry: dict[str, Any]) -> str:
    """Of a person or a community, by terms, or of a collection, by counts."""
    if "terms" in entry:
        terms = ", ".join(entry["terms"])
        return terms and gettext("Reads about %(terms)s, like this folder.") % {"terms": terms}
    parts = [gettext("%(own)s of this folder's records") % entry] if entry["own"] else []
    if entry["ranked"]:
        parts.append(gettext("%(ranked)s of the %(of)s records closest to it") % entry)
    return gettext("Holds %(records)s.") % {"records": _both(parts)}


def _both(parts: list[str]) -> str:
    return get_text_list([*parts], gettext("and"))
