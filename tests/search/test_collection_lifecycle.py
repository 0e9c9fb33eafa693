import pytest

from catalog.models import Collection
from folders import items
from search import collections
from tests.support.portal import stock

ONLY_EMBEDDED = True


@pytest.fixture
def collection_id(owner):
    stock("Reef fish", "Reef corals")
    body = {"name": "Fish", "filter": "fish", "is_shared": True}
    return owner.call("POST", "collections/", body)["id"]


def set_default(person, folder_id, collection_id):
    person.call("PUT", f"folders/{folder_id}/collections/", {"collections": [collection_id]})


def save_search(person, folder_id, collection_id):
    return items.save_query(person.user, folder_id, "reef", filters=f"collection={collection_id}")


def test_shared_collection_survives_its_owner(owner, stranger, admin, collection_id):
    private_id = owner.call("POST", "collections/", {"name": "Own", "filter": "reef"})["id"]
    folder_id = stranger.folder("Divers", kind="community")
    set_default(stranger, folder_id, collection_id)
    saved_search = save_search(stranger, folder_id, collection_id)

    assert collections.release_shared_collections(owner.user) == 1
    owner.user.delete()

    assert not Collection.objects.filter(pk=private_id).exists()
    assert stranger.finds("reef", folder=folder_id) == ["Reef fish"]
    assert "<h1>1 result<" in stranger.page.get(saved_search.search_url).text
    assert "Maintained by the admins" in stranger.sees("/collections/")
    route = f"collections/{collection_id}/"
    assert stranger.status("PATCH", route, {"name": "Taken"}) == 403
    assert f'href="/{route}"' in admin.sees("/collections/")
    assert admin.call("PATCH", route, {"name": "Fishes"})["owner"] is None
    unshared = admin.call("PATCH", f"{route}?confirm=true", {"is_shared": False})
    assert unshared["owner"]["id"] == admin.id


def test_admin_cannot_edit_an_archive_or_a_user_collection(admin, collection_id):
    for collection in admin.list("collections/"):
        assert admin.status("DELETE", f"collections/{collection['id']}/") == 403


@pytest.mark.parametrize("use_collection", [set_default, save_search])
def test_removing_a_used_collection_needs_confirmation(
    owner, stranger, collection_id, use_collection
):
    use_collection(stranger, stranger.folder("Secret plans"), collection_id)
    route = f"collections/{collection_id}/"
    for response in (
        owner.attempt("DELETE", route),
        owner.attempt("PATCH", route, {"is_shared": False}),
        owner.page.post(f"/{route}delete/"),
        owner.page.post(f"/{route}", {"name": "Fish", "filter": "fish"}),
    ):
        assert response.status_code == 409
        assert "is used in other people" in response.text
        assert "Secret plans" not in response.text
    assert stranger.finds("reef", collection=collection_id) == ["Reef fish"]
    assert "“Fish” is deleted" in owner.submits(f"/{route}delete/", confirm="yes")
    assert owner.status("DELETE", route) == 404


def test_unsharing_does_not_affect_the_private_folders_of_the_owner(owner, collection_id):
    folder_id = owner.folder("Reading")
    set_default(owner, folder_id, collection_id)
    owner.call("PATCH", f"collections/{collection_id}/", {"is_shared": False})
    assert owner.finds("reef", folder=folder_id) == ["Reef fish"]
    assert "“Reading”" in owner.attempt("DELETE", f"collections/{collection_id}/").json()["detail"]
