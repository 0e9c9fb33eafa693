import os
import re
import resource
import signal
import socket
import stat
import subprocess
import threading

import pytest
import requests

from tests.support import topics
from tests.support.install import POSTGRES, Install
from tests.support.waiting import eventually


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def do_main_job(install, archive):
    """Against a running `serve`: the workers harvest, and recommend for a folder."""
    topics.publish(archive)
    call = install.api("admin@example.org", "--admin")
    call("POST", "archives/", {"name": "example", "url": archive.url, "delay": 0})
    eventually(lambda: call("GET", "records/")["count"] == 30)
    folder = call("POST", "folders/", {"name": "Reading", "kind": "private"})["id"]
    for record in call("GET", "records/", q="volcano", limit=3)["results"]:
        call("POST", f"folders/{folder}/items/", {"record": record["id"]})
    route = f"folders/{folder}/recommendations/"
    found = eventually(lambda: call("GET", route, kind="records")["results"], 30)
    assert [record["title"].split()[0] for record in found] == ["volcano"] * 7


def test_serve_restarts_what_dies_and_stops_everything(install, archive):
    install.serve()
    first = install.children()
    assert set(first) == {"web", "worker short", "worker long", "scheduler"}
    assert "already running" in install.attempt("serve").stderr
    for pid in first.values():
        os.kill(pid, signal.SIGKILL)
    eventually(
        lambda: (
            set(now := install.children()) == set(first) and not {*now.values()} & {*first.values()}
        )
    )
    eventually(install.is_healthy)
    do_main_job(install, archive)

    second = install.children()
    assert install.stop() == 0
    assert not any(map(is_running, second.values()))
    assert not re.search('Traceback|"stack"', install.log.read_text())
    with pytest.raises(requests.ConnectionError):
        requests.get(install.url, timeout=5)
    assert stat.S_IMODE((install.home / "secret-key").stat().st_mode) == 0o600
    assert (install.home / "database" / "cyclades.sqlite3").exists() != bool(POSTGRES)


def test_children_do_not_outlive_a_killed_supervisor(install):
    install.serve("--demo")
    assert "3,000 matches" in install.attempt("search", "NOT nothing").stderr
    assert requests.get(install.url, headers={"Host": "other.example"}).status_code == 400
    children = install.children()
    install.server.kill()
    eventually(lambda: not any(map(is_running, children.values())))


def test_long_harvests_do_not_starve_short_jobs_or_hold_up_a_stop(install, archive, mailbox):
    release = threading.Event()
    archive.fill(500)
    archive.tamper = lambda number, body: release.wait(1) and None
    install.mail_through(mailbox)
    install.serve()
    call = install.api("admin@example.org", "--admin")
    for number in range(6):
        call(
            "POST", "archives/", {"name": f"{number}", "url": f"{archive.url}/{number}", "delay": 0}
        )
    eventually(lambda: archive.records_sent > 50)
    install.python(
        "from core import mail; mail.post('a@example.org', 'Test', mail.Letter('S', 'T'))"
    )
    eventually(lambda: mailbox.messages)
    assert archive.records_sent < 2000
    assert install.stop() == 0
    release.set()
    assert "harvesting" not in install.run("archive", "list")


def test_failures_are_messages_not_tracebacks(install):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        cases = {
            ("serve", "--port", taken.getsockname()[1]): "Choose another --port",
            ("harvest", "missing"): "no archive named “missing”",
            ("user", "reset", "nobody@example.org"): "No account has the address",
            ("search", "(" * 30): "20 deep",
        }
        for arguments, message in cases.items():
            done = install.attempt(*arguments)
            assert (done.returncode, done.stdout) == (1, "")
            assert message in done.stderr
            assert "Traceback" not in done.stderr
    install.env["DATABASE_URL"] = "postgres://127.0.0.1:1/none"
    assert "The database cannot be opened" in install.attempt("archive", "list").stderr


def test_only_upgrade_migrates_and_it_backs_up_first(install, tmp_path):
    install.run("user", "add", "kept@example.org")
    install.python(
        "from django.core.management import call_command as c; c('migrate', 'sessions', 'zero')"
    )
    assert "Run `cyclades upgrade`" in install.attempt("archive", "list").stderr
    install.run("upgrade")
    [backup] = (install.home / "backups").iterdir()
    install.run("user", "reset", "kept@example.org")
    with Install(tmp_path / "later") as later:  # A backup of older data opens in this version.
        later.run("archive", "list")
        later.run("restore", backup)
        later.run("user", "reset", "kept@example.org")

    install.python(
        "from django.db import connection as c; from django.db.migrations.recorder import "
        "MigrationRecorder as R; R(c).record_applied('core', '9999_future')"
    )
    assert "newer Cyclades" in install.attempt("upgrade").stderr


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="Needs Linux")
def test_the_supervisor_outlives_a_log_that_cannot_be_written(install):
    install.serve()
    resource.prlimit(install.server.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    os.kill(killed := install.children()["scheduler"], signal.SIGKILL)
    eventually(lambda: install.children().get("scheduler", killed) != killed, 20)
    assert install.is_healthy()


def test_an_idle_worker_gives_its_memory_back_and_works_on(install, archive):
    install.env |= {"CYCLADES_IDLE_SECONDS": "1", "CYCLADES_LEASE_SECONDS": "6"}
    install.serve()
    worker = install.children()["worker short"]

    def kilobytes():
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(worker)]))

    do_main_job(install, archive)
    grown = kilobytes()
    eventually(lambda: kilobytes() < 0.8 * grown)
    call = install.api("other@example.org")
    folder = call("POST", "folders/", {"name": "volcano", "kind": "private"})["id"]
    eventually(lambda: call("GET", f"folders/{folder}/recommendations/")["results"], 30)
    assert install.children()["worker short"] == worker


def test_a_new_install_has_a_complete_index_before_any_worker_runs(install):
    install.run("upgrade")
    assert install.python("from search import index; print(index.is_behind())") == "False\n"
