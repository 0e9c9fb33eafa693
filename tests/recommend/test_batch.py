import json
import random

import pytest
from click.testing import CliRunner

from core.errors import Refused
from recommend.batch_command import batch
from tests.support import topics

RECORDS = [
    {"id": f"{topic}{n}", "title": title, "abstract": None, "new": n > 7}
    for topic in topics.WORDS
    for n, title in enumerate(topics.titles(topic))
]


def folder(key, owner, held, target=False, parent=None):
    return {"id": key, "owner": owner, "parent": parent, "records": held, "target": target}


FOLDERS = [
    *(
        folder(topic, f"{topic}-fan", [f"{topic}{n}" for n in range(2, 8)])
        for topic in topics.WORDS
    ),
    folder("asked", None, ["reef0", "reef1"], True),
    folder("empty", None, [], True),
]


def write(place, records=RECORDS, folders=FOLDERS):
    for name, lines in ("records", records), ("folders", folders):
        (place / f"{name}.jsonl").write_text(
            "".join(json.dumps(line) + "\r\n\n" for line in lines), "utf-8-sig"
        )
    return str(place)


def rankings(place, *options):
    output = CliRunner().invoke(batch, [place, *options], catch_exceptions=False).stdout
    return {line["folder"]: line["ranking"] for line in map(json.loads, output.splitlines())}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--kind records", {f"reef{n}" for n in range(2, 10)}),
        ("--kind records --only-new", {"reef8", "reef9"}),
        ("--kind records --method paper", {f"reef{n}" for n in range(2, 8)}),
        *(
            (f"--kind users --limit 1 --method {m}", {"reef-fan"})
            for m in ("default", "paper-1", "paper-4")
        ),
    ],
)
def test_rankings(tmp_path, options, expected):
    found = rankings(write(tmp_path), *options.split())
    assert (set(found["asked"]), found["empty"]) == (expected, [])


def test_a_library_learns_that_co_filing_beats_its_misleading_words(tmp_path):
    chance = random.Random(0)
    records = [
        {"id": n, "title": " ".join(chance.sample("ab cd ef gh ij kl mn op".split(), 3))}
        for n in range(300)
    ]
    held = [chance.sample(range(n % 20, 300, 20), 8) for n in range(200)]
    found = rankings(
        write(tmp_path, records, [folder(n, n, own, n < 20) for n, own in enumerate(held)]),
        "--kind",
        "records",
        "--limit",
        "5",
    )
    assert sum(record % 20 == key for key, ranking in found.items() for record in ranking) >= 95


@pytest.mark.parametrize(
    ("folders", "problem"),
    [
        ([folder("a", "x", ["missing"])], "not in records.jsonl"),
        ([folder("a", "x", [], parent="b"), folder("b", "x", [], parent="a")], "inside itself"),
        ([folder("a", "x", []), folder("a", "x", [])], "id of its own"),
        ([folder("a", "x", [], target="yes")], "true or false"),
        ([], "is empty"),
        (["text"], "must be an object"),
    ],
)
def test_bad_files_are_explained(tmp_path, folders, problem):
    with pytest.raises(Refused, match=problem):
        rankings(write(tmp_path, folders=folders), "--kind", "records")


def test_the_command_makes_no_database(install, tmp_path):
    assert '"folder":"asked"' in install.run(
        "recommend", "batch", write(tmp_path), "--kind", "records"
    )
    assert list((install.home / "database").iterdir()) == []
