"""Archive URLs. Only `Source.url` and the HTTP client hold credentials; all else is redacted."""

import re
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlencode, urlsplit

from django.utils.translation import gettext

from core.errors import Refused

MASK = "***"
MIN_SECRET_LENGTH = 4  # Replacing shorter values would garble unrelated text.

_OAI_ARGUMENTS = {"verb", "metadataPrefix", "set", "from", "until", "identifier", "resumptionToken"}
# Parameters that select an endpoint. An API key can have any name, so all others count as secret.
_ROUTING_PARAMETERS = {
    *("page", "journal", "op", "option", "view", "task", "action", "route", "module"),
    *("controller", "q", "type", "site", "format", "lang", "locale"),
}


def base_url(address: str) -> str:
    """The address without OAI arguments: people paste it from a browser showing a reply."""
    try:
        parts = urlsplit(address.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"\s", address.strip()):
        raise Refused(
            gettext("Give the archive's OAI-PMH address, starting with https:// or http://.")
        )
    if "@" not in parts.netloc and re.match(r"\w+://[^/:]+:\d*[/?#][^/=]*@", address.strip()):
        raise Refused(
            gettext("In a password, write the characters / ? and # as %%2F, %%3F and %%23.") % {}
        )
    kept = [pair for pair in parse_qsl(parts.query, True) if pair[0] not in _OAI_ARGUMENTS]
    return parts._replace(query=urlencode(kept, safe="*"), fragment="").geturl()


def get_host(url: str) -> str:
    """The host name of `url`, with its port if it has one."""
    return urlsplit(url).netloc.rpartition("@")[2].lower()


def redact_url(url: str) -> str:
    """Return `url` with MASK in place of its user information and secret query values."""
    parts = urlsplit(url)
    user_info, _, host = parts.netloc.rpartition("@")
    parameters = [
        (name, value) if name in _ROUTING_PARAMETERS else (name, MASK) if value else (MASK, "")
        for name, value in parse_qsl(parts.query, True)
    ]
    netloc = f"{MASK}@{host}" if user_info else host
    return parts._replace(netloc=netloc, query=urlencode(parameters, safe="*")).geturl()


def remove_credentials(url: str) -> str:
    """Return `url` without user information and secret query parameters."""
    parts = urlsplit(url)
    parameters = [pair for pair in parse_qsl(parts.query, True) if pair[0] in _ROUTING_PARAMETERS]
    host = parts.netloc.rpartition("@")[2]
    return parts._replace(netloc=host, query=urlencode(parameters)).geturl()


def redact_text(text: str, url: str) -> str:
    """Mask the credentials of `url` in `text`, such as an error that echoes the request."""
    parts = urlsplit(url)
    secrets = {parts.netloc.rpartition("@")[0], unquote(parts.password or parts.username or "")}
    secrets |= {
        value or name
        for name, value in parse_qsl(parts.query, True)
        if name not in _ROUTING_PARAMETERS
    }
    secrets |= {encode(secret) for secret in secrets for encode in (quote, quote_plus)}
    # An error may quote only the start of a long URL.
    text = re.sub(r"(https?://)[^\s/@]+@", rf"\1{MASK}@", text)
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= MIN_SECRET_LENGTH:
            text = text.replace(secret, MASK)
    return text


def resolve_url(address: str, stored_url: str = "") -> str:
    """Return the URL to request for a typed `address`, with masks filled from `stored_url`.

    Stored credentials are never sent to another scheme, host or port.
    """
    url = base_url(address)
    if stored_url and url == base_url(redact_url(stored_url)):
        return stored_url
    parts, stored = urlsplit(url), urlsplit(stored_url)
    user_info, _, host = parts.netloc.rpartition("@")
    stored_user_info, _, stored_host = stored.netloc.rpartition("@")
    is_same_origin = (parts.scheme, host.lower()) == (stored.scheme, stored_host.lower())
    stored_values = dict(parse_qsl(stored.query)) if is_same_origin else {}
    parameters = [
        (name, stored_values.get(name, MASK) if value == MASK else value)
        for name, value in parse_qsl(parts.query, True)
    ]
    if user_info == MASK and is_same_origin and stored_user_info:
        user_info = stored_user_info
    if user_info == MASK or any(MASK in pair for pair in parameters):
        raise Refused(
            gettext("Replace *** in the address with the password or key, or remove that part.")
        )
    netloc = f"{user_info}@{host}" if user_info else host
    return parts._replace(netloc=netloc, query=urlencode(parameters)).geturl()
