"""Reads a file, and predicts the outcome of each entry."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import batched

from django.db import transaction
from django.db.models import Max
from django.utils.translation import gettext

from bibliography.formats import reading
from bibliography.formats.entries import Entry
from core import jobs
from exchange.imports import archive_loading, limits
from exchange.imports.matching import match_entries
from exchange.models import Import, ImportLine
from folders.models import Reference

INSERT_BATCH_SIZE = 300
DELETE_BATCH_SIZE = 2000
MAX_WARNINGS = 200
# Above either count, an import leaves the queue on which people expect an answer in a second.
MAX_SMALL_ENTRY_COUNT = 200
MAX_SMALL_GROUP_COUNT = 50


def plan(job: Import, content: bytes) -> None:
    overrides = {int(index): field for index, field in job.column_overrides.items()}
    result = reading.read(content, overrides)
    lines = [build_line(job, entry) for entry in result.entries]
    last_reference_id = None
    if job.folder:
        limits.check_group_limits(job.folder, result.entries)
        last_reference_id = get_last_reference_id(job)
        match_entries(job, lines, result.entries)
    else:
        archive_loading.plan_lines(job, lines, result.entries)
    lines += [
        ImportLine(
            of=job,
            number=number,
            outcome=ImportLine.Outcome.REFUSED,
            reason=reason[:500],
            is_done=True,
        )
        for number, reason in result.refused
    ]
    delete_lines(job)
    lines.sort(key=lambda line: line.number)
    being_read = Import.objects.filter(pk=job.pk, state=Import.State.READING)
    for batch in batched(lines, INSERT_BATCH_SIZE):
        jobs.pause()
        with transaction.atomic():
            if not being_read.select_for_update().exists():
                return
            ImportLine.objects.bulk_create(batch)
    group_count = sum(len(path) for entry in result.entries for path in entry.groups)
    being_read.update(
        format=result.format,
        warnings=[
            gettext("Line %(line)s: %(reason)s") % {"line": line, "reason": reason}
            for line, reason in result.warnings[:MAX_WARNINGS]
        ],
        columns=[column._asdict() for column in result.columns],
        last_reference_id=last_reference_id,
        is_large=job.is_large
        or len(lines) > MAX_SMALL_ENTRY_COUNT
        or group_count > MAX_SMALL_GROUP_COUNT,
        state=Import.State.PREVIEW if job.wants_preview else Import.State.RUNNING,
    )


def rematch_lines(job: Import) -> Sequence[ImportLine]:
    """Return the pending lines, matched again, if the tree has gained works since the preview."""
    if job.last_reference_id in (None, get_last_reference_id(job)):
        return []
    lines = list(job.lines.filter(is_done=False, entry__isnull=False).order_by("pk"))
    match_entries(job, lines, [Entry(**(line.entry or {})) for line in lines])
    return lines


def get_last_reference_id(job: Import) -> int:
    assert job.folder
    references = Reference.objects.filter(root=job.folder.root_id or 0)
    return references.aggregate(last=Max("pk"))["last"] or 0


def build_line(job: Import, entry: Entry) -> ImportLine:
    return ImportLine(
        of=job,
        number=entry.line,
        title=(entry.csl.get("title") or entry.key)[:300],
        outcome=ImportLine.Outcome.IMPORTED,
        entry=asdict(entry),
    )


def delete_lines(job: Import) -> None:
    while line_ids := list(job.lines.values_list("pk", flat=True)[:DELETE_BATCH_SIZE]):
        ImportLine.objects.filter(pk__in=line_ids).delete()
