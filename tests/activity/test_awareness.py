def news(person, folder):
    return person.call("GET", f"folders/{folder}/news/")


def test_icons_show_what_others_did_roll_up_and_clear(owner, teammate, project):
    below = owner.folder("Below", parent=project)
    made, edited, moved, read, discussed = (
        owner.link(place) for place in (below, below, project, below, below)
    )
    teammate.call("POST", f"folders/{project}/news/")
    assert news(teammate, project) == {"folders": {}, "items": {}}

    made = owner.link(below)
    owner.call("PATCH", f"items/{edited}/", {"title": "New"})
    owner.call("POST", f"folders/{below}/move-here/", {"items": [moved]})
    owner.call("PUT", f"items/{read}/read/")
    owner.annotate(discussed, "Words")
    teammate.annotate(made, "My own doing is no news")
    expected = {
        made: "created",
        edited: "changed",
        moved: "moved",
        read: "read",
        discussed: "discussed",
    }
    assert news(teammate, below)["items"] == {str(item): [mark] for item, mark in expected.items()}
    assert set(news(teammate, project)["folders"][str(project)]) == set(expected.values())
    assert 'aria-label="discussed"' in teammate.sees(f"/folders/{below}/")

    shown = teammate.list("feed/")[0]["id"]
    unseen = owner.link(below)
    teammate.submits(f"/folders/{project}/catch-up/", event=shown)
    assert news(teammate, below)["items"] == {str(unseen): ["created"]}


def test_what_happened_before_joining_or_out_of_sight_is_no_news(owner, stranger, project):
    hidden = owner.folder("Hidden", parent=project)
    owner.call("PUT", f"folders/{hidden}/restriction/", {"admitted": []})
    owner.link(project)
    owner.invites(project, stranger)
    owner.link(hidden)
    assert news(stranger, project) == {"folders": {}, "items": {}}


def test_history_and_feed(owner, teammate, project):
    item = teammate.link(owner.folder("Below", parent=project), "Tide tables")
    teammate.call("DELETE", f"items/{item}/")
    told = [(e["actor"]["name"], e["verb"]) for e in owner.list(f"folders/{project}/history/")]
    assert told[:3] == [("Teammate", "deleted"), ("Teammate", "created"), ("Owner", "created")]
    assert [event["verb"] for event in owner.list("feed/")] == ["deleted", "created", "joined"]
    assert "<strong>Teammate</strong> added “Tide tables”" in owner.sees("/")


def test_history_names_the_other_end_of_a_move_only_if_all_know_it(owner, teammate, project):
    drafts, hidden = (owner.folder(name, parent=project) for name in ("Drafts", "Hidden"))
    owner.call("PUT", f"folders/{hidden}/restriction/", {"admitted": []})
    item = owner.link(owner.folder("Diary"))
    for place in project, drafts, hidden:
        owner.call("POST", f"folders/{place}/move-here/", {"items": [item], "confirm": True})
    moves = [e for e in teammate.list(f"folders/{project}/history/") if e["verb"] == "moved"]
    name = owner.call("GET", f"folders/{project}/")["name"]
    assert [event["place"] for event in moves] == ["", name, "Drafts", ""]
    assert "“A link” out to “Drafts”" in teammate.sees(f"/folders/{project}/history/")

    other = owner.folder("Other", kind="project")
    owner.call("POST", f"folders/{other}/move-here/", {"folders": [drafts], "confirm": True})
    assert {event["place"] for event in owner.list(f"folders/{other}/history/")} == {"", "Other"}
