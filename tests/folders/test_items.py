import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from catalog.models import Record
from folders.models import Annotation, Event, Item, Rating, Tag
from tests.support.portal import stock


def test_everyone_sees_the_median_and_the_count(owner, teammate, stranger, project):
    owner.invites(project, stranger, "contributor")
    item = owner.link(project)
    for person, value in (owner, 1), (teammate, 2), (stranger, 5), (teammate, 4):
        shown = person.call("PUT", f"items/{item}/rating/", {"value": value})
    assert (shown["rating"], shown["rating_count"], shown["my_rating"]) == (4, 3, 4)
    assert owner.call("DELETE", f"items/{item}/rating/")["rating"] == 4.5
    assert "median 4.5 of 2 ratings" in owner.sees(f"/folders/{project}/")
    for value in 0, 6, "x", 2.5:
        assert owner.status("PUT", f"items/{item}/rating/", {"value": value}) == 400


def test_items_are_sorted_filtered_tagged_and_read_by_each_for_themselves(owner, teammate, project):
    records = stock(
        {"title": "beta", "date": "2001", "description": "On tides"},
        {"title": "Alpha", "date": "2020"},
    )
    beta, alpha = (owner.file(project, record) for record in records)
    owner.link(project, "Gamma")
    owner.call("PUT", f"items/{beta}/rating/", {"value": 5})
    owner.submits(
        f"/folders/{project}/selection/", action="tag", items=[alpha, beta], tags="To Read, x"
    )
    owner.call("PATCH", f"items/{beta}/", {"tags": ["x"]})
    owner.call("PUT", f"items/{alpha}/read/")
    assert owner.titles(project, sort="title") == ["Alpha", "beta", "Gamma"]
    assert owner.titles(project, sort="year") == ["Alpha", "beta", "Gamma"]
    assert owner.titles(project, sort="rating")[0] == "beta"
    assert owner.titles(project, tag="to read") == owner.titles(project, read=True) == ["Alpha"]
    assert owner.titles(project, q="tide") == ["beta"]
    assert owner.titles(project, q="NOT tide") == ["Gamma", "Alpha"]
    assert owner.titles(project, kind="link") == owner.titles(project, q="gam*") == ["Gamma"]
    assert teammate.titles(project, read=True) == []
    assert "Gamma" not in owner.sees(f"/folders/{project}/", tag="x", sort="nonsense")


def test_links_and_saved_queries(owner):
    folder = owner.folder("Things")
    owner.submits(f"/folders/{folder}/add/link/", url="example.org/a")
    owner.submits("/search/save/", folder=folder, query="tides & moons")
    page = owner.sees(f"/folders/{folder}/")
    assert 'href="https://example.org/a"' in page
    assert "/search/?q=tides+%26+moons" in page
    for bad in (
        {"url": "javascript:alert(1)"},
        {"query": "(" * 30},
        {},
        {"url": "a.org", "query": "b"},
    ):
        assert owner.status("POST", f"folders/{folder}/items/", bad) == 400


def test_a_contributor_changes_only_their_own(owner, stranger, project):
    owner.invites(project, stranger, "contributor")
    own = stranger.folder("Mine", parent=project)
    stranger.call("DELETE", f"items/{stranger.link(own)}/")
    theirs = owner.link(own)
    assert stranger.status("DELETE", f"items/{theirs}/") == 403
    assert stranger.status("DELETE", f"folders/{own}/") == 403
    owner.call("DELETE", f"items/{theirs}/")
    stranger.call("DELETE", f"folders/{own}/")


def test_annotations_are_markdown_and_never_markup(owner, teammate, project):
    item = owner.link(project)
    owner.annotate(
        item, "**Bold** <script>x</script> [a](javascript:x) ![i](https://example.org/i)"
    )
    page = teammate.sees(f"/items/{item}/")
    assert "<strong>Bold</strong> &lt;script&gt;" in page
    assert 'href="javascript' not in page
    assert 'src="https://example.org' not in page


def test_two_people_editing_one_text_both_get_to_see_both_versions(owner, teammate, project):
    folder = owner.folder("Notes", parent=project, description="Old")
    owner.call("PATCH", f"folders/{folder}/", {"description": "Owner's", "version": 1})
    late = teammate.attempt("PATCH", f"folders/{folder}/", {"description": "Mine", "version": 1})
    assert late.status_code == 409
    assert [late.json()[key] for key in ("yours", "theirs", "version")] == [
        {"description": "Mine"},
        {"description": "Owner's"},
        2,
    ]
    assert teammate.status("PATCH", f"folders/{folder}/", {"description": "Blind"}) == 409

    annotation = owner.annotate(owner.link(folder), "First")
    owner.submits(f"/annotations/{annotation}/edit/", text="One tab", version=1)
    page = owner.page.post(
        f"/annotations/{annotation}/edit/", {"text": "Other tab", "version": 1}
    ).text
    assert all(part in page for part in (">One tab<", ">Other tab<", 'name="version" value="2"'))
    assert "Both" in owner.submits(f"/annotations/{annotation}/edit/", text="Both", version=2)


@pytest.mark.parametrize(
    "path", ["/folders/{}/", "/folders/{}/history/", "/api/v1/folders/{}/items/"]
)
def test_the_number_of_queries_is_the_same_for_10_and_10_000_items(owner, teammate, project, path):
    [first] = stock("Tides")
    template = Record.objects.values().get(pk=first) | {"id": None}
    counts = []
    for size in 10, 10_000:
        folder = owner.folder(str(size), parent=project)
        records = Record.objects.bulk_create(
            Record(**template | {"identifier": f"{size}-{number}"}) for number in range(size)
        )
        items = Item.objects.bulk_create(Item(folder_id=folder, record=r) for r in records)[-100:]
        Tag.objects.bulk_create(Tag(item=item, name="tag") for item in items)
        Rating.objects.bulk_create(Rating(item=item, user=owner.user, value=3) for item in items)
        Annotation.objects.bulk_create(Annotation(item=item, text="Text") for item in items)
        Event.objects.bulk_create(
            Event(folder_id=folder, item=item, actor=owner.user, verb="created") for item in items
        )
        teammate.sees(path.format(folder))
        with CaptureQueriesContext(connection) as queries:
            teammate.sees(path.format(folder))
        counts.append(len(queries))
    assert counts[0] == counts[1] < 30


def test_a_stale_form_does_not_drop_someone_elses_tag(owner, teammate, project):
    item = owner.link(project)
    owner.call("PATCH", f"items/{item}/", {"tags": ["kept"]})
    stale = {"title": "New", "url": "https://example.org/", "tag_list": "", "version": 1}
    response = teammate.page.post(f"/items/{item}/", stale)
    assert (response.status_code, ">kept<" in response.text, ">New<" in response.text) == (
        409,
        True,
        True,
    )


def test_a_contributor_cannot_remove_what_others_annotated(owner, stranger, project):
    owner.invites(project, stranger, "contributor")
    owner.annotate(item := stranger.link(project), "Mine")
    assert stranger.status("DELETE", f"items/{item}/") == 403
