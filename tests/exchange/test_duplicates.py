import itertools
import json

import pytest
from django.db import connection

from catalog import duplicates, match_keys, store
from catalog.models import Archive, Pair
from harvest.dublin_core import describe
from tests.support.bibliographies import KELP, LIBRARY, REEFS, exported, harvested, imported
from tests.support.people import Person
from tests.support.portal import command, stock, work

PREPRINT = harvested(
    KELP, date="2017", type="preprint", identifier="https://arxiv.org/abs/1701.00001"
)


def test_a_work_from_two_archives_shows_once_with_its_sources(owner):
    [first] = stock(harvested(KELP), archive="One")
    [second] = stock(harvested(f"{KELP}.", "Emil Syros", description="Urchins."), archive="Two")
    folder = owner.folder("Sea", [second])
    work()
    two = Archive.objects.get(name="Two")
    for query in {"q": "kelp"}, {"q": "urchins"}, {"archive": two.pk}:
        [found] = owner.list("records/", **query)
        assert (found["id"], [copy["archive"] for copy in found["copies"]]) == (first, ["Two"])
    assert "Remove from Sea" in owner.sees("/search/", q="kelp")
    owner.file(folder, first)
    assert owner.titles(folder, q="urchins") == [f"{KELP}."]
    assert len(json.loads(command("export", "--to", "csl-json"))) == 2
    command("archive", "remove", "One", "--yes")
    assert [found["id"] for found in owner.list("records/", q="kelp")] == [second]


def test_a_doi_alone_joins_nothing_and_a_record_that_is_corrected_leaves_its_work(owner):
    doi = {"identifier": "doi:10.1000/supplement"}
    stock(harvested(KELP, **doi), harvested(REEFS, "Naxos, Ada", **doi), archive="One")
    stock(harvested(KELP), archive="Two")
    work()
    assert len(owner.finds("")) == 2
    two = Archive.objects.get(name="Two")
    store.apply(
        two, {"oai:stock:0": describe("oai:stock:0", [], {"title": [("Medieval coins", "")]})}
    )
    work()
    assert sorted(owner.finds("")) == [KELP, "Medieval coins", REEFS]


def test_a_preprint_waits_for_an_admin_whose_decisions_hold_and_can_be_undone(admin, owner):
    preprint, article = stock(PREPRINT, harvested(KELP, type="article"))
    items = [
        owner.file(folder := owner.folder(name), pk)
        for name, pk in (("A", preprint), ("B", article))
    ]
    owner.call("PUT", f"items/{items[1]}/rating/", {"value": 5})
    work()
    [pair] = admin.list("duplicates/")

    def hits_after(state):
        admin.submits("/admin/duplicates/", pairs=pair["id"], state=state)
        work()
        return len(owner.finds("kelp"))

    assert [hits_after(state) for state in ("merged", "doubtful", "apart")] == [1, 2, 2]
    assert admin.list("duplicates/") == []
    assert owner.list(f"folders/{folder}/items/")[0]["rating"] == 5


def test_an_admin_parts_what_was_joined_and_a_third_copy_does_not_join_them_again(admin):
    _, second = stock(harvested(KELP), harvested(KELP))
    work()
    admin.submits(f"/records/{second}/separate/")
    stock(harvested(KELP), archive="Third")
    work()
    assert len(admin.finds("kelp")) == 2


def test_copies_that_people_imported_count_as_one_for_co_filing_and_stay_private(owner):
    [coins] = stock("Medieval coins")
    for name in "ann", "bob":
        other = Person(name, discoverable=True)
        own = (
            LIBRARY.replace("Symbionts adapt", "Quillwort quillwort")
            + "@misc{x, title={My secret draft}}"
        )
        imported(other, other.folder("Theirs", [coins]), own)
    imported(owner, folder := owner.folder("Own"), LIBRARY)
    [found] = owner.recommended(folder)
    assert (found["id"], found["reason"]) == (coins, "Filed in 2 related folders.")
    assert "uillwort" not in str(owner.call("GET", f"folders/{folder}/profile/"))


def test_a_work_that_is_harvested_later_is_known_to_the_folder_that_imported_it(owner):
    imported(owner, folder := owner.folder("Own"), LIBRARY)
    stock(harvested(KELP), "Northern kelp forests and grazing")
    work()
    command("recommend", "refresh")
    assert [each["title"] for each in owner.recommended(folder)] == [
        "Northern kelp forests and grazing"
    ]
    assert "Remove from Own" in owner.sees("/search/", q="recovery")


