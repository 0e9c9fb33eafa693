import pytest

from harvest.models import Run, Source
from tests.harvest.conftest import exported
from tests.support.archive import Server, days_ago
from tests.support.portal import command, work

FOLLOW = "/admin/archives/follow/"


def test_following_any_address_takes_its_name_and_its_last_30_days(admin, archive):
    archive.put("new", days_ago(29), title="New")
    archive.put("old", days_ago(31), title="Old")
    page = admin.submits(FOLLOW, url=archive.url, period="30")
    assert "Example Repository" in page
    assert "<progress" in page
    work()
    assert set(exported()) == {"new"}
    assert "Current" in admin.sees("/admin/archives/")
    assert "HX-Request" in admin.page.get(Source.objects.get().get_absolute_url())["Vary"]


def test_an_address_that_is_no_archive_is_explained_in_the_form(admin):
    with Server(lambda _: b"<html>Welcome</html>") as site:
        assert "such as a web page" in admin.submits(FOLLOW, url=site.url, period="30")
    assert not Source.objects.exists()


@pytest.mark.parametrize(
    ("preset", "typed", "sets", "delay", "days"),
    [
        (
            "arxiv",
            "cs.ai, hep-th; math astro-ph.CO",
            ["cs:cs:AI", "math", "physics:astro-ph:CO", "physics:hep-th"],
            3,
            30,
        ),
        ("zenodo", "https://zenodo.org/communities/tides/records", ["user-tides"], 2, 30),
        ("doaj", "", [], 1, 61),
    ],
)
def test_presets_know_their_sets_and_pauses(admin, preset, typed, sets, delay, days):
    admin.submits(f"{FOLLOW}?preset={preset}", sets=typed, period="30")
    source = Source.objects.get()
    assert (source.sets, source.delay, str(source.since)) == (sets, delay, days_ago(days))


def test_widening_an_archive_fetches_what_was_left_out(admin, archive):
    archive.put("old", days_ago(100), title="Old")
    new = {"name": "x", "url": archive.url, "since": days_ago(30), "delay": 0}
    archive_id = admin.call("POST", "archives/", new)["id"]
    work()
    assert exported() == {}
    admin.submits(f"/admin/archives/{archive_id}/", **new | {"since": "", "interval_hours": 6})
    work()
    assert set(exported()) == {"old"}
    assert admin.call("GET", f"archives/{archive_id}/")["last_run"]["state"] == "complete"


def test_the_last_error_is_shown_in_plain_words(admin, followed):
    followed.fill(1)
    followed.tamper = lambda *_: (403, {}, b"")
    work()
    assert "refuses this portal (HTTP 403)" in admin.sees(Source.objects.get().get_absolute_url())
    assert "\tfailing\t" in command("archive", "list")
    assert Run.objects.count() == 1
