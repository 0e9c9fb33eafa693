import itertools

import pytest
from django.db.models import F

from catalog import duplicates, match_keys
from catalog.models import MatchKey, Pair, Record
from core.models import Counter
from tests.support.bibliographies import harvested
from tests.support.portal import stock, work

TITLES = [
    ("Foundations of coastal microeconomics", "Foundations of coastal macroeconomics"),
    ("Counting seabirds quickly in C", "Counting seabirds quickly in C++"),
    ("Glass eels", "Glass eels"),
    ("Harbour dues in early Iran", "Harbour dues in early Iraq"),
    ("Tides of the outer banks", "Tides of the outer banks"),
]


@pytest.fixture
def old_install(db):
    """Pairs of records as an earlier version left them, with an admin's two decisions."""
    first_ids, second_ids = (
        stock(*map(harvested, titles), archive=name)
        for name, titles in zip(("One", "Two"), zip(*TITLES, strict=True), strict=True)
    )
    duplicates.catch_up()
    pairs = list(zip(first_ids, second_ids, strict=True))
    Pair.objects.all().delete()
    for (first, second), is_joined in zip(pairs, [True, True, False, True, False], strict=True):
        Record.objects.filter(pk=second).update(work=first if is_joined else None)
    for (first, second), state in zip(pairs[3:], ["merged", "apart"], strict=True):
        Pair.objects.create(first_id=first, second_id=second, state=state)
    Counter.objects.filter(name=match_keys.CURSOR).update(name="catalog.matched")
    MatchKey.objects.exclude(stamp=None).update(stamp=F("record_id"))
    return pairs


def assert_rematched(pairs):
    works = {record.pk: record.work_key for record in Record.objects.all()}
    assert [works[a] == works[b] for a, b in pairs] == [False, False, True, True, False]
    states = Pair.objects.order_by("first").values_list("state", flat=True)
    assert list(states) == ["doubtful", "doubtful", "merged", "apart"]
    assert duplicates.backlog() == 0


def test_workers_match_again_and_keep_an_admins_decisions(old_install, owner):
    work()
    assert_rematched(old_install)
    assert sorted(owner.finds("coastal")) == sorted(TITLES[0])


def test_rematching_resumes_after_an_interruption(old_install, monkeypatch):
    monkeypatch.setattr(duplicates, "BATCH", 2)
    calls = itertools.count()

    def interrupt():
        if next(calls) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        duplicates.catch_up(interrupt)
    assert duplicates.backlog() > 0
    duplicates.catch_up()
    assert_rematched(old_install)
