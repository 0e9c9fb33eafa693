"""The searches that 0.1.0 stored, from a backup that it wrote.

The backup holds a search by each of two users; a Zebra log from one address that was loaded at 10,
20 and 30 sessions; an undated table that was loaded at 1 and 2 sessions; a published run; a
community from that run and one from a deleted run; and the hidden term "flow".
"""

import json
import zipfile
from pathlib import Path

from tests.support.logs import table, zebra

BACKUP = Path(__file__).with_name("logs-0.1.0.backup")
SCRIPT = """
import json
from datetime import UTC, datetime
from pathlib import Path
from accounts.models import User
from folders.models import Event, Folder, Item
from mining import library, own_searches, tasks
from mining.models import Log, LoggedSearch, Run

result = {"hashes": list(LoggedSearch.objects.values_list("fingerprint", "session", "client"))}
result["published"] = Run.objects.get().is_published
result["databases"] = library.databases()
tasks.expire.function()
result["texts"] = [
    *Folder.objects.filter(kind="community").values_list("name", "description"),
    *Item.objects.values_list("query", "search_text"),
    *Event.objects.values_list("subject"),
]
own_searches.choose(User.objects.get(email="owner@example.org"), opt_out=True)
result["portal_terms"] = [row.terms[0][1] for row in LoggedSearch.objects.filter(database="portal")]
first, second, third = Log.objects.filter(format__startswith="YAZ").order_by("pk")
library.delete_log(third)
library.delete_log(first)
result["second_count"] = second.searches.count()
reloaded = [
    library.load_file(Path(DIRECTORY, name), last_day=datetime(2026, 4, 1, tzinfo=UTC))
    for name in ("zebra.log", "table.csv")
]
result["reloaded"] = [[log.known, log.added] for log in reloaded]
result["client_count"] = len({row.client for row in LoggedSearch.objects.filter(database="books")})
print(json.dumps(result))
"""


def test_searches_from_0_1_0_are_converted(install, tmp_path):
    (tmp_path / "zebra.log").write_bytes(zebra([["ebb", "flow", "tide"]] * 25, address="192.0.2.1"))
    (tmp_path / "table.csv").write_bytes(table([["cloud", "rain"]] * 3))
    install.run("restore", BACKUP)
    result = json.loads(install.python(f"DIRECTORY = {str(tmp_path)!r}\n{SCRIPT}"))
    with zipfile.ZipFile(BACKUP) as archive:
        old_rows = archive.read("tables/mining_loggedsearch").decode()
    hashes, texts = result.pop("hashes"), result.pop("texts")
    assert len(hashes) == old_rows.count("\n") == 96
    assert not any(str(value) in old_rows for row in hashes for value in row if value)
    assert "flow" not in str(texts)
    assert texts[:2] == [["ebb, tide", "For people who search for ebb, tide."]] * 2
    assert result == {
        "published": False,
        "databases": ["", "books", "portal"],
        "portal_terms": ["salt"],
        "second_count": 60,
        "reloaded": [[60, 15], [4, 2]],
        "client_count": 1,
    }
