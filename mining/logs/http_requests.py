"""Parses one line of a web access log: the common or combined format, or JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from mining.logs.clients import is_ip_address

MAX_JSON_DEPTH = 4


class Request(NamedTuple):
    method: str
    target: str  # The path and the query string.
    status: str
    time: str
    peer: str  # The address of the connection, which may be a proxy's.
    user_agent: str
    virtual_host: str
    extra_fields: tuple[str, ...]  # One of them may hold X-Forwarded-For.


_QUOTED = r'(?:[^"\\]++|\\.)*+'
_COMBINED_LINE = re.compile(
    r"(?:(?P<host>\S*[^\s,]):\d+ (?=(?:\S+, )*\S+ \S+ \S+ \[))?(?P<peer>\S+) (?:\S+ ){1,12}?"
    r"\[(?P<time>\d\d/\w{3}/\d{4}:\d\d:\d\d:\d\d|\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)[^\]]*\] "
    rf'"(?P<request>{_QUOTED})" (?P<status>\d{{3}}) \S+'
    rf'(?: "{_QUOTED}" "(?P<agent>{_QUOTED})")?(?P<extra>.*)'
)
_EXTRA_FIELD = re.compile(rf'(?:([\w-]+)=)?(?:"({_QUOTED})"|(\S+))')
_COMMON_TIME = re.compile(r"(\d\d)/(\w{3})/(\d{4}):(\d\d:\d\d:\d\d)")
_EPOCH_TIME = re.compile(r"(\d{10})(?:\d{3}|\.\d+)?")
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
_REQUEST_LINE = re.compile(r"(?:([A-Z]+) )?((?:/|https?://)\S*)")
_HEX_ESCAPE = re.compile(r"(\\\\)|\\x(?=[0-9A-Fa-f]{2})")

# nginx has no fixed JSON format. These are its variables' names and their usual aliases, and the
# keys of Caddy and Traefik, as `_normalize_key` gives them and in order of preference.
_TARGET_KEYS = "request requestline req requesturi requesturl requestpath uri url path".split()
_QUERY_KEYS = "args querystring query requestquery".split()
_METHOD_KEYS = "requestmethod httpmethod method verb requesttype".split()
_STATUS_KEYS = "status statuscode responsestatus httpstatus downstreamstatus response code".split()
_TIME_KEYS = (
    "timeiso8601 timelocal timestamp time ts msec datetime date startlocal requesttime".split()
)
_PEER_KEYS = (
    "clientip remoteaddr remoteip remoteaddress clientaddr clienthost remotehost client remote ip"
).split()
_AGENT_KEYS = "httpuseragent useragent requestuseragent agent ua".split()
_HOST_KEYS = "vhost httphost requesthost host servername".split()
_FORWARDED_KEYS = (
    "httpcfconnectingip cfconnectingip httpxforwardedfor xforwardedfor xforwardfor forwardedfor "
    "requestxforwardedfor xff proxyaddxforwardedfor httpforwarded forwarded httpxrealip xrealip "
    "realip"
).split()


def parse_combined_line(line: str) -> Request | None:
    if not (match := _COMBINED_LINE.match(line)):
        return None
    method, _, rest = match["request"].partition(" ")
    # Most lines are no searches, and then their extra fields are never needed.
    extra_fields = _EXTRA_FIELD.findall(match["extra"]) if "?" in rest else ()
    return Request(
        method=method,
        target=rest.partition(" ")[0],
        status=match["status"],
        time=match["time"],
        peer=match["peer"],
        user_agent=match["agent"] or "",
        virtual_host=match["host"] or "",
        extra_fields=tuple(
            quoted or bare
            for key, quoted, bare in extra_fields
            if not key or _normalize_key(key) in _FORWARDED_KEYS
        ),
    )


def parse_json_line(line: str) -> Request | None:
    line = line.strip(" \t\r\n,[]")  # Some formats write the lines as the elements of an array.
    if not line.startswith("{"):
        return None
    try:
        # Without escape=json, nginx writes \xNN, which JSON does not have.
        document = json.loads(_HEX_ESCAPE.sub(lambda match: match[1] or "%", line), strict=False)
    except ValueError, RecursionError:
        return None
    fields: dict[str, str] = {}
    for key, value in _flatten_object(document, MAX_JSON_DEPTH):
        fields.setdefault(key, value)

    def get_values(keys: list[str]) -> list[str]:
        return [fields[key] for key in keys if key in fields]

    def get_value(keys: list[str]) -> str:
        return next(iter(get_values(keys)), "")

    targets = [match for text in get_values(_TARGET_KEYS) if (match := _REQUEST_LINE.match(text))]
    if not targets:
        return None
    target = next((match[2] for match in targets if "?" in match[2]), targets[0][2])
    if "?" not in target and (query := get_value(_QUERY_KEYS)):
        target += f"?{query.removeprefix('?')}"
    peer, virtual_host = get_value(_PEER_KEYS), get_value(_HOST_KEYS)
    if not peer and "host" in fields:
        # Fluentd's convention: "host" is the client, which must not be stored as a collection.
        peer, virtual_host = fields["host"], get_value(_HOST_KEYS[:3])
    return Request(
        method=targets[0][1] or get_value(_METHOD_KEYS) or "GET",
        target=target,
        status=get_value(_STATUS_KEYS),
        time=next((text for text in get_values(_TIME_KEYS) if parse_time(text)), ""),
        peer=peer,
        user_agent=get_value(_AGENT_KEYS),
        virtual_host="" if is_ip_address(virtual_host) else virtual_host.partition(":")[0],
        extra_fields=tuple(get_values(_FORWARDED_KEYS)),
    )


def parse_time(text: str) -> datetime | None:
    """The server's local time, without its offset."""
    with suppress(ValueError):
        if common := _COMMON_TIME.search(text):
            day, month, year, clock = common.groups()
            text = f"{year}-{_MONTHS.index(month.title()) + 1:02}-{day} {clock}"
        elif epoch := _EPOCH_TIME.fullmatch(text):
            text = datetime.fromtimestamp(int(epoch[1]), UTC).isoformat()
        return datetime.fromisoformat(text).replace(tzinfo=None, microsecond=0)
    return None


def _flatten_object(document: dict[str, Any], max_depth: int) -> Iterator[tuple[str, str]]:
    """Each non-empty value under its innermost key."""
    for key, value in document.items():
        if isinstance(value, dict):
            if max_depth:
                yield from _flatten_object(value, max_depth - 1)
        elif isinstance(value, list):  # Caddy's headers.
            yield _normalize_key(key), ", ".join(part for part in value if isinstance(part, str))
        elif value not in (None, "", "-"):
            yield _normalize_key(key), str(value)


@lru_cache(maxsize=1000)
def _normalize_key(key: str) -> str:
    return re.sub(r"[^a-z0-9]", "", key.lower())
