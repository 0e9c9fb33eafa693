from datetime import timedelta

from django.utils import timezone

from core.models import Mail
from recommend import contacts
from recommend.models import Contact


def test_both_keep_the_address_after_they_share_nothing_else(owner, teammate, project):
    contact_id = owner.call("POST", "contacts/", {"user": teammate.id})["id"]
    assert teammate.email not in owner.sees("/contacts/")
    assert owner.email not in teammate.sees("/contacts/")
    teammate.submits(f"/contacts/{contact_id}/", accept="yes")
    teammate.call("POST", f"folders/{project}/leave/")
    assert f"mailto:{teammate.email}" in owner.sees("/contacts/")
    assert f"mailto:{owner.email}" in teammate.sees("/contacts/")


def test_asking_again_says_that_nothing_was_sent(owner, teammate, project):
    def ask(sender, recipient):
        return sender.submits(f"/people/{recipient.id}/contact/")

    assert "Your request is sent to Teammate" in ask(owner, teammate)
    mail_count = Mail.objects.count()
    assert "nothing was sent" in ask(owner, teammate)
    assert "Owner has already asked you" in ask(teammate, owner)
    assert owner.status("POST", "contacts/", {"user": teammate.id}) == 200
    assert (Contact.objects.count(), Mail.objects.count()) == (1, mail_count)

    teammate.call("PUT", f"contacts/{Contact.objects.get().pk}/", {"accept": False})
    assert "nothing was sent" in ask(owner, teammate)  # A refusal stays hidden from the sender.
    assert "Your request is sent to Owner" in ask(teammate, owner)
    owner.call("PUT", f"contacts/{Contact.objects.get(sender=teammate.id).pk}/", {"accept": True})
    assert "in touch with Teammate already" in ask(owner, teammate)


def test_old_unanswered_requests_do_not_block_new_ones(
    owner, teammate, stranger, project, monkeypatch
):
    monkeypatch.setattr(contacts, "MAX_UNANSWERED", 1)
    owner.invites(project, stranger)
    owner.call("POST", "contacts/", {"user": teammate.id})
    assert owner.status("POST", "contacts/", {"user": stranger.id}) == 400
    Contact.objects.update(sent_at=timezone.now() - timedelta(days=31))
    assert owner.status("POST", "contacts/", {"user": stranger.id}) == 201
