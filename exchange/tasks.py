from catalog import duplicates, store
from core import jobs
from core.scheduler import every
from exchange import oai_sets
from exchange.imports import services
from folders import events
from folders.models import Folder, Item
from folders.references.attaching import attach_items, filter_unattached
from search import index

tidy = jobs.task("exchange.tidy", jobs.LONG)(services.tidy_up)
synchronise_set = jobs.task("exchange.oai_set", jobs.BATCH)(oai_sets.synchronise)


@every(2)
def follow_events() -> None:
    with events.new_since("exchange.events") as changed:
        for folder_id in Folder.objects.filter(pk__in=changed, is_oai_set=True).values_list(
            "pk", flat=True
        ):
            synchronise_set.enqueue(folder_id)


@every(2)
def follow_item_events() -> None:
    """Items that were moved or copied from another tree need references in their new one."""
    with events.new_since("exchange.reference_events") as changed:
        root_ids = Folder.with_trash.filter(pk__in=changed).values_list("root", flat=True)
        for root_id in set(root_ids):
            if filter_unattached(Item.with_trash.filter(folder__root=root_id)).exists():
                attach_tree_items.enqueue(root_id)


@jobs.task("exchange.attach_references", jobs.BATCH)
def attach_tree_items(root_id: int) -> None:
    attach_items(Item.with_trash.filter(folder__root=root_id), jobs.yield_to_waiting_jobs)


@every(30)
def check_active_imports() -> None:
    services.fail_abandoned_imports()


@every(6 * 3600)
def start_tidying() -> None:
    tidy.enqueue()


@jobs.task("exchange.join_duplicates", jobs.LONG)
def join_duplicates() -> None:
    head = store.latest_change()

    def give_way() -> None:
        """With both at full speed, a harvest and this would leave people little time to write."""
        nonlocal head
        before, head = head, store.latest_change()
        jobs.pause(0.5 if head - before >= duplicates.BATCH else 0)

    duplicates.catch_up(give_way)
    index.catch_up()


@every(2)
def follow_catalogue() -> None:
    if duplicates.backlog() > 0 and not join_duplicates.is_pending():
        join_duplicates.enqueue()
