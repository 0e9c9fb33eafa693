"""Connections to a test's own server that stop halfway through a transfer."""

import socket
from contextlib import ExitStack, contextmanager

import requests

FILE_SIZE = 20_000_000


def open_socket(port):
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 64 << 10)
    client.settimeout(60)
    client.connect(("127.0.0.1", port))
    return client


@contextmanager
def open_slow_clients(install, host, connect, count_per_kind):
    """Yield the API caller, and the open sockets by kind."""
    call = install.api("slow@example.org")
    folder_id = call("POST", "folders/", {"name": "Files", "kind": "project"})["id"]
    upload_path = f"/api/v1/folders/{folder_id}/documents/"
    item_id = requests.post(
        install.url + upload_path,
        files={"file": ("large.bin", bytes(FILE_SIZE))},
        headers={"Authorization": f"Bearer {call.token}"},
        timeout=60,
    ).json()["id"]
    headers = f"HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {call.token}\r\n"
    body_headers = "Content-Type: application/json\r\nContent-Length: 200016\r\n\r\n"
    partial_requests = {
        "headers": f"GET /healthz {headers}",
        "upload": f"POST /api/v1/folders/ {headers}{body_headers}{' ' * 200_000}",
        "download": f"GET /api/v1/items/{item_id}/versions/1/ {headers}\r\n",
    }
    with ExitStack() as stack:
        clients = {}
        for kind, request in partial_requests.items():
            clients[kind] = [stack.enter_context(connect()) for _ in range(count_per_kind)]
            for client in clients[kind]:
                client.sendall(request.encode())
        yield call, clients
