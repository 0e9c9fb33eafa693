import pytest

from catalog import store
from catalog.models import Archive
from harvest.dublin_core import describe
from recommend.engine import records
from search import index
from tests.support.mailbox import text_of
from tests.support.people import Person
from tests.support.portal import command, stock, work


def names(person, folder, kind):
    return [found["name"] for found in person.recommended(folder, kind=kind)]


@pytest.fixture
def folder(owner, teammate, stranger, shelf):
    """The owner's, on reefs. The teammate reads on reefs too, and the stranger on volcanoes."""
    for person, topic in (teammate, "reef"), (stranger, "volcano"):
        person.call("PATCH", "me/", {"discoverable": True})
        person.folder("Confidential", shelf[topic][3:7], parent=person.folder("Above"))
        person.folder(f"{topic} club", shelf[topic][6:], kind="community", open=True)
    Person("shy").folder("Hidden", shelf["reef"][:3])
    own = owner.folder("Reading", shelf["reef"][:3])
    command("recommend", "refresh")
    return own


@pytest.mark.parametrize("method", ["default", "paper-1", "paper-2", "paper-3", "paper-4"])
def test_every_method_leads_with_the_right_choice_of_each_kind(owner, admin, folder, method):
    admin.call(
        "PATCH", "recommender/", {"user_method": method, "record_method": method.partition("-")[0]}
    )
    command("recommend", "refresh")
    found = [names(owner, folder, kind) for kind in ("users", "communities", "collections")]
    assert found == [["Teammate"], ["reef club"], ["Reef"]]
    assert {record["title"].split()[0] for record in owner.recommended(folder)} == {"reef"}
    for kind in "records", "users", "communities", "collections":
        page = owner.sees(f"/folders/{folder}/recommendations/", kind=kind)
        assert ("Not interested" in page, "Confidential" in page) == (True, False)


def test_one_word_in_common_makes_nobody_related(owner, stranger, shelf):
    stranger.call("PATCH", "me/", {"discoverable": True})
    [theirs, ours] = stock("magma caldera eruption overview", "coral lagoon atoll overview")
    stranger.folder("Volcanoes", [*shelf["volcano"][:4], theirs], kind="community", open=True)
    own = owner.folder("Reefs", [*shelf["reef"][:4], ours])
    command("recommend", "refresh")
    assert names(owner, own, "users") + names(owner, own, "communities") == []


def test_what_is_joined_hidden_or_dismissed_goes_at_once(owner, teammate, folder):
    [club], [collection] = (
        owner.recommended(folder, kind=k) for k in ("communities", "collections")
    )
    assert collection["reason"].startswith("Holds 3 of this folder's records and 7 of")
    owner.call("POST", f"folders/{club['id']}/join/")
    teammate.call("PATCH", "me/", {"discoverable": False})
    owner.call(
        "POST", f"folders/{folder}/dismissals/", {"kind": "collections", "id": collection["id"]}
    )
    assert [names(owner, folder, kind) for kind in ("users", "communities", "collections")] == [
        []
    ] * 3


def test_a_person_goes_at_once_with_the_community_that_they_left(owner, teammate, stranger, shelf):
    club = teammate.folder("Club", shelf["reef"][3:], kind="community", open=True)
    stranger.call("PATCH", "me/", {"discoverable": True})
    stranger.call("POST", f"folders/{club}/join/")
    own = owner.folder("Reading", shelf["reef"][:3])
    command("recommend", "refresh")
    assert names(owner, own, "users") == ["Stranger"]
    stranger.call("POST", f"folders/{club}/leave/")
    assert names(owner, own, "users") == []


def test_a_work_does_not_return_from_another_archive(owner):
    works = {"title": "coral one", "identifier": "doi:10.1000/1"}, "coral two", "coral three"
    filed, dismissed, _ = stock(*works)
    folder = owner.folder("Reading", [filed])
    owner.call("POST", f"folders/{folder}/dismissals/", {"id": dismissed})
    stock({**works[0], "title": "coral one, revised"}, "Coral Two", works[2], archive="Mirror")
    command("recommend", "refresh")
    assert [found["title"] for found in owner.recommended(folder)] == ["coral three"]
    assert news(owner, folder) == ["coral three"]


def test_disliked_records_do_not_speak_for_their_collection(owner, shelf):
    folder = owner.folder("Reading", shelf["volcano"][:1])
    for record in shelf["reef"][:3]:
        owner.call("PUT", f"items/{owner.file(folder, record)}/rating/", {"value": 1})
    command("recommend", "refresh")
    assert names(owner, folder, "collections")[0] == "Volcano"


def test_a_closed_community_counts_only_while_its_manager_wants(owner, teammate, folder, shelf):
    closed = teammate.folder("Closed club", shelf["reef"][:5], kind="community")
    for shapes in False, True:
        teammate.call(
            "PATCH", f"folders/{closed}/access/", {"listed": True, "shapes_recommendations": shapes}
        )
        command("recommend", "refresh")
        assert ("Closed club" in names(owner, folder, "communities")) == shapes
    teammate.call("PATCH", f"folders/{closed}/access/", {"shapes_recommendations": False})
    assert "Closed club" not in names(owner, folder, "communities")


