"""The text of a PDF or plain-text file; any other file has none."""

import subprocess
import sys

MAX_CHARACTERS = 2_000_000
PDF_SECONDS = 120


def text_of(content: bytes) -> str:
    text = (
        _pdf_text(content) if content[:1024].lstrip().startswith(b"%PDF-") else _plain_text(content)
    )
    return " ".join(text[:MAX_CHARACTERS].replace("\0", " ").split())


def _plain_text(content: bytes) -> str:
    import chardet

    encoding = chardet.detect(head := content[: 4 * MAX_CHARACTERS])["encoding"]
    return head.decode(encoding, "replace") if encoding else ""


def _pdf_text(content: bytes) -> str:
    # In a process of its own: PDFium is not thread-safe, and a crafted file can hang or crash it.
    try:
        command = [sys.executable, "-P", "-m", __name__]
        done = subprocess.run(command, input=content, capture_output=True, timeout=PDF_SECONDS)
    except subprocess.TimeoutExpired:
        return ""
    return done.stdout.decode(errors="replace")


if __name__ == "__main__":
    import pypdfium2

    written = 0
    for page in pypdfium2.PdfDocument(sys.stdin.buffer.read()):
        # PDFium marks a hyphen at the end of a line with U+FFFE.
        text = page.get_textpage().get_text_range().replace("\ufffe", "")
        written += sys.stdout.buffer.write(f"{text}\n".encode(errors="replace"))
        if written > 4 * MAX_CHARACTERS:
            break
