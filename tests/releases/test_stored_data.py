"""What each release stored still opens. Its backup holds the invented portal of access/world.py."""

import json
from pathlib import Path

import pytest
from django.db.migrations.loader import MigrationLoader

from portal.operations import backup, restore, rows
from tests.support.bibliographies import REEFS

COUNTS = """
import json
from portal.operations import schema
print(json.dumps({name: model._base_manager.count() for name, model in schema.tables().items()}))
"""
AS_THE_MANAGER = """
from django.test import Client
from tests.support.people import PASSWORD
client = Client(HTTP_HOST="127.0.0.1")
client.post("/accounts/login/", {"login": "manager@example.org", "password": PASSWORD})
print(client.get("/api/v1/items/4/versions/1/").getvalue().decode())
print(client.get("/api/v1/items/4/annotations/").json()["results"][0]["text"])
print(client.get("/api/v1/items/11/").json()["rating"])
"""

each_release = pytest.mark.parametrize(
    "file", sorted(Path(__file__).parent.glob("*.backup")), ids=lambda file: file.stem
)


@each_release
def test_a_releases_migrations_are_left_as_they_were(file):
    with restore.opened(file) as stored:
        state = MigrationLoader(None).project_state([*stored.migrations])
    models = {m._meta.db_table: m for m in state.apps.get_models(include_auto_created=True)}
    for name, table in stored.manifest["tables"].items():
        assert rows.columns(models[name]) == table["columns"], name


@each_release
def test_a_releases_data_opens_whole(install, file):
    install.run("restore", file)
    counts = json.loads(install.python(COUNTS))
    with restore.opened(file) as stored:
        for table in stored.manifest["tables"]:
            assert counts[table] >= stored.archive.read(backup.TABLES + table).count(b"\n"), table
    assert install.python(AS_THE_MANAGER).split() == ["quillwort", "quillwort", "5.0"]
    assert "Tides" in install.run("search", "tides")
    folder = "--folder", 13, "--user", "manager@example.org"
    assert REEFS in install.run("export", *folder, "--to", "csl-json")
    install.run("doctor")
