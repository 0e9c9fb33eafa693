"""The file formats. A new format is one module, and one line in FILE_FORMATS."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Self

from bibliography.formats import (
    bibtex,
    bibtex_writing,
    csl_json,
    databases,
    endnote_xml,
    excel,
    marcxml,
    pubmed_xml,
    refer,
    refworks,
    ris,
    spreadsheet,
)
from bibliography.formats.entries import Entry, Reading
from bibliography.formats.source import Source

DETECTION_LENGTH = 100_000


class Writer(NamedTuple):
    name: str  # As `--to` takes it.
    label: str
    extension: str  # Without the dot.
    media_type: str
    write: Callable[[Iterable[tuple[str, Entry]]], Iterator[str]]


class FileFormat(NamedTuple):
    label: str
    find_start: Callable[[Source], int | None]  # The offset of the first record in the text.
    read: Callable[[Source], Reading]
    writer: Writer | None = None

    @classmethod
    def from_pattern(
        cls,
        label: str,
        start: re.Pattern[str],
        read_text: Callable[[str], Reading],
        writer: Writer | None = None,
    ) -> Self:
        def find_start(source: Source) -> int | None:
            match = start.search(source.text, 0, DETECTION_LENGTH)
            return match.start() if match else None

        return cls(label, find_start, lambda source: read_text(source.text), writer)


_BIBTEX = Writer("bibtex", "BibTeX", "bib", "application/x-bibtex", bibtex_writing.write)
_RIS = Writer("ris", "RIS", "ris", "application/x-research-info-systems", ris.write)
_CSL_JSON = Writer(
    "csl-json", "CSL-JSON", "json", "application/vnd.citationstyles.csl+json", csl_json.write
)
_CSV = Writer("csv", "CSV", "csv", "text/csv", spreadsheet.write)

# The format that starts first in a file wins, and among equals the first of this list.
# Binary formats come first, because `Source.text` refuses binary content.
FILE_FORMATS = (
    FileFormat("Excel", excel.find_start, excel.read),
    FileFormat("BibTeX", bibtex.find_start, lambda source: bibtex.read(source.text), _BIBTEX),
    FileFormat.from_pattern("RIS", ris.START, ris.read, _RIS),
    FileFormat.from_pattern("CSL-JSON", csl_json.START, csl_json.read, _CSL_JSON),
    FileFormat.from_pattern("EndNote XML", endnote_xml.START, endnote_xml.read),
    FileFormat.from_pattern("PubMed XML", pubmed_xml.START, pubmed_xml.read),
    FileFormat.from_pattern("MARCXML", marcxml.START, marcxml.read),
    FileFormat.from_pattern("RefWorks XML", refworks.XML_START, refworks.read_xml),
    FileFormat.from_pattern("MEDLINE", databases.MEDLINE_START, databases.read_medline),
    FileFormat.from_pattern("Web of Science", databases.WOS_START, databases.read_wos),
    FileFormat.from_pattern("RefWorks", refworks.START, refworks.read),
    FileFormat.from_pattern("Refer", refer.START, refer.read),
    FileFormat("CSV", spreadsheet.find_start, spreadsheet.read, _CSV),
)
READABLE_LABELS = [file_format.label for file_format in FILE_FORMATS]
WRITERS = {writer.name: writer for *_, writer in FILE_FORMATS if writer}


def detect_format(source: Source) -> FileFormat | None:
    """An abstract or a note may quote another format, so the earliest start decides."""
    best_offset, best_format = 0, None
    for file_format in FILE_FORMATS:
        offset = file_format.find_start(source)
        if offset == 0:
            return file_format
        if offset is not None and (best_format is None or offset < best_offset):
            best_offset, best_format = offset, file_format
    return best_format
