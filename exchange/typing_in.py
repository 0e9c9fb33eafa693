"""Records that people type in or correct."""

import re
from typing import Any

from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext

from accounts.models import User
from bibliography.formats import csl_json
from bibliography.formats.corrections import apply_corrections
from bibliography.formats.dates import first_parts, tidy_date
from bibliography.formats.entries import Entry
from bibliography.formats.fields import storable
from bibliography.formats.writing import citation_key
from bibliography.matching.facts import of_csl
from core.errors import Conflict, Forbidden, Refused
from exchange.describing import fingerprint, private_records, tag_for
from exchange.imports.matching import group_with_tree
from exchange.reference_updates import (
    DescriptionUpdate,
    find_source_records,
    get_locked_reference_ids,
    save_descriptions,
)
from folders import annotations, events, items, policy
from folders.models import Citation, Event, Folder, Item, Reference
from folders.policy import Action
from folders.references.aliases import (
    AliasIndex,
    build_entry_alias,
    build_record_alias,
    resolve_merges,
)
from folders.references.attaching import attach_items, detach_other_trees, load_reference
from folders.references.descriptions import get_reference_entry
from folders.references.keys import KeyAllocator, clean_key

MAX_YEARS_AHEAD = 10


@events.changing()
def add(actor: User, folder_id: int, description: dict[str, Any]) -> Item:
    folder = policy.folder(actor, folder_id, Action.CONTRIBUTE)
    entry = _read(description)
    _validate_key(entry.key)
    validate_date(description.get("issued"))
    attach_items(folder.items.all())
    reference = _get_or_create_reference(actor, folder, entry)
    item = items.add(actor, folder, Item(record=reference.record, reference=reference))
    Citation.objects.create(
        item=item, fingerprint=fingerprint(entry), key=entry.key, csl=entry.csl, extra=entry.extra
    )
    items.add_tags(actor, item.pk, map(tag_for, entry.keywords))
    for note in entry.notes:
        annotations.add(actor, item.pk, note)
    return item


@events.changing()
def correct(
    actor: User, item_id: int, description: dict[str, Any], version: int | None = None
) -> Item:
    """Change the work's description or key for every item of the tree, and no other tree."""
    item = of_record(actor, item_id, Action.CHANGE)
    reference = load_reference(item)
    current = get_reference_entry(reference)
    submitted = _read(description)
    if description.get("issued") != current.csl.get("issued"):
        validate_date(description.get("issued"))
    key = submitted.key or reference.key
    # Reading normalises values, which must not count as a correction.
    is_changed = submitted.csl not in (current.csl, csl_json.to_entry(current.csl).csl)
    if not is_changed and key == reference.key:
        return item
    if version not in (None, item.version):
        raise Conflict(
            gettext("Someone changed this while you were editing it. Reload it and try again.")
        )
    if get_locked_reference_ids(actor, item.folder, [reference.pk]):
        raise Forbidden(
            gettext(
                "Others also use “%(item)s” in another folder, so only a member or a manager can "
                "correct it."
            )
            % {"item": item}
        )
    tree_items = Item.with_trash.filter(reference=reference, folder__root=reference.root_id)
    if key != reference.key:
        _validate_key(key)
        _set_primary_key(reference, key)
        tree_items.update(version=F("version") + (0 if is_changed else 1))
    if is_changed:
        reference.corrections |= {
            name: submitted.csl.get(name)
            for name in submitted.csl | current.csl
            if submitted.csl.get(name) != current.csl.get(name)
        }
        corrected = apply_corrections(current, submitted.csl)
        save_descriptions(reference.root_id, [DescriptionUpdate(reference, corrected)])
    for changed in tree_items.filter(trash=None, folder__trash=None).select_related("folder"):
        events.log(actor, Event.Verb.CHANGED, changed.folder, changed)
    return policy.item(actor, item_id)


def of_record(actor: User, item_id: int, action: Action = Action.READ) -> Item:
    item = policy.item(actor, item_id, action)
    if not item.record:
        raise Refused(gettext("Only a record has a bibliographic description."))
    return item


