"""Refer, and EndNote's tagged text, which adds the type in a %0 line."""

import re
from collections.abc import Iterator
from itertools import pairwise

from bibliography.formats import ris
from bibliography.formats.entries import Entry, Reading
from bibliography.formats.fields import left_over, take_first, type_named
from bibliography.formats.tagged import Fields, records
from bibliography.identifiers import find_doi

# A comment in a BibTeX file may start with "%A " too, so a Refer record needs %T and another tag.
START = re.compile(
    r"^[ \t]*+(?:%0[ \t\xa0]++\w"
    r"|%[A-SU-Z][ \t\xa0].*\n(?:[^@\n].*\n|\n){0,100}?[ \t]*+%T[ \t\xa0]"
    r"|%T[ \t\xa0].*\n(?:[^@\n].*\n|\n){0,20}?[ \t]*+%[ABDJ][ \t\xa0])",
    re.MULTILINE,
)

_TAG = re.compile(r"[ \t]*+%(\S)(?:[ \t\xa0]|$)")
_RIS_TAGS = dict(
    pair.split("=")
    for pair in """A=AU E=ED T=TI J=T2 B=T2 S=T3 D=PY 8=DA V=VL N=IS P=SP I=PB C=CY @=SN R=DO U=UR
    X=AB K=KW Z=N1 <=RN F=ID G=LA 7=ET 9=M3 !=ST M=AN +=AD >=L1""".split()
)
_PROCEEDINGS = re.compile(r"\b(?:proc|conference|symposium|workshop)", re.IGNORECASE)


def read(text: str) -> Reading:
    reading = Reading("Refer")
    for line, fields, original in _iterate_records(text):
        if "0" in fields:
            reading.format = "EndNote tagged text"
        if len(fields.get("T", ())) > 1:
            reading.refuse(
                line, "The record has several %T lines. Put a blank line between records."
            )
        else:
            reading.add(_build_entry(fields), line, original)
    return reading


def _iterate_records(text: str) -> Iterator[tuple[int, Fields, str]]:
    lines = text.split("\n")
    starts = _find_record_starts(lines)
    for start, end in pairwise([*starts, len(lines)]):
        for _, fields, original in records("\n".join(lines[start:end]), _TAG, ""):
            yield start + 1, fields, original


def _find_record_starts(lines: list[str]) -> list[int]:
    """Return line indexes. A blank line may also follow a paragraph inside a record."""
    tags = [(index, match[1]) for index, line in enumerate(lines) if (match := _TAG.match(line))]
    is_double_spaced = all(not lines[index - 1].strip() for index, _ in tags[1:])
    first_tag = tags[0][1] if tags else ""
    blocks: list[tuple[int, set[str]]] = []
    previous_tag = ""
    for index, tag in tags:
        if is_double_spaced:
            is_block_start = tag == first_tag != previous_tag
        else:
            is_block_start = not lines[index - 1].strip() or tag == first_tag == "0"
        if is_block_start or not blocks:
            blocks.append((index, set()))
        blocks[-1][1].add(tag)
        previous_tag = tag
    starts: list[int] = []
    record_tags: set[str] = set()
    for index, block_tags in blocks:
        if "0" in record_tags:
            is_next_record = "0" in block_tags or "T" in block_tags & record_tags
        else:
            is_next_record = not block_tags.isdisjoint("0ABEQT")
        if is_next_record or not starts:
            starts.append(index)
            record_tags = set()
        record_tags |= block_tags
    return starts


def _build_entry(fields: Fields) -> Entry:
    other_values: dict[str, str] = {}
    if "0" in fields:
        csl_type = type_named(take_first(fields, "0"))
    else:
        csl_type, other_values = _convert_refer_fields(fields)
    ris_fields: Fields = {}
    for tag in [tag for tag in fields if tag in _RIS_TAGS]:
        ris_fields.setdefault(_RIS_TAGS[tag], []).extend(fields.pop(tag))
    entry = ris.build_entry_of_type(csl_type, ris_fields)
    entry.csl |= other_values
    entry.extra |= left_over("endnote", fields)
    return entry


def _convert_refer_fields(fields: Fields) -> tuple[str, dict[str, str]]:
    """Infer the type, and convert the tags that mean something else in Refer than in EndNote."""
    other_values = {}
    if "R" in fields and not find_doi(fields["R"][0]):
        other_values["number"] = " ".join(take_first(fields, "R").split())
    if "G" in fields:
        fields["government number"] = fields.pop("G")
    for tag in "AE":  # One name to a tag, however its lines are wrapped.
        fields[tag] = [name.replace("\n", " ") for name in fields.get(tag, ())]
    fields["A"] += [f"{' '.join(name.split())}," for name in fields.pop("Q", ())]
    if "B" in fields and "T" not in fields:
        fields["T"] = fields.pop("B")
    if "J" in fields:
        return "article-journal", other_values
    if "B" in fields:
        is_proceedings = _PROCEEDINGS.search(fields["B"][0])
        return "paper-conference" if is_proceedings else "chapter", other_values
    if other_values:
        return "report", other_values
    return "book" if "I" in fields else "document", other_values
