"""The bytes of a bibliography file, and the options for reading it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from core.errors import Refused

MAX_BYTES = 100 * 1024 * 1024
EXPORT_ADVICE = "Export it as BibTeX, RIS, CSL-JSON or CSV."
ZIP_SIGNATURE = b"PK\x03\x04"
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"

_ERRORS_BY_SIGNATURE = {
    b"%PDF-": "This is a PDF, not a bibliography. Upload it as a document, or add it by its DOI.",
    OLE_SIGNATURE: f"This is a Word document or a workbook with a password. {EXPORT_ADVICE}",
    b"{\\rtf": f"This is formatted text (RTF). {EXPORT_ADVICE}",
    b"SQLite format 3": f"This is a reference manager's own database. {EXPORT_ADVICE}",
    b"\x1f\x8b": "This file is compressed. Unpack it first.",
}
_ERRORS_BY_ZIP_MEMBER = {
    b"xl/workbook": "This is a binary Excel workbook. Save it as .xlsx or CSV.",
    b"opendocument.spreadsheet": "This is an OpenDocument spreadsheet. Save it as .xlsx or CSV.",
    b"word/document": f"This is a Word document, not a bibliography. {EXPORT_ADVICE}",
    b"": "This is a ZIP archive. Unpack it first.",
}


@dataclass
class Source:
    content: bytes
    column_overrides: Mapping[int, str] = field(default_factory=dict)
    encoding: str = ""  # Set when `text` is first read.

    @cached_property
    def text(self) -> str:
        """The decoded content with "\\n" line endings. Raises Refused for a binary file."""
        import chardet

        for signature, message in _ERRORS_BY_SIGNATURE.items():
            if self.content.startswith(signature):
                raise Refused(message)
        if self.content.startswith(ZIP_SIGNATURE):
            errors = _ERRORS_BY_ZIP_MEMBER.items()
            raise Refused(next(message for member, message in errors if member in self.content))
        encoding = chardet.detect(
            self.content,
            max_bytes=len(self.content) or 1,  # The first accent may be on the last line.
            encoding_era=chardet.EncodingEra.MODERN_WEB,  # Older ones win on short Western files.
            # UTF-7 can encode lone surrogates, and Nordic names are detected as Baltic text.
            exclude_encodings=["utf-7", "cp1257"],
            prefer_superset=True,
        )["encoding"]
        if not encoding:
            raise Refused(f"This is not a text file. {EXPORT_ADVICE}")
        self.encoding = encoding
        text = self.content.decode(encoding, errors="replace")
        # Concatenated files have byte-order marks in the middle.
        text = text.replace("\ufeff", "").replace("\0", "")
        return text.replace("\r\n", "\n").replace("\r", "\n")
