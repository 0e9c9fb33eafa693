import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from core import jobs, outages
from core.models import Job
from tests.support.waiting import free_port


@pytest.mark.parametrize("sql", ["SELECT * FROM missing", "SELEKT 1", "SELECT missing(1)"])
def test_a_job_with_invalid_sql_ends_as_failed(db, sql):
    @jobs.task("test")
    @transaction.atomic
    def run_query():
        connection.cursor().execute(sql)

    run_query.enqueue()
    for _ in range(jobs.MAX_ATTEMPTS):
        Job.objects.update(run_at=timezone.now())
        jobs.run(Job.objects.get().pk)
    assert Job.objects.get().state == "failed"


def test_a_lock_timeout_is_an_outage(db, tmp_path):
    def time_out():
        if connection.vendor == "postgresql":
            connection.cursor().execute("SET LOCAL statement_timeout = 1; SELECT pg_sleep(1)")
        with (
            closing(sqlite3.connect(tmp_path / "db")) as holder,
            closing(sqlite3.connect(tmp_path / "db", timeout=0)) as waiter,
            connection.wrap_database_errors,
        ):
            holder.execute("BEGIN IMMEDIATE")
            waiter.execute("BEGIN IMMEDIATE")

    with pytest.raises(DatabaseError) as raised, transaction.atomic():
        time_out()
    assert outages.explain(raised.value)


def get_s3_error(port):
    client = boto3.client(
        "s3",
        "us-east-1",
        endpoint_url=f"http://127.0.0.1:{port}",
        aws_access_key_id="test",
        aws_secret_access_key="test",
        config=Config(retries={"total_max_attempts": 1}),
    )
    with pytest.raises((BotoCoreError, ClientError)) as raised:
        client.get_object(Bucket="bucket", Key="key")
    return raised.value


@pytest.mark.parametrize(
    ("status", "code", "is_outage"),
    [
        (403, "AccessDenied", False),
        (404, "NoSuchBucket", False),
        (501, "NotImplemented", False),
        (400, "RequestTimeout", True),
        (500, "InternalError", True),
        (503, "SlowDown", True),
    ],
)
def test_only_transient_s3_errors_are_outages(status, code, is_outage):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(f"<Error><Code>{code}</Code></Error>".encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        error = get_s3_error(server.server_port)
    assert error.response["Error"]["Code"] == code
    assert bool(outages.explain(error)) is is_outage


def test_an_unreachable_s3_server_is_an_outage():
    assert outages.explain(get_s3_error(free_port()))
