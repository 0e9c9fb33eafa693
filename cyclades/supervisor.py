"""Keeps a set of child processes running, and stops them together."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

import click

SUPERVISED = "CYCLADES_SUPERVISED"
STOP_SECONDS = 12
STABLE_SECONDS = 10
LONGEST_PAUSE = 30


class _Child:
    def __init__(self, name: str, arguments: list[str]) -> None:
        self.name, self.arguments = name, arguments
        self.pause = 0.0
        self.restart_at: float | None = None
        self.start()

    def start(self) -> None:
        # In a group of its own, so that Ctrl-C reaches only us, and we reach its children too.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "cyclades", *self.arguments],
            env={**os.environ, SUPERVISED: "1"},
            stdin=subprocess.PIPE,
            process_group=0,
        )
        self.started_at, self.restart_at = time.monotonic(), None

    def keep_running(self) -> None:
        now = time.monotonic()
        if self.restart_at is not None:
            if now >= self.restart_at:
                self.start()
        elif (status := self.process.poll()) is not None:
            self.kill()
            crashing = now - self.started_at < STABLE_SECONDS
            self.pause = min(2 * self.pause + 0.5, LONGEST_PAUSE) if crashing else 0
            self.restart_at = now + self.pause
            with suppress(OSError):  # The log may be on a full disk.
                click.echo(
                    f"The {self.name} stopped with status {status}; restarting it.", err=True
                )

    def kill(self) -> None:
        if self.restart_at is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()


def supervise(commands: Mapping[str, list[str]], each_round: Callable[[], None]) -> None:
    """Run `cyclades` commands, by name, until SIGINT, SIGTERM or SIGHUP."""
    signals: list[int] = []
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, lambda received, _: signals.append(received))
    children = [_Child(name, arguments) for name, arguments in commands.items()]
    try:
        while not signals:
            for child in children:
                child.keep_running()
            each_round()
            time.sleep(0.2)
    finally:
        for child in children:
            child.process.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        for child in children:
            with suppress(subprocess.TimeoutExpired):
                child.process.wait(max(deadline - time.monotonic(), 0))
            child.kill()


def end_with_supervisor() -> None:
    """In a child: stop when the supervisor is gone, even if it was killed outright."""

    def watch() -> None:
        os.read(0, 1)  # Nothing is ever written, so this returns when the pipe closes.
        os.kill(os.getpid(), signal.SIGTERM)

    if os.environ.get(SUPERVISED):
        threading.Thread(target=watch, daemon=True).start()
