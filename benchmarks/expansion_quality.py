"""Hit@5 of each method of query expansion on a log's held-out sessions.

Usage: expansion_quality.py LOG
"""

import statistics
import sys
from pathlib import Path

from mining.engine import choices, expansion
from mining.engine.sessions import Tally
from mining.logs import reading
from mining.logs.searches import Report

SEEDS = 5

tally = Tally()
with Path(sys.argv[1]).open("rb") as file:
    for search in reading.read(file, Report()):
        tally.add(search.session, search.terms, search.client)
sessions = tally.sessions()
usual = (
    choices.PRIVATE_BELOW,
    choices.DEFAULT_METHOD,
    choices.DEFAULT_THRESHOLD,
    choices.DEFAULT_SIZE,
)
rates = [expansion.hit_rates(sessions, *usual, seed)[0] for seed in range(SEEDS)]
means = {name: statistics.mean(each[name] for each in rates) for name in choices.EXPANSIONS}
for name, label in choices.EXPANSIONS.items():
    print(f"{means[name]:.3f} {means[name] / means[choices.NEIGHBOURS]:.2f}x {label}")
