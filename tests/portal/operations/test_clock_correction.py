"""The portal runs while the clock is a year ahead, and then the clock is corrected."""

import time
import zipfile
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from core import jobs, limits, mail, processes
from core.errors import TooOften
from core.models import Job, Mail, Process
from portal.operations.doctor import examine
from tests.support.people import PASSWORD
from tests.support.portal import work

pytestmark = pytest.mark.django_db
YEAR = timedelta(days=365)


@contextmanager
def advance_clock(offset):
    get_now, get_time = timezone.now, time.time
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(timezone, "now", lambda: get_now() + offset)
        patch.setattr(time, "time", lambda: get_time() + offset.total_seconds())
        yield


def get_finding(part):
    return next(f"{each.level}: {each.text}" for each in examine() if each.part == part)


def test_backups_resume_and_the_doctor_reports_the_correction(settings):
    settings.BACKUPS_KEPT = 2
    work()
    for days in 0, 2:
        with advance_clock(YEAR + timedelta(days)):
            work()
    assert get_finding("backups").startswith("warning")
    assert get_finding("clock").startswith("warning: The clock was set back")
    work()
    older, newer = sorted(settings.BACKUP_FOLDER.iterdir())
    assert older.name < newer.name <= f"scheduled-{timezone.now():%Y%m%d-%H%M%S}.backup"
    assert zipfile.is_zipfile(newer)
    assert get_finding("backups").startswith("ok")
    assert get_finding("clock").startswith("warning: The clock was set back")


def test_queued_and_abandoned_jobs_and_mail_resume(smtp, monkeypatch):
    calls, sent_ids = [], []
    monkeypatch.setattr(jobs, "_send", lambda job_id, queue: sent_ids.append(job_id))
    task = jobs.task("test")(calls.append)
    future = timezone.now() + YEAR
    with advance_clock(YEAR):
        mail.post("a@example.org", "Greeting", mail.Letter("Subject", "Text"))
        for number in 1, 2, 3:
            task.enqueue(number)
    Mail.objects.update(created_at=future)
    task.get_jobs().filter(arguments="[2]").update(state="running", lease_until=future)
    task.get_jobs().filter(arguments="[3]").update(run_at=timezone.now())
    assert "jobs, messages have future timestamps" in get_finding("clock")
    jobs.sweep()
    assert sorted(sent_ids) == sorted(Job.objects.values_list("pk", flat=True))
    work()
    assert (sorted(calls), len(smtp.messages)) == ([1, 2, 3], 1)
    assert Mail.objects.get().created_at <= timezone.now()


def test_rate_limits_reset(owner):
    def sign_in(password):
        form = {"login": owner.email, "password": password}
        return Client().post("/accounts/login/", form).status_code == 302

    allowance = limits.Allowance("tests", at_once=1, seconds_each=60)
    with advance_clock(YEAR):
        allowance.spend(owner.id)
        for _ in range(5):
            sign_in("wrong")
    assert not sign_in(PASSWORD)
    work()
    assert sign_in(PASSWORD)
    allowance.spend(owner.id)
    with pytest.raises(TooOften):
        allowance.spend(owner.id)


def test_a_heartbeat_from_the_future_does_not_count_as_running():
    future = timezone.now() + YEAR
    Process.objects.create(role="web", machine="naxos", number=1, seen_at=future, own_time=future)
    assert not processes.running().exists()
    work()
    assert not Process.objects.exists()
