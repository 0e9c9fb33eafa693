"""Undoes an import, one batch in each transaction."""

from django.db import transaction
from django.utils.translation import gettext, ngettext

from catalog import store
from exchange.imports import archive_loading, folder_undo
from exchange.models import Import, ImportLine
from folders import events
from search import index

REFUSAL_BATCH_SIZE = 1000

_PROGRESS_FIELDS = ["items_removed", "items_kept", "undo_state", "created_folder_ids"]


def undo_batch(import_id: int) -> bool:
    """Return whether anything is left to undo. The last call sets the state to `undone`."""
    being_undone = Import.objects.filter(pk=import_id, state=Import.State.UNDOING)
    if not being_undone.exists():
        return False
    with events.changing():
        if not (job := being_undone.first()):
            return False
        if refuse_pending_lines(import_id) or _undo_lines(job):
            return True
    if not job.folder_id:
        index.catch_up()
    being_undone.update(state=Import.State.UNDONE)
    return False


def describe_undo(job: Import) -> str:
    """State what the finished undo of `job` changed."""
    if not job.undo_state and not (job.items_removed or job.items_kept):
        return ""  # Release 0.1.0 did not count.
    removed = {"count": f"{job.items_removed:,}"}
    if not job.items_removed:
        sentences = [gettext("Nothing was removed.")]
        if job.undo_state.get("reverted_count"):
            sentences = [gettext("The import's changes were taken back. No item was removed.")]
    elif job.folder_id:
        message = ngettext(
            "%(count)s item was moved to the trash.",
            "%(count)s items were moved to the trash.",
            job.items_removed,
        )
        sentences = [message % removed]
    else:
        message = ngettext(
            "%(count)s record was withdrawn.",
            "%(count)s records were withdrawn.",
            job.items_removed,
        )
        sentences = [message % removed]
    if job.items_kept:
        message = ngettext(
            "%(count)s stays, because another import has it too or someone has used it since.",
            "%(count)s stay, because another import has them too or someone has used them since.",
            job.items_kept,
        )
        sentences.append(message % {"count": f"{job.items_kept:,}"})
    elif not job.items_added and not job.items_removed:
        sentences.append(gettext("The import had added no items."))
    return " ".join(sentences)


@transaction.atomic
def refuse_pending_lines(import_id: int) -> int:
    """Close one batch of the lines that a stopped import did not store. Return its size."""
    pending = ImportLine.objects.filter(of=import_id, is_done=False).values_list("pk", flat=True)
    return ImportLine.objects.filter(pk__in=list(pending[:REFUSAL_BATCH_SIZE])).update(
        outcome=ImportLine.Outcome.REFUSED,
        reason=gettext("The import stopped before this entry."),
        is_done=True,
        entry=None,
        record=None,
        made={},
    )


def _undo_lines(job: Import) -> bool:
    remaining_lines = job.lines.filter(is_undone=False).order_by("pk")
    if job.folder_id:
        undo = folder_undo.FolderUndo(job)
        lines = undo.undo_lines(remaining_lines)
        has_progress = bool(lines) or undo.delete_empty_subfolders()
    else:
        lines = list(remaining_lines[: store.BATCH])
        archive_loading.undo_lines(job, lines)
        has_progress = bool(lines)
    ImportLine.objects.filter(pk__in=[line.pk for line in lines]).update(is_undone=True)
    job.save(update_fields=_PROGRESS_FIELDS)
    return has_progress
