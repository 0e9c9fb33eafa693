"""An archive's page says what happened, and what to do next."""

import pytest
from django.utils import timezone

from core.errors import Refused
from harvest.models import Run, Source
from tests.harvest.conftest import exported
from tests.support.archive import Server, days_ago, oai_error
from tests.support.portal import command, work

FOLLOW = "/admin/archives/follow/"


def get_page(admin):
    return admin.sees(Source.objects.get().get_absolute_url())


def test_an_archive_whose_records_are_all_skipped_fails_until_it_is_repaired(followed, admin):
    for index in range(3):
        followed.put(index, days_ago(10))
    for _ in range(2):
        with pytest.raises(Refused, match=r"could be read \(3 skipped\).*no Dublin Core"):
            command("harvest")
    page = get_page(admin)
    assert ("Failing" in page, "Widen" in page) == (True, False)
    followed.fill(3)
    assert "3 added, 0 updated, 0 withdrawn, 0 skipped" in command("harvest")
    followed.put("broken")
    assert "1 skipped" in command("harvest")


@pytest.mark.parametrize(
    ("response", "advice"),
    [
        ((500, {}, b""), "send this message to the people who run"),
        (oai_error("cannotDisseminateFormat"), "to enable oai_dc"),
        (oai_error("noSetHierarchy"), "Empty the Sets field"),
        (oai_error("badVerb"), "OAI-PMH base URL"),
    ],
)
def test_each_failure_names_a_next_step(followed, admin, response, advice):
    followed.on_ListRecords = lambda _: response
    work()
    assert advice in get_page(admin)


def test_a_dead_address_names_a_next_step(admin):
    with Server() as server:
        command("archive", "add", "A", server.url, "--delay", 0)
    work()
    assert "enter its new address" in get_page(admin)
    assert "enter its new address" in admin.submits(FOLLOW, url=server.url, period="30")


def test_changed_sets_are_named_as_the_cause_and_withdrawals_are_counted(followed, admin, smtp):
    for index in range(20):
        followed.put(index, sets=["kept" if index < 5 else "dropped"], title=f"Tides {index}")
    work()
    route = f"archives/{Source.objects.get().pk}/"
    admin.call("PATCH", route, {"sets": ["kept"]})
    work()
    page = get_page(admin)
    assert ("leave out 15 of" in page, "may be broken" in page) == (True, False)
    assert "new settings" in smtp.to(admin.email)[0]["Subject"]
    admin.call("POST", f"{route}sweep/", {"withdraw": True})
    work()
    assert [run["withdrawn"] for run in admin.list(f"{route}harvests/")] == [15, 0]
    del followed.records["oai:example:0"]
    admin.call("POST", f"{route}harvests/", {"full": True})
    work()
    assert "may be broken" in get_page(admin)


@pytest.mark.parametrize("response", [oai_error("badArgument"), (400, {}, b"")])
def test_a_refused_set_is_named_and_does_not_stop_the_others(followed, response):
    list_records = followed.on_ListRecords
    followed.on_ListRecords = lambda q: response if q.get("set") == "aa" else list_records(q)
    Source.objects.update(sets=["aa", "physics"])
    for name in "first", "second":
        followed.put(name, sets=["physics"], title=name)
        with pytest.raises(Refused, match=r"These sets failed: aa\. The other sets were harvested"):
            command("harvest")
        assert name in exported()
    assert len(Run.objects.get().legs) == 1


def test_a_set_without_records_is_named(followed, admin):
    followed.put(1, sets=["physics"], title="Tides")
    Source.objects.update(sets=["physics", "phyzics"])
    for _ in range(2):
        Source.objects.update(next_at=timezone.now())
        work()
        assert "no records in these sets: phyzics." in get_page(admin)


def test_a_mistyped_arxiv_category_is_named_in_the_form(admin):
    page = admin.submits(f"{FOLLOW}?preset=arxiv", sets="cs.DL, cs.LGG", period="30")
    assert "“cs.LGG” is not a known arXiv category" in page
    assert not Source.objects.exists()


def test_a_preset_that_takes_hours_asks_first(admin):
    assert "takes hours" in admin.submits(f"{FOLLOW}?preset=pmc", period="30")
    assert "takes hours" in admin.submits(f"{FOLLOW}?preset=pmc", period="all", confirmed_period=30)
    assert not Source.objects.exists()
    admin.submits(f"{FOLLOW}?preset=pmc", period="30", confirmed_period="30")
    assert Source.objects.exists()
