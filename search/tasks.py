from core import jobs
from core.models import Job
from core.scheduler import every
from search import index
from search.errors import SearchBackendError


@jobs.task("search.catch_up", jobs.LONG)
def catch_up() -> None:
    with index.Follower() as follower:
        follower.follow()


@jobs.task("search.rebuild_index", jobs.BATCH)
def rebuild_index() -> None:
    """Searches fail until this is done, so it does not wait behind background work."""
    with index.Follower() as follower:
        follower.follow()


@every(5)
def follow_catalogue() -> None:
    """Harvests index their own records. This handles what a crash, damage or an upgrade left."""
    try:
        index.invalidate_if_damaged()
        if index.is_behind():
            (catch_up if index.get_rebuild_progress() is None else rebuild_index).enqueue()
    except SearchBackendError:
        # The job fails with the same reason, where admins see it. Enqueueing again would reset it.
        if not Job.objects.filter(name=catch_up.name).exists():
            catch_up.enqueue()
