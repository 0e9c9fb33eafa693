"""Opens a log, plain or gzipped, and finds out what wrote it."""

import codecs
import gzip
import io
import zlib
from collections.abc import Collection, Iterator
from itertools import islice
from typing import IO, cast

from core.encoding import encoding_of
from core.errors import Refused
from core.tables import find_header
from mining.logs import access_log, server_lines, table
from mining.logs.clients import Gateways
from mining.logs.frontend import Frontend
from mining.logs.lines import Lines
from mining.logs.proxies import Metaproxy, Yazproxy
from mining.logs.searches import Report, Search

HEAD_BYTES = 2_000_000
HEAD_LINES = 2000

UNKNOWN_FORMAT = (
    "This is not a log of a YAZ server, Metaproxy or yazproxy, not a web access log, and not CSV "
    "with the columns “session” and “term”. If it is a Z39.50 log without searches, the server's "
    "“request” log level may be off."
)
EMPTY_FILE = (
    "The file is empty. If the log was just rotated, load the previous file. If a Z39.50 server "
    "writes it, its “request” log level may be off."
)
_OTHER_FILES = {
    (
        b"PK\x03\x04",
        b"\xd0\xcf\x11\xe0",
    ): "This is a ZIP archive or a workbook. Unpack it, or save it as CSV.",
    (
        b"BZh9",
        b"\xfd7zXZ",
        b"\x28\xb5\x2f\xfd",
        b"7z\xbc\xaf",
    ): "Only gzip can be read. Unpack this file first.",
    (b"%PDF-",): "This is a PDF, not a log.",
}
_DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile)


def check_encoding(name: str) -> str:
    try:
        "".encode(name)
        b"a".decode(name, "ignore")
    except LookupError, ValueError:
        raise Refused("This encoding is unknown. Try utf-8, latin-1 or iso-8859-7.") from None
    return codecs.lookup(name).name


def read(
    file: IO[bytes],
    report: Report,
    encoding: str = "",
    *,
    gateways: Collection[str] = (),
    may_grow: bool = False,
    in_bulk: table.InBulk | None = None,
) -> Iterator[Search]:
    """The file's searches, streamed from its start. The report is complete when they end."""
    declared_gateways = Gateways(gateways)
    file.seek(0)
    is_zipped = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    content = cast(IO[bytes], gzip.GzipFile(fileobj=file, mode="rb")) if is_zipped else file
    try:
        head = content.read(HEAD_BYTES)
        content.seek(0)
        for starts, message in _OTHER_FILES.items():
            if head.startswith(starts):
                raise Refused(message)
        for search in _searches(
            content, head, report, encoding and check_encoding(encoding), may_grow, in_bulk
        ):
            report.searches += 1
            if gateways and search.client in declared_gateways:
                search = search._replace(client="", is_from_gateway=True)
            yield search
    except _DAMAGE:
        raise Refused("The gzip file is damaged or cut short. Compress the log again.") from None
    except UnicodeError:
        raise Refused("The file is damaged, or is not in the chosen encoding.") from None


def _searches(
    content: IO[bytes],
    head: bytes,
    report: Report,
    named: str,
    may_grow: bool,
    in_bulk: table.InBulk | None,
) -> Iterator[Search]:
    saved_as = named or encoding_of(head)
    saved_as = "utf-8-sig" if saved_as in ("ascii", "utf-8") else saved_as
    head_text = head.decode(saved_as, "replace")
    if len(head) < HEAD_BYTES and not head_text.strip("\ufeff \t\r\n"):
        report.advice.append(EMPTY_FILE)
        return
    first = list(islice(io.StringIO(head_text, None), HEAD_LINES))
    header = find_header(first, table.is_header)
    # A server writes each client's bytes as they came, so no guess holds for its whole log.
    terms_in = named or "utf-8"
    encoding = saved_as if header or saved_as.lower().startswith("utf") else terms_in
    # In a server's log, a bare CR belongs to a term unless no line ends otherwise.
    newline = "" if header or "\n" not in head_text else "\n"
    text = io.TextIOWrapper(content, encoding, "surrogateescape", newline)
    lines = Lines(text, report, may_grow=may_grow and not header)
    try:
        if header:
            report.format, advice = table.NAME, table.WITHOUT_SEARCHES
            yield from table.read(lines, header, report, in_bulk)
        elif access_log.is_access_log(first):
            report.format, advice = access_log.NAME, access_log.WITHOUT_SEARCHES
            yield from access_log.read(lines, report, terms_in)
        else:
            dialect = _dialect(first)(report, terms_in)
            dialect.look_ahead(first)
            report.format, advice = dialect.name, dialect.without_searches
            yield from server_lines.read(lines, dialect)
    finally:
        if not content.closed:
            text.detach()  # The caller owns the file.
    if not report.searches:
        report.advice.append(advice)


def _dialect(first: list[str]) -> type[server_lines.Dialect]:
    dialects: list[type[server_lines.Dialect]] = [Frontend, Metaproxy, Yazproxy]
    votes = {kind: sum(bool(kind.signature.match(line)) for line in first) for kind in dialects}
    best = max(votes, key=votes.__getitem__)
    written = [line for line in first if line.strip()]
    if votes[best] or 2 * sum(bool(Frontend.line.match(line)) for line in written) >= len(written):
        return best
    raise Refused(UNKNOWN_FORMAT)
