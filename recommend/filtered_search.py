"""Ranks a query's matches by a folder's topic too."""

import math

from catalog.selectors import live_records
from folders.models import Folder
from search import engine
from search.searching import Results, Search

TOPIC_TERMS = 50
TOPIC_WEIGHT = 2.0


def run(asked: Search, folder: Folder, limit: int, offset: int) -> Results:
    from recommend import profiles  # The web server loads SciPy only when someone asks.

    heaviest = sorted(profiles.current(folder).terms.items(), key=lambda pair: -pair[1])[
        :TOPIC_TERMS
    ]
    length = math.hypot(*(weight for _, weight in heaviest)) or 1
    topic = {term: TOPIC_WEIGHT * weight / length for term, weight in heaviest}
    hits = engine.find(asked.tree, asked.scope(), limit, offset, topic=topic)
    return Results(hits.count, live_records(hits.ids))
