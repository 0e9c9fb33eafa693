"""Finding duplicates: against bib-dedupe, and alone up to a million records.

uv run --with bib-dedupe python benchmarks/duplicates_speed.py peer [RECORDS | CSV]
uv run python benchmarks/duplicates_speed.py scale [RECORDS...]

Both sides start from records in memory, with their imports done. A CSV has bib-dedupe's columns.
"""

import csv
import random
import resource
import sys
from pathlib import Path

import numpy as np
from support import timed, vocabulary, zipf

from bibliography.matching.facts import of_csl
from bibliography.matching.grouping import group
from bibliography.names import parse_name

COLUMNS = {"title": "title", "container-title": "journal", "volume": "volume", "issue": "number"}
COLUMNS |= {"page": "pages", "DOI": "doi"}


def generated(count):
    """A tenth are copies with a field lost or a letter wrong. One in a hundred is an editorial."""
    rng, pick, words = np.random.default_rng(1), random.Random(1), vocabulary(50_000)
    row = None
    for number in range(count):
        if number % 10 == 9:
            row = row | {pick.choice(["doi", "pages", "volume", "number"]): ""}
            row["title"] = row["title"].upper() if number % 20 == 9 else row["title"] + "s"
        else:
            page, drawn = pick.randrange(2, 2000), words[zipf(rng, len(words), 15)]
            authors = drawn[10 : 10 + pick.randint(1, 5)]
            row = {
                "ENTRYTYPE": "article",
                "title": "Editorial" if number % 100 == 0 else " ".join(drawn[:10]),
                "author": " and ".join(f"{name.title()}, {name[-1].upper()}." for name in authors),
                "journal": f"Journal of {words[pick.randrange(3000)]}",
                "year": str(pick.randrange(1980, 2026)),
                "volume": str(pick.randrange(1, 90)),
                "number": str(pick.randrange(1, 12)),
                "pages": f"{page}--{page + 11}",
                "doi": f"10.5555/{number}" if number % 3 else "",
            }
        yield row | {"ID": str(number)}


def as_csl(row):
    return {variable: row.get(column, "") for variable, column in COLUMNS.items()} | {
        "type": "article-journal",
        "author": [parse_name(name) for name in row["author"].split(" and ")],
        "issued": {"date-parts": [[row["year"]]]},
    }


def measured(work):
    def used():
        whose = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
        return sum(sum(resource.getrusage(who)[:2]) for who in whose)

    before = used()
    wall, result = timed(work)
    return wall, used() - before, result


def report(label, wall, cpu, groups):
    removed = sum(len(members) - 1 for members in groups)
    print(f"{label:24} {wall:7.2f} s wall {cpu:7.2f} s CPU {removed:9,} duplicates", flush=True)


def peer(source="10000"):
    import pandas as pd
    from bib_dedupe.bib_dedupe import block, cluster, match, prep

    if source.isdigit():
        rows = list(generated(int(source)))
    else:
        with Path(source).open(newline="") as file:
            rows = list(csv.DictReader(file))
    table = pd.DataFrame(rows)
    ours = measured(lambda: group([of_csl(as_csl(row)) for row in rows])[0])
    theirs = measured(lambda: cluster(match(block(prep(table)))))
    report(f"cyclades, {len(rows):,}", *ours)
    report("bib-dedupe", *theirs)
    print(f"{theirs[0] / ours[0]:.0f}x by the wall, {theirs[1] / ours[1]:.0f}x by CPU")


def scale(*sizes):
    for size in map(int, sizes or (10_000, 100_000, 1_000_000)):
        facts, wall, cpu = [], 0, 0
        rows = generated(size)
        # In batches, so that making the records is not timed and they need not all be kept.
        while batch := [row for _, row in zip(range(10_000), rows, strict=False)]:
            step = measured(lambda: [of_csl(as_csl(row)) for row in batch])
            wall, cpu = wall + step[0], cpu + step[1]
            facts += step[2]
        step = measured(lambda: group(facts)[0])  # noqa: B023
        report(f"cyclades, {size:,}", wall + step[0], cpu + step[1], step[2])
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10:,} MB")


if __name__ == "__main__":
    {"peer": peer, "scale": scale}[sys.argv[1]](*sys.argv[2:])
