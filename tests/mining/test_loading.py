import gzip
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from core.errors import Refused
from mining.models import Log, LoggedSearch, Policy
from tests.support.logs import communities, loaded, mined, table, zebra
from tests.support.portal import command, work

TOPIC = ["ebb", "flow", "tide"]


def days():
    return [
        str(at.date()) for at in LoggedSearch.objects.order_by("pk").values_list("at", flat=True)
    ]


@pytest.mark.parametrize("time", ["10:00:00-05/03", ""])
def test_a_log_that_comes_again_grown_or_rotated_counts_nothing_twice(admin, time):
    old, new = zebra([TOPIC] * 10, time=time), zebra([TOPIC] * 2, 11, time=time)
    assert loaded(admin, old + new[:-12])["added"] == 35
    assert loaded(admin, old + new)["added"] == 1
    again = loaded(admin, gzip.compress(old + new))
    assert (again["added"], again["known"]) == (0, 36)
    assert mined(admin)["findings"]["sessions"] == 12


def test_a_session_that_comes_in_pieces_is_one_and_outlives_the_first_piece(admin):
    first, *_ = [
        loaded(admin, table([(TOPIC * 3)[:rows]], time="2026-03-05")) for rows in (3, 6, 9)
    ]
    run = mined(admin)
    assert (run["findings"]["sessions"], communities(admin, run)) == (1, [])
    admin.call("DELETE", f"mining/logs/{first['id']}/")
    assert LoggedSearch.objects.count() == 9


def test_loading_again_in_another_encoding_adds_only_what_was_skipped(admin):
    log = zebra([["café"]]) + zebra([["thé"]], 2).decode().encode("latin-1")
    assert [loaded(admin, log, **how)["added"] for how in ({}, {"encoding": "latin-1"})] == [1, 1]


def test_one_persons_browsers_and_connections_show_nothing(admin):
    line = '192.0.2.1 - - [0{}/Mar/2026:10:00:00 +0000] "GET /opac-search.pl?q={} HTTP/1.1" '
    line += '200 9 "-" "Mozilla/5.0 (X11) Gecko/20100101 Firefox/12{}.0"\n'
    web = "".join(line.format(day, term, day) for day in range(1, 6) for term in TOPIC).encode()
    for log in web, zebra([TOPIC] * 5, address="192.0.2.1"):
        assert "under three clients" in loaded(admin, log)["advice"][0]
        assert communities(admin, mined(admin)) == []


def test_equal_session_numbers_in_two_files_are_two_sessions(admin):
    loaded(admin, table([["a", "b"]] * 3))
    loaded(admin, table([["c", "a"]] * 3))
    assert mined(admin)["findings"]["sessions"] == 6


def test_nothing_personal_is_kept_and_the_upload_is_deleted(admin, settings):
    log = (
        zebra([TOPIC])
        + b"10:00:00-05/03 zebrasrv(1) [request] Auth open ada/hunter2\ntorn 192.0.2.1\n"
    )
    assert "at line 6" in loaded(admin, log)["problems"][0]
    assert "not a log" in loaded(admin, b"Dear ada, hunter2")["error"]
    stored = str([list(model.objects.values()) for model in (Log, LoggedSearch)])
    assert "tide" in stored
    assert not any(secret in stored for secret in ("192.0.2", "ada", "hunter2"))
    assert list((settings.MEDIA_ROOT / "logs").iterdir()) == []


def test_times_without_a_year_cross_new_year(admin):
    times = [
        "12:00:00-30/06",
        "23:59:58-31/12",
        "00:00:01-01/01",
        "23:59:59-31/12",
        "08:00:00-02/01",
    ]
    log = b"".join(zebra([["a"]], n, time) for n, time in enumerate(times))
    loaded(admin, log, last_day="2026-01-20")
    assert days() == ["2025-06-30", "2025-12-31", "2026-01-01", "2025-12-31", "2026-01-02"]


@pytest.mark.parametrize(
    "times",
    [
        ("2026-03-05T10:00:00Z", "2026-03-25"),
        ("20260305-100000", "20260325-100000"),
        ("05/03/2026 10:00", "25/03/2026 10:00"),
        ("3/5/26 10:00 AM", "3/25/26 10:00 AM"),
        ("5.3.2026", "25.3.2026"),
        ("Mar  5 10:00:00", "25 March 2026"),
        ("05/Mar/2026:10:00:00 +0100", "1774432800"),
        ("Mar  5 host z[1]: 10:00:00-05/03", "Mar 25 host z[1]: 10:00:00-25/03"),
        ("46086.5", "46106"),
    ],
)
def test_dates_in_any_spelling(admin, times):
    loaded(admin, table([["a"], ["b"]], time=times.__getitem__), last_day="2026-04-01")
    assert days() == ["2026-03-05", "2026-03-25"]


