import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from folders.models import Item
from folders.selection import IdRanges, format_id_ranges
from tests.support.portal import stock, work


def get_all_items_value(person, folder, **query):
    return re.search(
        r'name="all_items" value="(.*?)"', person.sees(f"/folders/{folder}/", **query)
    )[1]


def submit_selection(person, folder, **form):
    return person.submits(f"/folders/{folder}/selection/", back=f"/folders/{folder}/", **form)


@given(st.sets(st.integers(1, 60)), st.sets(st.integers(1, 60)))
def test_id_ranges_hold_the_union_of_their_fields(first_ids, second_ids):
    ranges = IdRanges([format_id_ranges(first_ids), format_id_ranges(second_ids)])
    assert {pk for pk in range(62) if pk in ranges} == first_ids | second_ids
    assert ranges.count_ids() == len(first_ids | second_ids)


def test_select_all_covers_every_page_but_no_later_arrival(owner):
    source, target = owner.folder("Source"), owner.folder("Target")
    older_item = owner.link(target, "Moved in")
    Item.objects.bulk_create(
        Item(folder_id=source, kind="link", title="Link", url="https://example.org/")
        for _ in range(226)
    )
    all_items = get_all_items_value(owner, source)
    owner.link(source, "Added")
    owner.call("POST", f"folders/{source}/move-here/", {"items": [older_item]})
    submit_selection(owner, source, action="move", to=target, all_items=all_items)
    work()
    assert "Moved 226 items to “Target”." in owner.sees(f"/folders/{source}/")
    assert owner.titles(source) == ["Added", "Moved in"]


def test_a_filtered_selection_has_only_matching_items(owner):
    folder = owner.folder("Source")
    subfolder = owner.folder("Child", parent=folder)
    tagged_ids = [owner.link(folder, "Tagged") for _ in range(3)]
    owner.link(folder, "Untagged")
    assert "Tagged 3 items with “old”." in submit_selection(
        owner, folder, action="tag", items=tagged_ids, tags="Old"
    )
    assert len(owner.titles(folder, q="old")) == 3
    assert 'name="folders"' not in owner.sees(f"/folders/{folder}/", tag="old")
    all_items = get_all_items_value(owner, folder, tag="old")
    owner.call("DELETE", f"items/{tagged_ids[0]}/")
    page = submit_selection(owner, folder, action="delete", all_items=all_items)
    assert "Deleted 2 items." in page
    assert "Selected, but no longer in this folder: 1." in page
    assert (owner.titles(folder), owner.status("GET", f"folders/{subfolder}/")) == (
        ["Untagged"],
        200,
    )


@pytest.mark.parametrize(
    "form", [{"items": "5-1"}, {"items": "x"}, {"items": "999-9999"}, {"folders": "1-999999999999"}]
)
def test_an_invalid_or_stale_selection_is_refused(owner, form):
    owner.link(folder := owner.folder("Source"))
    response = owner.page.post(f"/folders/{folder}/selection/", {"action": "delete", **form})
    assert (response.status_code, owner.titles(folder)) == (400, ["A link"])


def test_a_repeated_action_says_that_nothing_changed(owner):
    [record] = stock("Tides")
    source, target = owner.folder("Source"), owner.folder("Target")
    item = owner.file(source, record)
    for form, expected in (
        ({"action": "copy", "to": target}, "Copied “Tides” to “Target”."),
        ({"action": "tag", "tags": "sea"}, "Tagged “Tides” with “sea”."),
        ({"action": "read"}, "Marked “Tides” as read."),
        ({"action": "unread"}, "Marked “Tides” as unread."),
    ):
        assert expected in submit_selection(owner, source, items=item, **form)
        assert "Nothing was changed. Already" in submit_selection(owner, source, items=item, **form)
    page = owner.submits(f"/records/{record}/file/", folder=source, back=f"/folders/{source}/")
    assert "“Tides” is already in “Source”." in page


def test_copying_records_into_their_own_folder_is_refused(owner):
    folder = owner.folder("Source")
    item = owner.file(folder, stock("Tides")[0])
    response = owner.attempt("POST", f"folders/{folder}/copy-here/", {"items": [item]})
    assert (response.status_code, "Nothing was copied" in response.text) == (400, True)
