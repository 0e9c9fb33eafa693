from tests.support.portal import work


def decide(user, folder_id, **parameters):
    path = f"/folders/{folder_id}/triage/"
    return user.page.post(path, {"kind": "records", **parameters}, headers={"HX-Request": "true"})


def test_undoing_a_filing_leaves_in_the_trash_only_what_was_used(owner, shelf):
    folder_id = owner.folder("Reefs")
    plain, annotated = (
        decide(owner, folder_id, action="file", target=record_id).json()["undo"]
        for record_id in shelf["reef"][:2]
    )
    owner.annotate(annotated["target"], "Worth keeping")
    assert "is no longer filed" in decide(owner, folder_id, **plain).json()["notice"]
    assert "is in the trash" in decide(owner, folder_id, **annotated).json()["notice"]
    assert decide(owner, folder_id, **plain).status_code == 404
    assert (owner.titles(folder_id), len(owner.list("trash/"))) == ([], 1)


def test_filing_what_a_colleague_has_filed_offers_no_undo(owner, teammate, project, shelf):
    teammate.file(project, shelf["reef"][0])
    assert decide(owner, project, action="file", target=shelf["reef"][0]).json() == {
        "notice": "“reef coral lagoon bleaching” was in this folder already.",
        "undo": None,
    }


def test_a_dismissal_is_undone_once(owner, shelf):
    folder_id = owner.folder("Reefs", shelf["reef"][:1])
    work()
    undo = decide(owner, folder_id, action="dismiss", target=shelf["reef"][1]).json()["undo"]
    assert 'value="undismiss"' in owner.sees(f"/folders/{folder_id}/topic/")
    assert "is no longer dismissed" in owner.submits(f"/folders/{folder_id}/triage/", **undo) + (
        owner.sees("/")
    )
    assert decide(owner, folder_id, **undo).text == "That recommendation is not dismissed."
