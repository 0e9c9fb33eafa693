"""`serve`, and the processes that it supervises. Django is set up inside each command."""

import logging
import os
import signal
import socket
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

from core import home, logs
from core.errors import Refused
from cyclades import install, resting, supervisor

WEB_PROCESSES = 2
WEB_THREADS = 4
EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def _address_options(command: Callable[..., None]) -> Callable[..., None]:
    host = click.option("--host", default="127.0.0.1", show_default=True, help="Listen here.")
    port = click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
    return host(port(command))


@click.command()
@_address_options
@click.option("--demo", is_flag=True, help="Load the invented sample library first.")
def serve(host: str, port: int, demo: bool) -> None:
    """Migrate, then run the web server, the workers and the scheduler until Ctrl-C."""
    folder = home.prepare()
    with home.alone(folder, f"`cyclades serve` is already running on {folder}."):
        _require_free(host, port)
        local = EVERYWHERE.get(host, host)
        home.remember_address(folder, f"http://{_join(local, port)}")
        install.open_current(migrate=True)
        greeting = _prepare_greeting(demo)
        if host in EVERYWHERE and not os.environ.get("CYCLADES_URL"):
            click.echo("Set CYCLADES_URL to the address that other machines will use.", err=True)

        def greet_when_listening() -> None:
            if greeting:
                with suppress(OSError), socket.create_connection((local, port), timeout=1):
                    click.echo(greeting.pop())

        children = {
            "web server": ["web", "--host", host, "--port", str(port)],
            "worker for short jobs": ["worker", "short"],
            "worker for long jobs": ["worker", "long"],
            "scheduler": ["scheduler"],
        }
        supervisor.supervise(children, greet_when_listening)
    click.echo("Cyclades has stopped.", err=True)


@click.command()
@_address_options
@click.option("--processes", "count", default=WEB_PROCESSES, type=click.IntRange(1, 64))
def web(host: str, port: int, count: int) -> None:
    """Run only the web server."""
    _start_process()
    from django.db import connection
    from gunicorn.app.base import BaseApplication
    from gunicorn.glogging import Logger

    from core import processes
    from cyclades.http_worker import BufferingWorker
    from cyclades.wsgi import application

    class OurLog(Logger):  # type: ignore[misc]
        def setup(self, cfg: Any) -> None:
            self.loglevel = logging.WARNING
            self.error_log.setLevel(self.loglevel)
            self.error_log.propagate = True

    logs.write_as_a_service()  # Again, since loading the application resets logging.
    connection.close()  # Forked workers must not share it.
    options = {
        "bind": _join(host, port),
        "workers": count,
        "threads": WEB_THREADS,
        "graceful_timeout": 5,
        "worker_class": BufferingWorker,
        "logger_class": OurLog,
        "post_worker_init": lambda worker: processes.start_reporting("web"),
        "worker_exit": lambda server, worker: processes.sign_off("web"),
        "control_socket_disable": True,
    }

    class Server(BaseApplication):  # type: ignore[misc]
        def load_config(self) -> None:
            for name, value in options.items():
                self.cfg.set(name, value)

        def load(self) -> Any:
            return application

    Server().run()


@click.command()
@click.argument("queue", type=click.Choice(["short", "long"]))
def worker(queue: str) -> None:
    """Run only a worker, for short jobs or for long ones."""
    _start_process()
    from django.conf import settings
    from django.utils.module_loading import autodiscover_modules

    from core import job_runner, jobs, processes
    from cyclades.celery import app

    autodiscover_modules("tasks")
    # SQLite gives up the interpreter lock at every row, and would wait 5 ms to get it back.
    sys.setswitchinterval(0.0005)
    # Celery's warning to root is about unpickling messages, and ours are JSON.
    warnings.filterwarnings("ignore", module="celery.platforms")
    warnings.filterwarnings("ignore", module="celery.worker.consumer")  # About its next version.
    if queue == "long":
        os.nice(max(5 - os.nice(0), 0))  # Pages come before harvests.
    queues = list(jobs.WORKER_QUEUES[queue])
    # One more thread receives messages while all the others run jobs.
    thread_count = sum(job_runner.runners[name].thread_count for name in queues) + 1
    if settings.IDLE_SECONDS > 0:
        resting.start_watching(settings.IDLE_SECONDS, jobs.stopping)
    with processes.reporting(f"worker-{queue}"):
        app.Worker(
            queues=queues,
            hostname=f"{queue}@{socket.gethostname()}",
            pool="threads",
            concurrency=thread_count,
            quiet=True,
            without_heartbeat=True,
            without_gossip=True,
            without_mingle=True,
        ).start()


@click.command()
def scheduler() -> None:
    """Run only the scheduler."""
    _start_process()
    from core import jobs, processes
    from core.scheduler import run_forever

    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: jobs.stopping.set())
    with processes.reporting("scheduler"):
        run_forever()


def _start_process() -> None:
    supervisor.end_with_supervisor()
    is_apart = os.environ.get("DATABASE_URL") and not os.environ.get(supervisor.SUPERVISED)
    if is_apart and not os.environ.get("CYCLADES_SECRET_KEY"):
        raise Refused(
            "Set CYCLADES_SECRET_KEY, the same for every process, or each machine makes its own. "
            "An existing install has its key in the file secret-key of its home folder."
        )
    install.open_current()
    logs.write_as_a_service()


def _prepare_greeting(demo: bool) -> list[str]:
    from django.conf import settings
    from django.db import connection

    from portal import first_run
    from portal.sample import library

    if demo:
        library.load()
    lines = [f"Cyclades is running at {settings.PUBLIC_URL}", f"Its data is in {settings.HOME}"]
    if link := first_run.first_admin_link():
        lines += ["", "Open this one-time link to become its first admin:", f"  {link}"]
    connection.close()
    return ["\n".join([*lines, "", "Press Ctrl-C to stop."])]


def _require_free(host: str, port: int) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise Refused(
            f"Cannot listen on {_join(host, port)}: {reason}. Choose another --port or --host."
        ) from None


def _join(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
