"""Due-time comparisons that recover after the system clock was ahead and has been corrected.

A stored timestamp that is further in the future than its writer could have set it counts as due.
"""

from datetime import UTC, datetime, timedelta

from django.db import transaction
from django.db.models import Q
from django.db.models.expressions import Combinable
from django.utils import timezone

from core import counters

MAX_CLOCK_SKEW = timedelta(minutes=5)
# Counters of Unix times.
LAST_SEEN = "clock.last_seen"
SET_BACK_FROM = "clock.set_back_from"
SET_BACK_TO = "clock.set_back_to"


def is_in_future(timestamp: datetime) -> bool:
    """Whether `timestamp` is later than clock skew between machines can explain."""
    return timestamp > timezone.now() + MAX_CLOCK_SKEW


def is_due(due_at: datetime, max_delay: timedelta) -> bool:
    """`max_delay` is the longest delay with which `due_at` is ever scheduled."""
    return due_at <= timezone.now() or is_in_future(due_at - max_delay)


def build_due_filter(field_name: str, max_delay: timedelta | Combinable) -> Q:
    """`is_due` as a queryset filter. `max_delay` may be a duration expression. NULL is not due."""
    now = timezone.now()
    horizon = max_delay + (now + MAX_CLOCK_SKEW)
    return Q(**{f"{field_name}__lte": now}) | Q(**{f"{field_name}__gt": horizon})


def has_interval_elapsed(last_run_at: datetime | None, interval: timedelta) -> bool:
    """Also true if `last_run_at` is None or in the future."""
    return last_run_at is None or is_due(last_run_at + interval, interval)


@transaction.atomic
def claim_periodic_run(counter_name: str, interval: timedelta) -> bool:
    """Return True once per `interval` across all processes, starting with the first call."""
    last_run_at = datetime.fromtimestamp(counters.lock(counter_name), UTC)
    if not has_interval_elapsed(last_run_at, interval):
        return False
    counters.write(counter_name, int(timezone.now().timestamp()))
    return True


@transaction.atomic
def record_current_time() -> None:
    """Store the time, and any backward jump since the last call, for `get_last_correction`."""
    last_seen = counters.lock(LAST_SEEN)
    now = int(timezone.now().timestamp())
    if is_in_future(datetime.fromtimestamp(last_seen, UTC)):
        counters.write(SET_BACK_FROM, last_seen)
        counters.write(SET_BACK_TO, now)
    counters.write(LAST_SEEN, now)


def get_last_correction() -> tuple[datetime, datetime] | None:
    """The times before and after the clock was last set back, even if not yet recorded."""
    last_seen_at, before, after = (
        datetime.fromtimestamp(counters.read(name), UTC)
        for name in (LAST_SEEN, SET_BACK_FROM, SET_BACK_TO)
    )
    if is_in_future(last_seen_at):
        return last_seen_at, timezone.now()
    return (before, after) if before > after else None
