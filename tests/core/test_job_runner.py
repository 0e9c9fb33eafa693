import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from core import job_runner, jobs
from core.models import Job
from tests.support.waiting import eventually

pytestmark = pytest.mark.django_db


def run_queue(queue):
    job_runner.QueueRunner(queue).run_due_jobs()


def test_a_job_does_not_wait_for_a_backlog_of_its_own_task_or_another():
    calls = []
    bulk_task = jobs.task("test.bulk")(calls.append)
    for number in range(100):
        bulk_task.enqueue(number)
    bulk_task.enqueue(1000)
    jobs.task("test.other")(calls.append).enqueue(2000)
    run_queue(jobs.SHORT)
    assert {0, 1000, 2000} == set(calls[:3])
    assert sorted(calls) == [*range(100), 1000, 2000]


def test_a_short_backlog_runs_in_order():
    calls = []
    task = jobs.task("test")(calls.append)
    for number in range(job_runner.BACKLOG_SIZE):
        task.enqueue(number)
    run_queue(jobs.SHORT)
    assert calls == list(range(job_runner.BACKLOG_SIZE))


def test_a_resumable_job_yields_after_its_time_slice(monkeypatch):
    monkeypatch.setattr(jobs, "TIME_SLICE_SECONDS", 0)
    remaining = {1: 4, 2: 1}
    calls = []

    @jobs.task("test", jobs.BATCH)
    def process_batches(job_number):
        while remaining[job_number]:
            remaining[job_number] -= 1
            calls.append(job_number)
            jobs.yield_to_waiting_jobs()

    process_batches.enqueue(1)
    process_batches.enqueue(2)
    run_queue(jobs.BATCH)
    assert calls[:2] == [1, 2]
    assert (calls.count(1), Job.objects.count()) == (4, 0)


@pytest.mark.django_db(transaction=True)
def test_hanging_jobs_leave_threads_for_other_tasks_and_queues(monkeypatch):
    monkeypatch.setattr(jobs, "_send", lambda job_id, queue: None)
    release = threading.Event()
    started, finished = [], []

    @jobs.task("test.hanging", jobs.LONG)
    def hang(number):
        started.append(number)
        release.wait(60)

    def deliver_message(job_id):
        job_runner.wake_runner(job_id)
        connection.close()

    for number in range(10):
        hang.enqueue(number)
    with ThreadPoolExecutor(job_runner.runners[jobs.LONG].thread_count + 1) as pool:
        try:
            pool.map(deliver_message, list(Job.objects.values_list("pk", flat=True)))
            eventually(lambda: len(started) == job_runner.TASK_CONCURRENCY[jobs.LONG])
            for queue in jobs.LONG, jobs.BATCH:
                task = jobs.task(f"test.{queue}", queue)(finished.append)
                task.enqueue(1)
                pool.map(deliver_message, list(task.get_jobs().values_list("pk", flat=True)))
            eventually(lambda: len(finished) == 2)
            assert len(started) == job_runner.TASK_CONCURRENCY[jobs.LONG]
        finally:
            release.set()
    assert sorted(started) == list(range(10))  # Including those whose message was dropped.


def test_a_retry_delay_is_capped():
    @jobs.task("test")
    def wait_for_a_year():
        raise jobs.Later(timezone.now() + timedelta(days=365))

    wait_for_a_year.enqueue()
    run_queue(jobs.SHORT)
    assert timezone.now() < Job.objects.get().run_at <= timezone.now() + jobs.MAX_DELAY
