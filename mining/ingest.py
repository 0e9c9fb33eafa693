"""Stores a log's searches, each once, however often and in whatever pieces the log comes."""

import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import batched, islice
from typing import IO, NamedTuple

import orjson
from django.conf import settings
from django.contrib.humanize.templatetags.humanize import intcomma
from django.db import connection, transaction
from django.utils.formats import date_format
from django.utils.translation import gettext, ngettext

from core import counters
from core.bulk import insert
from core.errors import Refused
from mining import batches, overlaps, pseudonyms
from mining.engine.choices import PRIVATE_BELOW
from mining.engine.terms import MAX_LENGTH
from mining.fingerprints import Fingerprinter, hash_parts
from mining.logs import reading
from mining.logs.searches import Report, Search, Term
from mining.logs.times import Clock
from mining.models import Log, LoggedSearch
from mining.summaries import summarize_searches

MAX_TERMS = 100  # Of one search. These suffice to recognise a robot.
MIN_GLOBAL_SESSION_ID_LENGTH = 16  # Shorter session ids restart in each file.
MAX_CACHED_PSEUDONYMS = 200_000
PROGRESS_INTERVAL = 20_000

_COLUMNS = "fingerprint", "log_id", "session", "client", "at", "database", "terms", "hits"


class _Row(NamedTuple):
    fingerprint: int
    session: str  # This identifier and the next stay in memory; their pseudonyms are stored.
    client: str
    is_from_gateway: bool
    at: datetime
    database: str
    terms_json: str
    hits: int | None


def load(log: Log, file: IO[bytes], on_progress: Callable[[int], None] = lambda _: None) -> None:
    """`Refused` is recorded on the log and raised. Batches stored before it stay."""
    if not log.update_unless_deleted(state=Log.State.RUNNING):
        return
    file_size, report = file.seek(0, os.SEEK_END), Report()

    def read_searches(into: Report) -> Iterator[Search]:
        return reading.read(file, into, log.encoding, gateways=settings.LOG_GATEWAYS, may_grow=True)

    def read_times() -> Iterator[str]:
        for search_count, search in enumerate(read_searches(Report()), 1):
            if not search_count % PROGRESS_INTERVAL:
                on_progress(0)
            yield search.time

    loader = _Loader(log, report)
    try:
        clock = Clock(read_times(), log.written_by, log.date_order)
        for batch in batched(loader.build_rows(read_searches(report), clock), batches.BATCH_SIZE):
            percent = 100 * file.tell() // max(file_size, 1)
            with transaction.atomic():
                counters.lock(batches.WRITE_LOCK)
                if not log.update_unless_deleted(percent=percent, format=report.format):
                    return
                loader.store_rows(batch)
            on_progress(percent)
    except Refused as error:
        loader.finish(Log.State.FAILED, str(error))
        raise
    loader.finish(Log.State.COMPLETE)


def truncate_terms(terms: Iterable[Term]) -> list[Term]:
    # One character past MAX_LENGTH marks a term as too long to be mined.
    return [
        (point, text[: MAX_LENGTH + 1].replace("\0", " "), is_negated)
        for point, text, is_negated in islice(terms, MAX_TERMS)
    ]


