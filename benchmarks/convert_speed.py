"""BibTeX to JSON: the whole `cyclades convert` command against a whole bibtexparser script.

uv run --with bibtexparser==2.1.0 python benchmarks/convert_speed.py [ENTRIES | FILE]
"""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from support import timed, vocabulary, zipf

PEER = """
import json, sys
import bibtexparser
from bibtexparser import middlewares as m
steps = [m.LatexDecodingMiddleware()] if sys.argv[2] == "decode" else []
library = bibtexparser.parse_file(sys.argv[1], append_middleware=steps)
json.dump([{f.key: f.value for f in entry.fields} for entry in library.entries], sys.stdout)
"""
ACCENTS = [r"{\"o}", r"{\'e}", r"{\v{s}}", r"{\o}", *[""] * 28]
MARKUP = ["{DNA}", r"$\beta$", r"\emph{in vivo}", r"50\%", "{Bayesian}", *[""] * 5]


def bibliography(count):
    rng, words = np.random.default_rng(1), vocabulary(50_000)

    def text(length):
        return " ".join([*words[zipf(rng, len(words), length)], rng.choice(MARKUP)]).strip()

    def name():
        family, given = rng.choice(len(words), 2)
        return f"{words[family].title()}{rng.choice(ACCENTS)}, {words[given].title()}"

    for number in range(count):
        page = rng.integers(1, 2000)
        fields = {
            "author": " and ".join(name() for _ in range(rng.integers(1, 7))),
            "title": text(9).capitalize(),
            "journal": f"Journal of {words[rng.integers(900)].title()}",
            "year": rng.integers(1980, 2026),
            "volume": rng.integers(1, 90),
            "pages": f"{page}--{page + 11}",
            "doi": f"10.5555/{number}",
        } | ({"abstract": text(150)} if number % 2 else {})
        lines = "".join(f"  {field} = {{{value}}},\n" for field, value in fields.items())
        yield f"@article{{key{number},\n{lines}}}\n\n"


def run(*command):
    """Wall seconds, CPU seconds and output."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    wall, done = timed(lambda: subprocess.run(command, capture_output=True, check=True))
    return wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, done.stdout


def main(source="10000"):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "library.bib") if source.isdigit() else Path(source)
        if source.isdigit():
            file.write_text("".join(bibliography(int(source))))
        convert = [Path(sys.executable).with_name("cyclades"), "convert", file, "--to"]
        commands = {
            "cyclades, to csl-json": [*convert, "csl-json"],
            "bibtexparser, decoding LaTeX": [sys.executable, "-c", PEER, file, "decode"],
            "bibtexparser, not decoding": [sys.executable, "-c", PEER, file, "raw"],
        } | {f"cyclades, to {form}": [*convert, form] for form in ("bibtex", "ris", "csv")}
        print(f"{file.stat().st_size / 1e6:.1f} MB")
        ours = None
        for label, command in commands.items():
            wall, cpu, output = run(*command)
            ours = ours or cpu
            count = f", {len(json.loads(output)):,} entries" if output.startswith(b"[") else ""
            print(f"{label:30} {wall:6.1f} s wall {cpu:6.1f} s CPU ({cpu / ours:.1f}x){count}")


if __name__ == "__main__":
    main(*sys.argv[1:])