def test_a_merge_in_a_folder_keeps_all_ratings_and_annotations_and_can_be_undone(
    owner, teammate, project
):
    keeper = owner.file(project, stock(PREPRINT)[0])
    imported(teammate, project, LIBRARY)
    [pair] = owner.list(f"folders/{project}/duplicates/")
    for person, item, value in (owner, keeper, 2), (teammate, pair["double"], 4):
        person.call("PUT", f"items/{item}/rating/", {"value": value})
        person.annotate(item, f"Worth {value}")

    def state():
        found = owner.list(f"folders/{project}/items/", q="kelp", sort="oldest")
        return [(item["rating"], item["annotation_count"]) for item in found]

    route = f"folders/{project}/duplicates/"
    [merge] = owner.call("POST", route, {"pairs": [pair], "merge": True})["results"]
    assert state() == [(3, 2)]
    assert "{kelp," in exported(owner, project, "bibtex")
    owner.call("DELETE", f"{route}{merge['id']}/")
    assert state() == [(2, 1), (4, 1)]
    owner.submits(f"/{route}", pairs=f"{keeper}-{pair['double']}", state="apart")
    assert owner.list(route) == []


def test_a_chain_of_merges_is_undone_in_the_order_of_the_answer(owner):
    folder = owner.folder("Sea")
    a, b, c = (owner.file(folder, pk) for pk in stock("One", "Two", "Three"))
    owner.annotate(c, "Mine")
    route, pairs = (
        f"folders/{folder}/duplicates/",
        [{"keeper": b, "double": c}, {"keeper": a, "double": b}],
    )
    last, first = owner.call("POST", route, {"pairs": pairs, "merge": True})["results"]
    assert owner.status("DELETE", f"{route}{first['id']}/") == 400
    for merge in last, first:
        owner.call("DELETE", f"{route}{merge['id']}/")
    assert [item["annotation_count"] for item in owner.list(f"folders/{folder}/items/")] == [
        1,
        0,
        0,
    ]


@pytest.mark.parametrize("cut_in", ["add", "settle"])
def test_joining_that_is_cut_short_goes_on_and_misses_nothing(owner, monkeypatch, cut_in):
    for module, name, size in (
        (match_keys, "ROUND", 6),
        (match_keys, "AT_ONCE", 3),
        (duplicates, "BATCH", 2),
    ):
        monkeypatch.setattr(module, name, size)
    works = [
        harvested(f"{KELP} {name}", f"{name}, Ada") for name in "Ios Kea Milos Paros Tinos".split()
    ]
    stock(*works, archive="One")
    stock(*works, archive="Two")
    step, calls = getattr(match_keys, cut_in), itertools.count()

    def dying(*arguments):
        step(*arguments)
        if next(calls) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(match_keys, cut_in, dying)
    with pytest.raises(KeyboardInterrupt):
        duplicates.catch_up()
    work()
    assert [len(found["copies"]) for found in owner.list("records/", q="kelp")] == [1] * 5


def test_a_folders_duplicates_show_before_and_after_the_catalogue_is_matched(owner):
    folder = owner.folder("Sea", stock(PREPRINT, harvested(REEFS), harvested(KELP, type="article")))
    [before] = owner.list(f"folders/{folder}/duplicates/")
    work()
    assert owner.list(f"folders/{folder}/duplicates/") == [before]


@pytest.fixture
def sqlite_steps(db):
    """Counts the thousands of instructions that a call takes, whatever the machine's speed."""

    def count(call):
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 1000)
        call()
        connection.connection.set_progress_handler(None, 0)
        return len(steps)

    return count


def test_pairing_and_parting_take_the_database_steps_in_proportion(sqlite_steps):
    def steps(works, name):
        archive = store.create_archive(name)
        for are_paired in True, False:
            described = {}
            for n in range(2 * works):
                work = f"{name}{n // 2}" if are_paired else f"other{name}{n}"
                sent = {
                    "title": " ".join(word + work for word in KELP.split()),
                    "creator": "Syros, Emil",
                    "date": ("2017", "2018")[n % 2],
                    "type": ("preprint", "article")[n % 2],
                }
                described[str(n)] = describe(str(n), [], {k: [(v, "")] for k, v in sent.items()})
            store.apply(archive, described)
            yield sqlite_steps(duplicates.catch_up)
            assert Pair.objects.count() == (works if are_paired else 0)

    for few, many in zip([*steps(25, "few")], [*steps(200, "many")], strict=True):
        assert many < 8 * 2 * few
