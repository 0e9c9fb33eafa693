import os
from datetime import timedelta

import pytest
from django.utils import timezone

from core.models import Counter
from folders.models import Folder
from recommend import tasks
from recommend.models import Recommendations
from tests.activity.test_reports import reports
from tests.support.mailbox import text_of
from tests.support.portal import command, stock, work


def ids(person, folder):
    return {found["id"] for found in person.recommended(folder)}


def test_filing_and_removing_records_changes_the_recommendations(owner, shelf):
    folder = owner.folder("Reading")
    item = owner.file(folder, shelf["volcano"][0])
    work()
    assert ids(owner, folder) == set(shelf["volcano"][1:])
    reason = owner.recommended(folder)[0]["reason"]
    assert reason.startswith("Close to “volcano magma caldera eruption”. Shared terms: ")
    assert reason in owner.sees(f"/folders/{folder}/recommendations/").replace("&#x27;", "'")

    owner.file(folder, shelf["volcano"][1])
    assert shelf["volcano"][1] not in ids(owner, folder)  # At once, before any worker has run.
    for held in owner.list(f"folders/{folder}/items/"):
        owner.call("DELETE", f"items/{held['id']}/")
    owner.file(folder, shelf["reef"][0])
    assert owner.status("GET", f"items/{item}/") == 404
    work()
    assert ids(owner, folder) == set(shelf["reef"][1:])


def test_other_folders_count_only_while_their_owner_is_discoverable(owner, teammate, shelf):
    odd_one = shelf["manuscript"][0]
    teammate.folder("Confidential", [*shelf["volcano"][:3], odd_one])
    work()
    folder = owner.folder("Reading", shelf["volcano"][:2])
    work()
    assert odd_one not in ids(owner, folder)

    teammate.call("PATCH", "me/", {"discoverable": True})
    command("recommend", "refresh")
    reasons = {found["id"]: found["reason"] for found in owner.recommended(folder)}
    assert "1 related folder" in reasons[odd_one]
    assert "Confidential" not in str(reasons)

    teammate.call("PATCH", "me/", {"discoverable": False})
    assert odd_one not in ids(owner, folder)
    assert "related folder" not in str(owner.recommended(folder))


def test_private_folders_shape_their_owners_private_folders_only(owner, shelf):
    odd_one = shelf["manuscript"][0]
    owner.folder("Mine", [*shelf["volcano"][:3], odd_one])
    work()
    private = owner.folder("Also mine", shelf["volcano"][:2])
    shared = owner.folder("Ours", shelf["volcano"][:2], kind="project")
    work()
    assert odd_one in ids(owner, private)
    assert odd_one not in ids(owner, shared)


def test_the_periodic_run_brings_in_new_arrivals(owner, shelf):
    folder = owner.folder("Reading", shelf["volcano"][:2])
    work()
    [arrival] = stock("volcano magma again")
    work()
    assert arrival not in ids(owner, folder)
    Counter.objects.filter(name="recommend.full_run").update(value=0)
    work()
    assert arrival in ids(owner, folder)


def test_looking_at_an_outdated_panel_refreshes_it(owner, shelf):
    folder = owner.folder("Reading", shelf["volcano"][:2])
    work()
    [arrival] = stock("volcano magma again")
    Recommendations.objects.update(computed_at=timezone.now() - timedelta(minutes=5))
    assert "Updating" in owner.sees(f"/folders/{folder}/recommendations/")
    work()
    assert arrival in ids(owner, folder)
    assert "Updating" not in owner.sees(f"/folders/{folder}/recommendations/")


def test_the_command_prints_recommendations_without_a_worker(owner, shelf):
    folder = owner.folder("Reading", shelf["reef"][:2])
    lines = command("recommend", "show", folder, "--limit", 3, "--user", owner.email).splitlines()
    assert [line.split("\t")[1].split()[0] for line in lines] == ["reef"] * 3


def dismiss(person, folder, target, kind="records"):
    person.call("POST", f"folders/{folder}/dismissals/", {"kind": kind, "id": target})


