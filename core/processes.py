"""Which processes run: each reports to the database, so any machine can tell."""

import logging
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from importlib.metadata import version
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.crypto import salted_hmac

from core.models import Process

logger = logging.getLogger(__name__)

ROLES = ("web", "worker-short", "worker-long", "scheduler")
SILENT_FOR = timedelta(seconds=settings.JOB_LEASE_SECONDS)


def running() -> QuerySet[Process]:
    recent = Process.objects.filter(seen_at__range=(Now() - SILENT_FOR, Now() + SILENT_FOR))
    return recent.order_by("role", "machine", "pk")


def setup() -> str:
    """Differs between processes that would not see the same sessions, index, uploads or jobs."""
    stores = settings.OPENSEARCH_URL and settings.OPENSEARCH_PREFIX, settings.S3_BUCKET
    shared = version("cyclades"), *stores, bool(settings.REDIS_URL), settings.EMBEDDING_MODEL
    is_apart = settings.OPENSEARCH_URL and settings.S3_BUCKET and settings.REDIS_URL
    folder = None if is_apart else (settings.HOME.stat().st_dev, settings.HOME.stat().st_ino)
    return salted_hmac("core.processes", repr((shared, folder)), algorithm="sha256").hexdigest()


def start_reporting(role: str) -> None:
    def report() -> None:
        while True:
            try:
                _report(role)
            except (DatabaseError, OSError) as error:
                logger.warning("The %s could not report: %s", role, type(error).__name__)
            finally:
                connection.close()
            time.sleep(SILENT_FOR.total_seconds() / 3)

    threading.Thread(target=report, daemon=True).start()


def sign_off(role: str) -> None:
    with suppress(DatabaseError):
        Process.objects.filter(**_identity(role)).delete()


@contextmanager
def reporting(role: str) -> Iterator[None]:
    start_reporting(role)
    try:
        yield
    finally:
        sign_off(role)


def forget_silent() -> None:
    Process.objects.exclude(seen_at__range=(Now() - 10 * SILENT_FOR, Now() + SILENT_FOR)).delete()


def _identity(role: str) -> dict[str, Any]:
    return {"role": role, "machine": socket.gethostname(), "number": os.getpid()}


def _report(role: str) -> None:
    with transaction.atomic():  # So that both clocks are read after any wait for the database.
        now = {"seen_at": Now(), "own_time": timezone.now(), "setup": setup()}
        Process.objects.update_or_create(defaults=now, **_identity(role))
    (settings.HOME / f"{role}.alive").touch()  # For a container's health check.
