"""Gives each item the reference that its tree has for its work, creating it if there is none."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import batched

from django.db import connection
from django.db.models import F, Q, QuerySet

from bibliography.formats.writing import citation_key
from folders import events
from folders.models import Item, Reference, ReferenceAlias
from folders.references.aliases import AliasIndex, build_record_alias, get_work_aliases
from folders.references.descriptions import get_record_csl
from folders.references.keys import KeyAllocator, get_keys_in_use
from folders.references.search_text import refresh_search_text

BATCH_SIZE = 100
MAX_IMMEDIATE_ITEMS = 20

DESCRIPTION_FIELDS = ("record", "extra", "corrections", "source_archive_id")


def filter_unattached(items: QuerySet[Item]) -> QuerySet[Item]:
    """Items without a usable reference, or with that of the tree they were moved or copied from."""
    is_foreign = ~Q(reference__root=F("folder__root"))
    return items.filter(Q(reference__record=None) | is_foreign, record__isnull=False)


def attach_items(items: QuerySet[Item], each_batch: Callable[[], None] = lambda: None) -> None:
    """Attach the unattached among `items`, in one transaction for each batch."""
    item_ids = list(filter_unattached(items).order_by("pk").values_list("pk", flat=True))
    for batch in batched(item_ids, BATCH_SIZE):
        with events.changing():
            attach_batch(Item.with_trash.filter(pk__in=batch))
        each_batch()


def attach_first_items(items: QuerySet[Item]) -> None:
    """For a move or copy: a small one shows its result at once, and a job attaches the rest."""
    unattached_ids = filter_unattached(items).order_by("pk").values_list("pk", flat=True)
    if item_ids := list(unattached_ids[:MAX_IMMEDIATE_ITEMS]):
        attach_batch(Item.with_trash.filter(pk__in=item_ids))


def load_reference(item: Item) -> Reference:
    """Return the reference of a record item, attaching the item first if necessary."""
    attach_items(Item.with_trash.filter(pk=item.pk))
    reference_ids = Item.with_trash.filter(pk=item.pk).values("reference")
    item.reference = Reference.objects.select_related("record__archive").get(pk__in=reference_ids)
    return item.reference


def detach_other_trees(references: Collection[Reference]) -> None:
    """Call before changing `references`: copies in other trees may still be waiting for theirs."""
    if references:
        attach_batch(Item.with_trash.filter(reference__in=references))


def attach_batch(items: QuerySet[Item], preferred_keys: Mapping[int, str] | None = None) -> None:
    """`preferred_keys` is by item id. The caller holds `events.changing`."""
    items_by_root: dict[int, list[Item]] = defaultdict(list)
    loaded = filter_unattached(items).select_related("folder", "record__archive", "reference")
    for item in loaded.order_by("pk"):
        items_by_root[item.folder.root_id or 0].append(item)
    for root_id, root_items in items_by_root.items():
        _Attachment(root_id, root_items, preferred_keys or {}).save()


class _Attachment:
    """One batch of one tree. An item's source is the reference that it had in another tree."""

    def __init__(
        self, root_id: int, items: Sequence[Item], preferred_keys: Mapping[int, str]
    ) -> None:
        self.root_id = root_id
        self.items = items
        self.preferred_keys = preferred_keys
        source_ids = {item.reference_id for item in items if item.reference_id}
        self.source_keys = get_keys_in_use(source_ids)
        self.source_aliases: dict[int | None, list[str]] = defaultdict(list)
        rows = ReferenceAlias.objects.filter(reference__in=source_ids).order_by("pk")
        for reference_id, alias in rows.values_list("reference", "value"):
            self.source_aliases[reference_id].append(alias)
        work_aliases = get_work_aliases({item.record_id or 0 for item in items})
        self.search_aliases = {
            item.pk: [*self.source_aliases[item.reference_id], *work_aliases[item.record_id or 0]]
            for item in items
        }
        self.aliases = AliasIndex(
            root_id, (alias for aliases in self.search_aliases.values() for alias in aliases)
        )
        self.base_keys = {item.pk: self._get_base_key(item) for item in items}
        carried_keys = [row.key for rows in self.source_keys.values() for row in rows]
        self.keys = KeyAllocator(root_id, [*self.base_keys.values(), *carried_keys])
        self.new_references: list[Reference] = []

    def save(self) -> None:
        existing = self.aliases.find_references(
            alias for aliases in self.search_aliases.values() for alias in aliases
        )
        live_items = Item.objects.filter(
            reference__in=existing, folder__root=self.root_id, folder__trash=None
        )
        live_ids = set(live_items.values_list("reference", flat=True))
        references = [self._get_reference(item, live_ids) for item in self.items]
        Reference.objects.bulk_create(self.new_references)
        self.keys.save()
        self.aliases.save()
        pairs = list(zip(references, self.items, strict=True))
        with connection.cursor() as cursor:  # bulk_update is slower: it builds a CASE expression.
            cursor.executemany(
                f"UPDATE {Item._meta.db_table} SET reference_id = %s WHERE id = %s",
                [(reference.pk, item.pk) for reference, item in pairs],
            )
        redescribed_ids = [
            item.pk
            for reference, item in pairs
            if reference.record_id != (item.reference or item).record_id
        ]
        if redescribed_ids:
            refresh_search_text(Item.with_trash.filter(pk__in=redescribed_ids))

    def _get_reference(self, item: Item, live_ids: set[int]) -> Reference:
        source = item.reference
        source_keys = self.source_keys[source.pk] if source else []
        if matches := self.aliases.find_references(self.search_aliases[item.pk]):
            reference = matches[0]
            # A reference without live items keeps its keys, but takes a newcomer's description.
            is_outdated = source and not item.trash_id and reference.pk not in live_ids
            if reference.pk and (is_outdated or not reference.record_id):
                self._copy_description(item, reference)
                reference.save(update_fields=DESCRIPTION_FIELDS)
                live_ids.add(reference.pk)
        else:
            reference = Reference(root_id=self.root_id)
            self._copy_description(item, reference)
            self.keys.assign_primary_key(reference, self.base_keys[item.pk])
            self.new_references.append(reference)
        self.keys.carry_keys(reference, source_keys)
        own_alias = build_record_alias(item.record_id or 0)
        self.aliases.add_aliases(reference, [own_alias, *self.source_aliases[item.reference_id]])
        return reference

    def _get_base_key(self, item: Item) -> str:
        assert item.record
        if item.reference:
            return item.reference.key
        return self.preferred_keys.get(item.pk) or citation_key(get_record_csl(item.record))

    @staticmethod
    def _copy_description(item: Item, reference: Reference) -> None:
        assert item.record
        source = item.reference
        if source and source.record_id:
            reference.record_id = source.record_id
            reference.extra = source.extra
            reference.corrections = source.corrections
            reference.source_archive_id = source.source_archive_id
            return
        reference.record_id = item.record_id
        reference.extra = {}
        reference.corrections = {}
        if not item.record.archive.is_private:
            reference.source_archive_id = item.record.archive_id
