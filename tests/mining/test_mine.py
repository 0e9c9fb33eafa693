"""`cyclades logs mine` and `suggest`, against brute force and planted communities."""

import random
import unicodedata
from collections import Counter
from itertools import combinations

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import Refused
from mining.engine import communities, curves
from mining.engine.terms import term_key
from tests.support.logs import on_file, table, zebra

logs = st.lists(
    st.sets(st.sampled_from("abcdefg"), min_size=1, max_size=5), min_size=1, max_size=14
)
thresholds = st.sampled_from([0, 0.2, 0.5, 1])


@pytest.fixture
def mine(tmp_path):
    def run(content, *options):
        return on_file(tmp_path, "mine", content, "--json", *options)[0][0]["results"][0]

    return run


def edges(sessions, threshold, least, clients):
    held = Counter(term for session in sessions for term in session)
    found = {}
    for pair in combinations(sorted(held), 2):
        holders = [n for n, session in enumerate(sessions) if set(pair) <= session]
        weight = len(holders) / max(held[pair[0]], held[pair[1]])
        if len({n % clients for n in holders}) >= least and weight >= threshold:
            found[pair] = weight
    return found


def options(method, threshold, least):
    return "--method", method, "--threshold", threshold, "--min-sessions", least, "--min-size", 2


@settings(max_examples=60)
@given(logs, thresholds, st.integers(1, 3), st.sampled_from([3, 99]))
def test_cliques_coverage_and_overlap_equal_brute_force(mine, sessions, threshold, least, clients):
    joined, terms = edges(sessions, threshold, least, clients), sorted(set().union(*sessions))
    subsets = (subset for size in range(2, 8) for subset in combinations(terms, size))
    whole = [set(s) for s in subsets if all(pair in joined for pair in combinations(s, 2))]
    right = [clique for clique in whole if not any(clique < other for other in whole)]
    found = mine(
        table(sessions, client=lambda n: f"c{n % clients}"), *options("cliques", threshold, least)
    )
    assert sorted(found["communities"]) == sorted(map(sorted, right))
    assert found["coverage"] == len(set().union(*right)) / len(terms)
    jaccards = [len(a & b) / len(a | b) for a, b in combinations(right, 2)] or [0]
    assert found["overlap"] == pytest.approx(sum(jaccards) / len(jaccards))


@settings(max_examples=60)
@given(logs, thresholds, st.integers(1, 3))
def test_components_equal_brute_force(mine, sessions, threshold, least):
    parts = []
    for pair in edges(sessions, threshold, least, 99):
        parts = [p for p in parts if p.isdisjoint(pair)] + [
            set(pair).union(*(p for p in parts if p & set(pair)))
        ]
    right = [part for part in parts if [s for s in sessions if len(s & part) > 1] != [part]]
    found = mine(table(sessions), *options("components", threshold, least))
    assert sorted(found["communities"]) == sorted(map(sorted, right))


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [{items[0]}, *rest]
        yield from ([*rest[:n], part | {items[0]}, *rest[n + 1 :]] for n, part in enumerate(rest))


@pytest.mark.parametrize("seed", range(4))
def test_louvain_finds_the_partition_of_highest_modularity(mine, seed):
    chance = random.Random(seed)
    sessions = [
        set(chance.sample(chance.choice(["abcd", "efg"] * 4 + ["abcdefg"]), 2)) for _ in range(60)
    ]
    graph = nx.Graph((*pair, {"weight": w}) for pair, w in edges(sessions, 0, 1, 99).items())
    best = max(partitions(list(graph)), key=lambda parts: nx.community.modularity(graph, parts))
    assert sorted(mine(table(sessions), *options("louvain", 0, 1))["communities"]) == sorted(
        map(sorted, best)
    )


@pytest.mark.parametrize("method", ["louvain", "components"])
def test_planted_communities_are_found_among_noise_and_robots(mine, method):
    chance = random.Random(0)
    planted = [[f"topic {n} term {m}" for m in range(6)] for n in range(20)]
    sessions = [
        [*chance.sample(chance.choice(planted), 3), f"noise {chance.randrange(3000)}"]
        for _ in range(900)
    ]
    robots = [[term for topic in planted for term in topic]] * 30
    found = mine(table(sessions + robots), "--method", method)
    assert sorted(found["communities"]) == sorted(planted)


def test_a_giant_component_is_flagged_and_kept_out(mine):
    chain = [[f"t{n}", f"t{n + 1}"] for n in range(60)]
    found = mine(table([*chain, ["a", "b"], ["b", "c"]] * 3), "--method", "components")
    assert (found["communities"], len(found["giant"])) == ([["a", "b", "c"]], 61)


