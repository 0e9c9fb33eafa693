"""The paper's methods against its formulas, written out with dictionaries."""

import math
import random
from collections import Counter
from statistics import StatisticsError, correlation

import numpy as np
import pytest

from recommend.engine import files, paper, shrinkage, vectors
from recommend.engine.fusion import Fusion
from recommend.engine.library import Topics, blocks, library_of
from recommend.engine.methods import Recommender

CHANCE = random.Random(0)
WORDS = [f"w{a}{b}x" for a in "abcdefghijklmn" for b in "abcdefghijklmn"]
TEXTS = [CHANCE.choices(WORDS[start : start + 90], k=25) for start in range(0, 120, 2)]
FOLDERS = [
    {
        record: CHANCE.choice([1, 2.5, 3, 3, 4, 5])
        for record in sorted(CHANCE.sample(range(start, start + 24), 12))
    }
    for start in range(0, 36, 3)
]
PARENTS = [-1, 0, 1, 0, -1, 4, 4, -1, 7, -1, 9, -1]
OWNERS = [[0, 1, 2, 3], [4, 5, 6], [7, 8], [9, 10]]
TARGET, NEIGHBOURS = 11, 5


def added(rows, scale=1.0):
    total = Counter()
    for row in rows:
        total.update({term: weight * scale for term, weight in row.items()})
    return total


def unit(row):
    return added([row], 1 / math.hypot(*row.values()))


def cosine(first, second):
    return sum(weight * unit(second)[term] for term, weight in unit(first).items())


HOLDERS = Counter(term for text in TEXTS for term in set(text))
RECORDS = [
    unit(
        {
            t: (1 + math.log(n)) * (math.log((1 + len(TEXTS)) / (1 + HOLDERS[t])) + 1)
            for t, n in Counter(text).items()
        }
    )
    for text in TEXTS
]
PROFILES = [
    dict(added([RECORDS[r] for r in held], 1 / len(held)).most_common(100)) for held in FOLDERS
]


def sim(other):
    shared = [
        (FOLDERS[TARGET][r], FOLDERS[other][r]) for r in FOLDERS[TARGET] if r in FOLDERS[other]
    ]
    try:
        by_rating = correlation([a for a, _ in shared], [b for _, b in shared])
    except StatisticsError:
        by_rating = 0
    return (cosine(PROFILES[TARGET], PROFILES[other]) + by_rating) / 2


SIMILAR = {
    f: s for f, s in Counter({f: sim(f) for f in range(TARGET)}).most_common(NEIGHBOURS) if s > 0
}


def estimate(folder):
    """Equation 4, with weights by leave-one-out EM."""

    def path(node):
        return [node, *path(PARENTS[node])] if node >= 0 else []

    counts = [added(RECORDS[r] for r in FOLDERS[folder])]
    for above in path(folder)[1:]:
        counts.append(
            added(RECORDS[r] for f in range(TARGET) if above in path(f) for r in FOLDERS[f])
        )
    totals = [sum(level.values()) for level in counts]
    uniform = 1 / len({term for held in FOLDERS[:TARGET] for r in held for term in RECORDS[r]})
    cases = [
        (
            weight,
            [
                *(
                    (c[term] - weight) / (total - sum(RECORDS[r].values()))
                    for c, total in zip(counts, totals, strict=True)
                ),
                uniform,
            ],
        )
        for r in FOLDERS[folder]
        for term, weight in RECORDS[r].items()
    ]
    mix = [1 / (len(counts) + 1)] * (len(counts) + 1)
    for _ in range(shrinkage.EM_STEPS):
        shares = [0.0] * len(mix)
        for weight, chances in cases:
            parts = [m * chance for m, chance in zip(mix, chances, strict=True)]
            shares = [
                share + weight * part / sum(parts)
                for share, part in zip(shares, parts, strict=True)
            ]
        mix = [share / sum(shares) for share in shares]
    return lambda term: (
        mix[-1] * uniform
        + sum(m * c[term] / t for m, c, t in zip(mix, counts, totals, strict=False))
    )


def user_score(method, own):
    near = [SIMILAR[folder] for folder in own if folder in SIMILAR]
    content = cosine(PROFILES[TARGET], added((PROFILES[f] for f in own), 1 / len(own)))
    if method != "paper-4":
        return {
            "paper": sum(near),
            "paper-1": len(near) * sum(near),
            "paper-2": content * bool(near),
            "paper-3": content,
        }[method]
    asked, estimates = added(RECORDS[r] for r in FOLDERS[TARGET]), [estimate(f) for f in own]
    likelihood = sum(
        w * math.log(sum(e(term) for e in estimates) / len(own)) for term, w in asked.items()
    )
    return math.exp(likelihood / sum(asked.values()))


@pytest.fixture
def engine(monkeypatch):
    monkeypatch.setattr(paper, "NEIGHBOURS", NEIGHBOURS)
    catalogue = files.catalogue_of([(" ".join(text), "") for text in TEXTS], None)
    library = library_of(
        catalogue,
        vectors.from_rows([list(f) for f in FOLDERS], [f.values() for f in FOLDERS], len(TEXTS)),
    )
    library.is_public[TARGET] = False
    [(_, targets)] = blocks(library, np.array([TARGET]))
    return (
        Recommender(catalogue, library, np.array(PARENTS), Fusion()),
        targets,
        Topics(catalogue, targets.ratings),
    )


def test_sim_and_the_record_method(engine):
    recommender, targets, topics = engine
    [ranking], similar = recommender.records("paper", targets, topics, 100)
    assert dict(zip(similar.indices.tolist(), similar.data.tolist(), strict=True)) == pytest.approx(
        SIMILAR, rel=1e-3
    )
    scores = added(
        {r: s * rating / 3 for r, rating in FOLDERS[f].items() if r not in FOLDERS[TARGET]}
        for f, s in SIMILAR.items()
    )
    assert [scores[record] for record in ranking] == pytest.approx(
        sorted(scores.values(), reverse=True)
    )


@pytest.mark.parametrize("method", ["paper", "paper-1", "paper-2", "paper-3", "paper-4"])
def test_the_community_method_and_the_four_for_users(engine, method):
    recommender, targets, topics = engine
    [scores] = recommender.groups(method, vectors.from_rows(OWNERS, 1.0, len(FOLDERS)))(
        targets, topics
    )
    assert scores.tolist() == pytest.approx([user_score(method, own) for own in OWNERS], rel=2e-3)


def test_cori():
    scores = paper.cori(np.array([[10.0, 0], [5, 5]]), np.array([100.0, 300]), np.array([1.0, 2]))
    common, rare = math.log(2.5 / 2) / math.log(3), math.log(2.5) / math.log(3)
    assert scores == pytest.approx([10 / 135 * common, 5 / 280 * (common + 2 * rare)])
