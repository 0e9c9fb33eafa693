"""State that was stored while the system clock was ahead must not stop later harvests."""

from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from catalog.models import Record
from core.models import Job
from harvest.models import Source
from tests.harvest.conftest import exported
from tests.support.archive import days_ago
from tests.support.portal import command, work


@contextmanager
def advance_clock(days):
    get_time = timezone.now
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(timezone, "now", lambda: get_time() + timedelta(days=days))
        yield
    Job.objects.all().delete()


@pytest.mark.parametrize("days", [3, 365])
@pytest.mark.parametrize("response", [None, (500, {}, b""), (503, {"Retry-After": 3600}, b"")])
def test_harvests_resume_after_the_clock_is_corrected(followed, days, response):
    Source.objects.update(delay=0.001)
    followed.put("old", days_ago(5), title="Old")
    command("harvest")
    # Without the archive's responseDate, the next `from` date comes from this machine's clock.
    identify = followed.on_Identify
    followed.on_Identify = lambda query: identify(query).replace(b"responseDate", b"unknown")
    followed.tamper = lambda *_: response
    followed.put("during", title="During")
    with advance_clock(days):
        work()
    followed.tamper = lambda *_: None
    followed.put("after", title="After")
    work()
    assert set(exported()) == {"old", "during", "after"}
    source = Source.objects.get()
    assert source.status == "current"
    assert source.complete_until <= timezone.now()
    assert source.next_at <= timezone.now() + timedelta(days=1)


def test_a_start_date_and_datestamps_from_the_wrong_clock_are_reset(admin, archive):
    archive.put("recent", days_ago(20), title="Recent")
    archive.put("old", days_ago(50), title="Old")
    command("archive", "add", "A", archive.url, "--delay", 0, "--offer")
    Source.objects.update(since=days_ago(30 - 365))
    work()
    assert set(exported()) == {"recent"}
    future = timezone.now() + timedelta(days=365)
    Record.objects.update(changed_at=future, arrived_at=future, harvested_at=future)
    work()
    query = {"verb": "ListRecords", "metadataPrefix": "oai_dc", "until": days_ago(0)}
    page = Client().get("/oai", query).text
    assert "Recent" in page
    assert str(future.date()) not in page
