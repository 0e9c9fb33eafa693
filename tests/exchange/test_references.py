"""A work has one description and one citation key in a tree, and every interface shows them."""

import json

import pytest

from folders import purging
from folders.models import Item
from tests.support.bibliographies import KELP, LIBRARY, REEFS, exported, harvested, imported
from tests.support.portal import stock, work
from tests.support.references import (
    FORMATS,
    assert_interfaces_agree,
    correct_item,
    find_item,
    get_description,
    get_link_text,
    get_link_titles,
    get_titles_by_key,
    offer_archives,
)

EELS = "Eel migration along regulated lowland rivers"
TWO_WANGS = "".join(
    f"TY  - JOUR\nAU  - Wang, Li\nTI  - {title}\nPY  - 2020\nER  - \n\n"
    for title in ("Deep learning for reefs", "Deep sea mining and its regulation")
)


def type_eels(person, folder, year, **fields):
    csl = {
        "title": EELS,
        "author": [{"family": "Tesk", "given": "Ruth"}],
        "issued": {"date-parts": [[year]]},
        "type": "article" if year == 2019 else "article-journal",
        "container-title": "bioRxiv" if year == 2019 else "River Notes",
    }
    return person.call("POST", f"folders/{folder}/records/", {"csl": csl | fields})["id"]


def transfer_items(person, action, target, **selection):
    person.call("POST", f"folders/{target}/{action}-here/", {**selection, "confirm": True})


def empty_trash(person):
    for entry in person.list("trash/"):
        person.call("DELETE", f"trash/{entry['id']}/")
    work()


def get_folder_id(person, name):
    return next(folder["id"] for folder in person.list("folders/") if folder["name"] == name)


@pytest.mark.parametrize("undo_route", ["decision", "trash"])
def test_a_merge_and_its_undo_reach_every_item_and_interface(owner, undo_route):
    folder = owner.folder("Sea")
    article = type_eels(owner, folder, 2020)
    preprint = type_eels(owner, folder, 2019, title=f"{EELS} (draft)")
    transfer_items(owner, "copy", sub := owner.folder("Sub", parent=folder), items=[preprint])
    [copy] = [item["id"] for item in owner.list(f"folders/{sub}/items/")]
    before = get_link_text(owner, folder)
    route = f"folders/{folder}/duplicates/"
    decision = {"pairs": [{"keeper": article, "double": preprint}], "merge": True}
    [merge] = owner.call("POST", route, decision)["results"]
    for item in article, copy:
        assert assert_interfaces_agree(owner, folder, item)["container-title"] == "River Notes"
    assert get_link_titles(owner, folder) == {"Tesk2020Eel": EELS, "Tesk2019Eel": EELS}
    assert len(json.loads(exported(owner, folder, "csl-json", subfolders=True))) == 1

    if undo_route == "decision":
        owner.call("DELETE", f"{route}{merge['id']}/")
    else:
        owner.call("POST", f"trash/{owner.list('trash/')[0]['id']}/")
    assert get_link_text(owner, folder) == before
    assert assert_interfaces_agree(owner, folder, copy)["container-title"] == "bioRxiv"
    assert owner.titles(folder, q="draft") == [f"{EELS} (draft)"]


def test_a_merge_can_be_undone_after_its_folder_moved_to_another_tree(owner, project):
    folder = owner.folder("Sea")
    article, preprint = type_eels(owner, folder, 2020), type_eels(owner, folder, 2019)
    before = get_link_text(owner, folder)
    route = f"folders/{folder}/duplicates/"
    decision = {"pairs": [{"keeper": article, "double": preprint}], "merge": True}
    [merge] = owner.call("POST", route, decision)["results"]
    transfer_items(owner, "move", project, folders=[folder])
    work()
    assert set(get_link_titles(owner, folder)) == {"Tesk2020Eel", "Tesk2019Eel"}
    owner.call("DELETE", f"{route}{merge['id']}/")
    assert get_link_text(owner, folder) == before


