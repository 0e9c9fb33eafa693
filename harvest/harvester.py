"""Harvests one archive. Progress is saved with every page, so any interruption can be resumed."""

import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from datetime import date, datetime, timedelta

from django.utils import timezone
from django.utils.translation import gettext

from catalog import store
from core import jobs
from harvest import enrichment, presets, schedule, set_names, sweep
from harvest.client import Client, Fault, ListFault, Patience, Rejected, add_server_advice, refusal
from harvest.legs import MOST_PARTS, Leg
from harvest.models import Run, Source
from harvest.replies import Entries, Identity, Reply
from search import index
from search.indexing import Indexing

# Clocks slip and time zones get confused, so each harvest starts this long before the last did.
OVERLAP = timedelta(days=1)
OLDEST_WINDOW = date(1995, 1, 1)
PAGES_PER_LEG = 25
MAX_IDLE_PAGES = 50
MAX_RESTARTS = 3
MAX_FAILED_LEGS = 8
SKIPS_REPORTED = 50
MIN_SKIPS_TO_FAIL = 10  # Fewer unreadable changes do not show that the whole archive is broken.


class SetRefused(Fault):
    """The archive refuses one set, which says nothing about its other sets."""


def harvest(
    source: Source, patience: Patience, on_progress: Callable[[Run], None] = lambda run: None
) -> Run:
    """Harvest to the end, or raise. The caller holds the archive's job lease."""
    schedule.discard_future_state(source)
    run = source.runs.filter(state__in=Run.UNFINISHED).first() or Run(source=source)
    run.state, run.error = Run.State.RUNNING, ""
    run.save()
    seen_before = run.seen
    try:
        with Indexing() as indexing:
            _Harvester(source, run, patience, indexing, on_progress).work()
        index.catch_up()
    except BaseException as interruption:
        schedule.note_interruption(run, interruption, advanced=run.seen > seen_before)
        raise
    schedule.note_completion(run)
    return run


