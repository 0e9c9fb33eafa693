import json
import signal
import threading
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from catalog.models import Archive, Record
from harvest.models import HostTurn, Missing, Sighting, Source
from harvest.presets import PRESETS
from tests.harvest.conftest import exported
from tests.support.archive import days_ago, oai_error
from tests.support.mailbox import text_of
from tests.support.portal import command, work
from tests.support.waiting import eventually


@pytest.fixture
def silent(followed):
    """An archive that does not announce deletions, harvested over a month ago."""
    followed.deletions = "no"
    followed.fill(40)
    command("harvest")
    return followed


def full_pass():
    Source.objects.update(last_full_at=timezone.now() - timedelta(days=31))
    return command("harvest")


def drop(archive, count):
    for number in range(count):
        del archive.records[f"oai:example:{number}"]


def test_a_full_pass_finds_silent_deletions_and_edits(silent):
    drop(silent, 2)
    silent.put(5, silent.records["oai:example:5"][0], title="Edited without a new datestamp")
    command("harvest")
    assert len(exported()) == 40
    assert "1 updated, 2 withdrawn" in full_pass()
    assert len(exported()) == 38
    assert not Sighting.objects.exists()


def test_a_full_pass_of_nothing_but_new_records_misses_all_the_old(silent):
    drop(silent, 40)
    for number in range(40, 55):
        silent.put(number, title="New")
    assert "15 added, 0 updated, 0 withdrawn" in full_pass()
    assert Missing.objects.count() == 40


def test_a_record_that_an_unstable_list_skipped_is_not_withdrawn(silent):
    silent.tamper = lambda _, body: body.replace(b"oai:example:7<", b"oai:example:8<")
    assert "0 withdrawn" in full_pass()


@pytest.mark.parametrize(
    ("answer", "withdrawn"),
    [
        ((404, {}, b""), 1),
        ((400, {}, b""), 0),
        (oai_error("badVerb"), 0),
        (oai_error("badArgument"), 0),
    ],
)
def test_only_a_clear_answer_withdraws_and_none_stops_the_harvest(silent, answer, withdrawn):
    drop(silent, 1)
    silent.on_GetRecord = lambda _: answer
    assert f"{withdrawn} withdrawn" in full_pass()


def test_a_header_without_sets_does_not_say_that_a_record_left_ours(silent):
    Source.objects.update(sets=["physics"])
    for number in range(1, 40):
        silent.put(number, sets=["physics"], title="Tides")
    assert "0 withdrawn" in full_pass()


def test_a_feed_that_lags_is_asked_further_back(silent, monkeypatch):
    monkeypatch.setitem(PRESETS, "doaj", replace(PRESETS["doaj"], url=silent.url))
    silent.put("late", days_ago(30), title="Late")
    assert "1 added" in command("harvest")


@pytest.mark.parametrize(
    ("answer", "tries"), [((403, {}, b""), 1), ((503, {"Retry-After": 3600}, b""), 4)]
)
def test_admins_hear_of_an_archive_that_keeps_us_out(followed, admin, smtp, answer, tries):
    followed.on_Identify = lambda _: answer
    for _ in range(tries):
        HostTurn.objects.all().delete()
        Source.objects.update(next_at=timezone.now())
        work()
    assert len(smtp.to(admin.email)) == 1


def test_a_full_pass_that_broke_off_withdraws_nothing_and_remembers_what_it_saw(silent):
    drop(silent, 1)
    silent.tamper = lambda number, _: number == 2 and (403, {}, b"")
    with pytest.raises(Exception, match="403"):
        full_pass()
    assert len(exported()) == 40
    silent.tamper = lambda *_: None
    assert "1 withdrawn" in command("harvest")


@pytest.mark.parametrize(("withdraw", "left"), [(True, 35), (False, 40)])
def test_withdrawing_over_a_tenth_waits_for_an_admin(silent, admin, smtp, withdraw, left):
    drop(silent, 5)
    full_pass()
    work()
    assert len(exported()) == 40
    assert "no longer lists 5 records" in smtp.to(admin.email)[0]["Subject"]
    source = Source.objects.get()
    assert "did not see 5" in admin.sees(source.get_absolute_url())
    admin.call("POST", f"archives/{source.pk}/sweep/", {"withdraw": withdraw})
    work()
    assert admin.call("GET", "records/")["count"] == left


