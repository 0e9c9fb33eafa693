import io
import json
import zipfile

from accounts.models import User
from folders.models import Folder
from tests.access.test_routes import snapshot
from tests.support.portal import stock, work


def test_searching_my_folders_covers_four_kinds_in_pages(owner, teammate, project):
    owner.file(project, *stock({"title": "Trade", "description": "Obsidian blades"}))
    owner.annotate(owner.link(project), "More obsidian")
    owner.thread(project, "Whose OBSIDIAN?")
    owner.upload(f"folders/{project}/documents/", b"Notes on obsidian")
    owner.link(owner.folder("Private"), "Obsidian")
    work()
    pages = [teammate.list("search/", q="obsidian", limit=3, offset=offset) for offset in (0, 3)]
    assert [[match["kind"] for match in page] for page in pages] == [
        ["item", "annotation", "note"],
        ["document"],
    ]
    assert "5 results" in owner.sees("/search/folders/", q="obsid*")


def test_the_download_has_all_of_a_users_data(owner, teammate, project):
    teammate.annotate(teammate.file(teammate.folder("Mine"), *stock("Σμύρνη")), "My words")
    item = owner.upload(f"folders/{project}/documents/", b"content", "a.txt").json()["id"]
    owner.call(
        "PUT", f"folders/{owner.folder('Hidden', parent=project)}/restriction/", {"admitted": []}
    )
    files = zipfile.ZipFile(io.BytesIO(teammate.page.get("/settings/data/export/").getvalue()))

    def read(name):
        return json.loads(files.read(name))

    assert {folder["name"] for folder in read("folders.json")} == {"Home", "Mine", "Expedition"}
    assert read("records.csl.json")[0]["title"] == "Σμύρνη"
    assert read("annotations.json")[0]["text"] == "My words"
    assert read("account.json")["profile"]["email"] == teammate.email
    assert files.read(f"documents/{item}/1/a.txt") == b"content"


def test_a_deleted_accounts_contributions_stay_without_the_name(owner, teammate, project):
    teammate.annotate(teammate.link(teammate.folder("Mine")), "Private words")
    teammate.folder("Alone", kind="community")
    item = teammate.link(project)
    teammate.annotate(item, "Shared words")
    teammate.call("PUT", f"items/{item}/rating/", {"value": 4})
    thread = owner.thread(project, "Thanks, @Teammate!")
    work()
    assert teammate.status("POST", "me/deletion/", {"email": owner.email}) == 400
    assert "Your account is deleted" in teammate.submits("/settings/data/", email=teammate.email)

    assert teammate.status("GET", "me/") == 401
    work()
    assert owner.call("GET", f"items/{item}/")["rating"] == 4
    assert "A former member" in owner.sees(f"/items/{item}/")
    assert owner.list(f"threads/{thread}/")[0]["text"] == "Thanks, @former member!"
    assert {folder.name for folder in Folder.with_trash.all()} == {"Home", "Expedition"}
    stored = str(snapshot()).lower()
    assert ["shared words" in stored, "private words" in stored, "teammat" in stored] == [
        True,
        False,
        False,
    ]


def test_the_only_admin_cannot_go(admin):
    assert admin.status("POST", "me/deletion/", {"email": admin.email}) == 400
    assert User.objects.exists()
