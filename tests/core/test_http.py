import gzip
import itertools
import time

import pytest

from core import http
from tests.support.archive import Server


def get(url, seconds=5):
    return http.get(url, {"a": "b c"}, seconds=seconds, max_bytes=1 << 20)


def test_a_redirect_is_followed_and_the_portal_names_itself():
    with (
        Server(lambda _: b"here") as end,
        Server(lambda _: (301, {"Location": end.url}, b"")) as hop,
    ):
        assert get(hop.url).content == b"here"
    assert hop.requests == [{"a": "b c"}]
    assert end.headers[0]["User-Agent"].endswith("(+http://testserver)")


def test_an_internal_address_is_refused_before_connecting(settings):
    settings.INTERNAL_HOSTS = []
    with Server(lambda _: b"secret") as inside, pytest.raises(http.FetchFailed, match="internal"):
        get(inside.url)
    assert inside.requests == []


def test_a_trusted_host_cannot_redirect_to_an_internal_one():
    with Server(lambda _: b"secret") as inside:
        redirect = 302, {"Location": f"http://localhost:{inside.port}/"}, b""
        with Server(lambda _: redirect) as hop, pytest.raises(http.FetchFailed, match="internal"):
            get(hop.url)
    assert inside.requests == []


def trickle():
    for _ in range(100):
        yield b"x"
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        (lambda _: (200, {}, itertools.repeat(b"x" * 65536, 5000)), "larger than the limit"),
        (lambda _: (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(9 << 20))), "larger"),
        (lambda _: (200, {}, trickle()), "too long"),
        (lambda _: (302, {"Location": "/again"}, trickle()), "redirected more than"),
        (lambda _: (302, {"Location": "file:///nowhere"}, b""), "not a usable"),
        (lambda _: (200, {"Content-Length": 100}, b"half"), "broke off"),
    ],
)
def test_a_reply_beyond_the_limits_is_refused(answer, problem):
    with Server(answer) as server, pytest.raises(http.FetchFailed, match=problem):
        get(server.url, seconds=2)
