"""Client addresses in logs, and the rule for gateways."""

import re
from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

LOCALHOST = "localhost"
MIN_EPHEMERAL_PORT = 32768

_LOCAL_NAME = re.compile(r"localhost\b|unix:", re.IGNORECASE)
_HOST_AND_PORT = re.compile(r"(?:\[(?P<ipv6>[^\]]+)\]|(?P<ipv4>[\d.]+))(?::(?P<port>\d{1,5}))?")
_FORWARDED_FOR = re.compile(r'(?i)\bfor=[\\"]*([^\\";,\s]+)')  # RFC 7239.
_UNKNOWN_HOPS = ("", "-", "unknown")
_INTERNAL_NETWORKS = tuple(
    map(ip_network, "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 127.0.0.0/8 ::1 fc00::/7".split())
)


class Gateways:
    """The clients that an admin declared to search for many people. None is ever inferred."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {*map(normalize_address, names)}

    def __contains__(self, client: str) -> bool:
        """`client` is an address, a user name, or both with a space between them."""
        return bool(self._names) and not self._names.isdisjoint(
            map(normalize_address, client.split())
        )


@lru_cache(maxsize=10_000)
def normalize_address(text: str) -> str:
    """One spelling for each host, without its port. Empty if the server withheld the address."""
    text = text.removeprefix("tcp:").removeprefix("ssl:")
    if text in ("-", "anonymous"):
        return ""
    address, _ = _parse_address(text)
    if _LOCAL_NAME.match(text) or (address and address.is_loopback):
        return LOCALHOST
    return str(address or text)


def find_client_address(peer: str, extra_fields: tuple[str, ...]) -> str:
    """The start of the proxy chain, if one of `extra_fields` holds a chain; otherwise `peer`."""
    peer_address, _ = _parse_first_hop(peer)
    is_peer_internal = peer_address is not None and _is_internal(peer_address)
    fallback = None
    for address, port in map(_parse_first_hop, extra_fields):
        if address and not (port and _is_internal(address)):
            return normalize_address(str(address))
        # An internal address with a port is nginx's $upstream_addr, unless it can be an intranet
        # client's own port as an internal load balancer forwards it.
        if address and is_peer_internal and port >= MIN_EPHEMERAL_PORT and not address.is_loopback:
            fallback = fallback or address
    return normalize_address(str(fallback or peer_address or peer))


def is_ip_address(text: str) -> bool:
    return _parse_address(text)[0] is not None


def _is_internal(address: IPv4Address | IPv6Address) -> bool:
    return any(address in network for network in _INTERNAL_NETWORKS)


def _parse_first_hop(field: str) -> tuple[IPv4Address | IPv6Address | None, int]:
    """`_parse_address` of the first known hop in an X-Forwarded-For or Forwarded value."""
    hops = (hop.strip() for hop in _FORWARDED_FOR.findall(field) or field.split(","))
    return _parse_address(next((hop for hop in hops if hop.lower() not in _UNKNOWN_HOPS), ""))


@lru_cache(maxsize=10_000)
def _parse_address(text: str) -> tuple[IPv4Address | IPv6Address | None, int]:
    """The IP address in `text`, or None, and its port, or 0."""
    port = 0
    if match := _HOST_AND_PORT.fullmatch(text):
        text, port = match["ipv6"] or match["ipv4"], int(match["port"] or 0)
    try:
        address = ip_address(text)
    except ValueError:
        return None, 0
    return getattr(address, "ipv4_mapped", None) or address, port
