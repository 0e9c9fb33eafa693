"""The citation styles of a user: the four defaults, and those that the user chose or uploaded."""

import zlib
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils.text import slugify
from django.utils.translation import gettext

from accounts.models import User
from bibliography.citations import processor, styles
from bibliography.citations.markup import FormattedCitation
from bibliography.formats.entries import Csl, Entry
from core.errors import Refused
from exchange.models import CitationStyle
from exchange.reference_updates import find_source_records

MAX_OWN_STYLES = 20
SEARCH_RESULT_COUNT = 30
DEFAULT_TITLES = {"apa": "APA", "mla": "MLA", "chicago": "Chicago", "ieee": "IEEE"}

_LOCATION_VARIABLES = ("archive", "archive_location")
_TRIAL_ENTRY = {
    "type": "article-journal",
    "title": "Title",
    "author": [{"family": "Family", "given": "Given"}],
    "issued": {"date-parts": [[2020]]},
}


class StyleChoice(NamedTuple):
    name: str
    title: str


def list_styles(user: User) -> list[StyleChoice]:
    """The user's own first, the latest on top."""
    own_styles = user.citation_styles.order_by("-pk").values_list("name", "title")
    return [StyleChoice(*style) for style in (*own_styles, *DEFAULT_TITLES.items())]


def search_styles(query: str) -> list[StyleChoice]:
    return [StyleChoice(*match) for match in styles.search_styles(query, SEARCH_RESULT_COUNT)]


def get_style(user: User, name: str) -> styles.Style:
    """`name` is that of any style in the CSL repository, or of one that `user` uploaded."""
    own_style = _find_own_style(user, name)
    if own_style and own_style.xml:
        return styles.parse_style(own_style.xml.encode())
    return styles.load_style(name)


def format_citation(user: User, entry: Entry, style_name: str) -> FormattedCitation:
    [description] = _remove_catalogue_locations([entry.csl])
    return processor.format_citation(description, get_style(user, style_name))


def format_bibliography(
    user: User, entries: Iterable[Entry], style_name: str
) -> list[FormattedCitation]:
    style = get_style(user, style_name)
    descriptions = [entry.csl for entry in islice(entries, processor.MAX_ENTRIES + 1)]
    return processor.format_bibliography(_remove_catalogue_locations(descriptions), style)


def _remove_catalogue_locations(descriptions: list[Csl]) -> list[Csl]:
    """Styles would print the harvested archive and the OAI identifier as a shelf mark."""
    return [
        {name: value for name, value in csl.items() if name not in _LOCATION_VARIABLES}
        if record
        else csl
        for csl, record in zip(descriptions, find_source_records(descriptions), strict=True)
    ]


def add_style(actor: User, name: str) -> tuple[StyleChoice, bool]:
    """Return the style, and whether it is new to the actor's list."""
    title = styles.load_style(name).title
    for default_name, repository_name in styles.DEFAULT_STYLES.items():
        if name in (default_name, repository_name):
            return StyleChoice(default_name, title), False
    return _save_style(actor, name, title, xml="")


def upload_style(actor: User, file: UploadedFile[bytes]) -> tuple[StyleChoice, bool]:
    """A style replaces an earlier upload with the same title."""
    xml = styles.validate_style(file.read(styles.MAX_STYLE_BYTES + 1))
    style = styles.parse_style(xml.encode())
    processor.format_citation(_TRIAL_ENTRY, style)
    title = style.title[:300] or gettext("Untitled style")
    return _save_style(
        actor, f"uploaded-{slugify(title)[:150] or zlib.crc32(title.encode())}", title, xml
    )


def remove_style(actor: User, name: str) -> CitationStyle:
    if not (style := _find_own_style(actor, name)):
        raise Refused(gettext("That is not one of the styles that you added."))
    style.delete()
    return style


def _find_own_style(user: User, name: str) -> CitationStyle | None:
    # PostgreSQL raises an error for a null character in a query.
    return None if "\0" in name else user.citation_styles.filter(name=name).first()


@transaction.atomic
def _save_style(actor: User, name: str, title: str, xml: str) -> tuple[StyleChoice, bool]:
    if actor.citation_styles.exclude(name=name).count() >= MAX_OWN_STYLES:
        raise Refused(
            gettext("You can add at most %(limit)s styles. Remove one first.")
            % {"limit": MAX_OWN_STYLES}
        )
    fields = {"title": title, "xml": xml}
    _, is_created = CitationStyle.objects.update_or_create(user=actor, name=name, defaults=fields)
    return StyleChoice(name, title), is_created
