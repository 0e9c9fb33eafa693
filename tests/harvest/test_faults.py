import re
import time
from datetime import timedelta
from email.utils import formatdate

import pytest
from django.utils import timezone

from core.errors import Refused
from harvest.models import Run, Source
from tests.harvest.conftest import exported
from tests.support.archive import days_ago, oai_error, reply
from tests.support.portal import command, work

TITLES = {str(number): f"Café R&D {number}" for number in range(40)}


def second_page(change, times=10**6):
    left = iter(range(times))
    return lambda number, body: number == 1 and next(left, None) is not None and change(body)


def inserted(junk):
    return second_page(lambda body: body.replace(b"Summary", b"Summary" + junk, 1))


def titles():
    return {key: entry["title"] for key, entry in exported().items()}


def prefixed(body):
    body = re.sub(rb"<(/?)(?=\w+[ >/]|OAI-PMH)", rb"<\1oai:", body)
    return body.replace(b"xmlns=", b"xmlns:oai=").replace(b"Summary", b"Summary\x0b")


SURVIVABLE = {
    "control character": inserted(b"\x0b"),
    "forbidden reference": inserted(b"&#x1a;&#xD800;&#xFFFE;"),
    "invalid byte": inserted(b"\xe9"),
    "bare ampersand and less-than": inserted(b" & p < 1"),
    "HTML entity": inserted(b"&nbsp;"),
    "unclosed tag": inserted(b"<br>"),
    "inner declaration": inserted(b'<?xml version="1.0"?>'),
    "huge text": inserted(b" word" * 2_200_000),
    "junk around": second_page(lambda body: b"\nNotice: oops\n" + body + b"<b>Warning</b>"),
    "prefixed envelope": second_page(prefixed),
    "cut off once": second_page(lambda body: body[:-200], times=1),
    "web page once": second_page(lambda _: b"<html><body>Back soon</body></html>", times=1),
    "empty once": second_page(lambda _: (200, {}, b""), times=1),
    "500 twice": second_page(lambda _: (500, {}, b"Oops"), times=2),
    "token expires": second_page(lambda _: (422, {}, oai_error("badResumptionToken")), times=1),
    "Retry-After on a 200": second_page(lambda body: (200, {"Retry-After": 3600}, body)),
    "token after the end": lambda number, body: (
        oai_error("noRecordsMatch")
        if number == 4
        else body.replace(b"></resumptionToken>", b">+&amp;=%2B[0, 4, {}]</resumptionToken>")
    ),
    "refused token after the end": lambda number, body: (
        oai_error("badResumptionToken")
        if number == 4
        else body.replace(b"></resumptionToken>", b">+&amp;=%2B[0, 4, {}]</resumptionToken>")
    ),
    "no records in mid-list once": second_page(lambda _: oai_error("noRecordsMatch"), times=1),
    "blank last token": lambda _, body: body.replace(b"></resumptionT", b">\n </resumptionT"),
}


@pytest.mark.parametrize("fault", SURVIVABLE)
def test_nothing_is_lost_or_garbled(followed, fault):
    followed.fill(40)
    followed.tamper = SURVIVABLE[fault]
    command("harvest")
    assert titles() == TITLES
    assert all(re.fullmatch("Summary.* text", entry["abstract"]) for entry in exported().values())


