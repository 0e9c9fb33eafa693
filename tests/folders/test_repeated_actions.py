from datetime import timedelta

from django.db.models import F
from django.urls import reverse

from folders.models import Folder


def test_a_folder_form_that_is_sent_twice_creates_one_folder(owner, teammate, project):
    path = f"/folders/{project}/new/"
    assert len({owner.page.post(path, {"name": "Reef"}).url for _ in range(2)}) == 1
    teammate.page.post(path, {"name": "Reef"})
    Folder.objects.update(created_at=F("created_at") - timedelta(minutes=2))
    owner.page.post(path, {"name": "Reef"})
    assert Folder.objects.filter(name="Reef").count() == 3


def test_a_group_form_that_is_sent_twice_creates_one_group(owner):
    for kind in ["open", "closed", "project"] * 2:
        owner.submits(reverse("new-group"), name="Reef", kind=kind)
    assert Folder.objects.filter(name="Reef").count() == 3


def test_taking_a_rating_back_is_not_logged_as_rating(owner, teammate, project):
    route = f"items/{owner.link(project)}/rating/"
    owner.call("PUT", route, {"value": 4})
    owner.call("DELETE", route)
    feed = [(event["verb"], event["noun"]) for event in teammate.list("feed/")]
    assert (feed[0], ("rated", "") in feed) == (("deleted", "rating"), False)
    assert "took back a rating of" in teammate.sees(f"/folders/{project}/history/")


def test_a_request_that_changes_nothing_logs_nothing(owner, project):
    folder = owner.folder("Child", parent=project)
    item = owner.link(folder)
    for method, route, body in (
        ("PUT", f"items/{item}/rating/", {"value": 4}),
        ("DELETE", f"items/{item}/rating/", None),
        ("PATCH", f"items/{item}/", {"tags": ["sea"]}),
        ("PUT", f"items/{item}/read/", None),
        ("PUT", f"folders/{folder}/restriction/", {"admitted": []}),
        ("PUT", f"folders/{folder}/collections/", {"collections": []}),
        ("PATCH", f"folders/{folder}/", {"parent": project, "name": "Renamed"}),
        ("POST", f"folders/{folder}/move-here/", {"items": [item]}),
    ):
        owner.call(method, route, body)
        history = owner.list(f"folders/{project}/history/")
        owner.call(method, route, body)
        assert owner.list(f"folders/{project}/history/") == history, route
