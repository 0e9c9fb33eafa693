"""A whole install in processes of its own, on PostgreSQL and Redis if the tests are given them."""

import os
import re
import subprocess
import sys
import uuid
from contextlib import closing, suppress
from pathlib import Path

import psycopg2
import redis
import requests

from tests.support.waiting import eventually, free_port

POSTGRES = os.environ.get("TEST_DATABASE_URL")
REDIS = os.environ.get("TEST_REDIS_URL")


def _on_server(url, statement):
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        connection.cursor().execute(statement)


class Install:
    def __init__(self, folder, postgres=POSTGRES, broker=REDIS):
        folder.mkdir(exist_ok=True)
        self.postgres, self.broker = postgres, broker
        self.folder, self.home, self.log = folder, folder / "home", folder / "serve.log"
        self.program = Path(sys.executable).with_name("cyclades")
        self.env = {**os.environ, "CYCLADES_HOME": str(self.home), "CYCLADES_URL": ""}
        self.env["DATABASE_URL"] = ""
        self.database, self.server = f"install_{uuid.uuid4().hex}", None

    def __enter__(self):
        if self.postgres:
            _on_server(self.postgres, f"CREATE DATABASE {self.database}")
            self.env["DATABASE_URL"] = f"{self.postgres.rpartition('/')[0]}/{self.database}"
        if self.broker:
            self.env["REDIS_URL"] = (
                f"{self.broker}/{os.environ.get('PYTEST_XDIST_WORKER', 'gw0')[2:]}"
            )
            redis.Redis.from_url(self.env["REDIS_URL"]).flushdb()
        return self

    def __exit__(self, *error):
        if self.server:
            self.stop()
            print(self.log.read_text())
        if self.postgres:
            _on_server(self.postgres, f"DROP DATABASE {self.database} WITH (FORCE)")

    def start(self, *arguments, **options):
        command = [self.program, *map(str, arguments)]
        return subprocess.Popen(command, env=self.env, cwd=self.folder, text=True, **options)

    def attempt(self, *arguments):
        process = self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        output = process.communicate(timeout=120)
        return subprocess.CompletedProcess(arguments, process.returncode, *output)

    def run(self, *arguments):
        done = self.attempt(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def python(self, code):
        """Run code against this install's database."""
        setup = "import django; django.setup()\n"
        env = {**self.env, "DJANGO_SETTINGS_MODULE": "cyclades.settings"}
        return subprocess.check_output([sys.executable, "-c", setup + code], env=env, text=True)

    def mail_through(self, mailbox):
        self.env.update(
            CYCLADES_SMTP_HOST="127.0.0.1",
            CYCLADES_SMTP_PORT=str(mailbox.port),
            CYCLADES_SMTP_SECURITY="none",
        )

    def serve(self, *arguments):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        with self.log.open("w") as log:
            self.server = self.start("serve", "--port", port, *arguments, stdout=log, stderr=log)
        eventually(lambda: self.is_healthy() and "Press Ctrl-C" in self.log.read_text(), 90)

    def is_healthy(self):
        assert self.server.poll() is None, self.log.read_text()
        with suppress(requests.RequestException):
            return requests.get(f"{self.url}/healthz", timeout=5).ok

    def stop(self):
        self.server.terminate()
        return self.server.wait(30)

    def first_admin_link(self):
        return re.search(r"http://\S+/link/\S+", self.log.read_text())[0]

    def children(self):
        """The supervised processes' ids, by their arguments."""
        table = subprocess.check_output(["ps", "-A", "-ww", "-o", "ppid=,pid=,args="], text=True)
        rows = (line.split(None, 2) for line in table.splitlines())
        return {
            arguments.partition("-m cyclades ")[2].partition(" --")[0]: int(pid)
            for parent, pid, arguments in rows
            if int(parent) == self.server.pid
        }

    def api(self, email, *flags):
        return self.caller(self.run("user", "add", email, "--token", *flags).strip())

    def caller(self, token):
        def call(method, route, body=None, **query):
            response = requests.request(
                method,
                f"{self.url}/api/v1/{route}",
                json=body,
                params=query,
                headers={"Authorization": f"Bearer {token}"},
                timeout=30,
            )
            assert response.ok, response.text
            return response.json() if response.content else None

        call.token = token
        return call
