import threading
import time
import uuid
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from core import jobs
from core.errors import Refused
from core.models import Job
from tests.support.waiting import eventually

pytestmark = pytest.mark.django_db


@pytest.fixture
def sent(monkeypatch):
    ids = []
    monkeypatch.setattr(jobs, "_send", lambda job_id, queue: ids.append(job_id))
    return ids


def task_of(function):
    return jobs.task("test")(function)


def run_only_job():
    jobs.run(Job.objects.get().pk)


def test_a_job_runs_once_however_often_it_is_asked_for_or_delivered():
    calls = []
    task = task_of(calls.append)
    task.enqueue(7)
    task.enqueue(7)
    job_id = Job.objects.get().pk
    jobs.run(job_id)
    jobs.run(job_id)
    assert calls == [7]
    assert not Job.objects.exists()


def test_a_job_asked_for_while_it_runs_runs_again():
    calls = []

    def note():
        calls.append(1)
        if len(calls) == 1:
            task.enqueue()
            run_only_job()  # A second worker must not start it beside the first.
            assert len(calls) == 1

    task = task_of(note)
    task.enqueue()
    run_only_job()
    run_only_job()
    assert len(calls) == 2
    assert not Job.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_a_job_is_sent_only_after_its_transaction_commits(sent):
    with transaction.atomic():
        task_of(print).enqueue()
        assert sent == []
    assert sent == [Job.objects.get().pk]


def test_a_failing_job_backs_off_and_is_kept_when_it_has_failed_for_good():
    task = task_of(lambda: 1 / 0)
    task.enqueue()
    run_only_job()
    task.enqueue()
    assert Job.objects.get().run_at > timezone.now()
    for _ in range(jobs.MAX_ATTEMPTS - 1):
        Job.objects.update(run_at=timezone.now())
        run_only_job()
    job = Job.objects.get()
    assert (job.state, job.error) == ("failed", "ZeroDivisionError: division by zero")


def test_delayed_work_is_a_row_that_the_sweep_sends_when_it_is_due(sent):
    def wait():
        raise jobs.Later(timezone.now() + timedelta(hours=1))

    task_of(wait).enqueue()
    run_only_job()
    jobs.sweep()
    assert sent == []
    Job.objects.update(run_at=timezone.now())
    jobs.sweep()
    jobs.sweep()
    assert sent == [Job.objects.get().pk]


def test_the_sweep_resends_a_lost_message_and_the_job_of_a_dead_worker(sent):
    task, long_ago = task_of(print), timezone.now() - timedelta(minutes=5)
    for number in 1, 2, 3:
        task.enqueue(number)
    lost, dead, alive = Job.objects.order_by("pk").values_list("pk", flat=True)
    Job.objects.filter(pk=lost).update(sent_at=long_ago)
    Job.objects.filter(pk=dead).update(state="running", lease_until=long_ago)
    Job.objects.filter(pk=alive).update(state="running", lease_until=timezone.now() + jobs.LEASE)
    jobs.sweep()
    assert sorted(sent) == [lost, dead]


@pytest.mark.django_db(transaction=True)
def test_a_lease_is_renewed_and_a_command_waits_for_its_holder(monkeypatch, sent):
    monkeypatch.setattr(jobs, "LEASE", timedelta(seconds=1))
    order, started = [], threading.Event()

    def slow():
        started.set()
        time.sleep(2)
        order.append("worker")

    task = task_of(slow)
    task.enqueue()
    worker = threading.Thread(target=lambda: (run_only_job(), connection.close()))
    worker.start()
    started.wait()
    with task.running_here(on_wait=jobs.sweep):
        order.append("command")
    worker.join()
    assert order == ["worker", "command"]


@pytest.mark.django_db(transaction=True)
def test_a_command_that_has_lost_its_lease_says_so_and_leaves_the_job(monkeypatch):
    monkeypatch.setattr(jobs, "LEASE", timedelta(seconds=0.3))
    another = uuid.uuid4()

    def command():
        with task_of(print).running_here(on_wait=pytest.fail):
            Job.objects.update(lease=another)
            eventually(jobs.pause)

    with pytest.raises(Refused, match="has taken its work over"):
        command()
    assert Job.objects.get().lease == another


def test_a_stopping_worker_hands_its_job_back(monkeypatch):
    monkeypatch.setattr(jobs, "stopping", stopping := threading.Event())
    stopping.set()
    task_of(lambda: jobs.pause(600)).enqueue()
    run_only_job()
    assert Job.objects.values_list("state", "attempts").get() == ("queued", 0)
