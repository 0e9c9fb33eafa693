"""An install on several machines: each process has a home folder of its own."""

import os
import secrets
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import requests
import yaml

from tests.support.install import Install
from tests.support.servers import S3_KEYS, s3_client
from tests.support.waiting import eventually, free_port

COMPOSE = Path(__file__).parents[2] / "docker-compose.yml"
MACHINES = ("web-1", "web-2", "worker-1", "long-worker-1", "long-worker-2")
MACHINES += ("scheduler-1", "scheduler-2")


class Cluster(Install):
    """Its processes run the commands of docker-compose.yml."""

    def __init__(self, folder, addresses):
        super().__init__(folder, addresses["TEST_DATABASE_URL"], addresses["TEST_REDIS_URL"])
        name, self.processes = secrets.token_hex(8), {}
        self.ports = {machine: free_port() for machine in MACHINES if machine.startswith("web")}
        self.urls = [f"http://127.0.0.1:{port}" for port in self.ports.values()]
        self.url, self.services = self.urls[0], yaml.safe_load(COMPOSE.read_text())["services"]
        s3_client(addresses["TEST_S3_URL"]).create_bucket(Bucket=name)
        self.env.update(
            AWS_EC2_METADATA_DISABLED="true",
            CYCLADES_URL=self.url,
            CYCLADES_SECRET_KEY=secrets.token_urlsafe(50),
            OPENSEARCH_URL=addresses["TEST_OPENSEARCH_URL"],
            CYCLADES_S3_URL=addresses["TEST_S3_URL"],
            CYCLADES_S3_BUCKET=name,
            CYCLADES_S3_ACCESS_KEY=S3_KEYS[0],
            CYCLADES_S3_SECRET_KEY=S3_KEYS[1],
        )

    def __exit__(self, *error):
        for machine in list(self.processes):
            self.kill(machine)
        if self.log.exists():
            print(self.log.read_text())
        super().__exit__(*error)

    def serve(self):
        self.run(*self.services["upgrade"]["command"])
        for machine in MACHINES:
            self.boot(machine)
        eventually(self.is_healthy, 90)

    def boot(self, machine):
        command = [self.program, *self.services[machine.rpartition("-")[0]]["command"]]
        if port := self.ports.get(machine):  # The last of a repeated option counts.
            command += ["--host", "127.0.0.1", "--port", str(port), "--processes", "1"]
        env = {**self.env, "CYCLADES_HOME": str(self.folder / machine)}
        with self.log.open("a") as log:
            self.processes[machine] = subprocess.Popen(
                command, env=env, cwd=self.folder, stdout=log, stderr=log, process_group=0
            )

    def kill(self, machine):
        process = self.processes.pop(machine)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def is_healthy(self):
        with suppress(requests.RequestException):
            return all(requests.get(f"{url}/healthz", timeout=5).ok for url in self.urls)