def description_of(item: Item) -> dict[str, Any]:
    entry = get_reference_entry(load_reference(item))
    return entry.csl | {"citation-key": entry.key}


def _read(description: dict[str, Any]) -> Entry:
    entry = csl_json.to_entry(storable({k: v for k, v in description.items() if k != "id"}))
    if not entry.csl.get("title"):
        raise Refused(gettext("A record needs a title."))
    return entry


def validate_date(value: Any) -> None:
    """`value` is typed text or a CSL date. "In press" and "400 BC" are dates; 20201 is not."""
    date = tidy_date(value)
    if parts := first_parts(date):
        is_valid = parts[0] <= timezone.now().year + MAX_YEARS_AHEAD
    else:
        is_valid = not re.search(r"\d{5}", str(value)) and not date.get("literal", "").isdecimal()
    if not is_valid:
        raise Refused(
            gettext("Write a year such as 2020, a date such as 2020-03-31, or “in press”.")
        )


def _validate_key(key: str) -> None:
    if clean_key(key) != key:
        raise Refused(
            gettext("BibTeX cannot cite the key “%(key)s”. Use “%(valid_key)s” or another one.")
            % {"key": key[:100], "valid_key": clean_key(key)[:100] or "Smith2020"}
        )


def _set_primary_key(reference: Reference, key: str) -> None:
    """The earlier key stays reserved, and stays in BibTeX if a manuscript may cite it."""
    detach_other_trees([reference])
    allocator = KeyAllocator(reference.root_id)
    row = allocator.get_row(key) or allocator.reserve_key(reference, key)
    assert row
    if resolve_merges(row.reference) != reference:
        raise Refused(
            gettext("The key “%(key)s” belongs, or once belonged, to another work. Choose another.")
            % {"key": key}
        )
    if row.reference != reference:
        raise Refused(
            gettext("The key “%(key)s” is that of a merged duplicate, and cites this work already.")
            % {"key": key}
        )
    row.key = reference.key = key  # They may differ in case.
    row.save()
    reference.save(update_fields=["key"])


def _get_or_create_reference(actor: User, folder: Folder, entry: Entry) -> Reference:
    """A work that the folder itself holds gets a second reference, for the user to merge."""
    root_id = folder.root_id or 0
    entry_alias = build_entry_alias(entry)
    _, tree_record_ids = group_with_tree(root_id, [of_csl(entry.csl)], [entry_alias])
    aliases = [entry_alias, *map(build_record_alias, tree_record_ids.values())]
    index = AliasIndex(root_id, aliases)
    matches = index.find_references(aliases)
    if matches and not folder.items.filter(reference__in=matches).exists():
        _update_reference(actor, folder, matches[0], entry)
        return matches[0]
    [record] = private_records([entry.csl])
    [source_record] = find_source_records([entry.csl])
    reference = Reference.objects.create(
        root_id=root_id,
        record=record,
        source_archive_id=source_record.archive_id if source_record else None,
    )
    if entry.key:
        _set_primary_key(reference, entry.key)
    else:
        allocator = KeyAllocator(root_id)
        allocator.assign_primary_key(reference, citation_key(entry.csl))
        allocator.save()
        reference.save(update_fields=["key"])
    index.add_aliases(reference, [build_record_alias(record.pk), *([] if matches else aliases)])
    index.save()
    return reference


def _update_reference(actor: User, folder: Folder, reference: Reference, entry: Entry) -> None:
    """The typed fields fill the gaps of a work in use, and replace those of a deleted one."""
    if reference.record and get_locked_reference_ids(actor, folder, [reference.pk]):
        return
    if entry.key and entry.key != reference.key:
        _set_primary_key(reference, entry.key)
    current = get_reference_entry(reference) if reference.record else Entry({})
    is_live = reference.items.filter(folder__trash=None).exists()
    csl = entry.csl | current.csl if is_live else entry.csl
    if csl != current.csl:
        updated = apply_corrections(current, csl)
        save_descriptions(reference.root_id, [DescriptionUpdate(reference, updated)])
