"""Says first when a move or copy shows something to more people."""

from collections.abc import Sequence

from django.utils.text import get_text_list
from django.utils.translation import gettext, ngettext

from core.errors import NeedsConfirmation
from folders import policy, tree
from folders.models import Folder


def warn_of_items(source: Folder, target: Folder) -> None:
    notes = _gained(source, target, gate=None)
    if target.public_key and source != target:
        notes.append(
            gettext("“%(target)s” is published, so anyone with its link will see the records.")
            % {"target": target}
        )
    if notes:
        raise NeedsConfirmation(" ".join(notes))


def warn_of_folders(folders: Sequence[Folder], target: Folder) -> None:
    notes = [
        note
        for folder in select_distinct_audiences(folders)
        for note in _gained(folder, target, gate=folder if folder.is_restricted else None)
    ]
    published = tree.get_subtrees(folders).filter(trash=None).exclude(public_key=None)
    if any(ends_publication(folder, target) for folder in published.only("root")):
        notes.append(
            gettext("It will no longer be published, and its public links will stop working.")
        )
    if notes:
        raise NeedsConfirmation(" ".join(dict.fromkeys(notes)))


def select_distinct_audiences(folders: Sequence[Folder]) -> list[Folder]:
    """One of `folders` for each audience: unrestricted subfolders have that of their parent."""
    by_audience = {
        folder.pk if folder.is_restricted or folder.is_root else folder.parent_id: folder
        for folder in folders
    }
    return list(by_audience.values())


def ends_publication(folder: Folder, target: Folder) -> bool:
    """Publishing is for the managers of the place where a folder is."""
    return folder.root_id != target.root_id or policy.is_restricted(target)


def _gained(source: Folder, target: Folder, gate: Folder | None) -> list[str]:
    gained = policy.readers(target).exclude(pk__in=policy.readers(source))
    is_same_tree = source.root_id == target.root_id
    if gate and is_same_tree:
        gained = gained.filter(pk__in=gate.admitted.all())
    audiences = []
    if count := gained.count():
        audiences.append(
            ngettext("%(count)s more person", "%(count)s more people", count) % {"count": count}
        )
    was_open = is_same_tree and policy.is_open_to_joiners(source)
    if not gate and not was_open and policy.is_open_to_joiners(target):
        audiences.append(gettext("anyone who joins this open community"))
    if not audiences:
        return []
    message = gettext(
        "In “%(target)s”, %(who)s will see it. A move takes its ratings and annotations along."
    )
    return [message % {"target": target, "who": get_text_list(audiences, gettext("and"))}]