def test_a_correction_reaches_the_whole_tree_and_no_other(owner, project):
    library = LIBRARY.replace("Paros, Bo}", "Paros, Bo and others}")
    imported(owner, folder := owner.folder("Sea"), library)
    item = find_item(owner, folder, REEFS)
    transfer_items(owner, "copy", project, items=[item])
    correct_item(owner, item, title="Reefs", type="book", author=[{"family": "Ios"}], volume="9")
    for each in item, find_item(owner, get_folder_id(owner, "Warm"), "Reefs"):
        assert assert_interfaces_agree(owner, folder, each)["citation-key"] == "naxos20"
    for text in get_link_text(owner, folder), exported(owner, folder, "bibtex"):
        assert "@book{naxos20,\n  author = {Ios}," in text
    assert get_link_titles(owner, project) == {"naxos20": REEFS}
    imported(owner, folder, library.replace("Symbionts adapt", "Symbionts move"))
    description = get_description(owner, item)
    assert (description["title"], description["abstract"]) == ("Reefs", "Symbionts move.")
    assert len(owner.titles(folder)) == 3


def test_an_entry_that_matches_the_catalogue_is_shown_as_it_is_exported(owner):
    [record] = stock(harvested(KELP.upper(), description="Urchins."))
    imported(owner, folder := owner.folder("Sea"), LIBRARY)
    item = find_item(owner, folder, KELP)
    assert assert_interfaces_agree(owner, folder, item)["abstract"] == "Urchins."
    assert owner.call("GET", f"items/{item}/")["record"]["id"] == record
    assert KELP in owner.sees(f"/folders/{folder}/")


def test_a_corrected_catalogue_record_is_still_the_same_work(owner):
    [record] = stock(harvested("Tydes"))
    offer_archives()
    item = owner.file(folder := owner.folder("Sea"), record)
    correct_item(owner, item, title="Tides", issued={"date-parts": [[1999]]})
    assert owner.file(folder, record) == item
    other = owner.file(sub := owner.folder("Sub", parent=folder), record)
    assert assert_interfaces_agree(owner, folder, other)["title"] == "Tides"
    assert owner.titles(sub, q="tides year:1999") == ["Tides"]
    owner.link(sub, "Tables of tides")
    assert owner.titles(sub, q="tides") == ["Tables of tides", "Tides"]
    assert owner.titles(sub, q="tydes") == []


@pytest.mark.parametrize("to", [*FORMATS, "link"])
def test_importing_a_trees_own_export_changes_nothing(owner, to):
    folder = owner.folder("Sea", stock(harvested("Tides"), "Editorial note"))
    offer_archives()
    imported(owner, folder, LIBRARY)
    imported(owner, folder, TWO_WANGS)
    if to != "link":  # The link has no groups.
        type_eels(owner, owner.folder("Only here", parent=folder), 2020)
    owner.annotate(find_item(owner, get_folder_id(owner, "Warm"), REEFS), "In the subfolder")

    def get_state():
        exports = [exported(owner, folder, each, subfolders=True) for each in FORMATS]
        items = Item.objects.order_by("pk")
        return exports, get_link_text(owner, folder), [each.annotations.count() for each in items]

    before = get_state()
    job = imported(owner, folder, before[1] if to == "link" else before[0][FORMATS.index(to)])
    assert (job["counts"]["imported"], job["counts"]["items_added"]) == (0, 0)
    assert get_state()[1:] == before[1:]
    assert [*map(get_titles_by_key, get_state()[0])] == [*map(get_titles_by_key, before[0])]


def test_a_key_survives_a_copy_and_a_move_to_another_tree(owner, project):
    imported(owner, folder := owner.folder("Sea"), TWO_WANGS)
    before = get_link_titles(owner, folder)
    originals = [item["id"] for item in owner.list(f"folders/{folder}/items/")]
    transfer_items(owner, "copy", sub := owner.folder("Sub", parent=folder), items=originals)
    for item in originals:
        owner.call("DELETE", f"items/{item}/")
    empty_trash(owner)
    assert get_link_titles(owner, folder) == before
    second = find_item(owner, sub, before["Wang2020Deep-2"])
    transfer_items(owner, "move", project, items=[second])
    assert get_link_titles(owner, project) == {"Wang2020Deep-2": before["Wang2020Deep-2"]}


