"""Metrics. They come from the database, so any web process gives them for the whole portal."""

import shutil
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from django.conf import settings
from django.db.models import Sum
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from accounts.models import User
from catalog.selectors import archives
from core import processes
from portal.operations import status

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def exposition() -> bytes:
    return generate_latest(_Portal())


class _Portal(Collector):
    def collect(self) -> Iterator[Metric]:
        queues, lag, backup = status.queues(), status.index_lag(), status.get_last_backup_time()
        states = "due", "later", "running", "failed", "retrying"
        jobs = {(queue.name, state): getattr(queue, state) for queue in queues for state in states}
        yield _labelled("jobs", "Jobs that are not done.", "queue state", jobs)
        waits = {(queue.name,): queue.longest_wait for queue in queues}
        yield _labelled("job_wait_seconds", "The longest wait of a due job.", "queue", waits)
        outbox = {(state,): count for state, count in status.outbox().items()}
        yield _labelled("mail", "Messages of the last 30 days.", "state", outbox)
        running = Counter(process.role for process in processes.running())
        roles = {(role,): running[role] for role in processes.ROLES}
        yield _labelled("processes", "Processes that report.", "role", roles)
        yield _gauge("search_up", "Whether the search engine answers.", lag is not None)
        if lag is not None:
            yield _gauge("index_lag_changes", "Changes that are not searchable yet.", lag)
        free = shutil.disk_usage(settings.HOME).free
        yield _gauge("disk_free_bytes", "Free space for this web process's home folder.", free)
        made = backup.timestamp() if backup else 0
        yield _gauge("last_backup_timestamp_seconds", "When a worker last backed up, or 0.", made)
        records = archives().aggregate(total=Sum("record_count", default=0))["total"]
        yield _gauge("records", "Live records.", records)
        yield _gauge("accounts", "Real accounts.", User.objects.filter(is_sample=False).count())


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"cyclades_{name}", meaning, value)


def _labelled(name: str, meaning: str, labels: str, values: Mapping[Any, int]) -> Metric:
    family = GaugeMetricFamily(f"cyclades_{name}", meaning, labels=labels.split())
    for key, value in values.items():
        family.add_metric(key, value)
    return family
