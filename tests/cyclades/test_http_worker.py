"""The web server beside slow clients, and at its limits."""

import http.client
import select
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import partial

import requests

from tests.support.slow_clients import FILE_SIZE, open_slow_clients, open_socket
from tests.support.waiting import eventually, free_port


@contextmanager
def run_web_server(install, **limits):
    """One web process, with constants of `http_worker` overridden. Yields its port."""
    port = free_port()
    install.url = f"http://127.0.0.1:{port}"
    code = f"from cyclades import cli, http_worker; vars(http_worker).update({limits}); cli.main()"
    command = [sys.executable, "-c", code, "web", "--port", str(port), "--processes", "1"]
    env = {"CYCLADES_SECRET_KEY": "test", "DJANGO_SETTINGS_MODULE": "cyclades.settings"}
    install.env |= env
    with install.log.open("w") as log:
        install.server = subprocess.Popen(command, env=install.env, stderr=log)
    eventually(install.is_healthy, 90)
    yield port
    assert '"stack"' not in install.log.read_text()


def read_response(client):
    response = http.client.HTTPResponse(client)
    response.begin()
    return response.status, response.read()


def count_closed(clients):
    poller = select.poll()
    for client in clients:
        poller.register(client, select.POLLIN)
    return len(poller.poll(0))


def test_slow_clients_delay_nobody_and_can_finish(install):
    install.env["CYCLADES_UPLOAD_MB"] = "20"
    with (
        run_web_server(install) as port,
        open_slow_clients(install, "127.0.0.1", partial(open_socket, port), 70) as (call, clients),
    ):
        assert call("GET", "me/")["email"] == "slow@example.org"
        clients["upload"][0].sendall(b'{"name": "Slow"}')
        assert read_response(clients["upload"][0])[0] == 201
        assert read_response(clients["download"][0]) == (200, bytes(FILE_SIZE))

        def search(query, path="/api/v1/records/"):
            headers = {"Authorization": f"Bearer {call.token}"}
            return requests.get(install.url + path, {"q": query}, headers=headers, timeout=60)

        for query in ("библиотека " * 200)[:1600], "図書館 " * 500, "𠮷" * 2000:
            assert search(query).status_code == 200
            assert search(query, "/search/").url == f"{install.url}/accounts/login/?next=/search/"
        response = search("я" * 5000)
        assert (response.status_code, "2,000 characters" in response.text) == (400, True)
        response = search("я" * 25_000)
        assert (response.status_code, "Shorten the query" in response.text) == (414, True)

        with open_socket(port) as client:
            client.sendall(
                b"POST /api/v1/folders/ HTTP/1.1\r\nHost: 127.0.0.1\r\n"
                b"Content-Length: 99000000\r\nExpect: 100-continue\r\n\r\n"
            )
            status, body = read_response(client)
        assert (status, b"An upload can be at most 20" in body) == (413, True)
        chunks = (bytes(1 << 20) for _ in range(22))
        assert requests.post(f"{install.url}/api/v1/folders/", chunks).status_code == 413


def test_idle_connections_are_closed_at_each_limit(install):
    limits = {"MAX_CONNECTIONS": 20, "MAX_BUFFERED_BYTES": 1_000_000, "HEADER_TIMEOUT_SECONDS": 5}
    upload = b"POST / HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 900000\r\n\r\n"
    with run_web_server(install, **limits) as port, ExitStack() as stack:

        def open_clients(count, request):
            clients = [stack.enter_context(open_socket(port)) for _ in range(count)]
            for client in clients:
                client.sendall(request)
            return clients

        without_headers = open_clients(3, b"GET / HTTP/1.1\r\n")
        large_uploads = open_clients(5, upload + bytes(400_000))
        eventually(lambda: count_closed(without_headers) == 3)
        assert count_closed(large_uploads) == 3
        small_uploads = open_clients(50, upload)
        eventually(lambda: count_closed(small_uploads) >= 30)
        assert install.is_healthy()
        assert count_closed(small_uploads) <= 32
