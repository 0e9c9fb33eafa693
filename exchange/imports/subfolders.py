"""Maps a file's groups to the subfolders of the folder that it is imported into."""

from collections.abc import Iterable

from accounts.models import User
from bibliography.formats.entries import Entry
from core.validation import tidy
from folders import policy, tree
from folders.models import Folder

MAX_NAME_LENGTH = 200

GroupPath = tuple[str, ...]


def get_group_paths(entry: Entry) -> list[GroupPath]:
    """Return the entry's distinct groups, with the names that their subfolders have."""
    paths = (
        tuple(filter(None, (_build_folder_name(name) for name in path))) for path in entry.groups
    )
    return [path for path in dict.fromkeys(paths) if path]


def add_ancestor_paths(paths: Iterable[GroupPath]) -> set[GroupPath]:
    return {path[:length] for path in paths for length in range(1, len(path) + 1)}


def _build_folder_name(group_name: str) -> str:
    return tidy(" ".join(group_name.split())[:MAX_NAME_LENGTH])


class SubfolderIndex:
    """The folders at and below `top` that `actor` may read, by their path of names."""

    def __init__(self, actor: User, top: Folder) -> None:
        self.actor = actor
        self.paths_by_id: dict[int, GroupPath] = {top.pk: ()}
        self.ids_by_path: dict[GroupPath, int] = {(): top.pk}
        below = policy.folders(actor).filter(root=top.root_id, path__startswith=top.path)
        rows = below.exclude(pk=top.pk).values_list("pk", "parent", "name", "path")
        for pk, parent_id, name, _ in sorted(rows, key=lambda row: (row[3].count("/"), row[0])):
            if parent_id in self.paths_by_id:
                self._add(pk, (*self.paths_by_id[parent_id], _build_folder_name(name)))

    def get_missing_paths(self, paths: Iterable[GroupPath]) -> list[GroupPath]:
        """Parents come before their children."""
        return sorted(add_ancestor_paths(paths) - self.ids_by_path.keys())

    def create_folders(self, paths: Iterable[GroupPath]) -> list[int]:
        """Return the new folders' ids. Each parent exists, or comes earlier in `paths`."""
        folders: dict[GroupPath, Folder] = {}
        for path in paths:
            parent = folders.get(path[:-1]) or Folder(pk=self.ids_by_path[path[:-1]])
            folders[path] = Folder(name=path[-1], parent=parent)
        tree.create_subfolders(self.actor, list(folders.values()))
        for path, folder in folders.items():
            self._add(folder.pk, path)
        return [folder.pk for folder in folders.values()]

    def _add(self, folder_id: int, path: GroupPath) -> None:
        self.paths_by_id[folder_id] = path
        self.ids_by_path.setdefault(path, folder_id)