def test_admins_get_one_mail_when_an_archive_keeps_failing(followed, admin, smtp):
    followed.on_Identify = lambda _: (404, {}, b"")
    for _ in range(6):
        Source.objects.update(next_at=timezone.now())
        work()
    [message] = smtp.to(admin.email)
    assert "HTTP 404" in text_of(message)


def test_an_archive_that_tells_seconds_is_asked_in_seconds(followed):
    followed.granularity = "YYYY-MM-DDThh:mm:ssZ"
    command("harvest")
    followed.put(1, title="New")
    command("harvest")
    request = [query for query in followed.requests if query["verb"] == "ListRecords"][-1]
    assert (request["from"][-1], set(exported())) == ("Z", {"1"})


def test_removing_an_archive_keeps_what_people_filed(followed, admin, owner):
    followed.fill(20)
    work()
    item = owner.file(owner.folder("Kept"), owner.list("records/")[0]["id"])
    owner.annotate(item, "Mine")
    admin.submits(f"/admin/archives/{Source.objects.get().pk}/remove/")
    work()
    assert (owner.finds("café"), owner.list("archives/"), owner.list("collections/")) == (
        [],
        [],
        [],
    )
    assert Record.objects.count() == 1
    assert all(text in owner.sees(f"/items/{item}/") for text in ("Archive removed", "Mine"))
    command("archive", "add", "example", followed.url, "--delay", 0)
    command("archive", "remove", "example", "--yes")
    assert Archive.objects.count() == 1


def test_a_proposal_is_tried_followed_and_answered(archive, admin, owner, smtp, monkeypatch):
    monkeypatch.setattr("harvest.presets.DEFAULT_DELAY", 0)
    archive.put(1, sets=["physics"], title="Tides")
    owner.submits("/proposals/", url=archive.url, reason="For our group")
    assert (
        "proposed this archive already" in owner.page.post("/proposals/", {"url": archive.url}).text
    )
    work()
    assert archive.requests == []
    assert "For our group" in admin.sees("/admin/archives/")
    assert "All about physics" in admin.submits("/admin/archives/try/", url=archive.url)
    admin.submits("/admin/archives/follow/", url=archive.url, sets="physics", period="all")
    work()
    assert "followed" in smtp.to(owner.email)[0]["Subject"]
    assert [choice["label"] for choice in owner.list("browse/", by="set")] == ["All about physics"]


def test_a_harvest_goes_on_after_kill_9(install, archive):
    archive.fill(100)
    reached, release = threading.Event(), threading.Event()
    archive.tamper = lambda number, _: number == 7 and (reached.set() or release.wait(30)) and None
    install.run("archive", "add", "example", archive.url, "--delay", 0.01)
    harvest = install.start("harvest")
    eventually(reached.is_set)
    harvest.send_signal(signal.SIGKILL)
    harvest.wait()
    release.set()
    install.python(  # As if the dead process's lease and its turn at the host had run out.
        "from core.models import Job; from harvest.models import HostTurn\n"
        "from django.utils import timezone\n"
        "Job.objects.update(lease_until=timezone.now()); HostTurn.objects.all().delete()"
    )
    archive.records_sent = 0
    install.run("harvest")
    assert archive.records_sent == 30
    assert '"count": 100' in install.run("search", "café", "--json")


def test_a_fast_harvest_is_indexed_beside_it_with_its_edits_and_deletions(install, archive):
    archive.page_size = 1500
    archive.fill(4500)
    install.run("archive", "add", "example", archive.url, "--delay", 0)
    install.run("harvest")
    for number in range(3000):
        archive.put(number, title=f"Mended {number}", deleted=number % 3 == 0)
    assert "2000 updated, 1000 withdrawn" in install.run("harvest")
    for query, count in ("NOT absent", 3500), ("mended", 2000), ("mende*", 2000):
        assert json.loads(install.run("search", query, "--json"))["count"] == count
    install.run("doctor")
