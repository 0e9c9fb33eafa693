"""The modules with bulk steps are imported here, because a worker needs them registered."""

from core import jobs
from core.scheduler import every
from folders import bulk_actions, copying, documents, moving, operations, purging, restoring  # noqa: F401


@jobs.task("folders.tidy", jobs.LONG)
def tidy() -> None:
    purging.purge_expired_entries()
    operations.purge_expired_operations()
    documents.delete_unused_files()
    purging.delete_unused_records.function()


@every(6 * 3600)
def start_tidying() -> None:
    tidy.enqueue()
