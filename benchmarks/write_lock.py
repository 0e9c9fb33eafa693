"""Measures the longest transaction of each bulk action on folders, through pages and jobs.

Usage: write_lock.py HOME [--items 18000] [--subfolders 1000]. HOME must be empty.
"""

import argparse
import time
from contextlib import contextmanager

from large_install import open_install


@contextmanager
def measure_transactions(label):
    """Print the CPU time of the block, and the CPU and wall time of its longest transaction."""
    from django.db import connection

    start_times = []
    durations = []
    set_autocommit = connection.set_autocommit

    def set_autocommit_and_measure(autocommit, **options):
        # Turning autocommit on follows the commit, and runs the on-commit hooks without the lock.
        if autocommit:
            cpu_start, wall_start = start_times.pop()
            durations.append((time.thread_time() - cpu_start, time.monotonic() - wall_start))
        set_autocommit(autocommit, **options)
        if not autocommit:
            start_times.append((time.thread_time(), time.monotonic()))

    connection.set_autocommit = set_autocommit_and_measure
    started = time.thread_time()
    yield
    del connection.set_autocommit
    cpu_ms, wall_ms = (1000 * max(column) for column in zip(*durations, strict=True))
    print(
        f"{label:44} {time.thread_time() - started:5.1f} CPU s, {len(durations):5} transactions, "
        f"longest {cpu_ms:4.0f} CPU ms, {wall_ms:4.0f} wall ms",
        flush=True,
    )


def create_items(user, folder_ids, items_per_folder):
    """Each item has a record, two tags and a citation, as after an import."""
    from exchange.describing import private_records
    from folders.models import Citation, Item, Tag

    for folder_id in folder_ids:
        titles = [f"Paper {index} of folder {folder_id}" for index in range(items_per_folder)]
        entries = [{"title": title, "abstract": "Tides and currents. " * 50} for title in titles]
        items = Item.objects.bulk_create(
            Item(folder_id=folder_id, record=record, created_by=user, search_text="tide " * 200)
            for record in private_records(entries)
        )
        Tag.objects.bulk_create(Tag(item=item, name=name) for item in items for name in "ab")
        Citation.objects.bulk_create(
            Citation(item=item, fingerprint=item.pk, csl=entry, original=str(entry))
            for item, entry in zip(items, entries, strict=True)
        )


def run_benchmark(item_count, subfolder_count):
    from core import jobs
    from core.models import Job
    from folders import policy, tasks, tree  # noqa: F401
    from folders.models import BulkOperation, Deletion, Folder, Item
    from folders.selection import format_id_ranges
    from tests.support.people import Person

    person = Person("owner")
    project = person.folder("Project", kind="project")
    source, target = (person.folder(name, parent=project) for name in ("Source", "Target"))
    private = person.folder("Private")
    top = policy.folder(person.user, person.folder("Tree"))
    subfolders = [Folder(name=f"Folder {index}", parent=top) for index in range(subfolder_count)]
    tree.create_subfolders(person.user, subfolders)
    create_items(person.user, [source], item_count)
    create_items(person.user, [folder.pk for folder in subfolders], 2)

    def post(label, path, **form):
        with measure_transactions(label):
            assert person.page.post(path, form).status_code == 302
            while job := Job.objects.filter(name__startswith="folders.", queue=jobs.BATCH).first():
                assert not job.error, job.error
                jobs.run(job.pk)
        assert not BulkOperation.objects.exclude(state="complete").exists()

    def act_on_items(action, folder_id, **form):
        item_ids = Item.objects.filter(folder=folder_id).values_list("pk", flat=True)
        form |= {"action": action, "all_items": format_id_ranges(item_ids), "confirm": "yes"}
        post(f"{action} {item_count:,} items", f"/folders/{folder_id}/selection/", **form)

    def act_on_folders(label, action, folder_ids, **form):
        form |= {"action": action, "folders": format_id_ranges(folder_ids), "confirm": "yes"}
        post(f"{action} {label}", f"/folders/{folder_ids[0]}/selection/", **form)

    def act_on_entry(label, action):
        post(f"{action} {label}", f"/trash/{Deletion.objects.latest('pk').pk}/{action}/")

    act_on_items("copy", source, to=private)
    act_on_items("move", source, to=target)
    act_on_items("tag", target, tags="new")
    act_on_items("read", target)
    act_on_items("delete", target)
    act_on_entry(f"{item_count:,} items", "restore")
    label = f"a folder of {item_count:,} items"
    act_on_folders(f"{label} across trees", "move", [private], to=project)
    act_on_folders(label, "delete", [target])
    act_on_entry(label, "purge")
    label = f"a tree of {subfolder_count:,} subfolders"
    act_on_folders(label, "copy", [top.pk], to=source)
    act_on_folders(label, "move", [top.pk], to=project)
    act_on_folders(label, "delete", [top.pk])
    act_on_entry(label, "restore")
    subfolder_ids = [folder.pk for folder in subfolders]
    act_on_folders(f"{subfolder_count:,} selected subfolders", "move", subfolder_ids, to=private)
    act_on_folders(label, "delete", [source])
    act_on_entry(label, "purge")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home")
    parser.add_argument("--items", type=int, default=18_000)
    parser.add_argument("--subfolders", type=int, default=1000)
    arguments = parser.parse_args()
    open_install(arguments.home)
    run_benchmark(arguments.items, arguments.subfolders)
