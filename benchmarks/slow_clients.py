"""Page latency under `serve` beside slow clients, with page throughput and idle memory.

Usage: slow_clients.py [--clients N]. It uses a scratch install on loopback.
"""

import argparse
import os
import socket
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import requests
from support import cyclades, scratch_home

REQUEST_COUNT = 600
TIMEOUT_SECONDS = 5


def get_process_tree(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [pid, *(descendant for child in children for descendant in get_process_tree(child))]


def get_memory_mb(pid):
    rollups = (Path(f"/proc/{each}/smaps_rollup").read_text() for each in get_process_tree(pid))
    return sum(int(text.split("Pss_Anon:")[1].split()[0]) for text in rollups) // 1024


def get_cpu_seconds(pid):
    stats = (Path(f"/proc/{each}/stat").read_text().split() for each in get_process_tree(pid))
    return sum(int(fields[13]) + int(fields[14]) for fields in stats) / os.sysconf("SC_CLK_TCK")


@contextmanager
def run_server(env):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [sys.executable, "-m", "cyclades", "serve", "--port", str(port)]
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(requests.RequestException):
                    requests.get(f"http://127.0.0.1:{port}/healthz", timeout=TIMEOUT_SECONDS)
                    break
                time.sleep(0.5)
            yield server.pid, port
        finally:
            server.terminate()


def time_page_request(base_url):
    started_at = time.perf_counter()
    requests.get(f"{base_url}/accounts/login/", timeout=TIMEOUT_SECONDS).raise_for_status()
    return 1000 * (time.perf_counter() - started_at)


def describe_latency(base_url):
    try:
        latencies = [time_page_request(base_url) for _ in range(50)]
    except requests.Timeout:
        return f"no response in {TIMEOUT_SECONDS} s"
    return f"median {statistics.median(latencies):.0f} ms, maximum {max(latencies):.0f} ms"


def describe_throughput(base_url, pid):
    cpu_before = get_cpu_seconds(pid)
    started_at = time.perf_counter()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(time_page_request, [base_url] * REQUEST_COUNT))
    rate = REQUEST_COUNT / (time.perf_counter() - started_at)
    cpu_ms = 1000 * (get_cpu_seconds(pid) - cpu_before) / REQUEST_COUNT
    return f"{rate:.0f} pages/s, {cpu_ms:.1f} CPU ms per page"


def build_slow_requests(base_url, token):
    session = requests.Session()
    session.headers["Authorization"] = f"Bearer {token}"
    folder = session.post(f"{base_url}/api/v1/folders/", json={"name": "Files", "kind": "project"})
    upload_path = f"/api/v1/folders/{folder.json()['id']}/documents/"
    item = session.post(base_url + upload_path, files={"file": ("large.bin", bytes(40_000_000))})
    headers = f"HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {token}\r\n"
    body_headers = "Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 9000000\r\n"
    return {
        "unfinished headers": f"GET /healthz {headers}",
        "stalled uploads": f"POST {upload_path} {headers}{body_headers}\r\n{'x' * 20_000}",
        "unread downloads": f"GET /api/v1/items/{item.json()['id']}/versions/1/ {headers}\r\n",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=200)
    client_count = parser.parse_args().clients
    with scratch_home() as env:
        env["CYCLADES_MODEL"] = "off"
        token = cyclades(env, "user", "add", "reader@example.org", "--token")[0].strip()
        with run_server(env) as (pid, port):
            base_url = f"http://127.0.0.1:{port}"
            time.sleep(10)
            print(f"Idle: {get_memory_mb(pid)} MB")
            print(f"No slow clients: {describe_latency(base_url)}")
            print(f"Eight fast clients: {describe_throughput(base_url, pid)}")
            for name, request in build_slow_requests(base_url, token).items():
                with ExitStack() as stack:
                    for _ in range(client_count):
                        client = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
                        client.sendall(request.encode())
                    time.sleep(5)
                    latency = describe_latency(base_url)
                    print(f"{client_count} {name}: {latency}, {get_memory_mb(pid)} MB")


if __name__ == "__main__":
    main()
