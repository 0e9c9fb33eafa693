"""Stores the blocking keys by which a record finds the few that it must be compared with."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import batched
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet

from bibliography.matching import RULES_VERSION
from bibliography.matching.facts import Facts
from bibliography.matching.keys import keys
from catalog import csl
from catalog.models import MatchKey, Record
from catalog.selectors import still_present
from core import counters
from core.bulk import insert
from core.fingerprints import fingerprint
from core.text import ANALYSIS_VERSION

# The cursor and the stamps depend on the version, so every record is matched again after an
# upgrade, or after the restore of an older backup.
VERSION = f"{RULES_VERSION}-{ANALYSIS_VERSION}"
CURSOR = f"catalog.matched.{VERSION}"
FETCH_SIZE = 100  # A record may have thousands of authors.
MOST_PER_KEY = 24
ROUND, AT_ONCE = 20_000, 2500

_COLUMNS = "record_id", "key", "stamp"
_VERSION_STAMP = fingerprint(VERSION.encode())


class Keyed(NamedTuple):
    pk: int
    change: int
    stamp: int
    keys: list[int]
    stored: dict[int, int | None]  # The keys that it had, each with its stamp.


def iterate_with_facts(records: QuerySet[Record]) -> Iterator[tuple[Record, Facts]]:
    """Yield each record without its description, so that many of them fit in memory."""
    for record in records.iterator(FETCH_SIZE):
        facts = csl.facts(record)
        for name in csl.FIELDS:
            record.__dict__.pop(name, None)  # Django treats the field as deferred again.
        yield record, facts


def changed_after(records: QuerySet[Record], change: int, head: int) -> tuple[list[Keyed], int]:
    """The next records to compare, in order, and the change that they bring us up to."""
    found: dict[int, Keyed] = {}
    for _ in range(ROUND // AT_ONCE):
        changed = records.filter(change__gt=change).order_by("change")[:AT_ONCE]
        batch = list(iterate_with_facts(changed))
        stored: dict[int, dict[int, int | None]] = defaultdict(dict)
        rows = MatchKey.objects.filter(record__in=[record.pk for record, _ in batch])
        for pk, key, stamp in rows.values_list("record", "key", "stamp"):
            stored[pk][key] = stamp
        for record, facts in batch:
            pk, change = record.pk, record.change
            stamp = record.digest ^ record.withdrawn ^ _VERSION_STAMP
            found.pop(pk, None)  # It may have changed again since an earlier batch.
            # What was only touched is left alone, or two records could move each other for ever.
            if stored[pk].get(pk) != stamp:
                found[pk] = Keyed(pk, change, stamp, keys(facts), stored[pk])
        if len(batch) < AT_ONCE:
            return [*found.values()], max(change, head)
    return [*found.values()], change


def add(changed: list[Keyed], each_batch: Callable[[], None]) -> None:
    """In the order of the keys, or each small transaction would rewrite much of their index."""
    rows = sorted((key, each.pk) for each in changed for key in each.keys)
    for part in batched(rows, AT_ONCE):
        with transaction.atomic():
            counters.lock(CURSOR)
            present = still_present({pk for _, pk in part})
            insert(MatchKey, _COLUMNS, [(pk, key, None) for key, pk in part if pk in present])
        each_batch()


def settle(compared: list[Keyed]) -> None:
    """Drop the keys that these records no longer have, and note their state."""
    outdated = {key for each in compared for key in each.stored if key not in each.keys}
    if outdated:
        own = MatchKey.objects.filter(record__in=[each.pk for each in compared])
        gone = [pk for pk, key in own.values_list("pk", "key") if key in outdated]
        MatchKey.objects.filter(pk__in=gone).delete()
    present = still_present({each.pk for each in compared})
    rows: list[tuple[int, int, int | None]] = [(each.pk, each.pk, each.stamp) for each in compared]
    # A key that one of them has lost may be another's.
    rows += [(each.pk, key, None) for each in compared for key in outdated.intersection(each.keys)]
    insert(MatchKey, _COLUMNS, [row for row in rows if row[0] in present])


def worth_comparing(batch: list[Keyed], without: Collection[int]) -> set[int]:
    """All but the new records that share no key, which are most of a harvest."""
    shared = holders({key for each in batch for key in each.keys}, without)
    return {each.pk for each in batch if each.stored or any(shared[key][1:] for key in each.keys)}


def of(records: Collection[int]) -> set[int]:
    own = MatchKey.objects.filter(record__in=records, stamp=None)
    return set(own.values_list("key", flat=True))


def holders(wanted: Iterable[int], without: Collection[int] = ()) -> dict[int, list[int]]:
    """Of a key that very many share, such as a title's first words, only the latest."""
    found: dict[int, list[int]] = defaultdict(list)
    for batch in batched(wanted, AT_ONCE):
        for key, pk in MatchKey.objects.filter(key__in=batch).values_list("key", "record"):
            if pk not in without:
                found[key].append(pk)
    for ids in found.values():
        ids[:] = sorted(ids)[-MOST_PER_KEY:]
    return found


def near_another(ids: QuerySet[Any, int]) -> set[int]:
    """Those of the records that share a key or a work with another of them."""
    cursor, sharers = counters.read(CURSOR), defaultdict(set)
    for key, pk in MatchKey.objects.filter(record__in=ids).values_list("key", "record"):
        sharers[key].add(pk)
    # The stored keys of these are missing or may be out of date.
    unkeyed = Q(change__gt=cursor) | Q(archive__is_sample=True)
    others = Record.objects.filter(unkeyed | Q(work__isnull=False), pk__in=ids)
    for record, facts in iterate_with_facts(others.only(*csl.FIELDS, "work")):
        for key in (record.pk, record.work_key, *keys(facts)):
            sharers[key].add(record.pk)
    return {pk for same in sharers.values() if len(same) > 1 for pk in same}
