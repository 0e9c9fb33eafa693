"""The preview of a table shows which column became which field, and lets the user change it."""

from tests.support.bibliographies import LIBRARY, imported
from tests.support.portal import command, work

TABLE = 'Title,Penned by,Year\nTides,"Ios, Ada",2001\n'


def get_fields(person, job):
    return [column["field"] for column in person.call("GET", f"imports/{job['id']}/")["columns"]]


def test_a_changed_column_is_previewed_again_before_it_is_imported(owner, settings):
    job = imported(owner, folder := owner.folder("Sea"), TABLE, preview=True)
    page = f"/imports/{job['id']}/"
    assert get_fields(owner, job) == ["title", "", "year"]
    assert all(text in owner.sees(page) for text in ("Penned by", "Ios, Ada"))
    form = {"column-0": "title", "column-1": "author", "column-2": "year"}
    owner.submits(f"{page}proceed/", **form)
    work()
    assert (get_fields(owner, job), owner.titles(folder)) == (["title", "author", "year"], [])
    owner.submits(f"{page}proceed/", **form)
    work()
    assert owner.list(f"folders/{folder}/items/")[0]["record"]["creators"] == ["Ios, Ada"]
    assert list((settings.MEDIA_ROOT / "imports").iterdir()) == []


def test_a_bad_choice_of_columns_keeps_the_preview(owner):
    job = imported(owner, folder := owner.folder("Sea"), TABLE, preview=True)
    route = f"imports/{job['id']}/"
    for choice in {"index": 9, "field": "title"}, {"index": 0, "field": "nonsense"}:
        assert owner.status("PATCH", route, {"columns": [choice]}) == 400
    owner.call("PATCH", route, {"columns": [{"index": n, "field": ""} for n in (0, 2)]})
    work()
    after = owner.call("GET", route)
    assert (after["state"], get_fields(owner, job)) == ("preview", ["title", "", "year"])
    assert "The columns were not changed" in after["error"]
    owner.call("POST", route)
    work()
    assert (owner.titles(folder), owner.call("GET", route)["error"]) == (["Tides"], "")
    other = imported(owner, folder, LIBRARY, preview=True)
    assert owner.status("PATCH", f"imports/{other['id']}/", {"columns": []}) == 409


def test_the_commands_take_a_column_by_its_heading(owner, tmp_path):
    (path := tmp_path / "table.csv").write_text(TABLE)
    option = "--column", "penned by=author"
    assert "AU  - Ios, Ada" in command("convert", path, "--to", "ris", *option)
    folder = owner.folder("Sea")
    command("import", path, "--folder", folder, "--user", owner.email, *option)
    assert owner.list(f"folders/{folder}/items/")[0]["record"]["creators"] == ["Ios, Ada"]