def test_a_dismissal_is_one_users_is_for_good_and_can_be_undone(owner, teammate, project, shelf):
    owner.file(project, shelf["reef"][0])
    work()
    dismiss(owner, project, unwanted := owner.recommended(project)[0]["id"])
    assert unwanted not in ids(owner, project)
    work()
    assert (unwanted in ids(owner, project), unwanted in ids(teammate, project)) == (False, True)
    assert "Undo" in owner.sees(f"/folders/{project}/topic/")
    owner.call("DELETE", f"folders/{project}/dismissals/records/{unwanted}/")
    assert unwanted in ids(owner, project)


def test_what_was_filed_and_removed_does_not_come_again(owner, shelf):
    folder = owner.folder("Reading", shelf["reef"][:1])
    owner.call("DELETE", f"items/{owner.file(folder, shelf['reef'][1])}/")
    work()
    assert ids(owner, folder) == set(shelf["reef"][2:])


@pytest.mark.parametrize("lesson", ["dismissals", "a low rating", "a high rating", "muting"])
def test_feedback_teaches_the_folder(owner, shelf, lesson):
    folder = owner.folder("Mixed", shelf["volcano"][:2])
    reefs = [owner.file(folder, record) for record in shelf["reef"][:2]]

    def reefs_among_the_best():
        work()
        return sum(
            found["title"].startswith("reef") for found in owner.recommended(folder, limit=6)
        )

    before = reefs_among_the_best()
    if lesson == "dismissals":
        for record in shelf["reef"][2:5]:
            dismiss(owner, folder, record)
    elif lesson == "muting":
        for word in "Reefs", "coral", "lagoon":
            profile = owner.call(
                "POST", f"folders/{folder}/profile/", {"term": word, "muted": True}
            )
        assert "coral" not in dict(profile["terms"])
    else:
        for item in reefs:
            owner.call("PUT", f"items/{item}/rating/", {"value": 1 if "low" in lesson else 5})
    assert (reefs_among_the_best() - before) * (1 if "high" in lesson else -1) > 0


def test_an_empty_folder_starts_from_its_name_and_description(owner, shelf):
    named, unknown = owner.folder("Scribes", description="Old parchment"), owner.folder("Xyzzy")
    work()
    assert set() < ids(owner, named) <= set(shelf["manuscript"])
    assert "describe the folder" in owner.sees(f"/folders/{unknown}/recommendations/")


def test_new_recommendations_are_mailed_once_to_those_who_ask(owner, shelf, smtp):
    for name in "One", "Two":
        owner.folder(name, shelf["reef"][:2])
    assert reports(owner, smtp) == []
    owner.call("PATCH", "me/report/", {"with_recommendations": True})
    for _ in range(3):
        mailed = [
            line
            for message in reports(owner, smtp)
            for line in text_of(message).splitlines()
            if line.startswith("- “")
        ]
    assert len(mailed) == len(set(mailed)) == 8


def test_meaning_finds_what_shares_no_word(owner, admin, settings):
    if not (model := os.environ.get("TEST_MODEL")):
        pytest.skip("TEST_MODEL names no folder with the embedding model")
    settings.EMBEDDING_MODEL = model
    own, *others = stock(
        "Treating heart attacks", "Myocardial infarction therapy", "Medieval poetry", "Tax law"
    )
    folder = owner.folder("Cardiology", [own])
    work()
    command("recommend", "refresh")
    assert owner.recommended(folder)[0]["id"] == others[0]
    assert admin.call("GET", "recommender/")["embedded"] == 4


def test_without_the_model_terms_do_and_the_admin_is_told(owner, admin, shelf, settings, tmp_path):
    settings.EMBEDDING_MODEL = str(tmp_path / "nothing")
    folder = owner.folder("Reading", shelf["reef"][:1])
    work()
    assert ids(owner, folder) == set(shelf["reef"][1:])
    assert "cannot be had" in admin.sees("/admin/recommender/")


def test_the_periodic_run_reaches_every_folder_with_one_shard_queued_at_a_time(
    owner, shelf, monkeypatch
):
    monkeypatch.setattr(tasks, "SHARD_SIZE", 1)
    for topic, ids in shelf.items():
        owner.folder(topic, ids[:2])
    work()
    Recommendations.objects.all().delete()
    Counter.objects.filter(name="recommend.full_run").update(value=0)
    tasks.start_periodic_work()
    tasks.start_periodic_work()
    assert tasks.refresh_shard.due_count() == 1
    work()
    assert Recommendations.objects.count() == Folder.objects.count() > 2
