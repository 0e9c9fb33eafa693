import chardet


def encoding_of(content: bytes) -> str:
    """As the file was saved. UTF-7 is left out, since plain text with a + can pass for it."""
    found = chardet.detect(content, max_bytes=len(content) or 1, exclude_encodings=["utf-7"])
    return found["encoding"] or "utf-8"
