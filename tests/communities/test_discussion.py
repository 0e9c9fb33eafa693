from tests.support.mailbox import text_of
from tests.support.portal import work


def reply(person, note, text):
    return person.call("POST", f"notes/{note}/replies/", {"text": text})["id"]


def texts(person, thread):
    return [note["text"] for note in person.list(f"threads/{thread}/")]


def unread(person, folder):
    return [thread["unread_count"] for thread in person.list(f"folders/{folder}/threads/")]


def test_replies_are_threaded_and_unread_until_opened(owner, teammate, project):
    thread = owner.thread(project, "Question")
    first = reply(teammate, thread, "First")
    reply(owner, thread, "Second")
    reply(owner, first, "On the first")
    assert (unread(teammate, project), unread(owner, project)) == ([3], [1])
    assert "3 new" in teammate.sees(f"/folders/{project}/")
    assert texts(teammate, thread) == ["Question", "First", "On the first", "Second"]
    assert unread(teammate, project) == [0]
    teammate.call("DELETE", f"notes/{first}/")
    assert texts(owner, thread) == ["Question", "On the first", "Second"]


def test_managers_moderate(owner, teammate, project):
    thread = teammate.thread(project, "Question")
    reply(owner, thread, "Answer")
    owner.thread(project, "Later")
    assert teammate.status("DELETE", f"notes/{thread}/") == 403
    owner.call("PATCH", f"threads/{thread}/", {"is_pinned": True, "is_locked": True})
    assert teammate.list(f"folders/{project}/threads/")[0]["id"] == thread
    assert teammate.status("POST", f"notes/{thread}/replies/", {"text": "More"}) == 403
    assert teammate.status("PUT", f"notes/{thread}/", {"text": "More", "version": 1}) == 403
    owner.call("DELETE", f"notes/{thread}/")
    assert teammate.list("search/", q="answer") == []
    owner.call("POST", f"trash/{owner.list('trash/')[0]['id']}/")
    assert texts(teammate, thread) == ["Question", "Answer"]


def test_a_private_folder_has_no_forum(owner):
    body = {"title": "T", "text": "T"}
    assert owner.status("POST", f"folders/{owner.folder('Mine')}/threads/", body) == 400


def test_a_mention_reaches_readers_only_and_only_once(owner, teammate, stranger, project, smtp):
    teammate.call("PATCH", "me/", {"full_name": "Ada Naxos"})
    thread = owner.thread(project, "See this, @ada naxos and @Stranger")
    owner.call("PUT", f"notes/{thread}/", {"text": "See this, @Ada!", "version": 1})
    work()
    [message] = smtp.messages
    assert (message["To"], "See this, @Ada!" in text_of(message)) == (teammate.email, True)
    assert "<strong>@Ada</strong>" in teammate.sees(f"/threads/{thread}/")

    reply(owner, thread, "@Ada a secret")
    owner.call("DELETE", f"folders/{project}/members/{teammate.id}/")
    work()
    assert not any("a secret" in text_of(message) for message in smtp.messages)


def test_a_report_is_hidden_until_released_and_can_stay_anonymous(
    owner, teammate, stranger, project, smtp
):
    owner.invites(project, stranger)
    item = owner.link(project)
    route = f"items/{item}/reviews/"
    [review] = owner.call(
        "POST", route, {"reviewers": [teammate.id], "instructions": "Dear Teammate"}
    )["results"]
    work()
    assert "Please review" in smtp.to(teammate.email)[0]["Subject"]
    assert "asked to review" in teammate.sees("/")
    teammate.submits(f"/reviews/{review['id']}/submit/", text="Weak evidence", version=1)
    assert owner.list(route)[0]["text"] == "Weak evidence"
    assert stranger.list(route) == []
    assert "Weak evidence" not in stranger.sees(f"/items/{item}/")

    owner.call("POST", f"reviews/{review['id']}/release/")
    page = stranger.sees(f"/items/{item}/")
    assert "Weak evidence" in page
    history = [e for e in stranger.list(f"folders/{project}/history/") if e["verb"] != "joined"]
    assert "Teammate" not in page + str(stranger.list(route)) + str(history)
    assert teammate.status("PUT", f"reviews/{review['id']}/", {"text": "New", "version": 2}) == 400


def test_reviews_do_not_follow_an_item_to_another_group(owner, teammate, stranger, project):
    item = owner.link(project)
    [review] = owner.call("POST", f"items/{item}/reviews/", {"reviewers": [teammate.id]})["results"]
    teammate.call("PUT", f"reviews/{review['id']}/", {"text": "In confidence", "version": 1})
    stranger.invites(other := stranger.folder("Other", kind="project"), owner)
    owner.call("POST", f"folders/{other}/move-here/", {"items": [item], "confirm": True})
    assert stranger.list(f"items/{item}/reviews/") == []


def test_code_and_addresses_hold_no_mentions(owner, teammate, project):
    teammate.call("PATCH", "me/", {"full_name": "İpek Mark"})
    rest = "`@İpek` @İpek.slow https://example.org/@İpek bob@İpek"
    thread = owner.thread(project, f"@İpek Mark: {rest}")
    assert owner.sees(f"/threads/{thread}/").count("<strong>@") == 1
    teammate.call("POST", "me/deletion/", {"email": teammate.email})
    assert texts(owner, thread) == [f"@former member: {rest}"]
