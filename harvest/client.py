"""Asks an archive for one reply: politely, and again after a passing fault."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import datetime, timedelta
from threading import Thread
from typing import NamedTuple, cast

import requests
from django.utils import timezone
from django.utils.translation import gettext
from sickle import Sickle

from core import http, jobs
from core.errors import Refused
from harvest import pacing
from harvest.addresses import get_host, redact_text
from harvest.replies import Identity, Reply
from harvest.xml_repair import NOT_OAI, Unreadable, Unsafe

MAX_REPLY_BYTES = 100 << 20
MAX_ERROR_LENGTH = 300

Request = dict[str, str]


class Fault(Refused):
    """The archive gave no usable answer."""


class ListFault(Fault):
    """The archive is up but fails on this request, so other requests may well succeed."""


class Blocked(Fault):
    """The archive keeps this portal out, which only a person can change."""


class Rejected(Fault):
    def __init__(self, status: int) -> None:
        super().__init__(
            gettext("The archive answered HTTP %(status)s. Check its address.") % {"status": status}
        )
        self.status = status


class Postponed(Refused):
    def __init__(self, until: datetime) -> None:
        super().__init__(f"The archive asked for a pause until {until:%Y-%m-%d %H:%M:%S} UTC.")
        self.until = until


@dataclass(frozen=True)
class Patience:
    """In seconds: how long a fault may last, and the longest pause that is slept through."""

    fault: float
    pause: float
    back_offs: tuple[float, ...] = (1, 2, 4)


IN_WORKER = Patience(fault=300, pause=30, back_offs=(1, 4, 15))
IN_COMMAND = Patience(fault=50, pause=45)
IN_PAGE = Patience(fault=15, pause=5, back_offs=())


class _Sickle(Sickle):  # type: ignore[misc]
    def _request(self, kwargs: Request) -> requests.Response:
        return http.get(self.endpoint, kwargs, max_bytes=MAX_REPLY_BYTES, **self.request_args)


class _Answer(NamedTuple):
    response: requests.Response
    reply: Reply | Unreadable


class Client:
    def __init__(
        self, url: str, delay: float, patience: Patience, on_idle: Callable[[], None] = lambda: None
    ) -> None:
        self.url, self.delay, self.patience, self.on_idle = url, delay, patience, on_idle
        self.host = get_host(url)
        self._failing_since: float | None = None
        self._ahead: tuple[Request, Future[_Answer]] | None = None

    def identify(self) -> tuple[Identity, datetime | None]:
        reply = self.ask({"verb": "Identify"})
        if reply.error:
            raise refusal(reply)
        return reply.identity(), reply.sent_at

    def ask(self, request: Request, *, retry: bool = True) -> Reply:
        """The reply, which may be an OAI error."""
        back_offs = list(self.patience.back_offs if retry else self.patience.back_offs[:1])
        while True:
            began = time.monotonic()
            try:
                reply = self._read(*self._fetch(request))
            except (ListFault, Postponed, http.FetchFailed) as fault:
                self._failing_since = self._failing_since or began
                self._recover(fault, back_offs)
            else:
                self._failing_since = None
                return reply

    def ask_ahead(self, request: Request) -> None:
        """Fetch and parse while the caller stores a page. With a pause, storing fills that."""
        if self.delay or pacing.closed_until(self.host) > timezone.now():
            return
        future: Future[_Answer] = Future()

        def fetch() -> None:
            try:
                future.set_result(self._send(request))
            except Exception as error:
                future.set_exception(error)

        self._ahead = request, future
        Thread(target=fetch, daemon=True).start()  # An executor would hold up Ctrl-C.

    def _recover(self, fault: Refused, back_offs: list[float]) -> None:
        """Return when it is worth asking again."""
        if isinstance(fault, Postponed):
            wait = (fault.until - timezone.now()).total_seconds()
            if wait > min(self.patience.pause, self._seconds_left()):
                raise fault
        elif (
            isinstance(fault, http.FetchFailed) and not fault.passing
        ) or self._seconds_left() <= (back_offs or [0])[0] + 1:
            raise Fault(self._describe_fault(fault)) from None
        elif not back_offs:
            if isinstance(fault, ListFault):
                raise fault
            raise Fault(self._describe_fault(fault)) from None
        else:
            self._idle(back_offs.pop(0))

    def _describe_fault(self, fault: Refused) -> str:
        message = redact_text(str(fault), self.url)
        if isinstance(fault, http.FetchFailed) and fault.passing:
            advice = gettext(
                "Check the address for typing errors, and that it opens in a browser. If the "
                "archive has moved, enter its new address; if it is down, try again later."
            )
            return f"{message} {advice}"
        return message

    def _seconds_left(self) -> float:
        now = time.monotonic()
        return self.patience.fault - (now - (self._failing_since or now))

    def _idle(self, seconds: float) -> None:
        wake_at = time.monotonic() + seconds
        self.on_idle()
        jobs.pause(max(wake_at - time.monotonic(), 0))

    def _fetch(self, request: Request) -> _Answer:
        ahead, self._ahead = self._ahead, None
        if ahead and ahead[0] == request:
            return ahead[1].result()
        while True:
            until = pacing.closed_until(self.host)
            wait = (until - timezone.now()).total_seconds()
            if wait > max(self.patience.pause, self.delay):
                raise Postponed(until)
            if wait <= 0 and not self.delay:
                return self._send(request)
            if wait <= 0 and pacing.take_turn(self.host):
                try:
                    return self._send(request)
                finally:
                    pacing.end_turn(self.host, self.delay)
            self._idle(wait if wait > 0 else 0.2)

    def _send(self, request: Request) -> _Answer:
        response: requests.Response
        try:
            sickle = _Sickle(self.url, seconds=max(self._seconds_left(), 1))
            response = sickle.harvest(**request).http_response
        except requests.HTTPError as error:
            response = cast(requests.Response, error.response)
        try:
            return _Answer(response, Reply(response.content, request["verb"]))
        except Unreadable as problem:
            return _Answer(response, problem)

    def _read(self, response: requests.Response, reply: Reply | Unreadable) -> Reply:
        status = response.status_code
        if status in (429, 503) and (until := pacing.retry_after(response)):
            pacing.close(self.host, until)
            raise Postponed(until)
        if isinstance(reply, Reply):
            reply.error = redact_text(reply.error, self.url)
            reply.error_text = redact_text(reply.error_text, self.url)[:MAX_ERROR_LENGTH]
            # Zenodo sends OAI errors as 422, so the body counts first; a crash's body does not.
            if status < 400 or (status < 500 and status != 429 and reply.error):
                return reply
        elif isinstance(reply, Unsafe) or status < 400:
            message = gettext("The archive sent %(problem)s.") % {"problem": reply}
            if str(reply) == NOT_OAI:
                raise ListFault(message)
            raise (Fault if isinstance(reply, Unsafe) else ListFault)(add_server_advice(message))
        if status == 429:
            pacing.close(self.host, until := timezone.now() + timedelta(seconds=20))
            raise Postponed(until)
        if status in (401, 403):
            raise Blocked(
                gettext(
                    "The archive refuses this portal (HTTP %(status)s). Ask the people who run "
                    "it to let harvesters in."
                )
                % {"status": status}
            )
        if status < 500 and status != 408:
            raise Rejected(status)
        message = gettext("The archive failed with HTTP %(status)s.") % {"status": status}
        raise ListFault(add_server_advice(message))


def add_server_advice(message: str) -> str:
    advice = gettext(
        "The fault is on the archive's server. Try again later and, if it lasts, send this "
        "message to the people who run the archive."
    )
    return f"{message} {advice}"


def refusal(reply: Reply, *, with_advice: bool = True) -> Fault:
    """The OAI error of `reply`, with the admin's next step."""
    advice = {
        "cannotDisseminateFormat": gettext(
            "It does not serve Dublin Core (oai_dc) here, which OAI-PMH requires. Look for "
            "another OAI-PMH address on its site, or ask the people who run it to enable oai_dc."
        ),
        "noSetHierarchy": gettext("It has no sets. Empty the Sets field."),
        "badArgument": gettext(
            "Check the sets and the start date. “Test it and list its sets” shows the valid sets."
        ),
    }.get(reply.error, gettext("Check that the address is the archive's OAI-PMH base URL."))
    answer = gettext("The archive answered “%(error)s”.") % {"error": reply.error}
    error_text = reply.error_text and f"{reply.error_text.rstrip('.')}."
    return Fault(" ".join(filter(None, [answer, error_text, advice if with_advice else ""])))