def test_a_users_collection_is_recommended_only_while_it_is_shared(owner, stranger, folder):
    made = stranger.call(
        "POST", "collections/", {"name": "Corals", "filter": "coral", "is_shared": True}
    )
    command("recommend", "refresh")
    assert "Corals" in names(owner, folder, "collections")
    stranger.call("PATCH", f"collections/{made['id']}/", {"is_shared": False})
    assert "Corals" not in names(owner, folder, "collections")


def test_addresses_stay_hidden_until_a_request_is_accepted(owner, teammate, folder, smtp):
    asked = owner.call("POST", "contacts/", {"user": teammate.id, "message": "Same reefs"})
    work()
    assert owner.email not in text_of(*smtp.to(teammate.email)) + teammate.sees("/")
    assert teammate.email not in str(asked) + owner.sees(f"/people/{teammate.id}/")
    assert owner.status("PUT", f"contacts/{asked['id']}/", {"accept": True}) == 404
    teammate.submits(f"/contacts/{asked['id']}/", accept="yes")
    work()
    assert teammate.email in text_of(*smtp.to(owner.email))
    assert teammate.email in owner.sees(f"/people/{teammate.id}/")


def test_filtered_search_and_similar_records(owner, shelf):
    reef, volcano = stock("zero coral cover", "zero magma flux")
    for topic, expected in ("reef", [reef, volcano]), ("volcano", [volcano, reef]):
        folder = owner.folder(topic, shelf[topic][:3])
        assert [
            found["id"] for found in owner.list("records/", q="zero", folder=folder)
        ] == expected
    similar = {found["id"] for found in owner.list(f"records/{shelf['manuscript'][0]}/similar/")}
    assert similar == set(shelf["manuscript"][1:])


def news(person, folder, **body):
    return sorted(
        found["title"]
        for found in person.call("POST", f"folders/{folder}/whats-new/", body)["results"]
    )


def test_whats_new_is_per_user_relevant_and_kept(shelf, owner, teammate, project):
    owner.file(project, shelf["reef"][0])
    assert news(owner, project) == []
    stock("coral news", "magma news")
    assert (news(owner, project), news(owner, project)) == (["coral news"], [])
    stock("lagoon news")
    assert news(owner, project) == ["lagoon news"]
    assert news(teammate, project) == ["coral news", "lagoon news"]
    assert len(owner.list(f"folders/{project}/whats-new/")) == 2
    assert "coral news" in owner.sees(f"/folders/{project}/whats-new/", page=2)


def test_whats_new_goes_on_after_a_full_answer(owner, shelf, monkeypatch):
    monkeypatch.setattr("recommend.whats_new.MOST_RECORDS", 4)
    folder = owner.folder("Reading", shelf["reef"][:1])
    stock(*(arrived := [f"coral lagoon {number}" for number in range(10)]))
    answers = [news(owner, folder)]
    assert "Ask again" in owner.sees(f"/folders/{folder}/whats-new/")
    answers += [news(owner, folder) for _ in range(3)]
    assert [len(answer) for answer in answers] == [4, 4, 2, 0]
    assert sorted(title for answer in answers for title in answer) == arrived


def test_whats_new_skips_nothing_for_a_harvest_under_way_or_a_limit(owner, shelf):
    folder = owner.folder("Reading", shelf["reef"][:1])
    stock("coral here", archive="Reef")
    stock("coral there", archive="Volcano")
    unindexed = describe("late", [], {"title": [("coral late", "")]})
    store.apply(Archive.objects.get(name="Volcano"), {"late": unindexed})
    reef = next(c["id"] for c in owner.list("collections/") if c["name"] == "Reef")
    assert news(owner, folder, collections=[reef]) == ["coral here"]
    assert news(owner, folder) == ["coral there"]
    index.catch_up()
    assert news(owner, folder) == ["coral late"]


def test_the_admin_sees_recall_and_what_was_taken_up(owner, admin, folder, shelf, monkeypatch):
    monkeypatch.setattr(records, "FEWEST_FOLDERS", 3)
    monkeypatch.setattr("recommend.tuning.CASES", 16)
    first, second = (found["id"] for found in owner.recommended(folder, limit=2))
    owner.file(folder, first)
    owner.call("POST", f"folders/{folder}/dismissals/", {"id": second})
    admin.submits("/admin/recommender/", measure="yes")
    work()
    state = admin.call("GET", "recommender/")
    assert (state["filed"], state["dismissed"], state["is_fitted"]) == (1, {"records": 1}, True)
    assert state["evaluation"]["records"]["recall"]["default"] == 1
    assert "fitted to this library" in admin.sees("/admin/recommender/")
    command("recommend", "refresh")
    assert owner.recommended(folder)[0]["title"].startswith("reef")
