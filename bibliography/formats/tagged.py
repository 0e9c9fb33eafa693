"""Cuts a text of tagged lines into records, for RIS, MEDLINE, Web of Science and EndNote."""

import re
from collections.abc import Iterator

Fields = dict[str, list[str]]


def records(
    text: str, tag: re.Pattern[str], first: str, last: str = ""
) -> Iterator[tuple[int, Fields, str]]:
    """Each record's line, values and text. A line without a tag goes on with the value above."""
    lines = text.split("\n")
    values: list[tuple[str, list[str]]] = []
    start = 0

    def record(end: int) -> tuple[int, Fields, str]:
        fields: Fields = {}
        for name, parts in values:
            value = "\n".join(parts).strip()
            if value or name == first:
                fields.setdefault(name, []).append(value)
        return start + 1, fields, "\n".join(lines[start:end]).strip()

    for number, line in enumerate(lines):
        if not (match := tag.match(line)):
            if values and (line := line.strip()):
                values[-1][1].append(line)
            continue
        name = match[1].upper()
        # Where records have an end mark, their first tag need not come first.
        is_late = last and name == first and values and tag.match(lines[number - 1])
        if values and name in (first, last) and not (is_late and first not in dict(values)):
            yield record(number + (name == last))
            values = []
        if name != last:
            start = start if values else number
            values.append((name, [line[match.end() :].strip()]))
    if values:
        yield record(len(lines))
