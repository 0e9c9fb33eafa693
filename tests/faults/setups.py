"""The two set-ups, and what can be done to each."""

import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

from tests.support import servers
from tests.support.cluster import MACHINES, Cluster
from tests.support.install import Install
from tests.support.waiting import eventually

INDEX_WRITER = "index writer"


def family(*roots):
    """The processes and all that descend from them."""
    table = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid="], text=True)
    parents, found = dict(map(int, line.split()) for line in table.splitlines()), set(roots)
    while more := {pid for pid, parent in parents.items() if parent in found} - found:
        found |= more
    return found


def limit_files(pids, size):
    for pid in pids:
        with suppress(ProcessLookupError):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


class Setup(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def kill(self, victim):
        if victim != INDEX_WRITER:
            self.kill_process(victim)
            return
        # The process that indexes beside a fast harvest, killed before its next commit.
        env = {**self.install.env, "DJANGO_SETTINGS_MODULE": "cyclades.settings"}
        command = [sys.executable, "-P", "-m", "search.indexing"]
        with subprocess.Popen(command, env=env, stdin=subprocess.PIPE) as writer:
            with suppress(subprocess.TimeoutExpired):
                writer.wait(4)
            writer.kill()

    @contextmanager
    def full_disk(self):
        """No process of the portal can write to any file."""
        limit_files(family(*self.roots()), 0)
        try:
            yield
        finally:
            for _ in range(2):  # A child born meanwhile has inherited the limit.
                limit_files(family(*self.roots()), resource.RLIM_INFINITY)

    def outages(self):
        return {"full disk": self.full_disk}

    def restart_the_dead(self):
        pass


class Embedded(Setup):
    """`cyclades serve`, whose supervisor does the restarting."""

    victims = ("web", "worker long", INDEX_WRITER, "worker short", "scheduler")

    def prepare(self):
        self.install = self.enter_context(Install(self.folder, postgres=None, broker=None))

    def urls(self):
        return [self.install.url]

    def roots(self):
        return [self.install.server.pid]

    def kill_process(self, victim):
        os.kill(eventually(lambda: self.install.children().get(victim)), signal.SIGKILL)


class Several(Setup):
    """Seven processes on servers of their own. The run restarts them, as Docker would."""

    victims = (*MACHINES[:4], INDEX_WRITER, *MACHINES[4:])

    def prepare(self):
        self.servers = self.enter_context(servers.started())
        addresses = {name: server.url for name, server in self.servers.items()}
        self.install = self.enter_context(Cluster(self.folder, addresses))

    def urls(self):
        return self.install.urls

    def roots(self):
        return [process.pid for process in self.install.processes.values()]

    def kill_process(self, victim):
        self.install.kill(victim)
        self.install.boot(victim)

    def restart_the_dead(self):
        for machine, process in list(self.install.processes.items()):
            if process.poll() is not None:  # It could not start while the database was down.
                self.kill_process(machine)

    def outages(self):
        return {
            "Redis restarted empty": lambda: self.stopped("TEST_REDIS_URL"),
            "PostgreSQL crashed": lambda: self.stopped("TEST_DATABASE_URL"),
            "OpenSearch killed": lambda: self.stopped("TEST_OPENSEARCH_URL"),
            "full disk": self.full_disk,
        }

    @contextmanager
    def stopped(self, name):
        self.servers[name].stop()
        try:
            yield
        finally:
            self.servers[name].start()

    @contextmanager
    def full_disk(self):
        """PostgreSQL's too. It stops when it cannot write its log, and is started again."""
        postgres = self.servers["TEST_DATABASE_URL"]
        postgres.wait()
        for pid in sorted(family(postgres.process.pid)):
            postgres.launch("prlimit", f"--pid={pid}", "--fsize=0:").wait()
        with super().full_disk():
            yield
        postgres.stop()
        time.sleep(0.5)
        postgres.start()
