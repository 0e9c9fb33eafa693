"""Each class of search on the embedded engine and on OpenSearch, over the same records.

Usage: search_speed.py HOME OPENSEARCH_URL, where large_install.py has built HOME. The records are
indexed in OpenSearch first if need be. Times are of the engine's call, without the database.
"""

import argparse
import statistics

import numpy as np
import requests
from large_install import open_install
from support import timed

WARMING, TIMED = 300, 30  # Queries of each class. They differ, as OpenSearch caches replies.
QUERIES = WARMING + TIMED


def classes():
    """Each with its queries. They are drawn from records, so every one finds something."""
    from catalog.models import Record
    from core.text import stem
    from recommend.models import Profile
    from search import engine
    from search.engine import Scope
    from search.query import ArrivedAfter, parse

    rng, last = np.random.default_rng(1), Record.objects.latest("pk").pk
    chosen = Record.objects.filter(pk__in=rng.integers(100, last - 100, QUERIES).tolist())
    texts = [record.abstract.split() for record in chosen]
    holders = engine.document_frequencies({stem(word) for text in texts for word in text})[1]
    ranked = [sorted(set(text), key=lambda word: holders[stem(word)]) for text in texts]
    topics = [profile.terms for profile in Profile.objects.filter(folder__name="Topic")[:QUERIES]]
    facets, newest = ("archive", "creator", "topic", "type"), ArrivedAfter(last - last // 100, last)

    def find(text, **options):
        return lambda: engine.find(parse(text), Scope(), 20, **options).count

    def counts(text):
        return dict(sorted(engine.count_by(facets, parse(text), Scope(), 8).items()))

    def count_by(text):
        return lambda: (find(text)(), [own[0][1] for own in counts(text).values() if own])

    def closest(topic, within):
        return lambda: len(engine.closest(topic, Scope(within), 100))

    return {
        "Rare word": [find(words[0]) for words in ranked],
        "Common word": [find(words[-rng.integers(1, 20)]) for words in ranked],
        "Several words": [find(" ".join(rng.choice(words, 3))) for words in ranked],
        "Phrase": [find('"{} {}"'.format(*text[60:62])) for text in texts],
        "With facets": [count_by(words[len(words) // 2]) for words in ranked],
        "Filtered": [
            find(w[len(w) // 2], topic=dict(list(t.items())[:50]))
            for w, t in zip(ranked, topics, strict=False)
        ],
        "A profile of 100 terms": [closest(topic, None) for topic in topics],
        "What's new": [closest(topic, newest) for topic in topics],
    }


def main(options):
    from django.conf import settings

    from search import index

    asked, times, answers = classes(), {}, {}
    requests.post(f"{options.opensearch}/_cache/clear").raise_for_status()  # Of an earlier run.
    for url in "", options.opensearch:
        settings.OPENSEARCH_URL = url
        index.catch_up()
        for name, queries in asked.items():
            for query in queries[:-TIMED]:
                query()
            seconds, answers[name, url] = zip(*map(timed, queries[-TIMED:]), strict=True)
            times[name, url] = 1000 * statistics.median(seconds)
    for name in asked:
        ours, theirs = times[name, ""], times[name, options.opensearch]
        assert answers[name, ""] == answers[name, options.opensearch], f"{name}: the results differ"
        print(f"{name:24} {ours:7.1f} ms, OpenSearch {theirs:7.1f} ms, {theirs / ours:.1f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home")
    parser.add_argument("opensearch")
    options = parser.parse_args()
    open_install(options.home)
    main(options)
