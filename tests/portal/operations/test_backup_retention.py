import subprocess
import sys

from django.urls import reverse
from django.utils import timezone

from core import counters, jobs
from core.models import Job
from portal import tasks
from portal.operations import drafts, retention
from portal.operations.doctor import examine
from tests.support.portal import command, work

PAGE = "/admin/operations/"
KILLED_WRITER = """
import os, pathlib, signal, sys
from portal.operations import drafts
with drafts.replace_atomically(pathlib.Path(sys.argv[1])) as draft:
    draft.write(b"partial")
    os.kill(os.getpid(), signal.SIGKILL)
"""


def request_backup(admin):
    return admin.submits(reverse("back-up-now"), back=PAGE)


def create_files(directory, *names):
    directory.mkdir(exist_ok=True)
    for name in names:
        (directory / name).write_text("Old")


def test_manual_backups_have_their_own_retention(admin, settings):
    directory = settings.BACKUP_FOLDER
    scheduled = [f"scheduled-2020010{day}-000000.backup" for day in range(1, 8)]
    manual = [name.replace("scheduled", "manual") for name in scheduled]
    create_files(directory, *scheduled, *manual, "manual-0-keep.backup")
    assert "The backup is queued" in request_backup(admin)
    assert "already in progress" in request_backup(admin)
    work()
    assert sorted(path.name for path in directory.glob("scheduled-*")) == scheduled
    renamed, *older, _new = sorted(path.name for path in directory.glob("manual-*"))
    assert (renamed, older) == ("manual-0-keep.backup", manual[1:])
    assert "Last backup" in admin.sees(PAGE)


def test_drafts_of_killed_writers_are_deleted_and_live_ones_are_not(db, settings, tmp_path):
    directory = settings.BACKUP_FOLDER
    create_files(directory, ".scheduled-20200101-000000.backup.abc.draft")
    create_files(tmp_path, ".thesis.draft")
    with drafts.replace_atomically(directory / "live"):
        for file in directory / "killed", tmp_path / "monday.backup":
            subprocess.run([sys.executable, "-c", KILLED_WRITER, file], check=False)
        assert len(list(directory.glob(".*.draft"))) == 3
        assert len(list(tmp_path.glob(".*.draft"))) == 2
        work()
        command("backup", tmp_path / "tuesday.backup")
    assert [path.name for path in directory.iterdir()] == ["live"]
    assert [path.name for path in tmp_path.glob(".*.draft")] == [".thesis.draft"]


def test_a_failing_backup_shows_its_reason_from_the_first_failure(admin, settings):
    settings.BACKUP_FOLDER.write_text("Not a directory")
    counters.write(retention.LAST_ASKED, int(timezone.now().timestamp()) - 24 * 3600)
    tasks.start_due_backup()
    request_backup(admin)
    for job in Job.objects.all():
        jobs.run(job.pk)
    reason = f"The backup could not be written to {settings.BACKUP_FOLDER}: File exists."
    page = admin.sees(PAGE)
    assert f"The backup is failing.</strong> {reason}" in page
    assert "Backing up" not in page
    [finding] = (each for each in examine() if each.part == "backups")
    assert (finding.level, finding.text) == ("warning", f"The backup is failing. {reason}")

    settings.BACKUP_FOLDER.unlink()
    admin.submits("/admin/operations/retry/", back=PAGE)
    work()
    assert "The backup is failing" not in admin.sees(PAGE)
    assert len(list(settings.BACKUP_FOLDER.iterdir())) == 2


def test_a_scheduled_backup_supersedes_a_failed_manual_one(admin):
    request_backup(admin)
    Job.objects.update(state="failed", error="Refused: No space.")
    tasks.create_scheduled_backup.enqueue()
    work()
    assert "The backup is failing" not in admin.sees(PAGE)