def test_an_explosion_of_cliques_stops_with_advice(mine, monkeypatch):
    monkeypatch.setattr(communities, "MAX_CLIQUES", 1000)
    pairs = [[a, b] for a, b in combinations(range(45), 2) if a // 3 != b // 3]  # 3^15 cliques.
    with pytest.raises(Refused, match=r"1,000 cliques\. Raise the threshold"):
        mine(table(pairs), *options("cliques", 0, 1))


@given(
    st.lists(
        st.sampled_from(["Asia Minor", "Σμύρνη", "café", "C++", "1914-1918"]),
        min_size=1,
        max_size=3,
    ),
    st.sampled_from(["--", " -- ", " - - ", "—", " - "]),
    st.sampled_from([str.upper, str.lower, lambda text: unicodedata.normalize("NFD", text)]),
    st.sampled_from(["", ".", " ;", "  ", "?"]),
)
def test_spellings_of_a_term_fold_to_one_key_and_other_terms_do_not(parts, dashes, spell, end):
    folded = {"Σμύρνη": "σμυρνη", "café": "cafe"}
    key = "--".join(folded.get(part, part.lower()) for part in parts)
    assert term_key(" " + spell(dashes.join(parts)).replace("a M", "a   M") + end) == key


def test_a_term_shows_in_its_commonest_spelling_and_negated_ones_do_not_count(mine):
    sessions = [["SEA.", "salt", "sand"], *[["Sea", "salt", "sand"]] * 2]
    log = zebra(sessions).replace(b'@attr 1=21 "sand"', b"@not @attr 1=21 sand @attr 1=21 mud")
    assert mine(log)["communities"] == [["Sea", "salt", "sand"]]
    assert mine(log, "--access-point", "author")["communities"] == []


def test_one_persons_sessions_show_nothing_but_a_gateways_do(mine, monkeypatch):
    own = zebra([["my", "own", "secret"]] * 5, address="192.0.2.200")
    assert mine(own + zebra([["other"]], 9))["communities"] == []
    assert mine(own)["communities"] == []
    assert mine(own * 20)["communities"] == []
    monkeypatch.setenv("CYCLADES_LOG_GATEWAYS", "192.0.2.200")
    assert mine(own + zebra([["other"]], 9))["communities"] == [["my", "own", "secret"]]


def test_the_papers_settings_and_its_choice_of_threshold(tmp_path):
    [found], _ = on_file(tmp_path, "mine", table([["a", "b", "c"]]), "--paper", "--json")
    assert [(r["threshold"], r["communities"]) for r in found["results"]] == [
        (t, [["a", "b", "c"]]) for t in (0.3, 0.4, 0.5, 0.7)
    ]
    assert curves.knee([(0.3, 0.64), (0.4, 0.44), (0.5, 0.12), (0.7, 0.08)]) == 0.5
    assert curves.knee([(0.02, 0.8), (0.05, 0.7), (0.1, 0.48), (0.2, 0.12), (0.5, 0.01)]) == 0.05


def test_suggestions_go_from_near_to_next_near_to_popular_and_keep_rare_pairs_private(tmp_path):
    (tmp_path / "terms").write_text("SEA\nclinic\n")
    sessions = (
        [["sea", "salt"]] * 5 + [["salt", "mine"]] * 3 + [["news"]] * 20 + [["clinic", "name"]] * 2
    )
    found, _ = on_file(
        tmp_path, "suggest", table(sessions), "--terms", tmp_path / "terms", "--limit", 3
    )
    assert found == [
        {"term": "SEA", "suggestions": ["salt", "mine", "news"], "related": 2},
        {"term": "clinic", "suggestions": ["news", "salt", "sea"], "related": 0},
    ]


@pytest.mark.parametrize("method", ["louvain", "components", "cliques"])
def test_a_log_without_terms_has_no_communities(mine, method):
    assert mine(table([]), "--method", method)["communities"] == []


def test_rows_that_are_read_in_blocks_count_as_those_read_one_by_one(tmp_path, monkeypatch):
    chance = random.Random(0)
    odd = ["", "'=x", "two\nlines", "a, b", "term"]
    sessions = [chance.sample([*"abcdefghijklmnopqrstuvwxyz", *odd], 3) for _ in range(300)]
    log, answers = table(sessions) + table(sessions[:9]) + b'7,"open\n8,a,b\n 9 ,z\n', []
    for size in 0, 30:
        monkeypatch.setattr("mining.logs.table.BLOCK", size)
        answers.append(on_file(tmp_path, "mine", log, "--paper", "--threshold", 0.1, "--json"))
    assert answers[0] == answers[1]
    assert answers[0][0][0]["results"][0]["communities"]
