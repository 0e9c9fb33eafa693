"""Only an error that a retry can fix counts as an outage."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from core import jobs, outages
from core.errors import Refused
from core.models import Job
from search import tasks
from search.engines import opensearch_client, opensearch_index

ONLY_EMBEDDED = True
MAPPING_ERROR = {"type": "mapper_parsing_exception", "reason": "failed to parse field [year]"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, body = self.server.reply
        self.send_response(status)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(db, settings):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        settings.OPENSEARCH_URL = f"http://127.0.0.1:{server.server_port}"
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("status", "body", "reason"),
    [
        (401, "Unauthorized", "status 401 (Unauthorized)"),
        (403, {"error": {"type": "security_exception", "reason": "no permissions"}}, "no permiss"),
        (400, {"error": {"root_cause": [MAPPING_ERROR]}}, "failed to parse field [year]"),
    ],
)
def test_permanent_error_is_shown_with_its_reason(server, owner, status, body, reason):
    server.reply = status, body
    for response in owner.attempt("GET", "records/", q="tide"), owner.page.get("/search/"):
        assert response.status_code == 502
        assert reason in response.text
    tasks.follow_catalogue()
    job = Job.objects.get(name=tasks.catch_up.name)
    Job.objects.update(attempts=jobs.MAX_ATTEMPTS)
    jobs.run(job.pk)
    tasks.follow_catalogue()
    job.refresh_from_db()
    assert job.state == Job.State.FAILED
    assert reason in job.error


@pytest.mark.parametrize(("status", "is_outage"), [(400, False), (429, True), (503, True)])
def test_request_and_bulk_item_errors_are_classified_by_status(server, status, is_outage):
    bulk_reply = {"items": [{"index": {"status": status, "error": MAPPING_ERROR}}]}
    for reply in (status, {"error": MAPPING_ERROR}), (200, bulk_reply):
        server.reply = reply
        with pytest.raises(Refused) as raised:
            opensearch_index.Writer().write_words(["tide"])
        assert bool(outages.explain(raised.value)) == is_outage


def test_rejected_query_is_not_quoted(server, caplog):
    server.reply = 400, {"error": {"type": "query_shard_exception", "reason": "private words"}}
    with pytest.raises(Refused, match="query_shard_exception") as raised:
        opensearch_client.search({})
    assert "private words" not in f"{raised.value}{caplog.text}"
