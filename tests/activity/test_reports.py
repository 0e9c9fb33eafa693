import re
import threading
from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from activity import subscriptions, tasks
from activity.models import Subscription
from activity.reports import report
from core import jobs, mail
from core.models import Job, Mail
from tests.support.mailbox import text_of
from tests.support.people import Person
from tests.support.portal import work


def make_due(person):
    work()
    Subscription.objects.filter(user=person.user).exclude(next_at=None).update(
        next_at=timezone.now()
    )


def reports(person, smtp):
    make_due(person)
    work()
    return smtp.to(person.email)


def test_a_report_tells_what_others_changed_once_and_is_never_empty(owner, teammate, project, smtp):
    assert reports(teammate, smtp) == []
    owner.annotate(owner.link(owner.folder("Maps", parent=project), "<b>Tides</b>"), "Words")
    owner.thread(project, "Hello", "Next steps")
    teammate.link(project, "My own")
    [message] = reports(teammate, smtp)
    text, html = text_of(message), text_of(message, "html")
    assert (
        text.index("Expedition")
        < text.index("Owner wrote in “Next steps”")
        < text.index("Expedition / Maps")
    )
    assert "Owner annotated “<b>Tides</b>”" in text
    assert "&lt;b&gt;Tides" in html
    assert "My own" not in text
    assert len(reports(teammate, smtp)) == 1


def test_one_click_unsubscribes_without_signing_in(owner, teammate, project, smtp):
    owner.link(project)
    [message] = reports(teammate, smtp)
    assert message["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"
    as_sent = dict(message.raw_items())["List-Unsubscribe"]  # Mail services do not decode it.
    url, program = as_sent.strip("<>"), Client(enforce_csrf_checks=True)
    program.get(url)
    assert teammate.call("GET", "me/report/")["frequency"] == "daily"
    assert program.post(url[:-3] + "/").status_code == 404
    program.post(url, {"List-Unsubscribe": "One-Click"})
    owner.link(project)
    assert len(reports(teammate, smtp)) == 1


def test_a_server_that_is_down_loses_no_event_and_access_is_checked_at_sending(
    owner, teammate, project, smtp
):
    secret = owner.folder("Budget", parent=project)
    owner.link(secret, "Salaries")
    smtp.stop()
    for title in "Monday", "Tuesday":
        owner.link(project, title)
        reports(teammate, smtp)
    owner.call("PUT", f"folders/{secret}/restriction/", {"admitted": []})
    smtp.start()
    work()
    [text] = map(text_of, smtp.to(teammate.email))
    assert ["Monday" in text, "Tuesday" in text, "Salaries" in text, "Budget" in text] == [
        True,
        True,
        False,
        False,
    ]


def test_a_worker_killed_while_sending_loses_no_event(owner, teammate, project, smtp, monkeypatch):
    owner.link(project, "Tides")
    make_due(teammate)
    with monkeypatch.context() as patch:
        patch.setattr(mail, "_hand_over", lambda *_: (_ for _ in ()).throw(SystemExit))
        with pytest.raises(SystemExit):
            work()
    assert Job.objects.filter(state="running").update(lease_until=timezone.now(), error="")
    work()
    assert "Tides" in text_of(*smtp.to(teammate.email))


@pytest.mark.django_db(transaction=True)
def test_two_schedulers_and_two_workers_send_one_report(smtp):
    owner, teammate = Person("owner"), Person("teammate")
    owner.invites(project := owner.folder("Expedition", kind="project"), teammate)
    owner.link(project)
    make_due(teammate)
    together = threading.Barrier(2)

    def machine():
        together.wait()
        tasks.start_due_reports()
        for _ in range(3):
            together.wait()
            for job_id in list(Job.objects.values_list("pk", flat=True)):
                jobs.run(job_id)
        connection.close()

    threads = [threading.Thread(target=machine) for _ in range(2)]
    for step in threading.Thread.start, threading.Thread.join:
        for thread in threads:
            step(thread)
    assert len(smtp.to(teammate.email)) == 1


def test_without_a_mail_server_one_report_waits_in_the_outbox(owner, teammate, project):
    waiting = Mail.objects.filter(kind="Activity report", recipient=teammate.email)
    for expected in 0, 1, 1:
        make_due(teammate)
        work()
        assert waiting.count() == expected
        owner.link(project)


@pytest.mark.parametrize(
    ("choice", "now", "due"),
    [
        ({"hour": 7, "time_zone": "Europe/Athens"}, "2027-01-02 05:00", "2027-01-03 05:00"),
        ({"hour": 7, "time_zone": "Europe/Athens"}, "2027-03-27 05:00", "2027-03-28 04:00"),
        ({"hour": 0, "time_zone": "Pacific/Auckland"}, "2027-01-02 10:59", "2027-01-02 11:00"),
        ({"hour": 9, "frequency": "weekly"}, "2027-01-04 09:00", "2027-01-11 09:00"),
    ],
)
def test_reports_are_due_at_the_users_hour(owner, choice, now, due):
    owner.call("PATCH", "me/report/", choice)
    now, due = (datetime.fromisoformat(text).replace(tzinfo=UTC) for text in (now, due))
    assert subscriptions.next_time(Subscription.objects.get(), now) == due
    assert owner.status("PATCH", "me/report/", {"time_zone": "Atlantis"}) == 400


def test_reports_that_are_due_together_start_a_few_at_a_time(
    owner, teammate, stranger, monkeypatch
):
    work()
    monkeypatch.setattr(tasks, "STARTED_AT_ONCE", 2)
    Subscription.objects.update(next_at=timezone.now())
    for started in 2, 3:
        tasks.start_due_reports()
        assert tasks.post_report.due_count() == started


def test_a_report_points_to_the_trash_for_what_was_deleted(owner, teammate, project):
    teammate.call("DELETE", f"folders/{teammate.folder('Drafts', parent=project)}/")
    told = report.write(owner.id).letter.text
    assert re.search(r"deleted the folder “Drafts”\n.*30 days.\n.*/trash/", told)
