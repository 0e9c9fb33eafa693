"""OpenSearch gives what tantivy gives, and the portal outlives it."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from catalog import store
from catalog.models import Archive, Record
from core.text import stem
from search import engine, facets, index
from search.engine import Scope
from search.engines import opensearch_client, opensearch_index
from search.key_numbers import number_of
from search.query import AllOf, AnyOf, ArrivedAfter, Facet, Not, parse
from tests.support.portal import command, stock, work
from tests.support.waiting import free_port

pytestmark = pytest.mark.servers

WORDS = "tide tides tidal library libraries Straße Σμύρνη 图书馆 moon coral translation".split()
PEOPLE = ["Naxos, Ada", "Bruno Paros", "van der Sifnos, Cleo", "Paros B."]
FIELDS = ["archive", "year", "creator", "topic", "type", "language", "set"]

word = st.sampled_from([*WORDS, "naxos", "paros", "2003", "absent"])
leaf = st.one_of(
    word,
    st.builds('"{} {}"'.format, word, word),
    st.builds("{}:{}".format, st.sampled_from(["title", "author", "subject"]), word),
    st.builds("{}{:.{}}*".format, st.sampled_from(["", "title:"]), word, st.integers(2, 10)),
    st.sampled_from(["year:2001..2004", "year:..2002", "10.1000/7", 'author:"ada naxos"']),
)
texts = st.recursive(
    leaf,
    lambda part: st.builds("({} {} {})".format, part, st.sampled_from(["", "OR", "NOT"]), part),
    max_leaves=5,
)


@pytest.fixture
def both(db, opensearch, settings):
    """Calls a function with each engine, on one catalogue with changes and deletions."""
    chance = random.Random(1)

    def record(number):
        return {
            "title": " ".join(chance.choices(WORDS, k=3)),
            "description": " ".join(chance.choices(WORDS, k=chance.randrange(6))),
            "creator": chance.sample(PEOPLE, 2),
            "subject": [" ".join(chance.sample(WORDS[:4], 2))],
            "date": chance.choice(["", "2001", "2003", "2005"]),
            "type": chance.choice(["article", "book"]),
            "language": chance.choice(["en", "el"]),
            "identifier": f"10.1000/{number}",
            "sets": [chance.choice(["a", "a:b", "c"])],
        }

    def on_each(function):
        for settings.OPENSEARCH_URL in "", opensearch:
            yield function()

    ids = stock(*map(record, range(60))) + stock(*map(record, range(60, 90)), archive="Other")
    list(on_each(index.catch_up))
    store.apply(Archive.objects.get(name="Stock"), {f"oai:stock:{n}": None for n in range(5)})
    list(on_each(index.catch_up))
    on_each.ids = ids
    return on_each


@hypothesis_settings(max_examples=120)
@given(text=texts | st.just(""), narrowing=st.integers(0, 5))
def test_both_engines_give_the_same_matches_facets_and_filters(both, text, narrowing):
    first, tree = Archive.objects.get(name="Stock").pk, parse(text)
    years = dict(Record.objects.values_list("pk", "year"))
    scope = [
        Scope(),
        Scope(AnyOf((Facet("set", f"{first}:a"), Facet("type", "book"), Facet("archive", 0)))),
        Scope(AllOf((Facet("archive", first), Not(Facet("language", "en"))))),
        Scope(ArrivedAfter(both.ids[20], both.ids[70]), without_records=both.ids[30:40]),
        Scope(records=both.ids[::2]),
        Scope(AnyOf(())),
    ][narrowing]

    def answers():
        hits = engine.find(tree, scope, 100)
        return (
            hits.count,
            set(hits.ids),
            engine.find(tree, scope, 7, 3, "arrival").ids,
            [
                years[pk]
                for by in ("newest", "oldest")
                for pk in engine.find(tree, scope, 99, 0, by).ids
            ],
            {name: dict(found) for name, found in engine.count_by(FIELDS, tree, scope, 99).items()},
            engine.count_upwards("creator", tree, scope, number_of("paros b"), 2),
            tree and set(engine.matching_among(tree, both.ids[::3])),
        )

    on_tantivy, on_opensearch = both(answers)
    assert on_tantivy == on_opensearch


def test_both_engines_know_the_same_words_and_equal_the_database(both):
    weights = {stem("coral"): 2.0, stem("moon"): 0.5}

    def answers():
        index.rebuild()  # Until segments merge, statistics count deleted records.
        return (
            index.compare(),
            engine.document_frequencies([*weights, "absent"])[1],
            engine.holders_by_archive("coral"),
            engine.written_words("ti"),
            [
                [choice.label for choice in facets.browse("creator", start)]
                for start in ("", "p", "paros br", "z")
            ],
            set(engine.closest(weights, Scope(), 100)),
            engine.closest({}, Scope(), 5),
        )

    on_tantivy, on_opensearch = both(answers)
    assert on_tantivy == on_opensearch
    assert on_tantivy[0] == (85, set())
    assert on_tantivy[3] == ["tidal", "tide", "tides"]
    assert on_tantivy[4][1:] == [["Paros, B.", "Paros, Bruno"], ["Paros, Bruno"], []]


def test_the_longest_query_is_answered(both, owner):
    words = " OR ".join(f"w{number}" for number in range(240))
    assert [*both(lambda: len(owner.finds(f"{words} OR coral", limit=3)))] == [3, 3]


def test_while_search_is_down_folders_work_and_it_catches_up(opensearch, owner, settings, archive):
    [record] = stock("Tides")
    settings.OPENSEARCH_URL = f"http://127.0.0.1:{free_port()}"
    refused = owner.attempt("GET", "records/", q="tides")
    assert (refused.status_code, refused["Retry-After"]) == (503, "10")
    assert "Your folders still work" in owner.page.get("/search/", {"q": "tides"}).text

    folder = owner.folder("Reading", [record])
    [item] = owner.list(f"folders/{folder}/items/")
    owner.annotate(item["id"], "Still here")
    assert "Tides" in owner.sees(f"/folders/{folder}/")
    assert "Still here" in owner.sees(f"/items/{item['id']}/")
    assert "Tides" in owner.sees(f"/records/{record}/")
    assert owner.sees("/")
    archive.fill(25)
    command("archive", "add", "example", archive.url, "--delay", 0)
    with pytest.raises(Exception, match="Search is unavailable"):
        command("harvest")
    assert Archive.objects.get(name="example").record_count == 25

    settings.OPENSEARCH_URL = opensearch
    work()
    assert owner.call("GET", "records/", q="cafe")["count"] == 25


def test_a_new_index_answers_from_its_first_moment(opensearch, db, monkeypatch):
    name = opensearch_client.alias()
    monkeypatch.setattr(opensearch_index, "alias", lambda: name)  # The thread has no database.
    with ThreadPoolExecutor(1) as other_process:
        making = other_process.submit(opensearch_index.clear)
        while not making.done():
            assert opensearch_index.position().change == 0
        making.result()
    assert len(opensearch_client.call("GET", f"_alias/{name}")) == 1
    opensearch_index.clear()
    assert len(opensearch_client.call("GET", f"{name}-*/_alias")) == 1
