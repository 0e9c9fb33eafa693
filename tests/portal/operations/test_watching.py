import json
import logging
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.db.models import F
from django.db.models.functions import Now
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from catalog.models import Record
from core import jobs, logs, processes
from core.errors import Refused, Unavailable
from core.models import Job, Process
from folders import tree
from portal.operations.doctor import examine
from search.errors import SearchBackendError
from tests.support.portal import command, stock, work


def findings():
    return {finding.part: f"{finding.level}: {finding.text}" for finding in examine()}


@pytest.fixture
def running(db):
    for role in processes.ROLES:
        Process.objects.create(
            role=role, machine="naxos", number=1, seen_at=Now(), own_time=timezone.now()
        )


def test_the_doctor_is_content_with_a_sound_portal(running, smtp, owner, project):
    stock("Tides")
    owner.upload(f"folders/{project}/documents/", b"Text")
    lines = command("doctor", "--strict", "--json").splitlines()
    assert {json.loads(line)["level"] for line in lines} == {"ok"}


def test_the_doctor_names_each_kind_of_trouble(running, smtp, owner, project, settings):
    owner.upload(f"folders/{project}/documents/", b"Text")
    smtp.stop()
    Process.objects.filter(role="web").update(own_time=F("seen_at") - timedelta(minutes=5))
    Process.objects.filter(role="scheduler").update(setup="another key")
    found = findings()
    assert found["mail"].startswith("warning")
    assert found["clock"] == "warning: The clock of naxos is 300 s off the database's."
    assert "same environment" in found["workers"]
    Process.objects.filter(role="scheduler").update(seen_at=timezone.now() - timedelta(minutes=1))
    assert "Not running: scheduler" in command("doctor")
    with pytest.raises(Refused, match="mail, workers"):
        command("doctor", "--strict")
    next(settings.MEDIA_ROOT.glob("documents/*")).write_text("Te")
    with pytest.raises(Refused, match="uploads"):
        command("doctor")