class _Loader:
    def __init__(self, log: Log, report: Report) -> None:
        self._log, self._report = log, report
        self._stored_count = self._undated_count = self._ignored_count = 0
        self._first_clients: set[str] = set()
        self._has_anonymous_searches = False
        self._pseudonyms: dict[str, int] = {}  # By identifier.
        self._ephemeral_key = secrets.token_bytes(32)  # Never stored, so its hashes are random.

    def build_rows(self, searches: Iterator[Search], clock: Clock) -> Iterator[_Row]:
        fingerprinter = Fingerprinter()
        for search in searches:
            if search.is_paging or not any(text.strip() for _, text, _ in search.terms):
                self._ignored_count += 1
                continue
            at = clock.read(search.time)
            self._undated_count += at is None
            self._has_anonymous_searches |= not search.client
            if len(self._first_clients) < PRIVATE_BELOW:
                self._first_clients.add(search.client)
            database = search.database[:200].replace("\0", " ")
            terms = truncate_terms(search.terms)
            yield _Row(
                fingerprinter.compute_fingerprint(
                    at, database, terms, self._report.format, self._log.encoding
                ),
                f"s{search.session}",
                search.client and f"c{search.client}",
                search.is_from_gateway,
                at or self._log.written_by,
                database,
                orjson.dumps(terms).decode(),
                search.hits,
            )

    def store_rows(self, rows: Sequence[_Row]) -> None:
        if len(self._pseudonyms) > MAX_CACHED_PSEUDONYMS:
            newest = islice(self._pseudonyms.items(), MAX_CACHED_PSEUDONYMS // 2, None)
            self._pseudonyms = dict(newest)
        new_rows = self._match_stored_searches(rows)
        self._link_identifiers(new_rows)
        values = [
            (
                row.fingerprint,
                self._log.pk,
                self._get_pseudonym(row.session),
                self._get_pseudonym(row.client) if row.client else None,
                connection.ops.adapt_datetimefield_value(row.at),
                row.database,
                row.terms_json,
                row.hits,
            )
            for row in new_rows
        ]
        insert(LoggedSearch, _COLUMNS, values)
        self._stored_count += len(rows)

    def finish(self, state: Log.State, error: str = "") -> None:
        summary = summarize_searches(self._log.searches.all())
        self._log.update_unless_deleted(
            **summary,
            state=state,
            error=error,
            percent=100,
            format=self._report.format,
            lines=self._report.lines,
            known=max(self._stored_count - summary["added"], 0),
            problems=self._report.problems(),
            advice=[*self._report.advice, *self._build_advice()],
        )

    def _match_stored_searches(self, rows: Sequence[_Row]) -> list[_Row]:
        """Return the new rows. Sessions and clients of the others keep their pseudonyms."""
        new_rows = {row.fingerprint: row for row in rows}
        stored = LoggedSearch.objects.filter(fingerprint__in=list(new_rows))
        shared_ids, gateway_search_ids = [], []
        for fingerprint, search_id, log_id, session, client in stored.values_list(
            "fingerprint", "pk", "log", "session", "client"
        ):
            row = new_rows.pop(fingerprint)
            self._pseudonyms[row.session] = session
            if client is not None and row.is_from_gateway:
                gateway_search_ids.append(search_id)
            elif client is not None and row.client:
                self._pseudonyms[row.client] = client
            if log_id != self._log.pk:
                shared_ids.append(search_id)
        overlaps.record_overlaps(self._log, shared_ids)
        LoggedSearch.objects.filter(pk__in=gateway_search_ids).update(client=None)
        return list(new_rows.values())

    def _link_identifiers(self, rows: Sequence[_Row]) -> None:
        """Give the identifiers that recur in other files the same pseudonyms there."""
        if self._log.source == Log.Source.SAMPLE:
            return
        last_search_times: dict[str, datetime] = {}
        for row in sorted(rows, key=lambda row: row.at):
            if row.client:
                last_search_times[row.client] = row.at
            if len(row.session) > MIN_GLOBAL_SESSION_ID_LENGTH:  # It has a prefix of one letter.
                last_search_times[row.session] = row.at
        self._pseudonyms |= pseudonyms.assign_pseudonyms(last_search_times, self._pseudonyms)

    def _get_pseudonym(self, identifier: str) -> int:
        return self._pseudonyms.get(identifier) or hash_parts(identifier, key=self._ephemeral_key)

    def _build_advice(self) -> Iterator[str]:
        if count := self._undated_count:
            yield ngettext(
                "%(number)s search has no time that can be read, so it counts for %(date)s.",
                "%(number)s searches have no time that can be read, so they count for %(date)s.",
                count,
            ) % {
                "number": intcomma(count),
                "date": date_format(self._log.written_by, gettext("j F Y")),
            }
        if count := self._ignored_count:
            yield ngettext(
                "%(number)s search is left out: it has no term, or asks for a further page.",
                "%(number)s searches are left out: they have no term, or ask for a further page.",
                count,
            ) % {"number": intcomma(count)}
        if 0 < len(self._first_clients) < PRIVATE_BELOW and not self._has_anonymous_searches:
            yield gettext(
                "Its searches come from under three clients, and a term is shown only once "
                "three hold it. If a client is your catalogue's front end, name its address in "
                "CYCLADES_LOG_GATEWAYS (localhost for the server's own machine), and load this "
                "log again."
            )
