"""Parts the items that shared a reference only because the catalogue had joined their records."""

from collections import defaultdict

from catalog.models import Record
from folders import events
from folders.models import Item, ReferenceAlias
from folders.references.aliases import build_record_alias, resolve_merges
from folders.references.attaching import attach_batch, detach_other_trees
from folders.references.search_text import refresh_search_text


def separate_references(first_record_id: int, second_record_id: int) -> None:
    """Call once an admin has ruled that two records are different works.

    In each tree, the record that was filed first keeps the reference and its keys.
    """
    records = Record.objects.filter(pk__in=[first_record_id, second_record_id])
    if len({record.work_key for record in records.only("work")}) < 2:
        return
    record_ids = {build_record_alias(pk): pk for pk in (first_record_id, second_record_id)}
    root_ids = Item.with_trash.filter(record__in=record_ids.values()).values("folder__root")
    with events.changing():
        aliases = ReferenceAlias.objects.filter(root__in=root_ids, value__in=record_ids)
        aliases_by_reference = defaultdict(list)
        for alias in aliases.select_related("reference").order_by("pk"):
            aliases_by_reference[alias.reference_id].append(alias)
        for _, *later_aliases in aliases_by_reference.values():
            for alias in later_aliases:
                _detach_record(alias, record_ids[alias.value])


def _detach_record(alias: ReferenceAlias, record_id: int) -> None:
    reference = resolve_merges(alias.reference)
    detach_other_trees([reference])
    alias.delete()
    item_ids = Item.with_trash.filter(reference=reference, record=record_id).values_list("pk")
    items = Item.with_trash.filter(pk__in=[pk for (pk,) in item_ids])
    items.update(reference=None)
    attach_batch(items)
    refresh_search_text(items)
