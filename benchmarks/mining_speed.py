"""Times `logs mine` against a plain networkx script, and `logs parse` on a server's log."""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path

THRESHOLDS = (0.3, 0.4, 0.5, 0.7)


def plain(path):
    """The peer. It computes no overlap, which would take it hours."""
    import networkx as nx

    sessions = defaultdict(set)
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            sessions[row["session"]].add(row["term"])
    kept = [sorted(terms) for terms in sessions.values() if len(terms) <= 50]
    terms = Counter(term for session in kept for term in session)
    pairs = Counter(pair for session in kept for pair in combinations(session, 2))
    for threshold in THRESHOLDS:
        edges = (p for p, n in pairs.items() if n / max(terms[p[0]], terms[p[1]]) >= threshold)
        print(sum(len(clique) >= 3 for clique in nx.find_cliques(nx.Graph(edges))))


def write_sessions(path, count):
    """A third of the sessions keep to one of many topics; the rest ask for anything."""
    import numpy as np
    from support import zipf

    rng = np.random.default_rng(0)
    sessions = np.repeat(np.arange(count), rng.geometric(0.55, count))
    topics = rng.integers(count // 80, size=count)[sessions]
    places, anything = rng.integers(7, size=len(sessions)), zipf(rng, 50 * count, len(sessions))
    with path.open("w") as file:
        file.write("session,term\n")
        for session, topic, place, other in zip(sessions, topics, places, anything, strict=True):
            term = f"Word {other}" if session % 3 else f"Topic {topic} -- part {place}"
            file.write(f"{session},{term}\n")


def write_log(path, lines):
    """As Zebra writes it at its default level: eight lines and two searches a connection."""
    with path.open("w") as file:
        for n in range(1, lines // 8 + 1):
            start = f"{n // 3600 % 24:02}:{n // 60 % 60:02}:{n % 60:02}-02/01 zebrasrv({n})"
            search = f"{start} [request] Search biblios OK {n % 9}"
            file.write(
                f"{start} [session] Session - OK {n} tcp:192.0.2.{n % 250} PID={n}\n"
                f"{start} [request] Auth none\n"
                f"{start} [request] Init OK - ID:81 Name:ZOOM-C/YAZ Version:5.34.0\n"
                f'{search} 1 1+0 RPN @attrset Bib-1 @attr 1=21 "Subject {n}"\n'
                f"{search} 2 1+0 RPN @attrset Bib-1 @and @attr 1=4 t{n} @attr 4=1 @attr 1=1 a{n}\n"
                f"{start} [request] Present OK -   2 1+1 \n"
                f"{start} [session] Connection closed by client\n"
                f"{start} [session] Connection closed - end of session\n"
            )


def main(options):
    from support import cyclades, scratch_home, timed

    with scratch_home() as env, tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log")
        sweep = [word for threshold in THRESHOLDS for word in ("--threshold", threshold)]
        for count in options.sessions:
            write_sessions(path, count)
            output, ours, memory = cyclades(env, "logs", "mine", path, "--paper", *sweep, "--json")
            script = [sys.executable, __file__, "--plain", path]
            peer, counts = timed(lambda script=script: subprocess.check_output(script))
            found = [len(result["communities"]) for result in json.loads(output)["results"]]
            assert found == [int(number) for number in counts.split()], "The cliques differ"
            print(
                f"{count:,} sessions: {ours:.1f} s, {memory} MB; "
                f"networkx {peer:.1f} s, {peer / ours:.1f}x"
            )
        for lines in options.lines:
            write_log(path, lines)
            _, seconds, memory = cyclades(env, "logs", "parse", path)
            print(f"{lines:,} log lines: {lines / seconds:,.0f} a second, {memory} MB")


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--sessions", type=int, nargs="*", default=[100_000, 1_000_000])
    arguments.add_argument("--lines", type=int, nargs="*", default=[500_000, 5_000_000])
    arguments.add_argument("--plain", type=Path, help="Be the peer, on this file.")
    options = arguments.parse_args()
    plain(options.plain) if options.plain else main(options)
