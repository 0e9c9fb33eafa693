"""What an admin can do about the portal's work."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext

from accounts import audit
from accounts.models import User
from accounts.services import require_admin
from core import jobs
from core.models import Job
from portal import tasks
from portal.operations import status


def get_failing_jobs(actor: User) -> QuerySet[Job]:
    require_admin(actor)
    return jobs.get_failing_jobs().order_by("pk")


def retry(actor: User, job_id: int | None = None) -> int:
    """One failed job, or all."""
    failed = get_failing_jobs(actor)
    count = jobs.retry(failed if job_id is None else failed.filter(pk=job_id))
    audit.describe(gettext("Retry failed jobs (%(count)s)") % {"count": count})
    return count


@transaction.atomic
def start_manual_backup(actor: User) -> bool:
    """Return False if a backup is already in progress."""
    require_admin(actor)
    if status.is_backup_in_progress():
        return False
    jobs.retry(tasks.create_manual_backup.get_jobs())  # Ends the delay after a failure.
    tasks.create_manual_backup.enqueue()
    return True
