"""Joins the records of one work. That only sets `Record.work`, so it can be undone."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import batched, combinations

from django.db import transaction
from django.db.models import Q, QuerySet

from bibliography.matching.facts import Facts
from bibliography.matching.grouping import group
from bibliography.matching.keys import keys
from bibliography.matching.verdicts import Verdict, compare
from catalog import csl, match_keys, store
from catalog.match_keys import CURSOR, MOST_PER_KEY
from catalog.models import Archive, Pair, Record
from catalog.selectors import LISTED
from core import counters

BATCH = 400
WAITED_FOR = 30_000  # Changes that a command or an import matches itself, rather than a worker.


def backlog() -> int:
    return store.latest_change() - counters.read(CURSOR)


def catch_up(each_batch: Callable[[], None] = lambda: None) -> None:
    """Compare every record that has changed with those that share a key with it."""
    while (cursor := counters.read(CURSOR)) < (head := store.latest_change()):
        changed, reached = match_keys.changed_after(_records(), cursor, head)
        match_keys.add(changed, each_batch)
        waiting = {each.pk for each in changed}
        for start in range(0, len(changed) or 1, BATCH):
            batch = changed[start : start + BATCH]
            waiting -= {each.pk for each in batch}
            ids = match_keys.worth_comparing(batch, waiting)  # Before the lock, to keep it short.
            with transaction.atomic():
                if counters.lock(CURSOR) != cursor:
                    break
                match_keys.settle(batch)
                rework(ids, waiting)
                counters.write(CURSOR, cursor := batch[-1].change if waiting else reached)
            each_batch()


def catch_up_if_quick() -> bool:
    if is_quick := backlog() <= WAITED_FOR:
        catch_up()
    return is_quick


def in_catalogue(wanted: Sequence[Facts]) -> list[int | None]:
    """For each description, the live record that is certainly of the same work."""
    own_keys = [keys(facts) for facts in wanted]
    holders = match_keys.holders({key for found in own_keys for key in found})
    records, known = _load(
        _records().filter(LISTED), {pk for ids in holders.values() for pk in ids}
    )
    found: list[int | None] = []
    for facts, own in zip(wanted, own_keys, strict=True):
        near = sorted({pk for key in own for pk in holders[key] if pk in known})
        same = [records[pk] for pk in near if compare(facts, known[pk]) is Verdict.CERTAIN]
        # A bare description may fit both a talk and the article of the same title.
        found.append(same[0].pk if len({record.work_key for record in same}) == 1 else None)
    return found


@transaction.atomic
def rework(ids: Collection[int], waiting: Collection[int] = ()) -> None:
    """Decide anew which works these records, and the others of their works, belong to.

    Those `waiting` for a turn of their own do not count as neighbours yet.
    """
    counters.lock(CURSOR)
    seeds = _with_fellows(ids)
    holders = match_keys.holders(match_keys.of(seeds), without=waiting)
    blocks = [block for block in holders.values() if len(block) > 1]
    pairs = list(Pair.objects.filter(Q(first__in=seeds) | Q(second__in=seeds)))
    near = {pk for block in blocks for pk in block}
    near |= {pk for pair in pairs for pk in (pair.first_id, pair.second_id)}
    near |= {pk for pk, work in seeds.items() if work} | set(filter(None, seeds.values()))
    if not near:
        return
    records, facts = _load(_records(), _with_fellows(near))
    shared = {pk: record for pk, record in sorted(records.items()) if not record.archive.is_private}
    leaders = _regroup(shared, facts, seeds.keys(), pairs)
    leaders |= _followers(records, facts, leaders)
    moved = [r for pk, r in records.items() if leaders[pk] != r.work_key]
    # A work's entry in the index holds what all of its records say.
    stale = {pk for r in moved if r.pk in shared for pk in (r.pk, r.work_key, leaders[r.pk])}
    stale |= {leaders[pk] for pk in shared if pk in ids and leaders[pk] != pk}
    for record in moved:
        record.work_id = None if leaders[record.pk] == record.pk else leaders[record.pk]
    store.touch(stale)  # First: a harvest too takes the sequence's lock before any row's.
    Record.objects.bulk_update(moved, ["work"], BATCH)


def purge(unused: QuerySet[Record]) -> None:
    """Delete records for good. The others of their works find a new one to stand for them."""
    while ids := list(unused.values_list("pk", flat=True)[:BATCH]):
        with transaction.atomic():
            counters.lock(CURSOR)
            counters.lock(store.SEQUENCE)
            unused.filter(pk__in=ids).only("pk").delete()
            rework(list(Record.objects.filter(work__in=ids).values_list("pk", flat=True)))


def purge_archive(archive: Archive) -> None:
    """Delete the withdrawn records that nobody has filed, and then the archive if it is empty."""
    purge(store.unused(archive).filter(withdrawn=True))
    if not archive.records.exists():
        archive.delete()


def _regroup(
    records: dict[int, Record], facts: dict[int, Facts], seeds: Collection[int], pairs: list[Pair]
) -> dict[int, int]:
    """The record that stands for each one's work. Admins' decisions come before the rules."""
    ids, works = list(records), {pk: {pk} for pk in records}
    # Given a list for each column of an index, SQLite would look up every combination.
    decided = Pair.objects.filter(first__in=ids).exclude(state=Pair.State.DOUBTFUL)
    states = {
        (first, second): state
        for first, second, state in decided.values_list("first", "second", "state")
        if second in records
    }

    def are_apart(a: int, b: int) -> bool:
        both = sorted(works[a] | works[b]) if states else []
        return any(states.get(pair) == Pair.State.APART for pair in combinations(both, 2))

    def join(a: int, b: int) -> None:
        if works[a] is not works[b] and not are_apart(a, b):
            works.update(dict.fromkeys(both := works[a] | works[b], both))

    for pk, record in records.items():
        if pk not in seeds and record.work_id in works:
            join(pk, record.work_key)
    for (first, second), state in states.items():
        if state == Pair.State.MERGED:
            join(first, second)
    certain, doubtful = group([facts[pk] for pk in ids])
    for members in certain:
        for place, member in enumerate(members):
            for earlier in members[:place][:MOST_PER_KEY]:
                join(ids[member], ids[earlier])
    doubts = {
        (ids[a], ids[b])
        for a, b in doubtful
        if (ids[a] in seeds or ids[b] in seeds)
        and works[ids[a]] is not works[ids[b]]
        and not are_apart(ids[a], ids[b])
    }
    outdated = [
        p.pk
        for p in pairs
        if p.state == Pair.State.DOUBTFUL and (p.first_id, p.second_id) not in doubts
    ]
    Pair.objects.filter(pk__in=outdated).delete()
    Pair.objects.bulk_create(
        [Pair(first_id=a, second_id=b) for a, b in sorted(doubts)], ignore_conflicts=True
    )
    return {
        pk: min(work, key=lambda one: (records[one].withdrawn, one)) for pk, work in works.items()
    }


def _followers(
    records: dict[int, Record], facts: dict[int, Facts], leaders: dict[int, int]
) -> dict[int, int]:
    """A record that a user brought follows a work. It never joins two, so it changes no search."""
    found = dict(leaders)
    holders: dict[int, list[int]] = defaultdict(list)
    for pk in sorted(records, key=lambda pk: (pk not in leaders, pk)):
        own = keys(facts[pk])
        if pk not in leaders:
            near = (other for key in own for other in holders[key][:MOST_PER_KEY])
            same = (
                found[other]
                for other in near
                if compare(facts[pk], facts[other]) is Verdict.CERTAIN
            )
            found[pk] = min(same, key=lambda work: (work not in leaders, work), default=pk)
        for key in own:
            holders[key].append(pk)
    return found


def _records() -> QuerySet[Record]:
    state = "archive__is_private", "digest", "withdrawn", "change", "work"
    return (
        Record.objects.filter(archive__is_sample=False)
        .select_related("archive")
        .only(*csl.FIELDS, *state)
    )


def _load(
    queryset: QuerySet[Record], ids: Collection[int]
) -> tuple[dict[int, Record], dict[int, Facts]]:
    records, facts_by_id = {}, {}
    for batch in batched(ids, match_keys.AT_ONCE):
        for record, facts in match_keys.iterate_with_facts(queryset.filter(pk__in=batch)):
            records[record.pk], facts_by_id[record.pk] = record, facts
    return records, facts_by_id


def _with_fellows(ids: Collection[int]) -> dict[int, int | None]:
    """These and the other records of their works, each with its `work`."""
    own: dict[int, int | None] = dict(Record.objects.filter(pk__in=ids).values_list("pk", "work"))
    leaders = set(filter(None, own.values()))
    fellows = Record.objects.filter(Q(work__in=leaders | own.keys()) | Q(pk__in=leaders))
    return own | dict(fellows.values_list("pk", "work"))
