"""Shares a worker's threads between queues, and a queue's threads between tasks.

A broker message only wakes a queue's runner. The runner selects jobs from the database, so the
order of messages does not determine which job waits.
"""

import threading
import time

from django.db.models import Count

from core import jobs
from core.models import Job

# By queue: how many jobs of one task a worker process runs at once.
TASK_CONCURRENCY = {jobs.SHORT: 3, jobs.MAIL: 2, jobs.NETWORK: 4, jobs.BATCH: 3, jobs.LONG: 4}
SPARE_THREADS = 2  # In each queue, for other tasks while one is at its limit.
BACKLOG_SIZE = 10


class QueueRunner:
    def __init__(self, queue: str) -> None:
        self.queue = queue
        self.thread_count = TASK_CONCURRENCY[queue] + SPARE_THREADS
        self._lock = threading.Lock()
        self._running_names: dict[int, str] = {}
        self._last_started_at: dict[str, float] = {}
        self._newest_first_names: set[str] = set()

    def run_due_jobs(self) -> None:
        """Return once no job can start. Each busy thread checks again after its own job."""
        while not jobs.stopping.is_set() and (job_id := self._reserve_job()):
            try:
                jobs.run(job_id)
            finally:
                with self._lock:
                    del self._running_names[job_id]

    def _reserve_job(self) -> int | None:
        with self._lock:
            names = list(self._running_names.values())
            if len(names) >= self.thread_count:
                return None
            saturated = {n for n in names if names.count(n) >= TASK_CONCURRENCY[self.queue]}
            due_jobs = jobs.get_due_jobs(self.queue).exclude(pk__in=list(self._running_names))
            due_jobs = due_jobs.exclude(name__in=saturated)
            while due_counts := dict(due_jobs.values_list("name").annotate(Count("pk"))):
                name = min(due_counts, key=lambda n: self._last_started_at.get(n, 0))
                ordered = due_jobs.filter(name=name).order_by("run_at", "pk")
                # A backlog is taken from both ends, so a job queued after it starts at once.
                self._newest_first_names ^= {name}
                if due_counts[name] > BACKLOG_SIZE and name in self._newest_first_names:
                    ordered = ordered.reverse()
                if job_id := ordered.values_list("pk", flat=True).first():
                    self._running_names[job_id] = name
                    self._last_started_at[name] = time.monotonic()
                    return job_id
            return None


runners = {queue: QueueRunner(queue) for queue in jobs.QUEUES}


def wake_runner(job_id: int) -> None:
    """Handle a broker message: run the due jobs of the queue that holds `job_id`."""
    if queue := Job.objects.filter(pk=job_id).values_list("queue", flat=True).first():
        runners[queue].run_due_jobs()