@pytest.mark.parametrize("damage", ["ghost", "stale", "files", "zeroed"])
def test_the_doctor_repairs_the_index(owner, settings, damage):
    first, _ = stock("Tides", "Moons")
    if damage == "files":
        for file in settings.INDEX_DIR.glob("*.idx"):
            file.write_bytes(b"")
    elif damage == "zeroed":
        for file in settings.INDEX_DIR.glob("*.idx"):
            content = file.read_bytes()
            file.write_bytes(bytes(len(content) // 4) + content[len(content) // 4 :])
    else:
        changes = {"withdrawn": True} if damage == "ghost" else {"change": 2}
        Record.objects.filter(pk=first).update(**changes)
    with pytest.raises(Refused, match="index"):
        command("doctor")
    assert "Rebuilt." in command("doctor", "--repair")
    assert "Rebuilt." not in command("doctor", "--repair")
    assert owner.finds("moons") == ["Moons"]


def test_an_admin_sees_failed_jobs_without_their_text_and_retries_them(admin):
    failed = {"queue": "short", "state": "failed", "error": "KeyError: 'my diary'"}
    first, _ = (
        Job.objects.create(name="mail.deliver", arguments=f"[{n}]", **failed) for n in (1, 2)
    )
    page = admin.sees("/admin/operations/")
    assert "KeyError" in page
    assert "my diary" not in page
    assert "Not running: web, worker-short" in page
    admin.submits("/admin/operations/retry/", job=first.pk, back="/admin/operations/")
    assert Job.objects.filter(state="failed").count() == 1
    admin.submits("/admin/operations/retry/", back="/admin/operations/")
    work()
    assert not Job.objects.filter(name="mail.deliver").exists()


def test_an_outage_is_shown_but_does_not_use_up_a_jobs_tries(admin):
    @jobs.task("tests.outage")
    def task():
        raise Unavailable("Down")

    task.enqueue()
    for _ in range(jobs.MAX_ATTEMPTS + 1):
        Job.objects.update(run_at=timezone.now())
        jobs.run(Job.objects.get().pk)
    assert Job.objects.get().state == "queued"
    assert "<td>Down</td>" in admin.sees("/admin/operations/")


def test_a_job_is_shown_as_failing_from_its_first_failure_until_it_succeeds(admin):
    errors = [KeyError("my diary")]

    @jobs.task("tests.flaky")
    def fail_once():
        fail_once.enqueue()
        if errors:
            raise errors.pop()

    fail_once.enqueue()
    jobs.run(Job.objects.get().pk)
    page = admin.sees("/admin/operations/")
    assert "<dt>Failing jobs</dt><dd>1</dd>" in page
    assert ("KeyError" in page, "Will retry" in page, "my diary" in page) == (True, True, False)
    assert "Failing jobs: 1, such as tests.flaky (KeyError)" in findings()["workers"]
    Job.objects.update(run_at=timezone.now())
    jobs.run(Job.objects.get().pk)
    assert "<dt>Failing jobs</dt><dd>0</dd>" in admin.sees("/admin/operations/")


def test_the_operations_page_gives_the_reason_for_a_search_failure(admin, monkeypatch):
    def reject_request():
        raise SearchBackendError("OpenSearch answered 401.")

    monkeypatch.setattr("search.index.lag", reject_request)
    assert "OpenSearch answered 401." in admin.sees("/admin/operations/")


def test_the_doctor_reports_an_https_url_without_a_proxy_count(db, settings):
    settings.PUBLIC_URL = "https://library.example.edu"
    assert findings()["proxy"].startswith("warning: CYCLADES_URL is https")
    settings.ALLAUTH_TRUSTED_PROXY_COUNT = 1
    assert findings()["proxy"].startswith("ok")


@pytest.mark.parametrize("error", [OperationalError("gone"), OSError(28, "No space left")])
def test_an_outage_is_answered_with_a_time_to_try_again(owner, monkeypatch, error):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr(tree, "home", fail)
    for response in owner.page.get("/"), owner.attempt("POST", "folders/", {"name": "New"}):
        assert (response.status_code, response["Retry-After"]) == (503, "10")


def test_metrics_need_their_token(running, admin, settings):
    assert Client().get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.METRICS_TOKEN = "for-prometheus"
    assert admin.api.get("/metrics").status_code == admin.page.get("/metrics").status_code == 401
    stock("Tides")
    Job.objects.create(name="x", arguments="[]", queue="long", state="failed")
    text = Client().get("/metrics", headers={"Authorization": "Bearer for-prometheus"}).text
    values = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert values["cyclades_jobs", "long", "failed"] == values["cyclades_records",] == 1
    assert values["cyclades_processes", "scheduler"] == values["cyclades_search_up",] == 1
    assert values["cyclades_index_lag_changes",] == 0


def test_the_log_is_json_without_secrets_or_private_text(db, caplog, monkeypatch):
    def fail(secret):
        raise KeyError(secret)

    monkeypatch.setattr("accounts.credentials.digest", fail)
    caplog.set_level(logging.INFO, "core")
    client = Client(raise_request_exception=False)
    assert client.get("/accounts/link/quillwort/?q=quillwort").status_code == 500
    client.get("/", headers={"Host": "quillwort.example"})
    logging.getLogger("kombu").error("No connection to %s after %d tries", "quillwort", 3)
    lines = [logs.Formatter(as_json=True).format(record) for record in caplog.records]
    assert "quillwort" not in "".join(lines)
    error, request, *_, library = map(json.loads, lines)
    assert (error["error"], error["route"]) == ("KeyError", "accounts/link/<slug:secret>/")
    assert error["stack"][-1].endswith(" fail")
    assert (request["status"], request["method"]) == (500, "GET")
    assert library["message"] == "No connection to _ after 3 tries"
