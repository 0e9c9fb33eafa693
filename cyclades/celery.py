"""Celery carries job ids to workers; see `core.jobs`."""

from contextlib import suppress
from typing import Any

from celery import Celery, signals
from django.conf import settings
from django.db import InterfaceError, OperationalError, close_old_connections

from core import job_runner, jobs
from cyclades import resting

app = Celery("cyclades", fixups=[])
app.conf.update(
    task_ignore_result=True,
    worker_prefetch_multiplier=4,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
)
if settings.REDIS_URL:
    app.conf.update(
        broker_url=settings.REDIS_URL,
        # A page must not hang on a broker that is down: the sweep sends the job later.
        broker_transport_options={
            "max_retries": 0,
            "socket_connect_timeout": 2,
            "socket_timeout": 5,
        },
    )
else:
    app.conf.update(
        broker_url="filesystem://localhost",
        broker_transport="core.transport:Transport",
        broker_transport_options={
            "data_folder_in": str(settings.HOME / "queue"),
            "data_folder_out": str(settings.HOME / "queue"),
            "control_folder": str(settings.HOME / "queue" / "control"),
            "polling_interval": 0.1,
        },
    )


@app.task(name="run_job")
def run_job(job_id: int) -> None:
    close_old_connections()
    # After an outage its lease runs out, and it is sent again.
    with resting.working(), suppress(OperationalError, InterfaceError):
        job_runner.wake_runner(job_id)


@signals.worker_shutting_down.connect
def hand_back_jobs(**_: Any) -> None:
    jobs.stopping.set()
