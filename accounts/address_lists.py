"""Extracts e-mail addresses from text pasted from a mail client or a spreadsheet.

`email.utils.getaddresses` needs RFC 5322, which unquoted names with commas and table rows are not.
"""

import re
import unicodedata
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils.translation import gettext

from core.errors import Refused

MAX_TEXT_LENGTH = 200_000
MAX_ADDRESS_LENGTH = 254

# A display name can itself look like an address: "old@example.org" <new@example.org>.
_QUOTED_DISPLAY_NAME = re.compile(r'"[^",;\t]*"(?= *<[^<>]*@)')
_TOKEN = re.compile(r'[^\s,;:<>()\[\]|"“”„«»、。]+')
_ADDRESS_WITHOUT_AT_SIGN = re.compile(r"[\w+-]+(\.[\w+-]+)+\.[a-z]{2,}")


@dataclass(frozen=True)
class AddressList:
    addresses: list[str]
    ignored_entries: list[str]  # Lines or `;`-separated entries that contain no address.


def parse_address_list(text: str) -> AddressList:
    """Return the distinct addresses, lower-cased and in order. Refuse a malformed one."""
    if len(text) > MAX_TEXT_LENGTH:
        raise Refused(
            gettext("An address list can have at most %(max_length)s characters.")
            % {"max_length": f"{MAX_TEXT_LENGTH:,}"}
        )
    normalized = unicodedata.normalize("NFKC", text).replace("’", "'")
    visible = "".join(char for char in normalized if unicodedata.category(char) != "Cf")
    addresses, ignored_entries = [], []
    for line in visible.splitlines():
        # Without angle brackets, `;` may separate the columns of one person's row.
        for entry in line.split(";") if "<" in line else [line]:
            if entry_addresses := _extract_addresses(entry):
                addresses += entry_addresses
            elif any(char.isalnum() for char in entry):
                ignored_entries.append(" ".join(entry.split()))
    return AddressList(list(dict.fromkeys(addresses)), ignored_entries)


def _extract_addresses(entry: str) -> list[str]:
    addresses = []
    for match in _TOKEN.finditer(_QUOTED_DISPLAY_NAME.sub("", entry)):
        token = match[0].strip("'‘.")
        if "@" in token or _ADDRESS_WITHOUT_AT_SIGN.fullmatch(token):
            _validate_address(token)
            addresses.append(token.lower())
    return addresses


def _validate_address(address: str) -> None:
    try:
        validate_email(address if len(address) <= MAX_ADDRESS_LENGTH else "")
    except ValidationError:
        raise Refused(
            gettext("%(address)s cannot be invited: the address is invalid. Nobody was invited.")
            % {"address": address[:100]}
        ) from None
