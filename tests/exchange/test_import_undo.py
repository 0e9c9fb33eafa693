"""Imports that overlap, and what each one's report and undo then say."""

import pytest

from folders.models import Annotation, Folder, Tag
from tests.support.bibliographies import KELP, LIBRARY, REEFS, exported, imported, outcomes
from tests.support.portal import work
from tests.support.references import find_item, get_description, get_link_titles


def confirm_import(person, job):
    person.call("POST", f"imports/{job['id']}/")
    work()
    return person.call("GET", f"imports/{job['id']}/")


def undo_import(person, job):
    return person.submits(f"/imports/{job['id']}/undo/")


@pytest.mark.parametrize("is_first_preview_confirmed_first", [True, False])
def test_two_members_confirm_one_file_and_each_undo_spares_the_other(
    owner, teammate, project, is_first_preview_confirmed_first
):
    previews = [
        (each, imported(each, project, LIBRARY, preview=True)) for each in (owner, teammate)
    ]
    if not is_first_preview_confirmed_first:
        previews.reverse()
    (ann, first), (bo, second) = [(each, confirm_import(each, job)) for each, job in previews]
    assert (first["counts"]["items_added"], second["counts"]["items_added"]) == (4, 0)
    assert outcomes(bo, second) == ["matched"] * 3
    before = exported(bo, project, "bibtex", subfolders=True)

    page = undo_import(ann, first)
    assert "Nothing was removed. 4 stay, because another import has them too" in page
    assert exported(bo, project, "bibtex", subfolders=True) == before

    assert "4 items were moved to the trash." in undo_import(bo, second)
    assert (bo.titles(project), Folder.objects.filter(parent=project).count()) == ([], 0)


def test_previews_of_different_files_with_one_work_give_one_item(owner, teammate, project):
    other_file = f"TY  - BOOK\nTI  - {KELP}.\nAU  - Syros, E.\nPY  - 2018\nER  -\n"
    first = imported(owner, project, LIBRARY, preview=True)
    second = imported(teammate, project, other_file, preview=True)
    confirm_import(owner, first)
    assert outcomes(teammate, confirm_import(teammate, second)) == ["matched"]
    assert "3 items were moved to the trash. 1 stays" in undo_import(owner, first)
    assert owner.titles(project) == [KELP]


def test_an_undo_that_changes_nothing_says_so_and_a_second_is_refused(owner):
    imported(owner, folder := owner.folder("Sea"), LIBRARY)
    again = imported(owner, folder, LIBRARY)
    assert "Nothing was removed. The import had added no items." in undo_import(owner, again)
    assert len(owner.titles(folder)) == 3
    assert owner.page.post(f"/imports/{again['id']}/undo/").status_code == 409


def test_an_entry_deleted_after_the_preview_is_reported_as_imported(owner):
    imported(owner, folder := owner.folder("Sea"), LIBRARY)
    preview = imported(owner, folder, LIBRARY, preview=True)
    owner.call("DELETE", f"items/{find_item(owner, folder, KELP)}/")
    job = confirm_import(owner, preview)
    assert (outcomes(owner, job), job["counts"]["items_added"]) == (
        ["matched", "imported", "matched"],
        1,
    )
    assert get_link_titles(owner, folder)["kelp"] == KELP


def test_an_undo_restores_the_description_keys_tags_and_notes(owner):
    imported(owner, folder := owner.folder("Sea"), LIBRARY)
    before = exported(owner, folder, "bibtex", subfolders=True)
    changed = LIBRARY.replace("Sea Letters", "Sea Letters B").replace("Coral,", "Coral, Lagoon,")
    job = imported(owner, folder, changed.replace("three", "four").replace("{kelp,", "{syros,"))
    description = get_description(owner, find_item(owner, folder, REEFS))
    assert description["container-title"] == "Sea Letters B"
    assert "changes were taken back" in undo_import(owner, job)
    assert exported(owner, folder, "bibtex", subfolders=True) == before


def test_tags_and_notes_that_a_second_import_also_brought_pass_to_it(owner, teammate, project):
    imported(owner, project, LIBRARY)
    changed = LIBRARY.replace("Coral,", "Coral, Lagoon,").replace("three", "four")
    jobs = [(person, imported(person, project, changed)) for person in (owner, teammate)]
    for (person, job), expected_count in zip(jobs, (2, 0), strict=True):
        undo_import(person, job)
        assert Tag.objects.filter(name="lagoon").count() == expected_count
        assert Annotation.objects.filter(text__endswith="four").count() == expected_count


def test_reloading_an_archive_updates_keywords_and_its_undo_restores_them(admin, owner):
    imported(admin, None, LIBRARY, name="Shelf")
    job = imported(admin, None, LIBRARY.replace("Coral,", "Lagoon,"), name="Shelf")
    assert "keywords are updated" in admin.list(f"imports/{job['id']}/lines/")[0]["reason"]
    assert (owner.finds("subject:lagoon"), owner.finds("subject:coral")) == ([REEFS], [])
    admin.call("DELETE", f"imports/{job['id']}/")
    work()
    assert (owner.finds("subject:lagoon"), owner.finds("subject:coral")) == ([], [REEFS])
    assert owner.list("records/", q="reef")[0]["abstract"] == "Symbionts adapt."
