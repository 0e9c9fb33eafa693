"""Logs that hold the same searches are loaded and deleted in any order."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from mining import library, tasks
from mining.models import Log, LoggedSearch, LogOverlap, Policy
from mining.overlaps import get_live_searches
from tests.support.logs import build_access_line, loaded, mined, table, zebra

START = datetime(2026, 3, 5, 10, tzinfo=UTC)


def build_log(source, numbers):
    """One search for each number. Three consecutive numbers share a session."""
    times = {number: START + timedelta(seconds=number) for number in numbers}
    if source == "zebra":
        lines = (
            f"{at:%H:%M:%S-%d/%m} zebrasrv({number // 3}) [request] Search zebra OK 1 "
            f"{number % 3 + 1} 1+0 RPN zebra{number}\n"
            for number, at in times.items()
        )
    elif source == "opac":
        lines = (
            build_access_line(f"/opac-search.pl?q=opac{number}", f"192.0.2.{number // 3}", at)
            for number, at in times.items()
        )
    else:
        rows = (f"{number // 3},csv{number},{at},csv\n" for number, at in times.items())
        lines = ["session,term,time,database\n", *rows]
    return "".join(lines).encode()


class OverlappingLogs(RuleBasedStateMachine):
    admin = None

    def __init__(self):
        super().__init__()
        self.savepoint = transaction.savepoint_create()
        self.expected = {}  # By log id, its source and the terms of its searches.

    def teardown(self):
        transaction.savepoint_rollback(self.savepoint)

    def get_expected_terms(self):
        return set().union(*(terms for _, terms in self.expected.values()))

    @rule(
        source=st.sampled_from(["zebra", "zebra", "opac", "csv"]),
        start=st.integers(0, 6),
        length=st.integers(1, 9),
        stride=st.sampled_from([1, 1, 2]),
    )
    def load_log(self, source, start, length, stride):
        numbers = range(start, start + length, stride)
        terms = {f"{source}{number}" for number in numbers}
        # These include the searches of logs that are still being deleted.
        known_count = len(terms & {search.terms[0][1] for search in LoggedSearch.objects.all()})
        log_id = self.admin.upload("mining/logs/", build_log(source, numbers)).json()["id"]
        library.load_log.function(log_id)
        log = Log.objects.get(pk=log_id)
        assert (log.added, log.known) == (len(terms) - known_count, known_count)
        self.expected[log_id] = source, terms

    @precondition(lambda self: self.expected)
    @rule(data=st.data())
    def delete_log(self, data):
        """A log of over 3 searches stays in the state `deleting` until `run_deletions`."""
        log_id = self.draw_log_id(data)
        assert self.admin.status("DELETE", f"mining/logs/{log_id}/") in (202, 204)

    @precondition(lambda self: self.expected)
    @rule(data=st.data())
    def expire_log(self, data):
        Log.objects.filter(pk=self.draw_log_id(data)).update(
            created_at=timezone.now() - timedelta(731)
        )
        library.expire()

    @rule()
    def run_deletions(self):
        for log in Log.objects.filter(state=Log.State.DELETING):
            library.delete_large_log.function(log.pk)

    def draw_log_id(self, data):
        log_id = sorted(self.expected)[data.draw(st.integers(0, len(self.expected) - 1))]
        del self.expected[log_id]
        return log_id

    @invariant()
    def runs_read_each_search_of_the_remaining_logs_once(self):
        searches = get_live_searches(Log.objects.all())
        assert Counter(search.terms[0][1] for search in searches) == Counter(
            self.get_expected_terms()
        )

    @precondition(lambda self: not Log.objects.filter(state=Log.State.DELETING).exists())
    @invariant()
    def counts_and_collections_equal_what_is_stored(self):
        logs = self.admin.list("mining/logs/")
        assert {log["id"]: log["added"] + log["known"] for log in logs} == {
            log_id: len(terms) for log_id, (_, terms) in self.expected.items()
        }
        for log in logs:
            assert log["added"] == LoggedSearch.objects.filter(log=log["id"]).count()
        assert library.databases() == sorted({source for source, _ in self.expected.values()})


def test_overlapping_logs_in_random_order(admin, monkeypatch):
    monkeypatch.setattr("mining.library.MAX_INLINE_DELETION", 3)
    monkeypatch.setattr("mining.batches.BATCH_SIZE", 4)
    monkeypatch.setattr("mining.overlaps.MAX_RANGE_LENGTH", 3)
    monkeypatch.setattr(OverlappingLogs, "admin", admin)
    run_state_machine_as_test(
        OverlappingLogs, settings=settings(max_examples=20, stateful_step_count=16)
    )


@pytest.mark.parametrize("source", ["zebra", "opac", "csv"])
def test_the_middle_load_of_a_growing_log_keeps_all_its_searches(admin, source):
    first, second, third = (
        loaded(admin, build_log(source, range(count)))["id"] for count in (391, 789, 1178)
    )
    assert LogOverlap.objects.count() < 10
    for log_id in third, first:
        admin.call("DELETE", f"mining/logs/{log_id}/")
    [log] = admin.list("mining/logs/")
    assert (log["id"], log["added"], log["known"]) == (second, 789, 0)
    assert mined(admin)["findings"]["sessions"] == 263


def test_different_files_of_one_day_without_times_of_day_are_both_counted(admin):
    loaded(admin, table([["ebb", "tide"]] * 3, time="2026-03-05"))
    assert loaded(admin, table([["salt", "tide"]] * 3, time="2026-03-05"))["added"] == 6


def test_a_log_that_is_deleted_while_it_loads_stays_deleted(admin, monkeypatch, tmp_path):
    monkeypatch.setattr("mining.library.MAX_INLINE_DELETION", 1)
    monkeypatch.setattr("mining.batches.BATCH_SIZE", 2)
    (path := tmp_path / "zebra.log").write_bytes(build_log("zebra", range(9)))
    library.load_file(
        path, on_progress=lambda _: library.remove_log(admin.user, Log.objects.get().pk)
    )
    assert (Log.objects.get().state, LoggedSearch.objects.count()) == ("deleting", 2)


def test_searches_are_stored_and_deleted_in_batches(admin, monkeypatch):
    monkeypatch.setattr("mining.batches.BATCH_SIZE", 10)
    with CaptureQueriesContext(connection) as queries:
        admin.call("DELETE", f"mining/logs/{loaded(admin, build_log('csv', range(50)))['id']}/")
    statements = [query["sql"].replace('"', "") for query in queries]
    assert sum("INSERT INTO mining_loggedsearch" in sql for sql in statements) == 5
    assert sum("DELETE FROM mining_loggedsearch" in sql for sql in statements) >= 5


def test_retention_and_the_watch_schedule_recover_from_a_clock_that_was_ahead(
    admin, settings, tmp_path, monkeypatch
):
    settings.LOG_FOLDER = str(directory := tmp_path / "watched")
    directory.mkdir()
    now = timezone.now()
    loaded(admin, zebra([["ebb"]]))
    Log.objects.update(created_at=now + timedelta(365))
    Policy.objects.update(watched_at=now + timedelta(365))
    (directory / "new.log").write_bytes(zebra([["flow"]]))
    mined(admin)
    assert LoggedSearch.objects.count() == 2
    monkeypatch.setattr(timezone, "now", lambda: now + timedelta(731))
    tasks.expire.function()
    assert not Log.objects.exists()