def test_a_date_that_could_be_either_is_not_guessed(admin):
    log = table([["a"]], time="05/03/2026")
    assert "day or the month first" in loaded(admin, log)["error"]
    loaded(admin, log, date_order="month-first")
    assert days() == ["2026-05-03"]


def test_a_large_log_is_deleted_by_a_worker_and_a_later_one_keeps_its_own(admin, monkeypatch):
    monkeypatch.setattr("mining.library.MAX_INLINE_DELETION", 2)
    monkeypatch.setattr("mining.batches.BATCH_SIZE", 2)
    shared = zebra([TOPIC])
    first = loaded(admin, zebra([["early", "words"]], 9, "09:00:00-04/03") + shared)["id"]
    assert admin.status("DELETE", f"mining/logs/{first}/") == 202
    assert "Being deleted" in admin.sees("/admin/mining/logs/")
    loaded(admin, shared)
    [later] = admin.list("mining/logs/")
    assert (later["added"], later["known"], LoggedSearch.objects.count()) == (3, 0, 3)


def test_commands_load_list_and_delete(db, tmp_path):
    (tmp_path / "a.log").write_bytes(zebra([TOPIC]))
    (tmp_path / "b.log").write_bytes(b"nonsense")
    assert "3 new searches" in command("logs", "load", tmp_path / "a.log")
    with pytest.raises(Refused, match=r"b\.log: This is not a log"):
        command("logs", "load", tmp_path / "b.log")
    command("logs", "delete", command("logs", "list").split()[0])
    assert not LoggedSearch.objects.exists()
    assert (tmp_path / "a.log").exists()


def test_a_watched_folder_is_read_on_schedule_and_old_logs_expire(admin, settings, tmp_path):
    settings.LOG_FOLDER = str(folder := tmp_path / "watched")
    folder.mkdir()
    (folder / "zebra.log").write_bytes(zebra([TOPIC]))
    work()
    (folder / "zebra.log").rename(folder / "zebra.log.1")
    (folder / "zebra.log").write_bytes(zebra([["later"]], time="11:00:00-05/03"))
    work()
    assert LoggedSearch.objects.count() == 3
    Policy.objects.update(watched_at=timezone.now() - timedelta(2))
    work()
    assert [log["added"] for log in admin.list("mining/logs/")] == [1, 3]
    admin.submits("/admin/mining/settings/", kept_days=10, watch_hours=1)
    Log.objects.filter(added=3).update(created_at=timezone.now() - timedelta(11))
    Policy.objects.update(watched_at=None)
    work()
    assert LoggedSearch.objects.count() == 1
    assert len(list(folder.iterdir())) == 2


def test_the_portals_own_searches_are_mined_from_three_people_up(admin, owner, teammate):
    def searches(person):
        for term in TOPIC:
            person.sees("/search/", q=term)
            person.sees("/search/", q=term, sort="newest")

    for _ in range(3):
        searches(owner)
        LoggedSearch.objects.update(at=timezone.now() - timedelta(hours=1))
    run = mined(admin)
    assert (run["findings"]["sessions"], communities(admin, run)) == (3, [])
    searches(admin)
    searches(teammate)
    assert communities(admin, mined(admin, databases=["portal"])) == [TOPIC]
    assert LoggedSearch.objects.count() == 15


def test_who_opts_out_and_what_is_for_a_folder_is_never_logged(admin, owner):
    folder = owner.folder("Own")
    owner.sees("/search/", q="private", folder=folder)
    owner.sees("/search/", q="private", into=folder)
    owner.sees("/search/folders/", q="private")
    owner.sees(f"/folders/{folder}/", q="private")
    owner.sees("/search/", q='coral reefs author:"Ada Naxos" NOT fish')
    [logged] = LoggedSearch.objects.all()
    assert sorted(logged.terms) == [
        ["any", "coral reefs", False],
        ["any", "fish", True],
        ["author", "ada naxos", False],
    ]
    owner.submits("/settings/search-log/", opt_out="on")
    owner.sees("/search/", q="tides")
    admin.submits("/admin/mining/settings/", kept_days=10, watch_hours=1)
    admin.sees("/search/", q="tides")
    assert not LoggedSearch.objects.exists()


def test_a_month_of_files_is_uploaded_at_once(admin):
    files = [
        SimpleUploadedFile(f"{day}.log", zebra([TOPIC], time=f"10:00:00-{day}/03"))
        for day in (10, 11)
    ]
    admin.submits("/admin/mining/logs/", file=files)
    work()
    assert [(log["name"], log["added"]) for log in admin.list("mining/logs/")] == [
        ("11.log", 3),
        ("10.log", 3),
    ]
