"""Reads venues from a richer metadata format, after a harvest has stored the Dublin Core.

Dublin Core stays the list of record, because archives omit or fail on records in other formats.
"""

from collections.abc import Callable
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext

from catalog import store
from catalog.record_types import PART_TYPES, parse_type
from harvest.client import Client, Fault, Request, refusal
from harvest.models import Run
from harvest.replies import Reply
from harvest.rich_formats import RichFormat, choose_format

MIN_INCOMPLETE_SHARE = 0.05  # Of the records seen. Fewer are not worth reading a list twice.
MAX_PAGES_WITHOUT_GAIN = 10


def enrich_records(run: Run, client: Client, start: str, on_page: Callable[[int], None]) -> None:
    """Read the lists from the date `start`. `on_page` gets the number of records updated.

    A fault ends only the enrichment, and is reported in `run.warning`.
    """
    if not (run.enrichment_requests or run.added or run.updated or (run.is_full and run.seen)):
        return
    try:
        choice = choose_format(
            client.ask({"verb": "ListMetadataFormats"}, retry=False).get_formats()
        )
    except Fault:
        return
    if choice is None:
        return
    prefix, rich_format = choice
    if run.enrichment_requests is None and _has_enough_incomplete_records(run):
        selections = [{"set": spec, "from": start} for spec in run.source.sets or [""]]
        run.enrichment_requests = [
            {"first": {"metadataPrefix": prefix} | {k: v for k, v in selection.items() if v}}
            for selection in selections
        ]
    while run.enrichment_requests:
        try:
            _read_list(run, client, rich_format, on_page)
        except Fault as fault:
            run.warning = gettext(
                "Journals and page numbers could not be read from the format %(prefix)s. %(fault)s"
            ) % {"prefix": prefix, "fault": fault}
            run.enrichment_requests.clear()
        else:
            run.enrichment_requests.pop(0)
        on_page(0)


def _has_enough_incomplete_records(run: Run) -> bool:
    selection = Q(changed_at__gte=run.started_at)
    if run.is_full:
        selection |= Q(enrichment__isnull=True)
    records = run.source.archive.records.filter(selection, withdrawn=False)
    incomplete_count = 0
    for record_type, publication in records.values_list("type", "publication").iterator():
        incomplete_count += _is_incomplete(record_type, publication or {})
        if incomplete_count > MIN_INCOMPLETE_SHARE * run.seen:
            return True
    return False


def _is_incomplete(record_type: str, publication: dict[str, Any]) -> bool:
    csl_type = publication.get("type") or parse_type(record_type)
    if csl_type in PART_TYPES:
        return not publication.keys() & {"volume", "issue", "page"}
    return record_type in ("", "text")


def _read_list(
    run: Run, client: Client, rich_format: RichFormat, on_page: Callable[[int], None]
) -> None:
    """Read the first pending list, from the resumption token stored with it."""
    assert run.enrichment_requests
    state = run.enrichment_requests[0]
    may_restart = True
    pages_without_gain = 0
    tokens: set[str] = set()
    while pages_without_gain < MAX_PAGES_WITHOUT_GAIN:
        token = state.get("token")
        arguments: Request = {"resumptionToken": token} if token else state["first"]
        reply = client.ask({"verb": "ListRecords", **arguments})
        if reply.error == "noRecordsMatch":
            return
        if reply.error:
            if not (token and may_restart):
                raise refusal(reply, with_advice=False)
            state["token"], may_restart, tokens = "", False, set()
            continue
        updated_count, has_gain = _store_page(run, reply, rich_format)
        pages_without_gain = 0 if has_gain else pages_without_gain + 1
        state["token"] = reply.token
        on_page(updated_count)
        if not reply.token or reply.token in tokens:
            return
        tokens.add(reply.token)


def _store_page(run: Run, reply: Reply, rich_format: RichFormat) -> tuple[int, bool]:
    """Return the number of records updated, and whether the page says more than Dublin Core."""
    parsed = {
        identifier: variables
        for identifier, metadata in reply.iterate_metadata()
        if (variables := rich_format.parse(metadata))
    }
    records = run.source.archive.records.filter(identifier__in=parsed, withdrawn=False)
    changes, has_gain = {}, False
    for record in records.only("archive", "identifier", "type", "publication", "enrichment"):
        variables, publication = parsed[record.identifier], record.publication or {}
        csl_type = publication.get("type") or parse_type(record.type)
        if csl_type == "document" and variables.keys() & {"volume", "issue"}:
            variables["type"] = "article-journal"
        elif csl_type not in PART_TYPES:
            continue  # The host of a photograph or a dataset is a collection, not a venue.
        has_gain |= not variables.keys() <= publication.keys()
        if variables != record.enrichment:
            changes[record.pk] = variables
    store.set_enrichments(changes)
    return len(changes), has_gain