def test_a_deleted_works_key_passes_to_no_other_and_returns_with_it(owner):
    first_entry, second_entry, _ = TWO_WANGS.split("\n\n")
    imported(owner, folder := owner.folder("Sea"), first_entry)
    [(key, title)] = get_link_titles(owner, folder).items()
    owner.call("DELETE", f"items/{find_item(owner, folder, title)}/")
    empty_trash(owner)
    imported(owner, folder, second_entry)
    usurper = f"@misc{{{key}, title = {{Another}}}}"
    preview = imported(owner, folder, usurper, preview=True)
    assert "belongs to another work" in owner.list(f"imports/{preview['id']}/lines/")[0]["reason"]
    job = imported(owner, folder, usurper)
    assert f"{key}-3" in owner.list(f"imports/{job['id']}/lines/")[0]["reason"]
    item = find_item(owner, folder, "Another")
    taken = {"csl": get_description(owner, item) | {"citation-key": key.lower()}}
    assert owner.status("PUT", f"items/{item}/description/", taken) == 400
    assert key not in get_link_titles(owner, folder)
    imported(owner, folder, first_entry)
    assert get_link_titles(owner, folder)[key] == title


def test_the_file_and_the_link_agree_on_repeated_keys(owner):
    text = "".join(
        f"@misc{{{k}, title={{{t}}}}}" for k, t in zip("k K k-2".split(), "ABC", strict=True)
    )
    imported(owner, folder := owner.folder("Sea"), text)
    expected = {"k": "A", "K-3": "B", "k-2": "C"}
    assert get_link_titles(owner, folder) == expected
    for to in FORMATS:
        assert get_titles_by_key(exported(owner, folder, to)) == expected


def test_a_changed_key_leaves_the_exported_one_in_bibtex(owner):
    item = type_eels(owner, folder := owner.folder("Sea"), 2020)
    correct_item(owner, item, citation_key="first")
    assert list(get_link_titles(owner, folder)) == ["first"]
    correct_item(owner, item, citation_key="second")
    assert list(get_link_titles(owner, folder)) == ["second", "first"]
    assert list(get_titles_by_key(exported(owner, folder, "ris"))) == ["second"]
    invalid = {"csl": get_description(owner, item) | {"citation-key": "a b"}}
    assert owner.status("PUT", f"items/{item}/description/", invalid) == 400


def test_a_files_key_replaces_a_generated_one_that_was_never_exported(owner):
    folder = owner.folder("Sea", stock(harvested(KELP)))
    imported(owner, folder, LIBRARY)
    assert set(get_link_titles(owner, folder)) == {"naxos20", "kelp", "editorial"}


def test_a_work_brought_into_two_folders_of_a_tree_has_one_reference(owner):
    top = owner.folder("Sea")
    first, second, third = (owner.folder(name, parent=top) for name in "ABC")
    typed = type_eels(owner, first, 2020)
    type_eels(owner, second, 2020, volume="4")
    ris = f"TY  - JOUR\nAU  - Tesk, R.\nTI  - {EELS}.\nPY  - 2020\nDO  - 10.1000/eel\nER  -\n"
    imported(owner, third, ris)
    description = assert_interfaces_agree(owner, top, typed)
    assert (description["volume"], description["DOI"]) == ("4", "10.1000/eel")
    assert get_link_titles(owner, top) == {"Tesk2020Eel": EELS}


def test_a_contributor_cannot_change_a_description_that_others_use(owner, stranger, project):
    owner.invites(project, stranger, role="contributor")
    imported(owner, project, LIBRARY)
    own_folder = stranger.folder("Own", parent=project)
    imported(stranger, own_folder, LIBRARY.replace("Symbionts adapt", "Rewritten"))
    item = find_item(stranger, own_folder, REEFS)
    assert get_description(stranger, item)["abstract"] == "Symbionts adapt."
    assert stranger.status("PUT", f"items/{item}/description/", {"csl": {"title": "Mine"}}) == 403


