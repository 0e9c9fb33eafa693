from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from core import clock, jobs
from core.scheduler import every
from mining import library, mined_communities, own_searches, pseudonyms, runs
from mining.models import Policy


@jobs.task("mining.expire", jobs.LONG)
def expire() -> None:
    """Apply the retention rules, and resume the deletions that a crash interrupted."""
    pseudonyms.purge_expired_links()
    own_searches.finish_opt_outs()
    mined_communities.apply_hidden_terms()
    library.expire()
    runs.purge_deleted_runs()
    library.purge_deleted_authorities.function()


@jobs.task("mining.watch", jobs.LONG)
def watch() -> None:
    if settings.LOG_FOLDER:
        library.load_watched_files()


@every(3600)
def start_expiring() -> None:
    expire.enqueue()


@every(60)
def start_watching() -> None:
    if not settings.LOG_FOLDER:
        return
    policy, now = Policy.current(), timezone.now()
    if clock.has_interval_elapsed(policy.watched_at, timedelta(hours=policy.watch_hours)):
        watch.enqueue()
        Policy.objects.update_or_create(pk=1, defaults={"watched_at": now})
