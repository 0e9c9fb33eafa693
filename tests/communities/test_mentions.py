import pytest

from tests.support.portal import work


@pytest.fixture
def thread_id(owner, teammate, stranger, project):
    """A thread in a project with two members named Lena."""
    owner.invites(project, stranger)
    teammate.call("PATCH", "me/", {"full_name": "Lena Berg"})
    stranger.call("PATCH", "me/", {"full_name": "Lena Öz"})
    return owner.thread(project, "Agenda")


def post_reply(person, thread_id, text):
    return person.call("POST", f"notes/{thread_id}/replies/", {"text": text})


def get_recipients(smtp):
    work()
    return [message["To"] for message in smtp.messages]


def test_ambiguous_mention_warns_and_an_edit_notifies(owner, stranger, thread_id, smtp):
    page = owner.submits(f"/notes/{thread_id}/reply/", text="@Lena, please read")
    assert "“@Lena” matches 2 people, so it notified nobody" in page
    assert "@Lena Berg or @Lena Öz" in page
    assert get_recipients(smtp) == []
    note_id = owner.list(f"threads/{thread_id}/")[-1]["id"]
    edit = {"text": "@Lena Öz, please read", "version": 1}
    assert owner.call("PUT", f"notes/{note_id}/", edit)["warnings"] == []
    assert get_recipients(smtp) == [stranger.email]
    assert "Owner mentioned you" in stranger.sees("/")
    stranger.sees(f"/threads/{thread_id}/")
    assert "mentioned you" not in stranger.sees("/")


def test_identical_names_have_distinct_handles(owner, stranger, thread_id, smtp):
    stranger.call("PATCH", "me/", {"full_name": "Lena Berg"})
    handle = f"Lena Berg #{stranger.id}"
    assert handle in owner.sees(f"/threads/{thread_id}/")
    assert f"@{handle}" in post_reply(owner, thread_id, "@Lena Berg")["warnings"][0]
    assert post_reply(owner, thread_id, f"@{handle}, hello")["warnings"] == []
    assert get_recipients(smtp) == [stranger.email]


def test_author_is_not_a_candidate_for_their_own_name(teammate, stranger, thread_id, smtp):
    assert post_reply(teammate, thread_id, "@Lena hello")["warnings"] == []
    assert get_recipients(smtp) == [stranger.email]


def test_unknown_name_warns_but_code_and_addresses_do_not(owner, thread_id):
    text = "@Bob @article{key} `@code` bob@example.org https://example.org/@bob @ noon"
    assert post_reply(owner, thread_id, text)["warnings"] == [
        "“@Bob” matches no reader of this folder, so it notified nobody."
    ]


def test_deleting_an_account_leaves_a_namesakes_mention(owner, teammate, stranger, thread_id):
    post_reply(teammate, thread_id, "@Lena and @Lena Berg")
    stranger.call("POST", "me/deletion/", {"email": stranger.email})
    work()
    assert owner.list(f"threads/{thread_id}/")[-1]["text"] == "@former member and @Lena Berg"
