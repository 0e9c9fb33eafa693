"""An incomplete or damaged index never gives a partial answer, and is rebuilt."""

import json
import shutil

import pytest

from catalog import store
from catalog.models import Record
from exchange import alerts
from folders import items
from search import changes, index
from search.errors import IndexRebuilding
from search.searching import Search
from tests.support.portal import stock, work

ONLY_EMBEDDED = True
RECORD_COUNT = 60


@pytest.fixture(autouse=True)
def record_ids(db):
    return stock(*(f"Tide table w{number}" for number in range(RECORD_COUNT)))


def zero_middle(path):
    size = path.stat().st_size
    with path.open("r+b") as file:
        file.seek(size // 8)
        file.write(bytes(size // 2))


def find_largest_file(directory, pattern):
    return max(directory.glob(pattern), key=lambda path: path.stat().st_size)


def count_matches(person):
    return person.call("GET", "records/", q="tide")["count"]


@pytest.mark.parametrize(
    "pattern", ["*.idx", "*.pos", "*.term", "*.fast", "*.fieldnorm", "*.del", "meta.json", ".man*"]
)
@pytest.mark.parametrize("damage", [zero_middle, lambda path: path.unlink()])
def test_damaged_file_is_reported_and_repaired(settings, record_ids, pattern, damage):
    store.touch({record_ids[0]})
    index.catch_up()
    assert not index.repair_index()
    path = find_largest_file(settings.INDEX_DIR, pattern)
    damage(path)
    assert index.find_damaged_files() == [path.name]
    assert index.repair_index()
    assert index.find_damaged_files() == []
    assert Search("tide").run(1).count == RECORD_COUNT


@pytest.mark.parametrize("pattern", ["*.idx", "*.term", "*.fast", "meta.json", "position.json"])
def test_search_that_fails_on_damage_starts_a_rebuild(owner, settings, pattern):
    zero_middle(find_largest_file(settings.INDEX_DIR, pattern))
    # Some damage makes no query fail. The scheduler's checksums find that.
    assert owner.status("GET", "records/", q="tide", facets=True) in (200, 503)
    work()
    assert index.find_damaged_files() == []
    assert count_matches(owner) == RECORD_COUNT


def test_failed_query_invalidates_the_index(owner, settings):
    find_largest_file(settings.INDEX_DIR, "*.term").write_bytes(bytes(100))
    response = owner.attempt("GET", "records/", q="tide")
    assert response.status_code == 503
    assert "being rebuilt" in response.json()["detail"]
    assert index.get_rebuild_progress() == 0


def test_command_and_writer_recover_without_a_worker(settings):
    zero_middle(find_largest_file(settings.INDEX_DIR, "*.idx"))
    assert index.run_when_searchable(lambda: Search("tide").run(1)).count == RECORD_COUNT
    zero_middle(settings.INDEX_DIR / "meta.json")
    stock("Another tide")
    assert Search("tide").run(1).count == RECORD_COUNT + 1


def interrupt_rebuild(directory, monkeypatch):
    """Leave the index as readers see it after the first commit of a rebuild."""
    shutil.rmtree(directory)
    with monkeypatch.context() as patch, index.Follower() as follower:
        patch.setattr(changes, "MAX_BATCH_RECORDS", RECORD_COUNT // 2)
        feed = follower._feed
        patch.setattr(follower, "_feed", lambda: feed() and False)
        follower.follow()
    assert 0 < index.get_rebuild_progress() <= 50


def set_old_layout(directory, monkeypatch):
    path = directory / "position.json"
    position = json.loads(path.read_text()) | {"layout": "1"}
    del position["rebuild_target"]
    path.write_text(json.dumps(position))


@pytest.mark.parametrize("start_rebuild", [interrupt_rebuild, set_old_layout])
def test_nothing_is_answered_or_lost_during_a_rebuild(
    owner, settings, monkeypatch, record_ids, start_rebuild
):
    folder_id = owner.folder("Tides", record_ids[:3])
    saved_search = items.save_query(owner.user, folder_id, "tide")
    alerts.choose(owner.user, saved_search.pk, in_report=True, feed=False)
    work()
    [new_id] = stock("Tide table of the new harbour")
    start_rebuild(settings.INDEX_DIR, monkeypatch)

    responses = [
        owner.attempt("GET", "records/", q="tide"),
        owner.attempt("GET", "records/export/", q="tide", to="ris"),
        owner.attempt("GET", "browse/"),
        owner.attempt("GET", "search/", q="tide"),
        owner.attempt("POST", f"folders/{folder_id}/whats-new/"),
        owner.page.get("/search/", {"q": "tide"}),
        owner.page.get("/search/facets/", {"q": "tide"}),
    ]
    for response in responses:
        assert response.status_code == 503
        assert "being rebuilt" in response.text
    with pytest.raises(IndexRebuilding):
        alerts.new_matches(owner.user)
    assert "Tide table" in owner.sees(f"/folders/{folder_id}/")
    assert "Tide table" in owner.sees(f"/records/{new_id}/")
    assert owner.sees("/")

    work()
    assert count_matches(owner) == RECORD_COUNT + 1
    [group] = alerts.new_matches(owner.user).groups
    assert len(group.lines) == 1
    new_records = owner.call("POST", f"folders/{folder_id}/whats-new/")["results"]
    assert [record["id"] for record in new_records] == [new_id]


def test_batches_are_bounded_by_size(monkeypatch):
    after = store.latest_change()
    monkeypatch.setattr(changes, "MAX_BATCH_CHARACTERS", 20_000)
    monkeypatch.setattr(changes, "MAX_ANALYSIS_CHARACTERS", 10_000)
    creators = [f"Collaborator{number}, Ada" for number in range(300)]
    stock(*({"title": f"Boson {number}", "creator": creators} for number in range(10)))
    batch = changes.Batch(after)
    assert (len(batch), batch.is_full) == (3, True)
    assert Search("author:collaborator299").run(1).count == 10
    assert index.compare() == (Record.objects.count(), set())
