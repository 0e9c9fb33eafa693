"""Takes restored folders and items offline: a link that went with a deletion must stay dead."""

from typing import TYPE_CHECKING

from django.db.models import QuerySet
from django.utils.module_loading import import_string

if TYPE_CHECKING:  # Apps import this module before their models are loaded.
    from folders.models import Folder, Item

# Dotted names of functions like `revoke_links`, for the links that upper layers store.
_revokers: list[str] = []


def register_revoker(dotted_name: str) -> None:
    _revokers.append(dotted_name)


def revoke_links(folders: QuerySet[Folder], items: QuerySet[Item]) -> int:
    """Revoke every link that works without sign-in, and return how many there were."""
    published = folders.filter(public_key__isnull=False)
    link_count = published.update(public_key=None, on_profile_of=None, is_oai_set=False)
    return link_count + sum(import_string(name)(folders, items) for name in _revokers)
