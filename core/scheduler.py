"""The loop that notices what is due. It only enqueues; workers do the work."""

import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from django.db import close_old_connections
from django.utils.module_loading import autodiscover_modules

from core import jobs, outages

logger = logging.getLogger(__name__)

TICK_SECONDS, RETRY_SECONDS = 0.5, 10
THREAD_COUNT = 2

Check = Callable[[], None]
_checks: dict[Check, float] = {}


def every(seconds: float) -> Callable[[Check], Check]:
    """Register a quick check. It also runs at start-up, and two schedulers may both run it."""

    def register(check: Check) -> Check:
        _checks[check] = seconds
        return check

    return register


def checks() -> dict[Check, float]:
    """Every app's checks with their intervals; the sweep comes last, to send what they queued."""
    autodiscover_modules("tasks")
    return {**_checks, jobs.sweep: TICK_SECONDS}


def run_forever() -> None:
    """Checks run in threads, so one that waits for the search engine does not delay the others."""
    intervals = checks()
    due_at = dict.fromkeys(intervals, 0.0)

    def run_check(check: Check) -> None:
        delay = intervals[check]
        try:
            check()
        except Exception as error:
            if outages.explain(error):
                logger.warning("The check %s waits: %s", check.__name__, type(error).__name__)
                delay = min(delay, RETRY_SECONDS)
            else:
                logger.exception("The scheduled check %s failed", check.__name__)
            close_old_connections()
        finally:
            due_at[check] = time.monotonic() + delay - TICK_SECONDS / 2

    with ThreadPoolExecutor(THREAD_COUNT) as pool:
        while not jobs.stopping.wait(TICK_SECONDS):
            for check in intervals:
                if time.monotonic() >= due_at[check]:
                    due_at[check] = math.inf  # Until this run has ended.
                    pool.submit(run_check, check)
