"""A gunicorn worker that runs waitress, so that no thread waits for a slow client.

waitress's event loop buffers each request before a thread handles it, and sends each response
after the thread has finished. gunicorn's own threaded worker blocks a thread for both transfers.
"""

import logging
import os
import resource
import sys
import time
from contextlib import suppress
from typing import Any, cast

from django.conf import settings
from django.utils.translation import gettext
from gunicorn.workers.base import Worker
from waitress import wasyncore
from waitress.buffers import ReadOnlyFileBasedBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import BaseWSGIServer, create_server
from waitress.task import WSGITask
from waitress.utilities import Error, RequestEntityTooLarge, RequestHeaderFieldsTooLarge

from core import outages

logger = logging.getLogger("core.http_worker")

MAX_CONNECTIONS = 1000
DESCRIPTORS_PER_CONNECTION = 3  # The socket, a request buffer and a response file.
RESERVED_DESCRIPTORS = 128
MAX_HEADER_BYTES = 128 << 10  # A percent-encoded query takes up to 12 bytes per character.
MAX_BODY_BYTES = settings.MAX_UPLOAD_BYTES + (1 << 20)
MAX_BUFFERED_BYTES = max(1 << 30, 4 * MAX_BODY_BYTES)
HEADER_TIMEOUT_SECONDS = 30
IDLE_TIMEOUT_SECONDS = 300
LIMIT_CHECK_SECONDS = 0.1


class _PlainTextError(Error):
    def __init__(self, code: int, reason: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.reason = reason


class _RequestParser(HTTPRequestParser):
    def received(self, data: bytes) -> int:
        try:
            consumed = super().received(data)
        except OSError as error:
            if not (outage := outages.explain(error)):
                raise
            self.error = _PlainTextError(503, "Service Unavailable", str(outage))
            self.completed = True
            return len(data)
        if isinstance(self.error, RequestHeaderFieldsTooLarge):
            message = gettext(
                "The URL and headers of this request exceed %(limit)s KB. Shorten the query."
            ) % {"limit": MAX_HEADER_BYTES >> 10}
            self.error = _PlainTextError(414, "URI Too Long", message)
        elif isinstance(self.error, RequestEntityTooLarge):
            # The application rejects this length with its own page, without reading the body.
            self.headers = {**self.headers, "CONTENT_LENGTH": str(MAX_BODY_BYTES + 1)}
            self.error = None
            self.connection_close = True
        return consumed


class _SingleRequestTask(WSGITask):
    # With keep-alive, a client's next request would wait for `core.web.afterwards`.
    close_on_finish = True


class _Channel(HTTPChannel):
    parser_class = _RequestParser
    task_class = _SingleRequestTask

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.accepted_at = time.monotonic()
        self.response_buffer_bytes = 0
        self.is_thread_writing = False
        super().__init__(*args, **kwargs)

    def write_soon(self, data: bytes) -> int:
        if not _is_stored_file(data):
            self.response_buffer_bytes += len(data)
        self.is_thread_writing = True
        try:
            return super().write_soon(data)
        finally:
            self.is_thread_writing = False
            if self.total_outbufs_len:
                self.server.pull_trigger()

    def writable(self) -> bool:
        # The event loop would spin, holding the GIL, until the thread releases the buffer's lock.
        return not self.is_thread_writing and super().writable()

    def get_buffered_bytes(self) -> int:
        """Memory and temporary disk space that closing this connection would free."""
        request_bytes = self.request.body_bytes_received if self.request else 0
        return request_bytes + self.response_buffer_bytes

    def is_awaiting_headers(self) -> bool:
        has_headers = self.request and self.request.headers_finished
        return not (has_headers or self.requests or self.total_outbufs_len)


def _is_stored_file(data: object) -> bool:
    """False for bytes, in-memory files and unlinked temporary files."""
    if isinstance(data, ReadOnlyFileBasedBuffer):
        with suppress(OSError, AttributeError):
            return os.fstat(data.file.fileno()).st_nlink > 0
    return False


class BufferingWorker(Worker):  # type: ignore[misc]
    def run(self) -> None:
        self.max_connections = _reserve_descriptors()
        self.dispatchers: dict[int, Any] = {}
        server = create_server(
            self.wsgi,
            map=self.dispatchers,
            sockets=[listener.sock for listener in self.sockets],
            threads=self.cfg.threads,
            backlog=self.cfg.backlog,
            ident="Cyclades",
            connection_limit=self.max_connections + 16,  # `_enforce_limits` evicts before that.
            channel_timeout=IDLE_TIMEOUT_SECONDS,
            asyncore_use_poll=True,
            max_request_header_size=MAX_HEADER_BYTES,
            max_request_body_size=MAX_BODY_BYTES + 1,
            recv_bytes=64 << 10,
            inbuf_overflow=128 << 10,
            outbuf_overflow=512 << 10,
            outbuf_high_watermark=sys.maxsize,  # A thread would block above it.
            clear_untrusted_proxy_headers=False,  # Django applies CYCLADES_PROXIES.
            log_socket_errors=False,
        )
        self.server = cast(BaseWSGIServer, server)
        self.server.channel_class = _Channel
        next_check_at = 0.0
        while self.alive and self.ppid == os.getppid():
            self._poll_sockets()
            if time.monotonic() >= next_check_at:
                next_check_at = time.monotonic() + LIMIT_CHECK_SECONDS
                self.notify()
                self._enforce_limits()
        self._finish_requests()

    def _poll_sockets(self) -> None:
        wasyncore.loop(timeout=0.5, use_poll=True, map=self.dispatchers, count=1)

    def _get_channels(self) -> list[_Channel]:
        return [each for each in self.dispatchers.values() if isinstance(each, _Channel)]

    def _enforce_limits(self) -> None:
        """Close timed-out connections, then the longest idle ones while a limit is exceeded."""
        self.server.maintenance(int(time.time()))
        header_cutoff = time.monotonic() - HEADER_TIMEOUT_SECONDS
        for channel in self._get_channels():
            if channel.accepted_at < header_cutoff and channel.is_awaiting_headers():
                channel.handle_close()
        channels = self._get_channels()
        excess_count = len(channels) - self.max_connections
        excess_bytes = sum(each.get_buffered_bytes() for each in channels) - MAX_BUFFERED_BYTES
        if excess_count <= 0 and excess_bytes <= 0:
            return
        logger.warning("The connection or buffer limit is exceeded; closing idle connections")
        for channel in sorted(channels, key=lambda each: each.last_activity):
            buffered_bytes = channel.get_buffered_bytes()
            is_evictable = excess_count > 0 or (excess_bytes > 0 and buffered_bytes > 0)
            if is_evictable and not channel.requests:
                channel.handle_close()
                excess_count -= 1
                excess_bytes -= buffered_bytes

    def _finish_requests(self) -> None:
        self.server.accepting = False
        deadline = time.monotonic() + self.cfg.graceful_timeout
        while time.monotonic() < deadline and not all(
            channel.is_awaiting_headers() for channel in self._get_channels()
        ):
            self._poll_sockets()


def _reserve_descriptors() -> int:
    """Raise the soft RLIMIT_NOFILE if possible, and return how many connections fit within it."""
    required = RESERVED_DESCRIPTORS + DESCRIPTORS_PER_CONNECTION * MAX_CONNECTIONS
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    limit = required if hard_limit == resource.RLIM_INFINITY else min(required, hard_limit)
    if soft_limit != resource.RLIM_INFINITY and soft_limit < limit:
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard_limit))
    return max((limit - RESERVED_DESCRIPTORS) // DESCRIPTORS_PER_CONNECTION, 16)
