"""The items and folders that a page's form selected.

A field holds ids and id ranges, as in `3,10-14`, so that any selection fits in a few form fields.
"Select all" sends the ids that matched when the page was rendered, never the filter, so an item
that arrives later is not selected.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass

from django.http import QueryDict
from django.utils.translation import gettext

from core.errors import Refused
from folders.models import Folder

MAX_SELECTED_FOLDERS = 20_000
_ID_RANGE = re.compile(r"([0-9]{1,18})(?:-([0-9]{1,18}))?")


@dataclass(frozen=True)
class Selection:
    item_ids: list[int]
    folder_ids: list[int]
    missing_item_count: int = 0  # Selected, but no longer in the folder.


class IdRanges:
    """A set of ids, stored as disjoint inclusive ranges."""

    def __init__(self, values: Iterable[str]) -> None:
        self.ranges: list[tuple[int, int]] = []
        parts = (part for value in values for part in value.split(",") if part)
        for first, last in sorted(map(_parse_range, parts)):
            if self.ranges and first <= self.ranges[-1][1]:
                first, previous_last = self.ranges.pop()
                last = max(last, previous_last)
            self.ranges.append((first, last))

    def __contains__(self, row_id: int) -> bool:
        index = bisect_right(self.ranges, row_id, key=lambda bounds: bounds[0])
        return index > 0 and row_id <= self.ranges[index - 1][1]

    def count_ids(self) -> int:
        return sum(last - first + 1 for first, last in self.ranges)


def format_id_ranges(ids: Iterable[int]) -> str:
    ranges: list[list[int]] = []
    for row_id in sorted(ids):
        if ranges and row_id == ranges[-1][1] + 1:
            ranges[-1][1] = row_id
        else:
            ranges.append([row_id, row_id])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in ranges)


def get_selection(folder: Folder, form_data: QueryDict) -> Selection:
    """Read the fields `items`, `all_items` and `folders`. `folder` was loaded by the policy.

    `item_ids` are live items of `folder`. The caller authorises `folder_ids`.
    Raises Refused if nothing is selected, or none of the selected items is left.
    """
    selected_items = IdRanges([*form_data.getlist("items"), *form_data.getlist("all_items")])
    selected_folders = IdRanges(form_data.getlist("folders"))
    if not (selected_items.ranges or selected_folders.ranges):
        raise Refused(gettext("Tick something first."))
    if selected_folders.count_ids() > MAX_SELECTED_FOLDERS:
        raise Refused(
            gettext("A selection can have at most %(limit)s folders.")
            % {"limit": f"{MAX_SELECTED_FOLDERS:,}"}
        )
    folder_ids = [pk for first, last in selected_folders.ranges for pk in range(first, last + 1)]
    live_ids = folder.items.order_by("pk").values_list("pk", flat=True)
    item_ids = [pk for pk in live_ids if pk in selected_items] if selected_items.ranges else []
    if not (item_ids or folder_ids):
        raise Refused(
            gettext("The selected items are no longer in “%(folder)s”. Reload the page.")
            % {"folder": folder}
        )
    return Selection(item_ids, folder_ids, selected_items.count_ids() - len(item_ids))


def _parse_range(text: str) -> tuple[int, int]:
    if match := _ID_RANGE.fullmatch(text):
        first = int(match[1])
        last = int(match[2] or first)
        if first <= last:
            return first, last
    raise Refused(gettext("The selection is not valid. Reload the page and select again."))
