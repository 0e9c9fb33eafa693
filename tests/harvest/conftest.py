import json

import pytest

from harvest import commands, tasks
from harvest.client import Patience
from tests.support.portal import command


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    patience = Patience(fault=20, pause=4, back_offs=(0, 0))
    monkeypatch.setattr(commands, "IN_COMMAND", patience)
    monkeypatch.setattr("search.indexing.FAST_RECORDS", 10**9)  # It would not see our database.
    monkeypatch.setattr(tasks, "IN_WORKER", patience)


@pytest.fixture
def followed(db, archive):
    command("archive", "add", "example", archive.url, "--delay", 0)
    return archive


def exported():
    entries = json.loads(command("export", "--to", "csl-json"))
    return {entry["archive_location"].removeprefix("oai:example:"): entry for entry in entries}
