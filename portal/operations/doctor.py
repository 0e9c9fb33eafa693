"""An integrity report. Damage is data that is lost or wrong; a warning is work that stalls."""

import shutil
import uuid
from collections.abc import Callable, Iterator
from datetime import timedelta
from enum import StrEnum
from typing import Any, NamedTuple

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.mail import mailers
from django.db import connection
from django.db.models import DateTimeField, QuerySet
from django.db.models.functions import Now
from django.template.defaultfilters import filesizeformat
from django.utils import timezone

from catalog.models import Record
from core import clock, counters, jobs, mail, processes, storage
from core.models import Counter, Job, Mail
from folders.documents import STORAGE_FOLDER
from folders.models import DocumentVersion
from portal.operations import retention, status
from search import index

CLOCKS_MAY_DIFFER = timedelta(seconds=5)
CLOCK_WARNING_DURATION = timedelta(days=7)
LEAST_FREE_BYTES = 1 << 30


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    DAMAGE = "damage"


class Finding(NamedTuple):
    part: str
    level: Level
    text: str


Verdict = tuple[Level, str]


def examine(*, repair: bool = False) -> Iterator[Finding]:
    checks: dict[str, tuple[Callable[[], Verdict], Level]] = {
        "database": (_database, Level.DAMAGE),
        "index": (_repaired_index if repair else _index, Level.DAMAGE),
        "uploads": (_uploads, Level.DAMAGE),
        "disk": (_disk, Level.WARNING),
        "mail": (_mail, Level.WARNING),
        "proxy": (_check_proxy, Level.WARNING),
        "workers": (_workers, Level.WARNING),
        "clock": (_clock, Level.WARNING),
        "backups": (_backups, Level.WARNING),
    }
    for part, (check, on_failure) in checks.items():
        try:
            yield Finding(part, *check())
        except Exception as error:  # Whatever one part does, the others are still examined.
            yield Finding(part, on_failure, f"The check failed: {' '.join(str(error).split())}")


def _database() -> Verdict:
    if connection.vendor == "sqlite":  # PostgreSQL enforces its keys, and checks pages on reading.
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA integrity_check(1)")
            if (fault := cursor.fetchone()[0]) != "ok":
                return Level.DAMAGE, f"{' '.join(fault.split())}. Restore a backup."
            cursor.execute("PRAGMA foreign_key_check")
            if orphan := cursor.fetchone():
                return Level.DAMAGE, f"A row of {orphan[0]} has lost its row in {orphan[2]}."
    return Level.OK, f"{connection.display_name}, {Record.objects.count():,} records."


def _index() -> Verdict:
    if damaged_names := index.find_damaged_files():
        return Level.DAMAGE, (
            f"Damaged files: {len(damaged_names):,}, such as {damaged_names[0]}. "
            "`cyclades doctor --repair` rebuilds the index."
        )
    if (percent := index.get_rebuild_progress()) is not None:
        return Level.WARNING, (
            f"It is incomplete ({percent}% built), so searches answer 503. "
            "A worker or `cyclades doctor --repair` rebuilds it."
        )
    found = index.compare()
    if found.wrong:
        return Level.DAMAGE, (
            f"Records that differ from the database: {len(found.wrong):,}. "
            "`cyclades doctor --repair` rebuilds the index."
        )
    if behind := index.lag():
        return Level.WARNING, f"Changes not yet searchable: {behind:,}. A worker takes them up."
    return Level.OK, f"{found.records:,} records, equal to the database."


def _repaired_index() -> Verdict:
    is_rebuilt = index.repair_index()
    level, text = _index()
    return level, f"Rebuilt. {text}" if is_rebuilt else text


def _uploads() -> Verdict:
    sizes = dict(DocumentVersion.objects.values_list("stored_as", "size"))
    stored = set(storage.files_under(STORAGE_FOLDER))
    bad = [n for n, size in sizes.items() if n not in stored or default_storage.size(n) != size]
    if bad:
        return Level.DAMAGE, (
            f"Files missing or of the wrong size: {len(bad):,}, such as {bad[0]}. "
            "Take them from a backup."
        )
    default_storage.delete(default_storage.save(f"probe-{uuid.uuid4().hex}", ContentFile(b"probe")))
    return Level.OK, f"Files: {len(sizes):,}, and new ones can be stored."


def _disk() -> Verdict:
    free = shutil.disk_usage(settings.HOME).free
    level = Level.OK if free >= LEAST_FREE_BYTES else Level.WARNING
    return level, f"{filesizeformat(free)} free in {settings.HOME}."


