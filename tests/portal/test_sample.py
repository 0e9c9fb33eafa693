from unittest.mock import patch

import pytest
from django.apps import apps
from django.test import Client

from accounts.models import User
from core.models import Mail
from portal.sample import library
from tests.support.people import Person
from tests.support.portal import command, stock, work


def test_the_sample_is_marked_closed_and_kept_from_real_folders(admin, owner):
    real = stock("Gravitational waves and black hole mergers", "Black hole ringdown signals")
    assert "is invented" in admin.submits("/admin/sample/load/")
    command("sample", "load")  # A second time changes nothing.
    assert [a["record_count"] for a in owner.list("archives/") if a["is_sample"]] == [1000] * 3
    assert "Gravitational physics" in owner.sees("/communities/")
    for person in User.objects.filter(is_sample=True):
        assert not person.has_usable_password()
        assert not person.is_active
    Client().post("/accounts/password/reset/", {"email": person.email})
    assert not Mail.objects.exists()

    invented = [r["id"] for r in owner.list("records/", q="black hole mergers") if r["sample"]]
    folder = owner.folder("Gravity", invented[:3])
    work()
    found = owner.recommended(folder, limit=10)
    assert sum("Gravitational physics" in record["subjects"] for record in found) >= 8
    assert any("related folder" in record["reason"] for record in found)
    owner.file(folder, real[0])
    assert not any(record["sample"] for record in owner.recommended(folder))
    work()
    assert [record["id"] for record in owner.recommended(folder)] == [real[1]]


def test_removing_the_sample_leaves_only_real_work(admin, owner):
    [real] = stock("Tides")
    admin.call("PUT", "sample/")
    invented = owner.list("records/", q="coral")[0]["id"]
    folder = owner.folder("Mixed", [real, invented])
    sample_communities = apps.get_model("folders.Folder").objects.filter(is_open=True)
    community_ids = list(sample_communities.order_by("pk").values_list("pk", flat=True))
    used, extended, abandoned, orphaned, idle = community_ids[:5]
    deleted_user = Person("deleted")
    for community in used, extended, abandoned, idle:
        owner.call("POST", f"folders/{community}/join/")
    deleted_user.call("POST", f"folders/{orphaned}/join/")
    owner.file(used, real)
    owner.folder("My own", parent=extended)
    owner.annotate(abandoned_item := owner.file(abandoned, real), "Left behind")
    owner.call("POST", f"folders/{abandoned}/leave/")
    deleted_user.folder("Reading plan", parent=orphaned)
    deleted_user.call("POST", "me/deletion/", {"email": deleted_user.email})

    page = admin.submits("/admin/sample/remove/")
    assert "is invented" not in page
    assert page.count("stays, because it holds real work") == 4
    assert "No sample library is loaded" in admin.submits("/admin/sample/remove/")
    assert owner.call("GET", "records/")["count"] == 1
    assert [archive["name"] for archive in owner.list("archives/")] == ["Stock"]
    assert not User.objects.filter(is_sample=True).exists()
    kept_ids = set(sample_communities.values_list("pk", flat=True))
    assert kept_ids == {used, extended, abandoned, orphaned}
    for kept in folder, used:
        assert [item["record"]["id"] for item in owner.list(f"folders/{kept}/items/")] == [real]
    assert "It has no members" in admin.sees("/admin/unmanaged/")
    owner.call("POST", f"folders/{abandoned}/join/")
    assert owner.list(f"items/{abandoned_item}/annotations/")[0]["text"] == "Left behind"
    work()
    assert owner.recommended(folder) == []


def test_load_replaces_an_interrupted_load(admin, monkeypatch):
    monkeypatch.setattr(library, "TOPICS", library.TOPICS[:1])
    interruption = patch.object(library, "_discuss", side_effect=KeyboardInterrupt)
    with interruption, pytest.raises(KeyboardInterrupt):
        library.load()
    assert "loaded already" not in admin.submits("/admin/sample/load/")
    [community] = admin.list("communities/")
    admin.call("POST", f"folders/{community['id']}/join/")
    assert len(admin.list(f"folders/{community['id']}/threads/")) == 1
    assert "loaded already" in admin.submits("/admin/sample/load/")
