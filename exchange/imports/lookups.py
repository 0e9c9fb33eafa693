"""Finds what an identifier names: in the catalogue, or by asking doi.org or arXiv."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta
from urllib.parse import quote, urlsplit

import requests
from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext

from bibliography import lookup_responses
from bibliography.formats.entries import Entry
from catalog.selectors import live_records
from core import http, jobs
from core.errors import Refused
from exchange.imports import filing
from exchange.imports.matching import match_entries
from exchange.models import Import, ImportLine
from folders.items import of_works
from harvest import pacing
from harvest.presets import PRESETS
from search import engine
from search.query import Key

# arXiv allows one request in three seconds. Crossref, behind doi.org, five a second, one at a time.
ARXIV_PAUSE, DOI_PAUSE = 3.0, 0.25
ARXIV_AT_ONCE, DOIS_AT_ONCE = 50, 10
MAX_ATTEMPTS = 10  # Over about a week.
MAX_RETRY_DELAY = timedelta(seconds=7 * 3**MAX_ATTEMPTS)
LONGEST_WAIT = timedelta(seconds=5)

Outcome = ImportLine.Outcome


class Unknown(Refused):
    """The registry has answered that it has nothing under this identifier."""


def look_here(job: Import, lines: Sequence[ImportLine]) -> None:
    """In the folder, then in the catalogue. A DOI that several works carry is left to doi.org."""
    assert job.folder
    filed = job.folder.items.all()
    for line in lines:
        kind, _, number = line.identifier.partition(":")
        doi = number if kind == "doi" else f"10.48550/arxiv.{number}"
        own = filed.filter(reference__record__doi=doi).values_list("record", flat=True)
        ids = engine.find(Key(line.identifier), engine.Scope(), 2).ids
        found = [record for record in live_records(ids) if not record.archive.is_sample]
        if held := own.first():
            line.record_id, line.outcome, line.reason = (
                held,
                Outcome.MATCHED,
                gettext(filing.IN_FOLDER),
            )
        elif len(found) == 1:
            line.record, line.outcome, line.title = found[0], Outcome.MATCHED, str(found[0])[:300]
            is_filed = of_works(filed, [found[0].work_key]).exists()
            line.reason = gettext(filing.IN_FOLDER if is_filed else filing.IN_CATALOGUE)


def ask(job: Import, due: Sequence[ImportLine]) -> list[ImportLine]:
    """Look the first few up, and return those whose state has changed."""
    preprints = [line for line in due if line.identifier.startswith("arxiv:")][:ARXIV_AT_ONCE]
    dois = [[line] for line in due if line.identifier.startswith("doi:")][:DOIS_AT_ONCE]
    found: list[tuple[ImportLine, Entry]] = []
    asked = [*filter(None, [preprints, *dois])]
    for lines in asked:
        try:
            entries = _from_arxiv(lines) if lines is preprints else _from_doi(lines[0])
        except Refused as problem:
            _fail(lines, problem)
            continue
        found += [(line, entries[line.identifier]) for line in lines if line.identifier in entries]
        _fail(
            [line for line in lines if line.identifier not in entries],
            Unknown(gettext("arXiv has no paper with this id.")),
        )
    for line, entry in found:
        entry.keywords = []  # A registry's categories are not the user's tags.
        line.entry, line.title = asdict(entry), entry.csl["title"][:300]
        line.outcome, line.reason = Outcome.IMPORTED, ""
    if found:
        match_entries(job, *zip(*found, strict=True))
    return [line for lines in asked for line in lines]


def _from_doi(line: ImportLine) -> dict[str, Entry]:
    entry = _fetch_doi(line.identifier.removeprefix("doi:"))
    if book_doi := lookup_responses.get_missing_book_doi(entry):
        with suppress(Refused):  # The chapter can be cited without its book's fields.
            lookup_responses.add_book_fields(entry, _fetch_doi(book_doi))
    return {line.identifier: entry}


def _fetch_doi(doi: str) -> Entry:
    # Slashes are escaped too, so that a DOI with "/../" in it stays one DOI.
    url = f"{settings.DOI_RESOLVER}/{quote(doi, safe='')}"
    reply = _get(url, {}, DOI_PAUSE, "application/vnd.citationstyles.csl+json")
    if reply.status_code in (204, 400, 404, 406):
        raise Unknown(
            gettext("doi.org has no description under this DOI. Check it, or type the record in.")
        )
    _require_success(reply, "doi.org")
    try:
        return lookup_responses.parse_doi_response(reply.content)
    except Refused as problem:  # Some registries answer with the publisher's page.
        raise Unknown(gettext("%(problem)s Type the record in.") % {"problem": problem}) from None


def _from_arxiv(lines: Sequence[ImportLine]) -> dict[str, Entry]:
    ids = [line.identifier.removeprefix("arxiv:") for line in lines]
    reply = _get(
        settings.ARXIV_API, {"id_list": ",".join(ids), "max_results": str(len(ids))}, ARXIV_PAUSE
    )
    if reply.status_code == 400:  # One malformed id fails the whole request.
        if len(lines) == 1:
            return {}
        return _from_arxiv(lines[: len(lines) // 2]) | _from_arxiv(lines[len(lines) // 2 :])
    _require_success(reply, "arXiv")
    return lookup_responses.parse_arxiv_response(reply.content)


def _get(
    url: str, parameters: dict[str, str], pause: float, accept: str = "*/*"
) -> requests.Response:
    host = urlsplit(url).hostname or ""
    if host.endswith(".arxiv.org"):  # Its limit counts harvests and look-ups together.
        host = urlsplit(PRESETS["arxiv"].url).hostname or host
    while (
        wait := pacing.closed_until(host) - timezone.now()
    ) > timedelta() or not pacing.take_turn(host):
        if wait > LONGEST_WAIT:
            raise Refused(gettext("The service has asked for a pause."))
        jobs.pause(max(wait.total_seconds(), 0.05))
    try:
        reply = http.get(url, parameters, seconds=25, max_bytes=20 << 20, accept=accept)
    finally:
        pacing.end_turn(host, pause)
    if reply.status_code in (429, 503):
        pacing.close(host, pacing.retry_after(reply) or timezone.now() + timedelta(seconds=30))
    return reply


def _require_success(reply: requests.Response, service: str) -> None:
    if reply.status_code != 200:
        raise Refused(
            gettext("%(service)s answered with status %(status_code)s.")
            % {"service": service, "status_code": reply.status_code}
        )


def _fail(lines: Sequence[ImportLine], problem: Refused) -> None:
    for line in lines:
        line.attempts, line.reason = line.attempts + 1, str(problem)[:500]
        line.retry_at = timezone.now() + timedelta(seconds=7 * 3**line.attempts)
        if isinstance(problem, Unknown) or line.attempts >= MAX_ATTEMPTS:
            line.outcome, line.is_done = Outcome.REFUSED, True
