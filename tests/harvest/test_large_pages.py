import pytest

from catalog import store
from catalog.models import Record
from harvest import xml_repair
from tests.support.archive import record_xml, reply
from tests.support.portal import command


@pytest.mark.parametrize("fault", [b"", b"\x0b", b"<br>"])
def test_large_pages_keep_every_author_in_bounded_transactions(followed, monkeypatch, fault):
    monkeypatch.setattr(xml_repair, "MAX_TREE_BYTES", 1000)
    monkeypatch.setattr(store, "MAX_BATCH_CHARACTERS", 10_000)
    batch_sizes, write = [], store._write

    def record_batch(archive, rows, *arguments):
        batch_sizes.append(len(rows))
        write(archive, rows, *arguments)

    monkeypatch.setattr(store, "_write", record_batch)
    authors = [f"Müller{index}, A." for index in range(300)]
    for index in range(12):
        followed.put(index, title=f"Boson {index}", creator=authors)
    followed.put("deleted", deleted=True)
    followed.tamper = lambda _, body: body.replace(b"Boson", b"Boson" + fault, 1)
    assert "12 added, 0 updated, 0 withdrawn, 0 skipped" in command("harvest")
    assert [record.creators for record in Record.objects.all()] == [authors] * 12
    assert max(batch_sizes) == 2
    assert '"count": 12' in command("search", "author:müller299", "--json")


def test_a_large_reply_is_not_held_as_one_tree(monkeypatch):
    monkeypatch.setattr(xml_repair, "MAX_TREE_BYTES", 1000)
    records = "".join(record_xml(index, "2020-01-01", title="Boson") for index in range(20))
    document = xml_repair.read(reply(f"<ListRecords>{records}</ListRecords>"))
    assert document.root.find(".//{*}record") is None
    assert len([*document.iterate_records("ListRecords")]) == 20
