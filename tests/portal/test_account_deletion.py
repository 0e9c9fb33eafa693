import pytest
from django.db import connection

from accounts.models import User
from catalog.models import Collection
from exchange.models import Import
from folders import purging
from folders.models import Event, Folder, Item
from portal import account_deletion
from tests.support.people import Person
from tests.support.portal import work


def delete_account(person):
    person.call("POST", "me/deletion/", {"email": person.email})


@pytest.fixture
def deferred_deletion(monkeypatch):
    """The request runs one batch, as for a large account, and leaves the rest to the job."""
    monkeypatch.setattr(account_deletion, "INLINE_SECONDS", 0)


def test_shared_collections_and_catalogue_imports_outlive_their_creator(admin, owner, project):
    leaver = Person("leaver", is_admin=True)
    fields = {"name": "Coral", "filter": "coral"}
    shared_id = leaver.call("POST", "collections/", {**fields, "is_shared": True})["id"]
    private_id = leaver.call("POST", "collections/", fields)["id"]
    owner.call("PUT", f"folders/{project}/collections/", {"collections": [shared_id]})
    catalogue_import = Import.objects.create(created_by=leaver.user, name="a.bib", state="complete")
    delete_account(leaver)
    work()
    assert [*Folder.objects.get(pk=project).collections.values_list("pk", flat=True)] == [shared_id]
    assert owner.status("GET", "records/", collection=shared_id) == 200
    assert not Collection.objects.filter(pk=private_id).exists()
    assert admin.status("GET", f"imports/{catalogue_import.pk}/") == 200


def test_account_is_anonymous_and_its_address_free_before_the_job_runs(
    admin, owner, teammate, project, deferred_deletion
):
    item_id = teammate.link(project)
    teammate.annotate(item_id, "Shared words")
    key = teammate.call("PUT", f"folders/{teammate.folder('Mine')}/publication/")["url"]
    delete_account(teammate)
    assert User.objects.filter(pk=teammate.id).exists()
    assert (teammate.status("GET", "me/"), teammate.page.get("/").status_code) == (401, 302)
    assert owner.page.get(key).status_code == 404
    assert "Teammate" not in owner.sees(f"/items/{item_id}/") + admin.sees("/admin/people/")
    assert "awaits your approval" not in admin.sees("/")
    assert admin.status("PATCH", f"accounts/{teammate.id}/", {"is_active": True}) == 404
    successor = Person("teammate")
    work()
    assert not User.objects.filter(pk=teammate.id).exists()
    assert [folder["name"] for folder in successor.list("folders/")] == ["Home"]


def test_no_statement_changes_more_than_one_batch(
    owner, teammate, project, deferred_deletion, monkeypatch
):
    batch_size, row_count = 10, 45
    monkeypatch.setattr(account_deletion, "UPDATE_BATCH_SIZE", batch_size)
    monkeypatch.setattr(purging, "BATCH_SIZE", batch_size)
    for folder_id in teammate.folder("Mine"), project:
        for _ in range(row_count):
            teammate.link(folder_id)
    changed_row_counts = []

    def record_row_count(execute, sql, parameters, many, context):
        result = execute(sql, parameters, many, context)
        if sql.startswith(("UPDATE", "DELETE")):
            changed_row_counts.append(context["cursor"].rowcount)
        return result

    with connection.execute_wrapper(record_row_count):
        delete_account(teammate)
        work()
    assert max(changed_row_counts) == batch_size
    assert [*Item.with_trash.values_list("folder", "created_by")] == [(project, None)] * row_count
    assert not Event.objects.filter(actor=teammate.id).exists()


def test_group_goes_when_its_last_two_members_are_deleted_together(
    owner, teammate, project, deferred_deletion
):
    for person in owner, teammate:
        person.folder("Alone", kind="community")
        delete_account(person)
    work()
    assert (User.objects.count(), Folder.with_trash.count()) == (0, 0)


def test_private_trash_in_a_shared_folder_is_purged(owner, project):
    folder_id = owner.folder("Drafts")
    owner.call("DELETE", f"items/{owner.link(folder_id, 'Private')}/")
    owner.link(folder_id, "Shared")
    owner.call("POST", f"folders/{project}/move-here/", {"folders": [folder_id], "confirm": True})
    delete_account(owner)
    work()
    assert [item.title for item in Item.with_trash.all()] == ["Shared"]


def test_page_warns_of_bib_links_for_shared_folders(teammate, project):
    teammate.call("PUT", f"folders/{project}/bib-link/")
    assert ".bib link for “Expedition” stops working" in teammate.sees("/settings/data/")
