"""Large imports: limits at the preview, short transactions, and true counts after a failure."""

from datetime import timedelta
from itertools import pairwise
from unittest.mock import Mock

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from core import jobs
from core.models import Job
from exchange.imports import folder_undo, running, services
from exchange.models import ImportLine
from folders.models import Folder, Item
from tests.support.bibliographies import LIBRARY, imported, outcomes
from tests.support.portal import work


def build_library(entry_count, *, has_groups=False):
    return "".join(
        f"@book{{key{n}, title = {{Volume {n} of the survey}}, author = {{Author{n}, A.}},"
        f" year = 2000{f', groups = {{Group {n}}}' * has_groups}}}\n"
        for n in range(entry_count)
    )


def build_nested_library(depth):
    groups = "".join(f"{n} StaticGroup:G{n}\\;0\\;1\\;\\;\\;\\;;\n" for n in range(1, depth + 1))
    return (
        f"@book{{deep, title = {{Deep}}, groups = {{G{depth}}}}}\n"
        f"@comment{{jabref-meta: grouping:\n0 AllEntriesGroup:;\n{groups}}}"
    )


def upload_library(person, folder, text):
    return person.upload(f"folders/{folder}/imports/", text.encode()).json()["id"]


@pytest.mark.parametrize(
    ("text", "expected_error"),
    [
        (build_library(1010, has_groups=True), "1,010 groups"),
        (build_nested_library(29), "room for 28 levels"),
        (
            f"@book{{k, title = {{T}}, groups = {{{', '.join(map(str, range(201)))}}}}}",
            "in 201 groups",
        ),
    ],
    ids=["group count", "depth", "groups of one entry"],
)
def test_a_file_past_a_limit_is_refused_before_its_preview(owner, text, expected_error):
    folder = owner.folder("Sea")
    job = imported(owner, folder, text, preview=True)
    assert (job["state"], job["counts"]["imported"]) == ("failed", 0)
    assert expected_error in job["error"]
    assert (Item.objects.count(), Folder.objects.filter(parent=folder).count()) == (0, 0)


def test_groups_that_just_fit_keep_their_depth(owner):
    assert imported(owner, owner.folder("Sea"), build_nested_library(28))["state"] == "complete"
    assert len(Folder.objects.get(name="G28").lineage) == 30


def test_many_groups_leave_the_short_queue_and_commit_in_small_batches(owner, teammate):
    folder = owner.folder("Sea")
    job_id = upload_library(owner, folder, build_library(250, has_groups=True))
    small_id = upload_library(teammate, teammate.folder("Own"), build_library(20))
    for queued in Job.objects.filter(queue=jobs.SHORT).order_by("pk"):
        jobs.run(queued.pk)
    assert teammate.call("GET", f"imports/{small_id}/")["state"] == "complete"
    assert owner.call("GET", f"imports/{job_id}/")["counts"]["done"] == 0
    assert Job.objects.get(name="exchange.large_import").queue == jobs.BATCH

    item_counts, query_counts = [Item.objects.count()], [0]
    with CaptureQueriesContext(connection) as queries:

        def measure_batch():
            item_counts.append(Item.objects.count())
            query_counts.append(len(queries))

        running.advance(job_id, measure_batch)
    assert max(b - a for a, b in pairwise(item_counts)) <= 200
    assert max(b - a for a, b in pairwise(query_counts)) <= 150
    assert owner.call("GET", f"imports/{job_id}/")["counts"]["items_added"] == 500


@pytest.mark.parametrize("cause", ["lost access", "lost job"])
def test_a_failed_import_counts_only_what_it_stored(owner, teammate, project, monkeypatch, cause):
    monkeypatch.setattr(running, "BATCH", 2)
    job_id = upload_library(teammate, project, build_library(5))
    with pytest.raises(jobs.Later):
        running.advance(job_id, Mock(side_effect=jobs.Later))
    if cause == "lost access":
        owner.call("PUT", f"folders/{project}/members/{teammate.id}/", {"role": "reader"})
    else:
        Job.objects.all().delete()
    work()
    job = teammate.call("GET", f"imports/{job_id}/")
    assert (job["state"], len(owner.titles(project))) == ("failed", 2)
    assert [job["counts"][name] for name in ("imported", "items_added", "refused")] == [2, 2, 3]
    assert outcomes(teammate, job) == ["imported"] * 2 + ["refused"] * 3


def test_a_large_undo_is_a_job_that_shows_its_progress_and_resumes(owner, monkeypatch):
    monkeypatch.setattr(services, "MAX_IMMEDIATE_UNDO_ITEMS", 5)
    monkeypatch.setattr(folder_undo, "LINE_BATCH_SIZE", 4)
    folder = owner.folder("Sea")
    job = imported(owner, folder, build_library(10))
    page = f"/imports/{job['id']}/"
    assert "Taking its records out" in owner.submits(f"{page}undo/")
    with pytest.raises(jobs.Later):
        running.advance(job["id"], Mock(side_effect=jobs.Later))
    assert 'max="10" value="4"' in owner.sees(page)
    assert len(owner.titles(folder)) == 6
    work()
    assert "10 items were moved to the trash" in owner.sees(page)
    [entry] = owner.list("trash/")
    assert entry["subject"] == "10 imported records"
    owner.call("POST", f"trash/{entry['id']}/")
    assert len(owner.titles(folder)) == 10


def test_undoing_a_running_import_counts_the_rest_as_not_imported(owner, monkeypatch):
    monkeypatch.setattr(running, "BATCH", 1)
    job_id = upload_library(owner, folder := owner.folder("Sea"), build_library(3))
    with pytest.raises(jobs.Later):
        running.advance(job_id, Mock(side_effect=jobs.Later))
    owner.call("DELETE", f"imports/{job_id}/")
    work()
    counts = owner.call("GET", f"imports/{job_id}/")["counts"]
    assert (counts["imported"], counts["items_removed"], owner.titles(folder)) == (1, 1, [])


def test_a_lookup_postponed_by_a_clock_that_was_a_year_ahead_is_due(owner):
    imported(owner, folder := owner.folder("Sea"), LIBRARY)
    job = owner.call("POST", f"folders/{folder}/identifiers/", {"text": "10.1000/reef"})
    assert Job.objects.get(name="exchange.lookups").queue == jobs.NETWORK
    ImportLine.objects.filter(of=job["id"]).update(retry_at=timezone.now() + timedelta(days=365))
    work()
    assert outcomes(owner, job) == ["matched"]
