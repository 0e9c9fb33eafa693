"""JabRef's tree of groups, which it keeps in a comment."""

import re
from collections.abc import Iterable, Iterator

from bibliography.formats.entries import Entry
from core.text import plain_text

MAX_DEPTH = 30

_TREE = re.compile(r"\s*jabref-meta:\s*(?:grouping|groupstree):")
_GROUP = re.compile(r"\s*(\d{1,4}) (\w+):(.*)")
_ESCAPED = re.compile(r"\\(.)")
_UNSAFE = re.compile(r"[{}\\;,@%]")


def place(entries: list[Entry], comments: list[str]) -> None:
    """Gives each entry the whole paths of its groups."""
    paths: dict[str, list[str]] = {}
    by_key: dict[str, list[list[str]]] = {}
    by_keyword: dict[str, list[str]] = {}
    for kind, path, settings in _groups(comments):
        if len(path) < len(paths.setdefault(path[-1], path)):
            paths[path[-1]] = path
        if kind == "ExplicitGroup":  # Before JabRef 3.4 the tree lists its members.
            for key in filter(None, settings[1:]):
                by_key.setdefault(key, []).append(path)
        elif kind == "KeywordGroup" and settings[1:2] == ["keywords"] and settings[2:]:
            by_keyword[settings[2].casefold()] = path
    for entry in entries if paths else ():
        found = [paths.get(path[0], path) if len(path) == 1 else path for path in entry.groups]
        found += by_key.pop(entry.key, [])
        found += filter(None, (by_keyword.get(word.casefold()) for word in entry.keywords))
        entry.groups = [list(path) for path in dict.fromkeys(map(tuple, found))]


def label(name: str) -> str:
    """A group's name without the marks that would end its field or its line in the tree."""
    return plain_text(_UNSAFE.sub(" ", name)) or "-"


def tree(paths: Iterable[tuple[str, ...]]) -> str:
    groups = sorted({path[:end] for path in paths for end in range(1, len(path) + 1)})
    lines = "".join(
        f"{len(path)} StaticGroup:{label(path[-1])}\\;0\\;1\\;\\;\\;\\;;\n" for path in groups
    )
    return f"@Comment{{jabref-meta: grouping:\n0 AllEntriesGroup:;\n{lines}}}\n"


def _groups(comments: list[str]) -> Iterator[tuple[str, list[str], list[str]]]:
    for comment in comments:
        if not (start := _TREE.match(comment)):
            continue
        path: list[str] = []
        # Old versions wrap lines anywhere, and every version escapes twice.
        for line in _split(comment[start.end() :].replace("\n", "")):
            if (group := _GROUP.match(line)) and (depth := min(int(group[1]), MAX_DEPTH)):
                name, *settings = _split(group[3]) or [""]
                path = [*path[: depth - 1], plain_text(name)[:500] or "-"]
                yield group[2], path, settings


def _split(text: str) -> list[str]:
    parts = re.findall(r"((?:[^\\;]|\\.?)*+)(?:;|$)", text)
    return [_ESCAPED.sub(r"\1", part) for part in parts]
