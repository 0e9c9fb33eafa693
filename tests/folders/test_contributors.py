import pytest

from tests.support.people import Person
from tests.support.portal import stock


@pytest.fixture
def contributor(owner, project):
    person = Person("contributor")
    owner.invites(project, person, "contributor")
    return person


def write_on(item, kind, manager, author):
    if kind == "annotation":
        author.annotate(item, "Text")
    else:
        body = {"reviewers": [author.id]}
        [review] = manager.call("POST", f"items/{item}/reviews/", body)["results"]
        author.call("PUT", f"reviews/{review['id']}/", {"text": "Text", "version": 1})


@pytest.mark.parametrize(
    ("kind", "is_allowed"), [("annotation", False), ("review", False), ("own", True)]
)
def test_every_change_of_an_own_item_ends_once_others_write_on_it(
    owner, teammate, contributor, project, kind, is_allowed
):
    [record] = stock("Tides")
    folder, other = (contributor.folder(name, parent=project) for name in ("Mine", "Other"))
    item, duplicate = (contributor.file(each, record) for each in (folder, other))
    document = contributor.upload(f"folders/{folder}/documents/", b"Text").json()["id"]
    for each in item, document:
        if kind == "own":
            contributor.annotate(each, "Text")
            teammate.call("PUT", f"items/{each}/rating/", {"value": 3})
        else:
            write_on(each, kind, owner, teammate)
    assert ("Edit tags" in contributor.sees(f"/items/{item}/")) == is_allowed
    selection = f"/folders/{folder}/selection/"
    responses = [
        contributor.attempt("PATCH", f"items/{document}/", {"title": "New"}),
        contributor.attempt("PATCH", f"items/{item}/", {"tags": ["new"]}),
        contributor.page.post(selection, {"action": "tag", "items": item, "tags": "newer"}),
        contributor.upload(f"items/{document}/versions/", b"New"),
        contributor.attempt("POST", f"folders/{folder}/move-here/", {"items": [duplicate]}),
        contributor.attempt("PUT", f"items/{item}/description/", {"csl": {"title": "New"}}),
        contributor.attempt("POST", f"folders/{project}/move-here/", {"items": [item]}),
        contributor.attempt("POST", f"folders/{other}/move-here/", {"folders": [folder]}),
        contributor.attempt("DELETE", f"items/{item}/"),
        contributor.page.post(selection, {"action": "delete", "items": document}),
        contributor.attempt("DELETE", f"folders/{folder}/"),
    ]
    statuses = [response.status_code for response in responses]
    assert all(status < 400 if is_allowed else status == 403 for status in statuses), statuses
    assert "Teammate" not in responses[0].text
    assert "review" not in responses[0].text


def test_a_contributor_cannot_restore_into_the_item_of_another(owner, contributor, project):
    [record] = stock("Tides")
    contributor.call("DELETE", f"items/{contributor.file(project, record)}/")
    owner.file(project, record)
    route = f"trash/{contributor.list('trash/')[0]['id']}/"
    assert (contributor.status("POST", route), owner.status("POST", route)) == (403, 204)
