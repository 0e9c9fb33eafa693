"""The one way out to other servers: bounded in time, size and redirects, and never inward."""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version
from io import BytesIO
from urllib.parse import urljoin, urlsplit

import requests
from django.conf import settings
from django.utils.translation import gettext
from requests_hardened.client import HTTPSession
from requests_hardened.config import Config
from requests_hardened.ip_filter import InvalidIPAddress

from core.errors import Refused

CONNECT_SECONDS = 10
MAX_REDIRECTS = 5

_VERSION = version("cyclades")


class FetchFailed(Refused):
    """No usable reply came. Trying again may help only if `passing`."""

    def __init__(self, message: str, *, passing: bool = False) -> None:
        super().__init__(message)
        self.passing = passing


def get(
    url: str, params: Mapping[str, str], *, seconds: float, max_bytes: int, accept: str = "*/*"
) -> requests.Response:
    """Return the reply, whatever its status, with its body read."""
    deadline = time.monotonic() + seconds
    for _ in range(MAX_REDIRECTS + 1):
        try:
            reply = _get_once(url, params, deadline, max_bytes, accept)
            if not reply.is_redirect:
                return reply
            url, params = urljoin(reply.url, reply.headers["Location"]), {}
        except InvalidIPAddress:
            raise FetchFailed(
                gettext(
                    "%(hostname)s is an internal address. If it is yours, add it to "
                    "CYCLADES_INTERNAL_HOSTS."
                )
                % {"hostname": urlsplit(url).hostname}
            ) from None
        except requests.exceptions.SSLError:
            raise FetchFailed(
                gettext("The server's TLS certificate could not be verified.")
            ) from None
        except requests.Timeout:
            raise FetchFailed(
                gettext("The server took too long to answer."), passing=True
            ) from None
        except ValueError:
            raise FetchFailed(
                gettext("%(url)s is not a usable http or https address.") % {"url": url[:200]}
            ) from None
        except requests.RequestException:
            message = gettext("The connection to %(hostname)s failed or broke off.") % {
                "hostname": urlsplit(url).hostname
            }
            raise FetchFailed(message, passing=True) from None
    raise FetchFailed(
        gettext("The server redirected more than %(max_redirects)s times.")
        % {"max_redirects": MAX_REDIRECTS}
    )


class _OneHopSession(HTTPSession):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Hide redirects from requests, which would read their bodies without a limit."""


def _get_once(
    url: str, params: Mapping[str, str], deadline: float, max_bytes: int, accept: str
) -> requests.Response:
    prepared = requests.Request("GET", url, params=params).prepare()
    # The host is judged as requests has parsed it, so that both mean the same one.
    trusted = urlsplit(prepared.url or "").hostname in settings.INTERNAL_HOSTS
    config = Config(
        ip_filter_enable=not trusted,
        ip_filter_allow_loopback_ips=False,
        never_redirect=True,
        default_timeout=(CONNECT_SECONDS, max(deadline - time.monotonic(), 0.1)),
        user_agent_override=_user_agent(),
    )
    with (
        _OneHopSession(config) as session,
        session.get(prepared.url or "", headers={"Accept": accept}, stream=True) as reply,
    ):
        reply._content = b"" if reply.is_redirect else _read(reply, deadline, max_bytes)
        return reply


def _user_agent() -> str:
    contact = f"; mailto:{settings.CONTACT}" if settings.CONTACT else ""
    return f"Cyclades/{_VERSION} (+{settings.PUBLIC_URL}{contact})"


def _read(reply: requests.Response, deadline: float, max_bytes: int) -> bytes:
    def cut_off() -> None:
        with suppress(OSError, ValueError, RuntimeError):  # The body has just ended.
            reply.raw.shutdown()

    # A socket's time-out starts anew with every byte, so it never stops a trickle.
    watchdog = threading.Timer(deadline - time.monotonic(), cut_off)
    watchdog.start()
    body = BytesIO()
    try:
        for chunk in reply.iter_content(1 << 18):
            body.write(chunk)
            if body.tell() > max_bytes:
                raise FetchFailed(
                    gettext("The reply is larger than the limit of %(max_bytes)s MB.")
                    % {"max_bytes": max_bytes >> 20}
                )
    finally:
        watchdog.cancel()
        if time.monotonic() >= deadline:
            raise requests.Timeout
    return body.getvalue()