class _Harvester:
    def __init__(
        self,
        source: Source,
        run: Run,
        patience: Patience,
        indexing: Indexing,
        on_progress: Callable[[Run], None],
    ) -> None:
        self.source, self.run, self.indexing, self.on_progress = source, run, indexing, on_progress
        self.client = Client(source.url, source.delay, patience, on_idle=indexing.idle)
        self.legs = [Leg(**leg) for leg in run.legs]
        self.today = timezone.now().date()
        self.earliest = OLDEST_WINDOW
        self.seconds_lost = 0.0

    def work(self) -> None:
        identity, archive_time = self.client.identify()
        self.earliest = max(identity.earliest or OLDEST_WINDOW, OLDEST_WINDOW)
        run, source = self.run, self.source
        archive_time = min(archive_time or timezone.now(), timezone.now())
        interval = timedelta(hours=source.interval_hours)
        if run.archive_time is None:
            run.seen, run.skipped, run.skip_reasons = 0, 0, {}
            run.is_full = sweep.is_due(source, identity)
            self._plan(None if run.is_full else source.complete_until, archive_time, identity)
        elif archive_time - run.archive_time > interval or self._has_finished_sets():
            # A window that fails for weeks must not hold back what has been published since.
            self._plan(run.archive_time, archive_time, identity)
        self._read_legs()
        self._require_readable_records()
        self._enrich_records(identity)
        if run.is_full:
            sweep.find_missing(run)
            set_names.learn.enqueue(source.pk)
        sweep.settle(run, self.client)
        self._save()

    def _enrich_records(self, identity: Identity) -> None:
        def save_page(updated_count: int) -> None:
            self._save()
            self.indexing.stored(updated_count)
            self._check_wanted()

        source = self.source
        start = self._format_start(None if self.run.is_full else source.complete_until, identity)
        # Its own client, so that its faults do not use up the time allowed for later requests.
        client = Client(source.url, source.delay, self.client.patience, self.indexing.idle)
        enrichment.enrich_records(self.run, client, start, save_page)

    def _has_finished_sets(self) -> bool:
        """Whether only refused sets remain, which must not delay the other sets' changes."""
        return 0 < len(self.legs) < len(self.source.sets) and all(
            leg.is_refused for leg in self.legs
        )

    def _require_readable_records(self) -> None:
        """Fail a run that skipped every record, and have the next attempt read its lists again."""
        run = self.run
        if not run.skipped:
            return
        is_all_skipped = run.skipped >= run.seen and (run.is_full or run.seen >= MIN_SKIPS_TO_FAIL)
        if is_all_skipped or not self.source.archive.records.exists():
            run.archive_time = None
            self._save()
            raise Fault(
                gettext(
                    "None of the archive's records could be read (%(count)s skipped). The first: "
                    "%(reason)s Look for another OAI-PMH address on its site, or send this "
                    "message to the people who run it."
                )
                % {"count": run.skipped, "reason": next(iter(run.skip_reasons.values()), "")}
            )

    def _format_start(self, changed_since: datetime | None, identity: Identity) -> str:
        """The `from` argument, or "" for the archive's beginning."""
        start = str(self.source.since or "")
        if changed_since:
            moment = changed_since - OVERLAP - presets.lag(self.source.url)
            start = max(start, f"{moment:%Y-%m-%dT%H:%M:%SZ}")
        return start if identity.has_seconds else start[:10]

    def _plan(self, changed_since: datetime | None, now: datetime, identity: Identity) -> None:
        start = self._format_start(changed_since, identity)
        covered = {leg.set_spec for leg in self.legs if not (leg.token or leg.end)}
        self.legs += [Leg(spec, start) for spec in self.source.sets or [""] if spec not in covered]
        self.run.archive_time = now
        self._save()

    def _read_legs(self) -> None:
        """A leg that keeps failing is narrowed, then set aside, so that the others still come."""
        set_aside: list[Fault] = []
        failed_in_a_row, narrowed = 0, False
        while len(self.legs) > len(set_aside):
            began, stored = time.monotonic(), self.run.added + self.run.updated
            try:
                self._read(self.legs[0], retry=not narrowed)
                failed_in_a_row = 0
            except SetRefused as fault:
                self.legs[0].is_refused = True
                self.legs.append(self.legs.pop(0))
                set_aside.append(fault)
                self._save()
            except ListFault as fault:
                failed_in_a_row, narrowed = failed_in_a_row + 1, True
                if stored == self.run.added + self.run.updated:
                    self.seconds_lost += time.monotonic() - began
                if not self._cut(MOST_PARTS):
                    self.legs.append(self.legs.pop(0))
                    set_aside.append(fault)
                self._save()
                out_of_time = self.seconds_lost > self.client.patience.fault / 2
                if failed_in_a_row >= MAX_FAILED_LEGS or out_of_time:
                    raise
        if set_aside:
            raise self._summarize_faults(set_aside)

    def _summarize_faults(self, faults: list[Fault]) -> Fault:
        """Name the sets of the remaining legs, which are those that failed."""
        failed_sets = sorted({leg.set_spec for leg in self.legs} - {""})
        if not failed_sets:
            return faults[0]
        message = gettext("These sets failed: %(sets)s.") % {"sets": ", ".join(failed_sets)}
        if len(failed_sets) < len(self.source.sets):
            message += " " + gettext("The other sets were harvested.")
        return Fault(f"{message} {faults[0]}")

    def _read(self, leg: Leg, *, retry: bool) -> None:
        """Read the first leg until it ends or is replaced."""
        pages: set[int] = set()
        tokens = {leg.token}
        idle_pages = restarts = 0
        stopped_at = None
        while True:
            self._check_wanted()
            try:
                reply = self.client.ask(leg.request(), retry=retry)
            except Rejected as rejection:
                if leg.set_spec and not leg.token:
                    raise SetRefused(str(rejection)) from None
                raise
            if reply.error not in ("", "noRecordsMatch") and not leg.token:
                return self._give_up_windows(leg, refusal(reply))
            as_before = leg.seen == stopped_at
            if reply.error and leg.token and not leg.ends_with(reply.error, as_before=as_before):
                stopped_at = leg.seen
                # Not every server calls an expired token by its name.
                if (restarts := restarts + 1) > MAX_RESTARTS:
                    raise ListFault(
                        add_server_advice(
                            gettext("The archive keeps losing its place in the list.")
                        )
                    )
                self._restart(leg)
                pages, tokens = set(), set()
                if restarts > 1 and self._cut(MOST_PARTS):
                    return self._save()
                continue
            if reply.token:
                self.client.ask_ahead(Leg(token=reply.token).request())
            entries = reply.entries(store.as_row)
            fingerprint = hash(frozenset(entries.identifiers))
            is_new = bool(entries.identifiers) and fingerprint not in pages
            pages.add(fingerprint)
            idle_pages = 0 if is_new else idle_pages + 1
            if reply.token and not is_new and reply.token in tokens:
                raise ListFault(
                    add_server_advice(gettext("The archive sends the same page again and again."))
                )
            tokens.add(reply.token)
            goes_on = self._take_page(leg, reply, entries)
            if not goes_on:
                return None
            if idle_pages > MAX_IDLE_PAGES:
                message = gettext("The archive sent %(max_idle_pages)s pages with nothing new.")
                raise ListFault(add_server_advice(message % {"max_idle_pages": MAX_IDLE_PAGES}))

    def _take_page(self, leg: Leg, reply: Reply, entries: Entries[store.Row]) -> bool:
        """Store a page, and tell whether its leg goes on."""
        is_first, leg.token, leg.size = not leg.token, reply.token, reply.size or leg.size
        self._store(leg, reply, entries)
        if is_first and leg.whole_start is None and not leg.seen - len(entries.identifiers):
            self.run.expected = max(self.run.expected, self.run.seen - leg.seen + reply.size)
        if leg.whole_start is not None and leg.is_ignored(entries.days):
            self._give_up_windows(leg, None)
        elif not leg.token:
            self.legs.pop(0)
            self._note_empty_set(leg)
        elif is_first:
            self._cut(self._parts_for(leg, reply.size))
        self._save()
        self.indexing.stored(len(entries.changes))
        return bool(self.legs) and self.legs[0] is leg

    def _note_empty_set(self, leg: Leg) -> None:
        """Many archives answer a mistyped set with noRecordsMatch rather than an error."""
        is_whole_list = leg.whole_start is None and leg.start[:10] == str(self.source.since or "")
        if self.run.is_full and is_whole_list and leg.set_spec and not leg.seen:
            self.run.empty_sets = sorted({*self.run.empty_sets, leg.set_spec})

    def _store(self, leg: Leg, reply: Reply, entries: Entries[store.Row]) -> None:
        run, tally = self.run, store.apply_rows(self.source.archive, entries.changes)
        if run.is_full:
            if tally.added < len(entries.identifiers):  # Only older records can be missed.
                sweep.note(run, entries.identifiers)
        elif self.source.sweep_awaits_admin:
            self.source.missing.filter(identifier__in=entries.identifiers).delete()
        run.added += tally.added
        run.updated += tally.updated
        run.withdrawn += tally.withdrawn
        run.skipped += len(entries.skipped)
        run.skip_reasons.update(entries.skipped[: SKIPS_REPORTED - len(run.skip_reasons)])
        run.repairs = Counter(run.repairs) + reply.repairs
        run.seen += len(entries.identifiers)
        leg.seen += len(entries.identifiers)

    def _parts_for(self, leg: Leg, size: int) -> int:
        """Into how many windows to cut a list, judging by its first page."""
        first, last = leg.span(self.earliest, self.today)
        if size:
            return math.ceil(size / (PAGES_PER_LEG * max(leg.seen, 1)))
        return MOST_PARTS if (last - first).days > 366 else 1

    def _cut(self, parts: int) -> bool:
        if narrower := self.legs[0].cut(parts, self.earliest, self.today):
            self._restart(self.legs[0])
            self.legs[:1] = narrower
        return bool(narrower)

    def _restart(self, leg: Leg) -> None:
        self.run.seen -= leg.seen
        leg.token, leg.seen = "", 0

    def _give_up_windows(self, leg: Leg, fault: Fault | None) -> None:
        if fault and leg.whole_start is None:
            raise SetRefused(str(fault)) if leg.set_spec else fault
        self._restart(leg)
        self.legs = [leg.uncut(), *(other for other in self.legs if other.set_spec != leg.set_spec)]
        self._save()

    def _check_wanted(self) -> None:
        jobs.pause()
        schedule.require_unchanged(self.run)

    def _save(self) -> None:
        self.run.legs = [asdict(leg) for leg in self.legs]
        schedule.save_progress(self.run)
        self.on_progress(self.run)