def _mail() -> Verdict:
    if not mail.can_send():
        return Level.WARNING, "No mail server is set, so no mail is sent. Set CYCLADES_SMTP_HOST."
    with mailers.default:
        waiting = Mail.objects.filter(state=Mail.State.WAITING)
    if late := waiting.filter(created_at__lt=timezone.now() - timedelta(hours=1)).count():
        return Level.WARNING, f"Messages waiting for over an hour: {late:,}. See the outbox page."
    return Level.OK, f"{settings.SMTP_HOST} answers."


def _check_proxy() -> Verdict:
    proxy_count = settings.ALLAUTH_TRUSTED_PROXY_COUNT
    if settings.PUBLIC_URL.startswith("https:") and proxy_count < 1:
        return Level.WARNING, (
            "CYCLADES_URL is https, which needs a TLS proxy, but CYCLADES_PROXIES is 0, so all "
            "visitors share one rate limit. Set it to the number of proxies, usually 1."
        )
    return Level.OK, f"{settings.PUBLIC_URL}, CYCLADES_PROXIES={proxy_count}."


def _workers() -> Verdict:
    running = list(processes.running())
    problems = []
    if absent := status.absent_roles(running):
        problems.append(f"Not running: {', '.join(absent)}.")
    if len({process.setup for process in running}) > 1:
        problems.append(str(status.SETUPS_DIFFER))
    if job := jobs.get_failing_jobs().order_by("pk").first():
        problems.append(
            f"Failing jobs: {jobs.get_failing_jobs().count():,}, such as {job.name} "
            f"({status.get_failure_reason(job)}). See Administration, Operations."
        )
    if any(queue.name == jobs.SHORT and queue.longest_wait > 300 for queue in status.queues()):
        problems.append("Short jobs have waited for over 5 minutes. Is the broker up?")
    if problems:
        return Level.WARNING, " ".join(problems)
    return Level.OK, f"{len(running)} processes, no failing jobs."


def _clock() -> Verdict:
    """Leases and schedules need the machines to agree. Nothing here knows the true time."""
    offsets = [(p.machine, p.own_time - p.seen_at) for p in processes.running()]
    now = Counter.objects.annotate(now=Now(output_field=DateTimeField())).values_list("now").first()
    if now:
        offsets.append(("this machine", timezone.now() - now[0]))
    for machine, offset in offsets:
        if abs(offset) > CLOCKS_MAY_DIFFER:
            seconds = abs(offset.total_seconds())
            return Level.WARNING, f"The clock of {machine} is {seconds:.0f} s off the database's."
    correction = clock.get_last_correction()
    if correction and timezone.now() - correction[1] < CLOCK_WARNING_DURATION:
        before, after = correction
        return Level.WARNING, (
            f"The clock was set back from {before:%Y-%m-%d %H:%M} to {after:%Y-%m-%d %H:%M} UTC. "
            "Work that was scheduled before that runs without delay."
        )
    if names := _find_future_timestamps():
        return Level.WARNING, f"The clock was set back: {', '.join(names)} have future timestamps."
    return Level.OK, "It agrees with the database's."


def _find_future_timestamps() -> list[str]:
    now = timezone.now() + clock.MAX_CLOCK_SKEW
    backup_counters = Counter.objects.filter(name__in=[retention.LAST_ASKED, retention.LAST_MADE])
    querysets: dict[str, QuerySet[Any]] = {
        "records": Record.objects.filter(changed_at__gt=now),
        "jobs": Job.objects.filter(run_at__gt=now + jobs.MAX_DELAY),
        "messages": Mail.objects.filter(created_at__gt=now),
        "backups": backup_counters.filter(value__gt=int(now.timestamp())),
    }
    return [name for name, queryset in querysets.items() if queryset.exists()]


def _backups() -> Verdict:
    if reason := status.get_backup_failure():
        return Level.WARNING, f"The backup is failing. {reason}"
    if settings.BACKUP_HOURS <= 0:
        return Level.OK, "Scheduled backups are off."
    if not (last := status.get_last_backup_time(include_manual=False)):
        if counters.read(retention.LAST_MADE):
            return Level.WARNING, "The last scheduled backup has a future date. A new one is due."
        return Level.OK, "The first scheduled backup is still to come."
    is_late = timezone.now() - last > timedelta(hours=2 * settings.BACKUP_HOURS)
    text = f"The last scheduled backup is of {last:%Y-%m-%d %H:%M} UTC."
    return Level.WARNING if is_late else Level.OK, text