def test_the_link_has_bibliographic_fields_and_no_private_ones(owner):
    fields = "note = {Second printing}, howpublished = {Online}, eprint = {2101.00001}"
    private_fields = "annote = {quillwort}, file = {/home/quillwort.pdf}, comment = {quillwort}"
    entries = "".join(
        f"@{kind}{{{kind}, title = {{On {kind}}}, author = {{Ios, A. and others}}, year = 2001,"
        f" {fields}, {private_fields}}}\n"
        for kind in ("manual", "inbook", "proceedings")
    )
    imported(owner, folder := owner.folder("Sea"), entries)
    text = get_link_text(owner, folder)
    for expected in "and others", *fields.split(", "):
        assert text.count(expected) == 3
    assert all(f"@{kind}{{{kind}," in text for kind in ("manual", "inbook", "proceedings"))
    assert "quillwort" not in text


def test_private_fields_of_a_restricted_folder_do_not_reach_the_shared_reference(
    owner, teammate, project
):
    restricted = owner.folder("Restricted", parent=project)
    owner.call("PUT", f"folders/{restricted}/restriction/", {"admitted": []})
    imported(owner, restricted, LIBRARY)
    entry = f"@article{{mine, title={{{REEFS}}}, author={{Naxos, A. and Paros, B.}}, year=2020}}"
    preview = imported(teammate, project, entry, preview=True)
    [line] = teammate.list(f"imports/{preview['id']}/lines/")
    assert (line["outcome"], line["record"]) == ("imported", None)
    imported(teammate, project, entry)
    text = exported(teammate, project, "bibtex", subfolders=True)
    assert not any(private in text for private in ("secret.pdf", "B12", "section three", "Coral"))


def test_a_selection_exports_exactly_the_selected_items(owner):
    entries = "".join(f"@misc{{k{n}, title = {{Title {n}}}}}" for n in range(130))
    imported(owner, folder := owner.folder("Sea"), entries)
    type_eels(owner, sub := owner.folder("Sub", parent=folder), 2020)
    ids = sorted(Item.objects.filter(folder=folder).values_list("pk", flat=True))

    def export_selection(**selection):
        return owner.page.post(f"/folders/{folder}/bibliography/", {"format": "ris", **selection})

    def count_entries(**selection):
        return export_selection(**selection).getvalue().count(b"TY  - ")

    assert count_entries(all_items=f"{ids[0]}-{ids[119]}") == 120
    assert count_entries(items=ids[:2], folders=sub) == 3
    assert export_selection().status_code == 400
    assert export_selection(items=owner.link(folder)).status_code == 400


def test_a_merged_description_outlasts_the_purge_and_a_copy_adds_no_second_item(owner):
    stock(harvested(KELP.upper()))
    imported(owner, folder := owner.folder("Sea"), LIBRARY)
    kelp, eels = find_item(owner, folder, KELP), type_eels(owner, folder, 2020)
    transfer_items(owner, "copy", sub := owner.folder("Sub", parent=folder), items=[kelp])
    route = f"folders/{folder}/duplicates/"
    decision = {"pairs": [{"keeper": eels, "double": kelp}], "merge": True}
    [merge] = owner.call("POST", route, decision)["results"]
    transfer_items(owner, "copy", sub, items=[eels])
    assert owner.titles(sub) == [EELS]
    purging.delete_unused_records.function()
    owner.call("DELETE", f"{route}{merge['id']}/")
    assert owner.titles(sub) == [KELP]


def test_a_copy_into_another_tree_shows_that_trees_description_at_once(owner, project):
    original = type_eels(owner, owner.folder("Sea"), 2020)
    transfer_items(owner, "copy", project, items=[original])
    correct_item(owner, find_item(owner, project, EELS), title="Eels")
    transfer_items(owner, "copy", sub := owner.folder("Sub", parent=project), items=[original])
    assert owner.titles(sub) == ["Eels"]
