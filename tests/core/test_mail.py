import smtplib
import socket
from datetime import timedelta
from importlib import import_module

import pytest
from allauth.account.models import EmailAddress, EmailConfirmationHMAC
from django.apps import apps
from django.db.models import F
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from accounts import credentials
from core import job_runner, jobs, mail
from core.models import Job, Mail
from tests.support.mailbox import text_of
from tests.support.portal import work

pytestmark = pytest.mark.django_db
LETTER = mail.Letter("Hello\nBcc: spy@example.org", "The secret word")


def test_mail_waits_until_a_server_is_set_and_is_then_erased(request):
    mail.post("a@example.org", "Greeting", LETTER)
    work()
    assert Mail.objects.get().state == "waiting"
    smtp = request.getfixturevalue("smtp")
    work()
    [message] = smtp.messages
    assert (message["Bcc"], text_of(message).strip()) == (None, "The secret word")
    assert Mail.objects.values_list("state", "content").get() == ("sent", {})


def test_mail_outlasts_a_server_that_is_down_or_busy(smtp):
    smtp.stop()
    mail.post("a@example.org", "Greeting", LETTER)
    work()
    assert "could not be reached" in Mail.objects.get().error
    smtp.start()
    for smtp.refusal in "451 Later, The secret word", None:
        assert "secret" not in Mail.objects.get().error
        Job.objects.update(run_at=timezone.now())
        work()
    assert len(smtp.messages) == 1


def test_rejected_mail_is_not_tried_again(smtp):
    smtp.refusal = "550 No"
    mail.post("a@example.org", "Greeting", LETTER)
    work()
    assert Mail.objects.get().state == "rejected"
    assert not Job.objects.exists()


def test_stale_mail_is_never_sent(smtp):
    mail.post("a@example.org", "Greeting", LETTER)
    Mail.objects.update(created_at=timezone.now() - timedelta(days=8))
    work()
    assert (smtp.messages, Mail.objects.get().state) == ([], "expired")


def test_the_outbox_shows_recipient_and_kind_but_no_content(admin, owner):
    mail.post("a@example.org", "Greeting", LETTER)
    page = admin.sees("/admin/outbox/")
    assert "a@example.org" in page
    assert "Greeting" in page
    assert "secret" not in page
    assert "Hello" not in page
    assert owner.page.get("/admin/outbox/").status_code == 403


@pytest.mark.parametrize(
    ("setting", "name"),
    [
        ("Univ. Library, Zürich <desk@example.org>", "Univ. Library, Zürich"),
        (' "The Library" <desk@example.org> ', "The Library"),
        ("desk@example.org", ""),
    ],
)
def test_the_sender_is_taken_as_an_admin_types_it(install, mailbox, setting, name):
    install.mail_through(mailbox)
    install.env["CYCLADES_MAIL_FROM"] = setting
    install.python("from core import mail; mail._hand_over('a@example.org', mail.Letter('a', 'b'))")
    [sender] = mailbox.messages[0]["From"].addresses
    assert (sender.display_name, sender.addr_spec) == (name, "desk@example.org")


def test_a_silent_server_costs_one_timeout_for_the_whole_outbox(smtp, settings):
    working_mailers = settings.MAILERS
    for number in range(20):
        mail.post(f"{number}@example.org", "Greeting", LETTER)
    assert set(mail.deliver.get_jobs().values_list("queue", flat=True)) == {jobs.MAIL}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = {"host": "127.0.0.1", "port": listener.getsockname()[1], "timeout": 0.2}
        settings.MAILERS = {"default": {"OPTIONS": options}}
        job_runner.runners[jobs.MAIL].run_due_jobs()
        listener.setblocking(False)
        listener.accept()[0].close()
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert Mail.objects.filter(error__contains="could not be reached").count() == 20
    settings.MAILERS = working_mailers
    work()
    assert len(smtp.messages) == 20


def test_a_message_that_breaks_the_connection_does_not_block_the_others(smtp, monkeypatch):
    send_message = mail._hand_over

    def disconnect_or_send(recipient, letter):
        if recipient == "first@example.org":
            raise smtplib.SMTPServerDisconnected
        send_message(recipient, letter)

    monkeypatch.setattr(mail, "_hand_over", disconnect_or_send)
    for name in "first", "second":
        mail.post(f"{name}@example.org", "Greeting", LETTER)
    for _ in range(2):
        job_runner.runners[jobs.MAIL].run_due_jobs()
        Job.objects.update(run_at=F("run_at") - 2 * mail.MIN_RETRY_DELAY)
    assert [message["To"] for message in smtp.messages] == ["second@example.org"]


def test_the_migration_removes_queued_links_and_the_mail_still_works(smtp, owner):
    invitation_url = credentials.create_link("invitation", "new@example.org")
    address = EmailAddress.objects.create(user=owner.user, email="other@example.org")
    confirmation_path = reverse("account_confirm_email", args=[EmailConfirmationHMAC(address).key])
    for recipient, kind, text in [
        ("new@example.org", "Invitation", "Replaced secret"),
        ("new@example.org", "Invitation", invitation_url),
        ("revoked@example.org", "Invitation", "Revoked secret"),
        (owner.email, "Password reset", "Reset secret"),
        (address.email, "Address confirmation", f"http://testserver{confirmation_path}"),
    ]:
        mail.post(recipient, kind, mail.Letter("Subject", text))
    import_module("core.migrations.0003_remove_links_from_outbox").remove_links(apps, None)
    assert not [row for row in Mail.objects.all() if "text" in row.content]
    work()
    assert len(smtp.messages) == 3
    for url in invitation_url, smtp.link_for("new@example.org"), smtp.link_for(owner.email):
        assert 'type="password"' in Client().get(url, follow=True).text
    assert address.email in Client().get(smtp.link_for(address.email)).text
