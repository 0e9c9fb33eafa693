"""Times the scheduler's checks, the jobs and the commands on installs from large_install.py.

Usage: every_task.py HOME... [--only TEXT]. Checks and jobs are rolled back. Commands run whole, and
their peak memory is given. `restore` loads each backup into SQLite.
"""

import argparse
import os
import re
import tempfile
import time
from pathlib import Path

from every_route import people_and_ids
from large_install import in_each
from support import cyclades, scratch_home, timed, vocabulary


def work():
    """By name: what to call, or a command's arguments."""
    from activity.reports import report
    from core import scheduler
    from exchange import tasks as exchange
    from folders.models import Folder, Membership
    from folders.tasks import tidy
    from mining import library, runs
    from mining.models import Log
    from mining.tasks import expire
    from recommend import tasks as recommend

    people, ids = people_and_ids()
    member = Membership.objects.get(root=ids["root"], user__email=people["member"].email).user_id
    usual = Folder.objects.filter(name="Topic").order_by("pk")[100].pk
    largest, user = ids["folder_id"], ("--user", people["manager"].email)
    return {
        **{f"check {c.__module__.split('.')[0]}.{c.__name__}": c for c in scheduler.checks()},
        "job: a usual folder's recommendations": lambda: recommend.refresh_fully.function(usual),
        "job: the largest folder's": lambda: recommend.refresh_fully.function(largest),
        "job: a shard of 100 folder ids": lambda: recommend.refresh_shard.function(2),
        "job: the daily tuning": recommend.tune.function,
        "job: looking for what to embed": recommend.lacking_embeddings,
        "job: a daily report": lambda: report.write(member),
        "job: an OAI set": lambda: exchange.synchronise_set.function(largest),
        "job: tidying folders": tidy.function,
        "job: tidying imports": exchange.tidy.function,
        "job: expiring logs": expire.function,
        "job: mining the whole log": lambda: mine_again(runs, ids["run_id"]),
        "job: deleting the whole log": lambda: library.delete_log(Log.objects.latest("added")),
        "archive add": ["archive", "add", "Timed", ids["archive_url"]],
        "archive list": ["archive", "list"],
        "harvest": ["harvest", "Timed"],
        "archive remove": ["archive", "remove", "Timed", "--yes"],
        "sample load": ["sample", "load"],
        "sample remove": ["sample", "remove"],
        "user add": ["user", "add", f"{time.time_ns()}@example.org"],
        "search": ["search", vocabulary(2000)[700]],
        "user reset": ["user", "reset", "0@example.org"],
        "folder list": ["folder", "list", *user],
        "folder add": ["folder", "add", "Timed", *user],
        "folder file": ["folder", "file", largest, 4321, *user],
        "folder unfile": ["folder", "unfile", largest, 4321, *user],
        "folder show": ["folder", "show", largest, *user],
        "recommend show": ["recommend", "show", largest, *user],
        "import 500 entries": ["import", bibliography(), "--folder", largest, *user],
        "export a folder": ["export", "--folder", largest, *user, "--to", "bibtex"],
        "export an archive": ["export", "--archive", "Generated 0", "--to", "csl-json"],
        "logs list": ["logs", "list"],
        "upgrade": ["upgrade"],
        "doctor": ["doctor"],
        "backup": ["backup", "--force"],
        "restore": ["restore"],
    }


def bibliography():
    words, path = vocabulary(5000)[500:], Path(os.environ["CYCLADES_HOME"], "timed.bib")
    entries = (
        f"@article{{k{n}, title={{{' '.join(words[8 * n :][:8])}}}, author={{{words[n]}, A.}}}}\n"
        for n in range(500)
    )
    path.write_text("".join(entries))
    return path


def mine_again(runs, run_id):
    runs.Run.objects.filter(pk=run_id).update(state="queued")
    runs.mine.function(run_id)


def names(only):
    return [name for name in work() if re.search(only, name)]


def measure(name, file):
    """Seconds, and a command's memory. What is quick is run twice, as a worker has warm caches."""
    from django.db import transaction

    if name == "restore":
        with scratch_home() as env:
            return cyclades(env | {"DATABASE_URL": ""}, "restore", file)[1:]
    if not callable(step := work()[name]):
        return cyclades(os.environ, *step, *[file] * (name == "backup"))[1:]
    for _ in range(2):
        with transaction.atomic():
            seconds = timed(step)[0]
            transaction.set_rollback(True)
        if seconds > 5 and "usual" not in name:
            break
    return seconds, None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("homes", nargs="+")
    parser.add_argument("--only", default="", help="Names that match this pattern.")
    options = parser.parse_args()
    installs = in_each(options.homes)
    with tempfile.TemporaryDirectory() as folder:
        for name in installs[0](names, options.only):
            for number, call in enumerate(installs):
                seconds, memory = call(measure, name, Path(folder, str(number)))
                print(f"{seconds:8.3f} s {f'{memory} MB' if memory else '':>7}", end=" |")
            print("", name, flush=True)
