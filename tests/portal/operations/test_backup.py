import json
import stat
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from core import counters
from core.errors import Refused
from portal.operations import backup, restore, retention
from tests.support.install import Install
from tests.support.portal import command, work
from tests.support.waiting import eventually

EVERYTHING = """
from django.apps import apps
for model in apps.get_models(include_auto_created=True):
    if model.__name__ not in ("Process", "Counter", "AdminAction"):
        for row in model._base_manager.order_by("pk").values_list():
            print(__import__("json").dumps(row, sort_keys=True,
                default=lambda v: bytes(v).hex() if isinstance(v, bytes | memoryview) else str(v)))
"""


def test_a_backup_taken_among_writes_restores_whole(install, tmp_path):
    """From SQLite to whichever database the tests run on, and from there back to SQLite."""
    file, stop = tmp_path / "portal.backup", threading.Event()
    with Install(tmp_path / "old", postgres=None, broker=None) as old:
        old.serve("--demo")
        call = old.api("ada@example.org")
        project = call("POST", "folders/", {"name": "Σμύρνη", "kind": "project"})["id"]
        signed = {"headers": {"Authorization": f"Bearer {call.token}"}}
        route = f"{old.url}/api/v1/folders/{project}/documents/"
        item = requests.post(route, files={"file": ("a.bin", b"\0\xff")}, **signed).json()["id"]
        (old.home / "uploads/logs").mkdir()
        (old.home / "uploads/logs/z3950.log").write_text("who searched for what")

        def write():
            while not stop.is_set():
                call("POST", f"items/{item}/annotations/", {"text": "Meanwhile"})

        with ThreadPoolExecutor() as pool:
            writing = pool.submit(write)
            try:
                old.run("backup", file)
            finally:
                stop.set()
            writing.result()
        count = call("GET", "records/", q="the")["count"]
        assert "is running" in old.attempt("restore", file).stderr
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert not [name for name in zipfile.ZipFile(file).namelist() if "z3950" in name]

    install.run("restore", file)
    assert "holds data" in install.attempt("restore", file).stderr
    assert (install.home / "secret-key").read_text() == (old.home / "secret-key").read_text()
    install.run("backup", again := tmp_path / "again.backup")
    with Install(tmp_path / "third", postgres=None, broker=None) as third:
        third.run("restore", again)
        assert third.python(EVERYTHING) == install.python(EVERYTHING)
    install.run("doctor")
    install.serve()
    call = install.caller(call.token)
    assert call("GET", "records/", q="the")["count"] == count > 0
    download = requests.get(f"{install.url}/api/v1/items/{item}/versions/1/", **signed)
    assert download.content == b"\0\xff"
    notes = call("GET", f"items/{item}/annotations/")["results"]
    assert call("POST", f"items/{item}/annotations/", {"text": "After"})["id"] > notes[-1]["id"]


def test_an_install_that_only_ran_is_empty_and_deleted_ids_are_not_given_again(install, tmp_path):
    with Install(tmp_path / "old") as old:
        old.run("user", "add", "gone@example.org")
        old.python("from accounts.models import User; User.objects.all().delete()")
        old.run("backup", file := tmp_path / "portal.backup")
    install.serve()
    eventually(lambda: '"workers", "level": "ok"' in install.run("doctor", "--json"))
    install.stop()
    file.with_name("short").write_bytes(file.read_bytes()[:-100])
    refused = install.attempt("restore", file.with_name("short"))
    assert (refused.returncode, "cut short" in refused.stderr) == (1, True)
    install.run("restore", file)
    install.run("user", "add", "new@example.org")
    assert install.python("from accounts.models import User; print(User.objects.get().pk)") == "2\n"


def test_damaged_foreign_and_newer_files_are_refused(db, tmp_path):
    backup.write(file := tmp_path / "portal.backup")
    whole, entries = file.read_bytes(), zipfile.ZipFile(file)
    at = entries.getinfo("tables/auth_permission").header_offset + 90
    flipped = whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]
    cuts = [whole[:length] for length in range(0, len(whole), len(whole) // 40)]
    for content in *cuts, whole[:-1], flipped, b"PK\x05\x06" + bytes(18):
        (bad := tmp_path / "bad").write_bytes(content)
        with pytest.raises(Refused, match="Nothing was restored"), restore.opened(bad):
            pass
    manifest = json.loads(entries.read(backup.MANIFEST))
    manifest["migrations"].append(["core", "9999_future"])
    with zipfile.ZipFile(bad, "w") as newer:
        newer.writestr(backup.MANIFEST, json.dumps(manifest))
    with pytest.raises(Refused, match="newer Cyclades"), restore.opened(bad):
        pass


def test_a_backup_replaces_no_file_unasked_and_names_a_bad_place(db, tmp_path):
    (file := tmp_path / "thesis.pdf").write_text("Years of work")
    with pytest.raises(Refused, match="--force"):
        command("backup", file)
    with pytest.raises(Refused, match="No such file or directory"):
        command("backup", tmp_path / "missing" / "file")
    command("backup", file, "--force")
    assert zipfile.is_zipfile(file)


def test_scheduled_backups_keep_the_latest(admin, settings):
    settings.BACKUPS_KEPT, folder = 2, settings.BACKUP_FOLDER
    work()
    assert not folder.exists()
    folder.mkdir()
    for name in "scheduled-20200101-000000", "scheduled-20200102-000000", "mine":
        (folder / f"{name}.backup").write_text("Old")
    counters.advance(retention.LAST_ASKED, -24 * 3600)
    work()
    work()
    mine, older, new = sorted(folder.iterdir())
    assert (mine.stem, older.stem) == ("mine", "scheduled-20200102-000000")
    assert zipfile.is_zipfile(new)
    assert "Last backup" in admin.sees("/admin/operations/")
