import pytest
from django.test import Client

from folders import tree
from tests.support.portal import command, stock


def test_a_new_user_has_an_empty_home_folder(owner):
    [home] = owner.list("folders/")
    assert (home["name"], home["kind"], home["parent"]) == ("Home", "private", None)
    assert owner.list(f"folders/{home['id']}/items/") == []
    assert owner.status("DELETE", f"folders/{home['id']}/") == 400


def test_folders_nest_move_and_are_renamed(owner):
    a, b = owner.folder("A"), owner.folder("B")
    child = owner.folder("Child", parent=a)
    leaf = owner.folder("Leaf", parent=child)
    owner.call("PATCH", f"folders/{child}/", {"parent": b, "name": "Moved"})
    assert f"{leaf}\tprivate\t0\tB / Moved / Leaf" in command(
        "folder", "list", "--user", owner.email
    )
    for inside in b, leaf:
        assert owner.status("PATCH", f"folders/{b}/", {"parent": inside}) == 400
    owner.call("DELETE", f"folders/{b}/")
    assert [folder["name"] for folder in owner.list("folders/")] == ["Home", "A"]


def test_depth_is_limited_when_making_and_when_moving(owner, monkeypatch):
    monkeypatch.setattr(tree, "MAX_DEPTH", 3)
    deep = owner.folder("Deep", parent=(top := owner.folder("Top")))
    assert owner.status("POST", "folders/", {"name": "Deeper", "parent": deep}) == 400
    assert owner.status("PATCH", f"folders/{top}/", {"parent": owner.folder("Other")}) == 400


def test_filing_twice_changes_nothing_and_shows_in_search(owner, stranger):
    [record] = stock("Tides")
    folder = owner.folder("Moonlight")
    assert owner.file(folder, record) == owner.file(folder, record)
    assert "Remove from Moonlight" in owner.sees("/search/", q="tides")
    assert "Moonlight" not in stranger.sees("/search/", q="tides")


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"name": " "},
        {"name": "x" * 201},
        {"name": "a\0b"},
        {"name": "x", "kind": "secret"},
        {"name": "x", "parent": 10**30},
        {"name": "x", "open": True},
        ["name"],
    ],
)
def test_a_bad_folder_is_refused_with_a_reason(owner, body):
    response = owner.attempt("POST", "folders/", body)
    assert (response.status_code, bool(response.json()["detail"])) == (400, True)


@pytest.mark.parametrize("body", ["{", "[" * 100_000, '{"name": "\\ud800"}', " " * 3_000_000])
def test_bad_json_is_refused(owner, body):
    assert owner.api.post("/api/v1/folders/", body, "application/json").status_code == 400


def test_a_private_folder_answers_others_like_a_missing_one(owner, stranger, admin):
    folder = owner.folder("Secret", stock("Tides"))
    for viewer in stranger, admin:
        for route in "folders/{}/", "folders/{}/items/", "folders/{}/recommendations/":
            hidden, missing = (viewer.attempt("GET", route.format(pk)) for pk in (folder, 999_999))
            assert (hidden.status_code, hidden.content) == (404, missing.content)
        assert viewer.page.get(f"/folders/{folder}/").status_code == 404
        assert viewer.status("POST", "folders/", {"name": "In", "parent": folder}) == 404
    assert Client().get(f"/api/v1/folders/{folder}/").status_code == 401


def test_the_commands_file_and_unfile(owner):
    first, second = stock("Tides", "Moons")
    as_owner = "--user", owner.email
    folder = command("folder", "add", "Sea", *as_owner).strip()
    command("folder", "file", folder, first, second, *as_owner)
    command("folder", "unfile", folder, first, *as_owner)
    assert command("folder", "show", folder, *as_owner) == f"{second}\tMoons\n"
