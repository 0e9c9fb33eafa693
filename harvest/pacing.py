"""Takes turns at a host across all processes: one request at a time, then a pause."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

import requests
from django.db.models.functions import Greatest
from django.utils import timezone

from harvest.models import LONGEST_RETRY_AFTER, HostTurn

# How long a request keeps others waiting if its process dies.
LONGEST_TURN = timedelta(seconds=30)


def closed_until(host: str) -> datetime:
    """Resets a row that was written while the system clock was ahead."""
    turn = HostTurn.objects.get_or_create(host=host)[0]
    if turn.is_from_future:
        now = timezone.now()
        HostTurn.objects.filter(host=host).update(not_before=now, busy_until=now)
        return now
    return turn.not_before


def take_turn(host: str) -> bool:
    now = timezone.now()
    free = HostTurn.objects.filter(host=host, not_before__lte=now, busy_until__lte=now)
    return bool(free.update(busy_until=now + LONGEST_TURN))


def end_turn(host: str, delay: float) -> None:
    close(host, timezone.now() + timedelta(seconds=delay))
    HostTurn.objects.filter(host=host).update(busy_until=timezone.now())


def close(host: str, until: datetime) -> None:
    """Also advances `busy_until` to the time of writing, which `closed_until` validates."""
    HostTurn.objects.filter(host=host, not_before__lt=until).update(
        not_before=until, busy_until=Greatest("busy_until", timezone.now())
    )


def retry_after(response: requests.Response) -> datetime | None:
    value, now = response.headers.get("Retry-After", "").strip(), timezone.now()
    wait = None
    if value.isdecimal():
        wait = timedelta(seconds=int(value[:9]))
    with suppress(ValueError):
        date = parsedate_to_datetime(value)
        wait = date.replace(tzinfo=date.tzinfo or UTC) - now
    return None if wait is None else now + min(max(wait, timedelta(seconds=1)), LONGEST_RETRY_AFTER)
