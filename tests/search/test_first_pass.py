"""Leaving common stems out of a first pass changes no hit."""

import random

import pytest

from search import engine
from search.engine import Scope
from search.engines import tantivy_topics, tantivy_translation
from search.query import ArrivedAfter, parse
from tests.support.portal import stock

ONLY_EMBEDDED = True
WORDS = [f"w{number}" for number in range(200)]


@pytest.fixture
def ids(db):
    chance = random.Random(2)
    texts = (
        " ".join(WORDS[int(200 ** chance.random()) - 1] for _ in range(chance.randrange(5, 60)))
        for _ in range(600)
    )
    return stock(*texts)


def test_the_hits_and_their_scores_are_those_of_scoring_everything(ids, monkeypatch):
    chance, passes = random.Random(3), []
    raised = tantivy_translation.raised
    monkeypatch.setattr(tantivy_translation, "raised", lambda *q: passes.append(1) or raised(*q))
    monkeypatch.setattr(tantivy_topics, "MOST_RESCORED", 150)
    monkeypatch.setattr(tantivy_topics, "COMMON_SHARE", 0.2)
    scopes = Scope(), Scope(ArrivedAfter(ids[400], ids[-1]), without_records=ids[::7])
    shortened = 0
    for _ in range(60):
        weights = {word: chance.random() for word in WORDS[:8] + chance.sample(WORDS, 6)}
        tree, scope, limit = (
            parse(chance.choice(WORDS)),
            chance.choice(scopes),
            chance.choice([5, 40]),
        )
        answers = []
        for common_from in 10**9, 100:
            monkeypatch.setattr(tantivy_topics, "COMMON_FROM", common_from)
            passes.clear()
            closest = engine.closest(weights, scope, limit)
            shortened += bool(passes)
            answers.append((closest, engine.find(tree, scope, limit, 3, topic=weights)))
        (closest, hits), (quick_closest, quick_hits) = answers
        assert (quick_closest, quick_hits.ids, quick_hits.count) == (closest, hits.ids, hits.count)
        assert quick_hits.scores == pytest.approx(hits.scores, rel=1e-5)
    assert 10 < shortened < 60
