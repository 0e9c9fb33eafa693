"""Loads a file's entries into an archive of the shared catalogue, and undoes that."""

from collections.abc import Sequence
from itertools import batched

from django.utils.translation import gettext

from bibliography.formats.entries import Entry
from catalog import store
from catalog.description import Description
from catalog.models import Record
from catalog.selectors import archives
from core.errors import Refused
from exchange.describing import describe, fingerprint
from exchange.models import Import, ImportLine

QUERY_BATCH_SIZE = 1000

Outcome = ImportLine.Outcome


def plan_lines(job: Import, lines: Sequence[ImportLine], entries: Sequence[Entry]) -> None:
    """An entry is identified by its description, because files reuse keys for other works."""
    for line, entry in zip(lines, entries, strict=True):
        line.identifier = f"{fingerprint(Entry(entry.csl)) % 2**64:016x}"
    _match_lines(job, lines, set())


def store_lines(job: Import, lines: Sequence[ImportLine]) -> None:
    """Store only the bibliographic fields and keywords, since everyone will see them."""
    if not job.archive:
        loaded_archives = archives().filter(source=None, is_sample=False)
        job.archive = loaded_archives.filter(name__iexact=job.archive_name).first()
        job.archive = job.archive or store.create_archive(job.archive_name)
        job.save(update_fields=["archive"])
    if job.archive.removed_at:
        raise Refused(gettext("The archive was removed while its file was being loaded."))
    # Other files may have been loaded or undone since the preview.
    same_lines = ImportLine.objects.filter(identifier__in=[line.identifier for line in lines])
    rows = same_lines.values_list("identifier", "of", "is_done")
    _match_lines(job, lines, {name for name, pk, is_done in rows if pk == job.pk and is_done})
    changes = {
        line.identifier: describe(line.identifier, line.entry["csl"], line.entry["keywords"])
        for line in lines
        if line.entry and (line.outcome == Outcome.IMPORTED or line.made)
    }
    store.apply(job.archive, changes)


def undo_lines(job: Import, lines: Sequence[ImportLine]) -> None:
    """Withdraw what `lines` added. A record that another import also has passes to that import."""
    if not job.archive:
        return
    added = [line.identifier for line in lines if line.outcome == Outcome.IMPORTED]
    other_lines = ImportLine.objects.filter(identifier__in=added, is_done=True, is_undone=False)
    other_lines = other_lines.exclude(outcome=Outcome.REFUSED).exclude(of=job).order_by("-pk")
    successor_ids = {
        identifier: pk
        for identifier, pk, archive_id in other_lines.values_list("identifier", "pk", "of__archive")
        if archive_id == job.archive_id
    }
    successors = ImportLine.objects.filter(pk__in=successor_ids.values())
    successors.update(outcome=Outcome.IMPORTED, reason="", made={})
    changes: dict[str, Description | None] = {
        identifier: None for identifier in added if identifier not in successor_ids
    }
    job.items_removed += len(changes)
    job.items_kept += len(successor_ids)
    job.undo_state.setdefault("reverted_count", 0)
    subject_changes = {line.identifier: line.made["subjects"] for line in lines if line.made}
    for record in job.archive.records.filter(identifier__in=subject_changes, withdrawn=False):
        old_subjects, new_subjects = subject_changes[record.identifier]
        if record.subjects == new_subjects:
            csl = (record.csl or {}) | ({"abstract": record.abstract} if record.abstract else {})
            changes[record.identifier] = describe(record.identifier, csl, old_subjects)
            job.undo_state["reverted_count"] += 1
    store.apply(job.archive, changes)


def _match_lines(job: Import, lines: Sequence[ImportLine], seen_identifiers: set[str]) -> None:
    """`seen_identifiers` are those of the file's earlier lines, whose keywords take precedence."""
    live_records = Record.objects.filter(archive=job.archive_id or 0, withdrawn=False)
    subjects: dict[str, list[str]] = {}
    for batch in batched((line.identifier for line in lines), QUERY_BATCH_SIZE):
        subjects.update(
            live_records.filter(identifier__in=batch).values_list("identifier", "subjects")
        )
    for line in lines:
        keywords = (line.entry or {}).get("keywords", [])
        line.outcome = Outcome.MATCHED
        line.made = {}
        if line.identifier in seen_identifiers or subjects.get(line.identifier) == keywords:
            line.reason = gettext("The archive has this entry already.")
        elif line.identifier in subjects:
            line.reason = gettext("The archive has this entry. Its keywords are updated.")
            line.made = {"subjects": [subjects[line.identifier], keywords]}
        else:
            line.outcome = Outcome.IMPORTED
            line.reason = ""
        seen_identifiers.add(line.identifier)
