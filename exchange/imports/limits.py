"""Refuses, before the preview, a file whose groups cannot become subfolders."""

from collections.abc import Sequence

from django.utils.translation import gettext

from bibliography.formats.entries import Entry
from core.errors import Refused
from exchange.imports.subfolders import GroupPath, add_ancestor_paths, get_group_paths
from folders import tree
from folders.models import Folder

MAX_GROUPS = 1000
MAX_GROUPS_PER_ENTRY = 200


def check_group_limits(folder: Folder, entries: Sequence[Entry]) -> None:
    all_paths: set[GroupPath] = set()
    for entry in entries:
        paths = get_group_paths(entry)
        if len(paths) > MAX_GROUPS_PER_ENTRY:
            raise Refused(
                gettext(
                    "The entry at line %(line)s is in %(group_count)s groups, and the limit is "
                    "%(limit)s. Remove it from some of them."
                )
                % {
                    "line": entry.line,
                    "group_count": f"{len(paths):,}",
                    "limit": MAX_GROUPS_PER_ENTRY,
                }
            )
        all_paths.update(paths)
    max_depth = tree.MAX_DEPTH - len(folder.lineage)
    if len(deepest_path := max(all_paths, key=len, default=())) > max_depth:
        raise Refused(
            gettext(
                "The group “%(group)s” is nested too deeply: “%(folder)s” has room for "
                "%(max_depth)s levels of subfolders. Flatten the groups or choose a higher folder."
            )
            % {"group": deepest_path[-1], "folder": folder, "max_depth": max_depth}
        )
    if (group_count := len(add_ancestor_paths(all_paths))) > MAX_GROUPS:
        raise Refused(
            gettext(
                "The file has %(group_count)s groups, and an import can fill at most %(limit)s "
                "subfolders. Split the file."
            )
            % {"group_count": f"{group_count:,}", "limit": f"{MAX_GROUPS:,}"}
        )
