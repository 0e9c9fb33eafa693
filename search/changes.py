"""The catalogue's changes, as documents for an index. A work has one, whatever its sources."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import reduce
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import orjson
from django.db.models import QuerySet, TextField, Value
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Coalesce

from catalog.batching import split_by_size
from catalog.models import Archive, Record
from catalog.selectors import LISTED
from search.documents import Sources, documents, merge
from search.engines.contract import Change

if TYPE_CHECKING:
    from search.stem_table import StemTable

WITHDRAWN, WORK, ID, CHANGE, ARCHIVE = range(5)  # The first columns of a row.
ABSTRACT = ID + Sources._fields.index("abstract")
LISTS = 6  # The last columns of `Sources`.
# Both a count and a size bound each step, since one record can name thousands of authors.
MAX_BATCH_RECORDS = 2000
MAX_BATCH_CHARACTERS = 8_000_000
MAX_ANALYSIS_RECORDS = 200  # The results are passed on while they are still in the CPU cache.
MAX_ANALYSIS_CHARACTERS = 400_000
FETCH_RECORDS = 100

type Row = tuple[Any, ...]


class Batch:
    """The next changes, in order. If `is_full`, more may follow."""

    def __init__(self, after: int) -> None:
        self._changed = Record.objects.filter(change__gt=after).order_by("change")
        with closing(_read_rows(self._changed[:MAX_BATCH_RECORDS])) as rows:
            batches = split_by_size(
                rows, _count_characters, max_size=MAX_BATCH_CHARACTERS, max_count=MAX_BATCH_RECORDS
            )
            self._rows = next(batches, [])
        self.is_full = (
            len(self._rows) == MAX_BATCH_RECORDS
            or sum(map(_count_characters, self._rows)) >= MAX_BATCH_CHARACTERS
        )

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def last_change(self) -> int:
        return int(self._rows[-1][CHANGE])

    @property
    def highest_id(self) -> int:
        return int(max(row[ID] for row in self._rows))

    def analysed(self, table: StemTable) -> Iterator[Change]:
        """A record that is not to be found has no document."""
        private = Archive.objects.filter(is_private=True).values_list("pk", flat=True).first()
        leaders = self._changed.filter(change__lte=self.last_change).values("pk")
        copies = defaultdict(list)
        for row in _read_rows(Record.objects.filter(LISTED, work__in=leaders).order_by("pk")):
            copies[row[WORK]].append(row)
        works = {
            row[ID]: [row, *copies.get(row[ID], ())]
            for row in self._rows
            if not (row[WITHDRAWN] or row[WORK] or row[ARCHIVE] == private)
        }
        analysed = _analyse_rows(chain.from_iterable(works.values()), table)
        for row in self._rows:
            work = works.get(row[ID])
            yield row[CHANGE], row[ID], reduce(merge, islice(analysed, len(work))) if work else None


def findable(up_to: int) -> Iterator[tuple[int, int]]:
    """By id: the records that have a document, each with its change."""
    found = Record.objects.filter(LISTED, work=None, change__lte=up_to)
    return found.order_by("pk").values_list("pk", "change").iterator(10_000)


def records_after(change: int) -> set[int]:
    return set(Record.objects.filter(change__gt=change).values_list("pk", flat=True))


def _read_rows(records: QuerySet[Record]) -> Generator[Row]:
    """The lists come as text: Django would take longer to decode them than to fetch the row."""
    columns: dict[str, Any] = {name: name for name in Sources._fields[:-LISTS]}
    columns |= {name: Cast(name, TextField()) for name in Sources._fields[-LISTS:]}
    columns["isbn"] = Coalesce(KT("csl__ISBN"), KT("publication__ISBN"))
    columns["dc_identifiers"] = Coalesce(
        KT("elements__identifier"), Value("[]"), output_field=TextField()
    )
    rows = records.values_list("withdrawn", "work", *columns.values())
    yield from rows.iterator(FETCH_RECORDS)


def _count_characters(row: Row) -> int:
    return len(row[ABSTRACT]) + sum(map(len, row[-LISTS:]))


def _analyse_rows(rows: Iterable[Row], table: StemTable) -> Iterator[dict[str, Any]]:
    for batch in split_by_size(
        rows, _count_characters, max_size=MAX_ANALYSIS_CHARACTERS, max_count=MAX_ANALYSIS_RECORDS
    ):
        columns = [*zip(*batch, strict=True)][ID:]
        columns[-LISTS:] = (orjson.loads(f"[{','.join(texts)}]") for texts in columns[-LISTS:])
        yield from documents(Sources(*columns), table)