LASTING = {
    "breaks off": lambda body: body[: len(body) // 2],
    "HTTP 500": lambda _: (500, {}, b""),
    "refuses this portal": lambda _: (403, {}, b"No robots"),
    "same page again": lambda body: body.replace(b"[0, 2,", b"[0, 1,"),
    "losing its place": lambda _: oai_error("badResumptionToken"),
    "declares XML entities": lambda body: body.replace(b"\n", b'<!DOCTYPE x [<!ENTITY a "b">]>', 1),
    "asked for a pause": lambda _: (429, {"Retry-After": 86400}, b""),
}


@pytest.mark.parametrize("problem", LASTING)
def test_a_lasting_fault_is_named_keeps_what_came_and_is_never_complete(followed, owner, problem):
    followed.fill(40)
    followed.tamper = second_page(LASTING[problem])
    with pytest.raises(Refused, match=problem):
        command("harvest")
    assert 10 <= len(exported()) < 40
    assert owner.finds("café 3") == ["Café R&D 3"]
    assert Source.objects.get().complete_until is None
    assert Run.objects.get().state in Run.UNFINISHED


def test_the_next_harvest_goes_on_where_the_last_one_stopped(followed):
    followed.fill(40)
    followed.tamper = lambda number, body: number == 3 and (403, {}, b"")
    with pytest.raises(Refused):
        command("harvest")
    followed.tamper, followed.records_sent = lambda *_: None, 0
    command("harvest")
    assert (titles(), followed.records_sent) == (TITLES, 10)


def test_an_expired_token_restarts_only_its_window(followed):
    followed.fill(1500, lambda number: days_ago(number * 7 % 1500))
    followed.tamper = lambda *_: followed.records_sent > 1200 and (403, {}, b"")
    with pytest.raises(Refused):
        command("harvest")
    followed.tamper, followed.records_sent, followed.token_era = lambda *_: None, 0, 1
    command("harvest")
    assert len(exported()) == 1500
    assert followed.records_sent < 700


def test_a_record_that_crashes_its_page_costs_only_the_days_around_it(followed):
    followed.fill(200, lambda number: days_ago(number))
    followed.tamper = lambda _, body: b"oai:example:55<" in body and (500, {}, b"")
    with pytest.raises(Refused, match="HTTP 500"):
        command("harvest")
    assert {*map(str, range(200))} - set(exported()) == {"55"}

    followed.put("new", title="Published since")
    Run.objects.update(archive_time=timezone.now() - timedelta(days=2))
    with pytest.raises(Refused, match="HTTP 500"):
        command("harvest")
    assert "new" in exported()


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("spelt", [lambda _: 2, lambda until: formatdate(until + 1, usegmt=True)])
def test_a_short_retry_after_is_waited_out(followed, status, spelt):
    followed.fill(40)
    times = []

    def busy(body):
        times.append(time.time())
        return len(times) == 1 and (status, {"Retry-After": spelt(times[0] + 2)}, b"")

    followed.tamper = second_page(busy)
    command("harvest")
    assert times[1] - times[0] >= 2
    assert titles() == TITLES


def test_a_long_retry_after_is_rescheduled_and_holds_for_the_whole_host(followed):
    followed.fill(40)
    followed.tamper = second_page(lambda _: (429, {"Retry-After": 86400}, b""))
    work()
    assert Source.objects.get().next_at > timezone.now() + timedelta(hours=23)
    asked = len(followed.requests)
    command("archive", "add", "sibling", f"{followed.url}/other", "--delay", 0)
    work()
    assert len(followed.requests) == asked
    assert list(Run.objects.values_list("state", flat=True)) == ["waiting", "waiting"]


def test_endless_empty_pages_end_in_a_fault(followed):
    tokens = iter(range(10**6))
    followed.on_ListRecords = lambda _: reply(
        f"<ListRecords><resumptionToken>{next(tokens)}</resumptionToken></ListRecords>"
    )
    with pytest.raises(Refused, match="nothing new"):
        command("harvest")


def test_a_bad_record_is_skipped_and_reported_not_its_page(followed, admin):
    followed.fill(40)
    header = "<record><header><identifier>{}</identifier></header>"
    bad = header.format("bare") + "</record>" + header.format("torn") + "<metadata><a></record>"
    followed.tamper = second_page(
        lambda body: body.replace(b"<record>", bad.encode() + b"<record>", 1)
    )
    assert "40 added, 0 updated, 0 withdrawn, 2 skipped" in command("harvest")
    page = admin.sees(Source.objects.get().get_absolute_url())
    assert "<code>torn</code> Its XML is broken." in page
    assert "<code>bare</code> It has no Dublin Core metadata." in page


def test_a_torn_last_record_costs_only_itself(followed):
    followed.fill(40)
    followed.tamper = second_page(
        lambda body: body.replace(b"</oai_dc:dc></metadata></record><resumptionT", b"<resumptionT")
    )
    assert "39 added, 0 updated, 0 withdrawn, 1 skipped" in command("harvest")
