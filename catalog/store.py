"""Writes records in bulk, and gives each change its place in the sequence that others follow."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import batched

import orjson
from django.db import IntegrityError, connection, transaction
from django.db.models import PROTECT, F, QuerySet
from django.db.models.functions import Least
from django.utils import timezone
from django.utils.translation import gettext

from catalog.batching import split_by_size
from catalog.description import Description
from catalog.models import Archive, Collection, Record
from core import clock, counters
from core.bulk import insert
from core.errors import Refused
from core.fingerprints import fingerprint
from core.validation import check

SEQUENCE = "catalog.changes"
BATCH = 1000
MAX_BATCH_CHARACTERS = 4_000_000

_COLUMNS = (
    *("identifier", "title", "abstract", "doi", "url", "type", "language"),
    *("creators", "subjects", "other_titles", "other_abstracts", "sets", "elements"),
    "year",
    "csl",
    "publication",
    "venue",
    "source_datestamp",
    "digest",
    "withdrawn",
    "change",
    "changed_at",
    "harvested_at",
    "archive_id",
    "arrived_at",
)
_ELEMENTS_INDEX, _ABSTRACT_INDEX = map(_COLUMNS.index, ("elements", "abstract"))
_TABLE = Record._meta.db_table
_NEW_VALUES = {column: f"excluded.{column}" for column in _COLUMNS[1:-2]} | {
    "venue": f"CASE WHEN {_TABLE}.enrichment IS NULL THEN excluded.venue ELSE {_TABLE}.venue END"
}
_OVERWRITE = "(archive_id, identifier) DO UPDATE SET " + ", ".join(
    f"{column} = {value}" for column, value in _NEW_VALUES.items()
)

ROW_COLUMNS = _COLUMNS[: _COLUMNS.index("digest") + 1]
Row = tuple[object, ...]  # Values for ROW_COLUMNS.


@dataclass
class Tally:
    added: int = 0
    updated: int = 0
    withdrawn: int = 0


def latest_change() -> int:
    return counters.read(SEQUENCE)


def create_archive(name: str, *, is_sample: bool = False) -> Archive:
    archive = Archive(is_sample=is_sample)
    rename_archive(archive, name)
    return archive


def private_archive() -> Archive:
    """The one that holds what users bring. It is no collection, and nobody can search it."""
    return Archive.objects.get_or_create(is_private=True, defaults={"name": "Added by a member"})[0]


def rename_archive(archive: Archive, name: str) -> None:
    archive.name = name.strip()
    check(archive)
    try:
        with transaction.atomic():
            archive.save(update_fields=["name"] if archive.pk else None)
            own = {"name": archive.name, "archives": [archive.pk], "is_shared": True}
            Collection.objects.update_or_create(archive=archive, defaults=own)
    except IntegrityError:
        raise Refused(
            gettext("An archive named “%(name)s” exists already. Choose another name.")
            % {"name": name}
        ) from None


def offer(archive: Archive, is_offered: bool) -> None:
    Archive.objects.filter(pk=archive.pk).update(is_offered=is_offered)


def restamp_all(archive: Archive, each_batch: Callable[[], None]) -> None:
    """To those who harvest this portal, the records of a newly offered archive are new."""
    for batch in _identifiers(archive):
        archive.records.filter(identifier__in=batch).update(changed_at=timezone.now())
        each_batch()


def get_future_records() -> QuerySet[Record]:
    """Records that were written while the system clock was ahead."""
    return Record.objects.filter(changed_at__gt=timezone.now() + clock.MAX_CLOCK_SKEW)


def reset_future_timestamps(each_batch: Callable[[], None]) -> None:
    """A future datestamp hides a record from `until` requests and from the search for deletions."""
    while ids := list(get_future_records().values_list("pk", flat=True)[:BATCH]):
        now = timezone.now()
        records = Record.objects.filter(pk__in=ids)
        records.filter(harvested_at__gt=now).update(harvested_at=now)
        records.update(changed_at=now, arrived_at=Least("arrived_at", now))
        each_batch()


def withdraw_all(archive: Archive, each_batch: Callable[[], None] = lambda: None) -> None:
    for batch in _identifiers(archive):
        apply(archive, dict.fromkeys(batch))
        each_batch()


def _identifiers(archive: Archive) -> Iterator[list[str]]:
    ordered, after = archive.records.order_by("identifier").values_list("identifier", flat=True), ""
    while batch := list(ordered.filter(identifier__gt=after)[:BATCH]):
        yield batch
        after = batch[-1]


def unused(archive: Archive) -> QuerySet[Record]:
    """Its records that nobody has filed."""
    protecting = (r.name for r in Record._meta.related_objects if r.on_delete is PROTECT)
    return archive.records.filter(**dict.fromkeys(protecting))


@transaction.atomic
def touch(ids: Set[int]) -> None:
    """Have the index read these records again."""
    if not ids:
        return
    numbered = list(enumerate(sorted(ids), counters.lock(SEQUENCE) + 1))
    with connection.cursor() as cursor:  # bulk_update takes longer to write its CASE.
        cursor.executemany(
            f"UPDATE {Record._meta.db_table} SET change = %s WHERE id = %s", numbered
        )
    counters.advance(SEQUENCE, len(ids))


def set_enrichments(variables_by_id: Mapping[int, dict[str, str]]) -> None:
    """Store CSL variables from a richer metadata format. Each has a `container-title`."""
    for batch in batched(variables_by_id.items(), BATCH):
        rows = [(orjson.dumps(each).decode(), each["container-title"], pk) for pk, each in batch]
        with transaction.atomic(), connection.cursor() as cursor:
            touch({pk for pk, _ in batch})
            cursor.executemany(
                f"UPDATE {_TABLE} SET enrichment = %s, venue = %s WHERE id = %s", rows
            )


def apply(archive: Archive, changes: Mapping[str, Description | None]) -> Tally:
    """Store descriptions by identifier; None withdraws. Unchanged records are left alone."""
    return apply_rows(archive, {key: found and as_row(found) for key, found in changes.items()})


def apply_rows(archive: Archive, changes: Mapping[str, Row | None]) -> Tally:
    """The rows are made first, so that other writers wait only for the writing itself."""
    tally = Tally()
    batches = split_by_size(
        changes.items(), _estimate_size, max_size=MAX_BATCH_CHARACTERS, max_count=BATCH
    )
    for batch in batches:
        with transaction.atomic():
            latest = counters.lock(SEQUENCE)
            _write(archive, {key: row for key, row in batch if row}, latest, tally)
            _withdraw(archive, [key for key, row in batch if not row], tally)
    return tally


def _estimate_size(change: tuple[str, Row | None]) -> int:
    """The `elements` and `abstract` columns hold what the other columns are derived from."""
    row = change[1]
    return len(str(row[_ELEMENTS_INDEX])) + len(str(row[_ABSTRACT_INDEX])) if row else 0


def as_row(found: Description) -> Row:
    """The abstract is half of a record, and is stored only once."""
    elements, abstract = found.dublin_core, found.abstract
    if pairs := elements.get("description"):
        once = [(None if text == abstract else text, language) for text, language in pairs]
        elements = {**elements, "description": once}  # type: ignore[dict-item]
    lists = found.creators, found.subjects, found.other_titles, found.other_abstracts, found.sets
    texts = [
        found.identifier,
        found.title,
        abstract,
        found.doi,
        found.url,
        found.type,
        found.language,
    ]
    for values in lists:
        texts.append(orjson.dumps(values).decode() if values else "[]")
    # PostgreSQL reorders keys, and a harvested record is mapped again from its stored elements.
    key_order = None if found.csl else orjson.OPT_SORT_KEYS
    texts.append(orjson.dumps(elements, option=key_order).decode())
    csl = orjson.dumps(found.csl).decode() if found.csl else None
    publication = orjson.dumps(found.publication).decode() if found.publication else None
    venue = str((found.csl or found.publication or {}).get("container-title", ""))
    # A new source_datestamp alone is not a change.
    digest = fingerprint("\0".join([*texts, f"{found.year}{csl}{publication or ''}"]).encode())
    return (*texts, found.year, csl, publication, venue, found.source_datestamp, digest)


def _write(archive: Archive, rows: dict[str, Row], latest: int, tally: Tally) -> None:
    live = _live_digests(archive, list(rows)) if rows else {}
    changed = [row for key, row in rows.items() if live.get(key) != row[-1]]
    if not changed:
        return
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    numbered, archive_id = enumerate(changed, latest + 1), archive.pk
    whole = [(*row, False, n, now, now, archive_id, now) for n, row in numbered]
    insert(Record, _COLUMNS, whole, _OVERWRITE)
    added = len(rows) - len(live)
    tally.added += added
    tally.updated += len(changed) - added
    counters.advance(SEQUENCE, len(changed))
    _count(archive, added)


def _live_digests(archive: Archive, identifiers: list[str]) -> dict[str, int]:
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT identifier, digest FROM {Record._meta.db_table} WHERE archive_id = %s "
            f"AND identifier IN ({', '.join(['%s'] * len(identifiers))}) AND NOT withdrawn",
            [archive.pk, *identifiers],
        )
        return dict(cursor.fetchall())


def _withdraw(archive: Archive, identifiers: Sequence[str], tally: Tally) -> None:
    if not identifiers:
        return
    live = archive.records.filter(identifier__in=identifiers, withdrawn=False)
    touch(ids := set(live.values_list("pk", flat=True)))
    Record.objects.filter(pk__in=ids).update(withdrawn=True, changed_at=timezone.now())
    tally.withdrawn += len(ids)
    _count(archive, -len(ids))


def _count(archive: Archive, growth: int) -> None:
    Archive.objects.filter(pk=archive.pk).update(record_count=F("record_count") + growth)
