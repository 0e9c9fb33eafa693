"""Mines the log that a real yaz-ztest writes for real Z39.50 and SRU clients."""

import shutil
import socket
import subprocess
from contextlib import suppress

import pytest

from tests.support.logs import on_file
from tests.support.waiting import eventually, free_port

TOPICS = [["Asia Minor", "Smyrna", "Σμύρνη"], ["coral", "reef fish", "tide pools"]]


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


def commands(number, port, terms):
    """Over Z39.50 in PQF or CQL, or over SRU, in turn."""
    query = 'search cql:dc.subject="{}"' if number else 'search @attr 1=21 "{}"'
    connect = f"connect {'http://' if number == 2 else 'tcp:'}127.0.0.1:{port}/Default"
    return ["set sru get"] * (number == 2) + [connect, *map(query.format, terms), "quit"]


@pytest.mark.parametrize(
    "mode",
    [[], ["-T", "-v", "tid", "-m", "%d %b %Y %H:%M"], ["-S"]],
    ids=["fork", "threaded", "static"],
)
def test_yaz_ztest(tmp_path, mode, monkeypatch):
    if not shutil.which("yaz-ztest"):
        pytest.skip("YAZ is not installed")
    port, log = free_port(), tmp_path / "ztest.log"
    with subprocess.Popen(
        ["yaz-ztest", *mode, "-l", log, f"tcp:127.0.0.1:{port}"], cwd=tmp_path
    ) as server:
        try:
            eventually(lambda: listens(port))
            for done, (number, terms) in enumerate((n, t) for n in range(3) for t in TOPICS):
                eventually(lambda done=done: log.read_text().count("end of session") > done)
                subprocess.run(
                    ["zoomsh", *commands(number, port, terms)], check=True, capture_output=True
                )
            eventually(lambda: log.read_text().count("end of session") > 3 * len(TOPICS))
        finally:
            server.kill()  # In static mode it can miss a SIGTERM, and would then wait for ever.
    monkeypatch.setenv("CYCLADES_LOG_GATEWAYS", "localhost")
    [found], _ = on_file(tmp_path, "mine", log.read_bytes(), "--access-point", "subject", "--json")
    assert (found["sessions"], sorted(found["results"][0]["communities"])) == (6, TOPICS)
