"""A secret address that serves a folder's BibTeX without sign-in, for Overleaf."""

import secrets
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from accounts.models import User
from bibliography.formats import writing
from bibliography.formats.entries import Entry
from exchange import exports, public_records
from exchange.models import BibLink
from folders import policy
from folders.models import Folder, Item, Reference
from folders.references.aliases import resolve_merges
from folders.references.descriptions import get_reference_entry
from folders.references.keys import mark_keys_exported


def get_link(user: User, folder: Folder) -> BibLink | None:
    return BibLink.objects.filter(user=user, folder=folder).first()


def create_link(actor: User, folder_id: int) -> BibLink:
    return BibLink.objects.get_or_create(
        user=actor,
        folder=policy.folder(actor, folder_id),
        defaults={"secret": secrets.token_urlsafe(18)},
    )[0]


def revoke_link(actor: User, folder_id: int) -> bool:
    """Return whether there was a link."""
    links = BibLink.objects.filter(user=actor, folder=policy.folder(actor, folder_id))
    return links.delete()[0] > 0


def get_withheld_works(user: User, folder: Folder) -> public_records.WithheldWorks:
    items = exports.get_folder_items(user, folder, subfolders=True)
    return public_records.get_withheld_works(items)


def render_bibtex(secret: str) -> str:
    """Bibliographic fields only. The link ends when its creator loses access."""
    link = get_object_or_404(BibLink, secret=secret, user__is_active=True)
    folder = policy.folder(link.user, link.folder_id)
    items = exports.get_folder_items(link.user, folder, subfolders=True)
    header = ""
    if withheld_count := public_records.get_withheld_works(items).count:
        header = (
            f"% References left out: {withheld_count}. They come from archives that this portal\n"
            "% does not offer without sign-in. The folder's Export page says what to do.\n\n"
        )
    entries = _get_entries(link, public_records.filter_public_items(items))
    return header + "".join(writing.write(entries, "bibtex"))


def _get_entries(link: BibLink, items: QuerySet[Item]) -> Iterator[Entry]:
    overriding_keys = _get_overriding_keys(link)
    overridden = {key.lower() for keys in overriding_keys.values() for key in keys}
    for batch in exports.load_references(items):
        references = [reference for reference, _ in batch]
        mark_keys_exported(references)
        tree_keys = exports.export_bibtex_keys(references)
        withheld_ids = public_records.get_ids_with_withheld_abstract(references)
        for reference in references:
            entry = get_reference_entry(reference).public()
            if reference.pk in withheld_ids:
                del entry.csl["abstract"]
            keys = [key for key in tree_keys[reference.pk] if key.lower() not in overridden]
            keys += overriding_keys[reference.pk]
            for key in keys or [f"{reference.key}-r{reference.pk}"]:
                yield replace(entry, key=key)


def _get_overriding_keys(link: BibLink) -> dict[int, list[str]]:
    """By reference id. The keys of references that no longer exist are under 0."""
    references = Reference.objects.in_bulk(link.key_overrides.values())
    keys = defaultdict(list)
    for key, reference_id in link.key_overrides.items():
        reference = references.get(reference_id)
        keys[resolve_merges(reference).pk if reference else 0].append(key)
    return keys
