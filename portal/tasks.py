import time
from datetime import timedelta

from django.conf import settings
from django.db import transaction

from core import clock, counters, jobs
from core.models import Job
from core.scheduler import every
from portal import account_deletion, search_text  # noqa: F401  They register their jobs.
from portal.operations import retention

every(3600)(retention.delete_abandoned_drafts)


@jobs.task("portal.backup", jobs.LONG)
def create_scheduled_backup() -> None:
    retention.make(retention.SCHEDULED)
    counters.write(retention.LAST_MADE, int(time.time()))
    create_manual_backup.get_jobs().filter(state=Job.State.FAILED).delete()  # Superseded.


@jobs.task("portal.manual_backup", jobs.BATCH)
def create_manual_backup() -> None:
    retention.make(retention.MANUAL)
    counters.write(retention.LAST_MANUAL, int(time.time()))


@every(60)
@transaction.atomic
def start_due_backup() -> None:
    """The first backup is due one interval after the portal first ran."""
    if not counters.lock(retention.LAST_ASKED):
        counters.write(retention.LAST_ASKED, int(time.time()))
    interval = timedelta(hours=settings.BACKUP_HOURS)
    if interval > timedelta() and clock.claim_periodic_run(retention.LAST_ASKED, interval):
        create_scheduled_backup.enqueue()
