"""Real PostgreSQL, Redis, OpenSearch and S3 servers on loopback, each in a scratch folder.

`python -m tests.support.servers COMMAND…` runs a command with their addresses in TEST_* variables.
PostgreSQL and Redis come from the system, the others from `make servers`.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import boto3
import psycopg2
import redis
import requests
from botocore.config import Config

from tests.support.waiting import eventually, free_port

TOOLS = Path(os.environ.get("TEST_SERVERS") or f"{tempfile.gettempdir()}/cyclades-servers")
S3_KEYS = "test-access-key", "test-secret-key"


def s3_client(url):
    access, secret = S3_KEYS
    return boto3.client(
        "s3",
        "us-east-1",
        endpoint_url=url,
        aws_access_key_id=access,
        aws_secret_access_key=secret,
        config=Config(retries={"total_max_attempts": 1}, read_timeout=10),
    )


class Server:
    stop_signal = signal.SIGKILL

    def __init__(self):
        self.port, self.process, self.env = free_port(), None, {}
        self.folder = Path(tempfile.mkdtemp(prefix=f"cyclades-{type(self).__name__.lower()}-"))
        # PostgreSQL and OpenSearch refuse to run as root.
        self.owner = {"user": "nobody", "group": "nogroup"} if os.geteuid() == 0 else {}
        if self.owner:
            shutil.chown(self.folder, **self.owner)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def launch(self, *command):
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(
                [*map(str, command)],
                cwd=self.folder,
                env={"PATH": os.environ["PATH"], "HOME": str(self.folder), **self.env},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **self.owner,
            )

    def start(self):
        self.process = self.launch(*self.command())

    def wait(self):
        def is_ready():
            assert self.process.poll() is None, (self.folder / "log").read_text()[-3000:]
            with suppress(Exception):
                return self.answers()

        eventually(is_ready, 180)

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()


class Postgres(Server):
    stop_signal = signal.SIGQUIT  # At once, so that the next start has to recover.

    @property
    def url(self):
        return f"postgres://cyclades@127.0.0.1:{self.port}/postgres"

    def command(self):
        found = Path("/usr/lib/postgresql").glob("*/bin/initdb")
        initdb = max(found, default=None) or Path(shutil.which("initdb"))
        if not (self.folder / "data").exists():
            self.launch(initdb, *"-D data -A trust -U cyclades -E UTF8 --no-sync".split()).wait()
        # Tests never commit, so autovacuum would record every table as empty and mislead plans.
        options = f"-D data -h 127.0.0.1 -p {self.port} -k . -F -N 300 -c autovacuum=off"
        return initdb.with_name("postgres"), *options.split()

    def answers(self):
        psycopg2.connect(self.url).close()
        return True


class Redis(Server):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}"

    def command(self):
        return "redis-server", "--bind", "127.0.0.1", "--port", self.port, "--save", ""

    def answers(self):
        return redis.Redis.from_url(self.url).ping()


class OpenSearch(Server):
    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def command(self):
        home, config = TOOLS / "libexec/opensearch", self.folder / "config"
        if not config.exists():
            self.launch("mkdir", config).wait()
            (config / "opensearch.yml").write_text(
                "discovery.type: single-node\nnetwork.host: 127.0.0.1\n"
                f"http.port: {self.port}\ntransport.port: {free_port()}\n"
                f"path.data: {self.folder}/data\npath.logs: {self.folder}/logs\n"
                "cluster.routing.allocation.disk.threshold_enabled: false\n"
            )
            (config / "jvm.options").write_text(
                "-Xms512m\n-Xmx512m\n-XX:+UseSerialGC\n-XX:TieredStopAtLevel=1\n"
                f"-Djava.io.tmpdir={self.folder}\n-javaagent:agent/opensearch-agent.jar\n"
            )
            shutil.copy(home / "config/log4j2.properties", config)
        self.env = {
            "OPENSEARCH_JAVA_HOME": str(TOOLS / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(config),
            "OPENSEARCH_TMPDIR": str(self.folder),
        }
        return [home / "bin/opensearch"]

    def answers(self):
        return requests.get(f"{self.url}/_cluster/health?wait_for_status=yellow", timeout=5).ok


class S3(Server):
    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def command(self):
        self.env = dict(zip(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), S3_KEYS, strict=True))
        with ExitStack() as held:

            def port():
                return held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]

            ports = [f"-s3.port={self.port}", f"-s3.port.grpc={port()}"]
            for part in "master.", "volume.", "filer.":
                ports += [f"-{part}port={port()}", f"-{part}port.grpc={port()}"]
        options = (
            "server -s3 -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false "
            "-master.volumeSizeLimitMB=64 -volume.max=200 -s3.port.iceberg=0"
        )
        return TOOLS / "bin/weed", *options.split(), *ports

    def answers(self):
        client = s3_client(self.url)
        if not client.list_buckets()["Buckets"]:
            client.create_bucket(Bucket="probe")
        return client.put_object(Bucket="probe", Key="probe", Body=b"probe")


@contextmanager
def started():
    """All four, by the variable that gives each one's address to the tests."""
    kinds = {"OPENSEARCH": OpenSearch, "S3": S3, "DATABASE": Postgres, "REDIS": Redis}
    with ExitStack() as stack:
        servers = {f"TEST_{name}_URL": stack.enter_context(kind()) for name, kind in kinds.items()}
        for server in servers.values():
            server.wait()
        yield servers


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with started() as running:
        addresses = {name: server.url for name, server in running.items()}
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | addresses))
