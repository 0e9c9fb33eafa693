import json
import time
from datetime import timedelta
from itertools import pairwise

import pytest
from django.utils import timezone

from catalog import store
from core.errors import Refused
from harvest.models import Run, Source
from tests.harvest.conftest import exported
from tests.support.archive import days_ago
from tests.support.portal import command, work


def test_records_are_stored_exported_and_searchable(followed):
    followed.put(
        1,
        title="Tides &amp; <i>moons</i>",
        creator=["Naxos, Ada", "Harbour Trust"],
        description="On tides.",
        date="2019-04-01",
        type="info:eu-repo/semantics/article",
        identifier="https://doi.org/10.1000/ABC",
    )
    assert "1 added" in command("harvest")
    assert exported()["1"] | {"id": None} == {
        "id": None,
        "citation-key": "Naxos2019Tides",
        "type": "article-journal",
        "title": "Tides & moons",
        "author": [{"family": "Naxos", "given": "Ada"}, {"literal": "Harbour Trust"}],
        "issued": {"date-parts": [[2019]]},
        "abstract": "On tides.",
        "DOI": "10.1000/abc",
        "URL": "https://doi.org/10.1000/ABC",
        "archive": "example",
        "archive_location": "oai:example:1",
    }
    assert json.loads(command("search", "moon", "--json"))["count"] == 1


def test_a_later_harvest_fetches_only_changes_and_applies_deletions(followed, owner):
    followed.fill(35)
    command("harvest", "Example")
    [filed] = owner.list("records/", q="café 2")
    folder = owner.folder("Kept", [filed["id"]])
    followed.put(1, title="Corrected")
    followed.put(2, deleted=True)
    followed.put("never-seen", deleted=True)
    followed.records_sent = 0
    assert "0 added, 1 updated, 1 withdrawn" in command("harvest")
    assert followed.records_sent == 3
    assert len(exported()) == owner.list("archives/")[0]["record_count"] == 34
    assert (owner.finds("corrected"), owner.finds("café 1"), owner.finds("café 2")) == (
        ["Corrected"],
        [],
        [],
    )
    assert owner.list(f"folders/{folder}/items/")[0]["record"]["withdrawn"]
    assert "Withdrawn by its archive" in owner.sees(f"/folders/{folder}/")

    followed.put(2, title="Back again")
    command("harvest")
    assert [record["id"] for record in owner.list("records/", q="back")] == [filed["id"]]


def test_a_record_that_comes_again_unchanged_is_no_change(followed):
    followed.put(1, title="Today")
    command("harvest")
    before = store.latest_change()
    assert "0 added, 0 updated" in command("harvest")
    assert store.latest_change() == before


def test_sets_and_a_start_date_narrow_the_harvest(db, archive):
    for key, sets, age in (1, ["a"], 1), (2, ["b"], 1), (3, ["c"], 1), (4, ["a"], 40):
        archive.put(key, days_ago(age), sets, title="T")
    options = "--set", "a", "--set", "b", "--since", days_ago(30), "--delay", 0
    command("archive", "add", "some", f"{archive.url}?verb=Identify", *options)
    assert archive.requests == []
    command("harvest")
    assert set(exported()) == {"1", "2"}


def test_requests_keep_the_pause(db, archive):
    archive.fill(30)
    times = []
    archive.tamper = lambda number, body: times.append(time.monotonic())
    command("archive", "add", "slow", archive.url, "--delay", 0.3)
    command("harvest")
    assert min(later - earlier for earlier, later in pairwise(times)) >= 0.3


def test_workers_harvest_on_schedule_unless_paused(followed, admin):
    followed.put(1, title="First")
    work()
    followed.put(2, title="Second")
    work()
    assert set(exported()) == {"1"}
    source = Source.objects.get()
    assert source.next_at > timezone.now() + timedelta(hours=23)
    Source.objects.update(next_at=timezone.now())
    admin.submits(f"/admin/archives/{source.pk}/pause/")
    work()
    assert set(exported()) == {"1"}
    admin.call("POST", f"archives/{source.pk}/harvests/")
    work()
    assert set(exported()) == {"1", "2"}


@pytest.mark.parametrize("tells_size", [True, False])
def test_a_long_list_is_read_in_date_windows(followed, tells_size):
    followed.fill(900, lambda number: days_ago(number * 7 % 900))
    followed.tells_size = tells_size
    command("harvest")
    assert len(exported()) == 900
    assert any("until" in request for request in followed.requests)


def test_an_archive_that_ignores_windows_is_read_once_as_a_whole(followed):
    followed.fill(900, lambda number: days_ago(number * 7 % 900))
    followed.honours_dates = False
    command("harvest")
    assert len(exported()) == 900
    assert followed.records_sent < 1000
    assert Run.objects.get().seen == 900


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["other", "ftp://127.0.0.1/oai"], "starting with https"),
        (["EXAMPLE", "http://127.0.0.1/other"], "exists already"),
        ([" ", "http://127.0.0.1/other"], "blank"),
        (["other", "http://127.0.0.1/other", "--delay", "-1"], "Pause between requests"),
        (["other", "http://127.0.0.1/other", "--delay", "nan"], "number of seconds"),
        (["other", "http://127.0.0.1/other", "--since", "2999-01-01"], "future"),
    ],
)
def test_a_bad_archive_is_refused(followed, arguments, problem):
    with pytest.raises(Refused, match=problem):
        command("archive", "add", *arguments)
    assert len(command("archive", "list").splitlines()) == 1
