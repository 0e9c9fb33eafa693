"""A running portal: its memory when idle, its commands' start, and 50 users at once.

Usage: under_load.py HOME, which large_install.py has built. It adds what it harvests to HOME.
"""

import argparse
import multiprocessing
import os
import random
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import requests
from harvest_speed import serve
from large_install import open_install
from support import cyclades, vocabulary

USERS, THINKING_SECONDS, IDLE_SECONDS = 50, 5, 15
SETTINGS = {"CYCLADES_BACKUP_HOURS": "0", "CYCLADES_IDLE_SECONDS": str(IDLE_SECONDS)}


def shared_memory(pid):
    """In MB, of a process and all below it; pages that they share count once."""
    own = Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss_Anon:")[1].split()[0]
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return int(own) // 1024 + sum(map(shared_memory, children))


def visit(base, token, folder, seconds):
    """One user's searches, lists, recommendations and ratings, each with its time and status."""
    chance, words, done = random.Random(), vocabulary(5000)[200:].tolist(), []
    session = requests.Session()
    session.headers["Authorization"] = f"Bearer {token}"
    steps = {
        "search": lambda: session.get(f"{base}records/", params={"q": chance.choice(words)}),
        "list": lambda: session.get(f"{base}folders/{folder.pk}/items/"),
        "recommendations": lambda: session.get(f"{base}folders/{folder.pk}/recommendations/"),
        "rate": lambda: session.put(
            f"{base}items/{folder.item}/rating/", json={"value": chance.randint(3, 5)}
        ),
    }
    end = time.monotonic() + seconds
    while time.monotonic() + (pause := chance.uniform(0, 2 * THINKING_SECONDS)) < end:
        time.sleep(pause)
        [name] = chance.choices([*steps], [5, 3, 1, 1])
        reply = steps[name]()
        done.append((name, reply.elapsed.total_seconds(), reply.ok))
    return done


def crowd(name, base, people, seconds):
    with ThreadPoolExecutor(USERS) as pool:
        visits = pool.map(lambda person: visit(base, *person, seconds), people)
        names, times, worked = zip(*(step for steps in visits for step in steps), strict=True)
    median, slow = 1000 * np.percentile(times, [50, 95])
    print(
        f"{name}: {len(times)} requests, {worked.count(False)} errors, "
        f"median {median:.0f} ms, 95% {slow:.0f} ms"
    )
    for step in sorted(set(names)):
        own = 1000 * np.percentile(np.array(times)[np.array(names) == step], [50, 95])
        print(f"  {step}: median {own[0]:.0f} ms, 95% {own[1]:.0f} ms")
    return slow


def main(seconds):
    from accounts.credentials import create_token
    from catalog import duplicates, store
    from core import counters
    from core.models import Job
    from folders.models import Folder
    from harvest import services
    from harvest.models import Source
    from recommend.tasks import NEXT_FOLDER, start_periodic_work
    from search import index

    people = []
    for folder in Folder.objects.filter(name="Topic").select_related("created_by")[: 3 * USERS : 3]:
        folder.item = folder.items.first().pk
        people.append((create_token(folder.created_by, "Load")[1], folder))
    Source.objects.update(paused=True)  # This and what follows settle what an earlier run left.
    duplicates.catch_up()
    index.catch_up()
    for periodic in "recommend.full_run", "recommend.tuning":
        counters.write(periodic, int(time.time()))
    counters.write("recommend.embedded", store.latest_change())
    counters.write(NEXT_FOLDER, 0)
    Job.objects.all().delete()
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    listener, ready = socket.create_server(("127.0.0.1", 0)), multiprocessing.Event()
    multiprocessing.Process(target=serve, args=[listener, ready], daemon=True).start()
    ready.wait()
    env, base = os.environ | SETTINGS, f"http://127.0.0.1:{port}/api/v1/"
    for arguments in ["convert", "--help"], ["logs", "parse", "--help"], ["archive", "list"]:
        print(f"{' '.join(arguments)}: {min(cyclades(env, *arguments)[1] for _ in range(3)):.2f} s")
    command = [sys.executable, "-m", "cyclades", "serve", "--port", str(port)]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as server:
        try:
            server.stdout.readline()
            time.sleep(10)
            print(f"Just started: {shared_memory(server.pid)} MB")
            crowd("Warming up", base, people, 15)
            alone = crowd("Alone", base, people, seconds)
            print(f"In use: {shared_memory(server.pid)} MB")
            while Job.objects.filter(state__in=["queued", "running"]).exists():
                time.sleep(1)  # The ratings have asked for new recommendations.
            time.sleep(IDLE_SECONDS + 10)
            print(f"Idle again: {shared_memory(server.pid)} MB")
            crowd("Warming up", base, people, 15)
            archive = f"http://127.0.0.1:{listener.getsockname()[1]}/10000000"
            services.register(f"Load {time.time()}", archive, delay=0)
            counters.write("recommend.full_run", 0)
            start_periodic_work()
            time.sleep(8)
            busy = crowd("Beside a harvest and a recommendation run", base, people, seconds)
            print(f"Ratio {busy / alone:.1f}; {shared_memory(server.pid)} MB")
        finally:
            server.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home")
    parser.add_argument("--seconds", type=int, default=45)
    options = parser.parse_args()
    open_install(options.home)
    main(options.seconds)
