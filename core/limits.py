"""Rate limits. django-allauth keeps those on signing in and up."""

import math
import threading
import time
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone
from django.utils.translation import gettext, gettext_noop
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from core import clock, counters
from core.errors import TooOften

MAX_CACHE_TIMEOUT = timedelta(hours=1)  # Above the longest window of django-allauth's limits.


@dataclass(frozen=True)
class Allowance:
    """So many at once for each user, and then one every few seconds. All machines share it."""

    what: str
    at_once: int
    seconds_each: int

    def spend(self, user_id: int) -> None:
        name, now = f"limit.{self.what}.{user_id}", int(time.time())
        with transaction.atomic():
            full_again_at = max(counters.lock(name), now)
            max_delay = self.at_once * self.seconds_each + clock.MAX_CLOCK_SKEW.total_seconds()
            if full_again_at > now + max_delay:  # Written while the clock was ahead.
                full_again_at = now
            full_again_at += self.seconds_each
            if (wait := full_again_at - now - self.at_once * self.seconds_each) > 0:
                message = gettext("Too many %(what)s. Try again in %(wait)s seconds.")
                raise TooOften(message % {"what": gettext(self.what), "wait": wait}, wait)
            counters.write(name, full_again_at)


INVITATIONS = Allowance(gettext_noop("invitations"), at_once=1000, seconds_each=30)


def delete_misdated_cache_entries() -> None:
    """Sign-in attempts that were counted while the clock was ahead would never expire."""
    table = connection.ops.quote_name(str(settings.CACHES["default"]["LOCATION"]))
    horizon = connection.ops.adapt_datetimefield_value(timezone.now() + MAX_CACHE_TIMEOUT)
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table} WHERE expires > %s", [horizon])


class ApiThrottle(BaseThrottle):
    """Counted in each web process's memory, so that reading never has to write."""

    _lock, _minute, _requests = threading.Lock(), 0, Counter[object]()

    def allow_request(self, request: Request, view: Any) -> bool:
        caller = request.user.pk or self.get_ident(request)
        with self._lock:
            if (minute := int(time.time() // 60)) != ApiThrottle._minute:
                ApiThrottle._minute = minute
                self._requests.clear()
            self._requests[caller] += 1
            return bool(self._requests[caller] <= settings.API_REQUESTS_A_MINUTE)

    def wait(self) -> float:
        return math.ceil(60 - time.time() % 60)
