"""Reads a bibliography. Its content decides the format."""

from collections.abc import Mapping

from bibliography.formats.entries import Reading
from bibliography.formats.registry import READABLE_LABELS, detect_format
from bibliography.formats.source import EXPORT_ADVICE, MAX_BYTES, Source
from core.errors import Refused

__all__ = ["MAX_BYTES", "read"]


def read(content: bytes, column_overrides: Mapping[int, str] | None = None) -> Reading:
    """For a table, `column_overrides` maps a column's index to a key of FIELD_LABELS."""
    if len(content) > MAX_BYTES:
        raise Refused(f"A bibliography can have at most {MAX_BYTES >> 20} MB. Split the file.")
    source = Source(content, column_overrides or {})
    if not (file_format := detect_format(source)):
        raise Refused(_describe_unknown_format(source.text))
    reading = file_format.read(source)
    if not reading.entries:
        if not reading.refused:
            raise Refused(f"This {reading.format} file holds no entries.")
        line, reason = reading.refused[0]
        raise Refused(f"No entry of this {reading.format} file can be read. Line {line}: {reason}")
    if source.encoding:
        _warn_about_encoding(source, reading)
    reading.warnings = sorted(set(reading.warnings))
    return reading


def _warn_about_encoding(source: Source, reading: Reading) -> None:
    encoding = source.encoding
    if not encoding.lower().startswith(("utf", "ascii", "windows-1252")):
        reading.warn(1, f"The file was read as {encoding}. If letters are wrong, save it as UTF-8.")
    if (offset := source.text.find("\ufffd")) >= 0:
        line = source.text.count("\n", 0, offset) + 1
        reading.warn(line, "Some characters were lost before or in reading, and show as �.")


def _describe_unknown_format(text: str) -> str:
    if not text.strip():
        return "The file is empty."
    if text.lstrip().startswith("<"):
        if "<html" in text[:2000].lower():
            return f"This is a web page, which cannot be imported. {EXPORT_ADVICE}"
        return f"This XML holds no EndNote, PubMed, MARC or RefWorks records. {EXPORT_ADVICE}"
    return (
        f"The file is in none of these formats: {', '.join(READABLE_LABELS)}. "
        "A table needs a header row with a Title column."
    )
