"""Measures how long deleting an account, and loading or removing the sample, hold the write lock.

Usage: account_deletion.py [--items 18000]. The account has that many typed records in 1,000 private
folders, and as many links in a shared project. Times are CPU seconds of the writing thread.
"""

import argparse
import tempfile
import time
from contextlib import contextmanager

from large_install import open_install

FOLDER_COUNT = 1000


@contextmanager
def report_transactions(label):
    from django.db import connection

    durations = []
    transaction_start = 0.0

    def record_start(execute, sql, *arguments):
        nonlocal transaction_start
        if sql.startswith("BEGIN"):
            transaction_start = time.thread_time()
        return execute(sql, *arguments)

    def commit_and_record():
        type(connection_wrapper).commit(connection_wrapper)
        durations.append(time.thread_time() - transaction_start)

    connection_wrapper = connection.cursor().db
    connection_wrapper.commit = commit_and_record
    start = time.thread_time()
    with connection.execute_wrapper(record_start):
        yield
    del connection_wrapper.commit
    print(
        f"{label}: {time.thread_time() - start:.1f} s in all, {len(durations)} transactions, "
        f"the longest {1000 * max(durations):.0f} ms",
        flush=True,
    )


def create_large_account(item_count):
    from accounts import services
    from catalog import store
    from catalog.models import Record
    from communities import membership
    from folders import tree
    from folders.models import Event, Folder, Item
    from harvest.dublin_core import describe

    user = services.create_user("leaver@example.org")
    project = tree.create(user, "Project", "project")
    membership.admit(services.create_user("member@example.org"), project, "manager")
    home = tree.home(user)
    folders = [Folder(name=f"Folder {index}", parent=home) for index in range(FOLDER_COUNT)]
    tree.create_subfolders(user, folders)
    archive = store.private_archive()
    descriptions = {
        str(index): describe(str(index), [], {"title": [(f"Title {index}", "")]})
        for index in range(item_count)
    }
    store.apply(archive, descriptions)
    record_ids = Record.objects.filter(archive=archive).values_list("pk", flat=True)
    private_items = [
        Item(folder=folders[index % FOLDER_COUNT], record_id=record_id, created_by=user)
        for index, record_id in enumerate(record_ids)
    ]
    shared_items = [
        Item(folder=project, kind="link", url="https://example.org/", created_by=user)
        for _ in range(item_count)
    ]
    items = Item.objects.bulk_create(private_items + shared_items)
    Event.objects.bulk_create(
        Event(folder=item.folder, item=item, actor=user, verb="created") for item in items
    )
    return user


def run_jobs(*names):
    from core import jobs
    from core.models import Job

    for name in names:
        # A job is requeued when its time slice ends.
        while job := Job.objects.filter(name=name).first():
            assert not job.error, job.error
            jobs.run(job.pk)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=18_000)
    item_count = parser.parse_args().items
    with tempfile.TemporaryDirectory() as home_directory:
        open_install(home_directory)
        from portal.account_deletion import delete_account
        from portal.sample import library

        user = create_large_account(item_count)
        with report_transactions("Account deletion, request"):
            delete_account(user, user.email)
        with report_transactions("Account deletion, jobs"):
            run_jobs("portal.delete_account", "folders.delete_purged_entry")
        with report_transactions("Unused records"):
            run_jobs("folders.delete_unused_records")
        with report_transactions("Sample load"):
            library.load()
        with report_transactions("Sample removal"):
            library.remove()


if __name__ == "__main__":
    main()
