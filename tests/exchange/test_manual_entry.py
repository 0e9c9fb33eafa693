import pytest

from tests.support.references import get_description


def submit_form(person, folder, **fields):
    return person.submits(f"/folders/{folder}/type-in/", title="Tides", type="book", **fields)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Ann Smith and Bo Lee", ["Smith, Ann", "Lee, Bo"]),
        ("Smith, Ann; Lee, Bo\nIos, Cy", ["Smith, Ann", "Lee, Bo", "Ios, Cy"]),
        ("Ann Smith, Bo Lee & Cy Ios", ["Smith, Ann", "Lee, Bo", "Ios, Cy"]),
        ("Food and Agriculture Organization,", ["Food and Agriculture Organization"]),
    ],
)
def test_typed_authors_are_split_into_people(owner, typed, expected):
    submit_form(owner, folder := owner.folder("Sea"), author=typed)
    assert owner.list(f"folders/{folder}/items/")[0]["record"]["creators"] == expected


def test_a_mistyped_year_is_refused_by_the_form_and_the_api(owner):
    folder = owner.folder("Sea")
    for typed in "20201", "202", "2202":
        assert "Write a year such as 2020" in submit_form(owner, folder, issued=typed)
    mistyped = {"csl": {"title": "Tides", "issued": {"date-parts": [[20201]]}}}
    assert owner.status("POST", f"folders/{folder}/records/", mistyped) == 400
    assert owner.titles(folder) == []
    submit_form(owner, folder, issued="in press")
    [item] = owner.list(f"folders/{folder}/items/")
    assert get_description(owner, item["id"])["issued"] == {"literal": "in press"}
    assert owner.status("PUT", f"items/{item['id']}/description/", mistyped) == 400
