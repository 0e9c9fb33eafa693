"""Random pseudonyms for the clients in logs, and the short-lived links that reassign them."""

import secrets
from collections.abc import Mapping
from datetime import datetime, timedelta

from django.db import connection, transaction
from django.utils import timezone

from core import clock, counters
from core.bulk import insert
from mining.batches import WRITE_LOCK, delete_in_batches
from mining.fingerprints import hash_parts
from mining.models import ClientLink, ClientLinkKey

LINK_LIFETIME = timedelta(days=30)
# Old files that are loaded together must agree on their clients, or one person counts as several.
MIN_LINK_LIFETIME = timedelta(days=1)


def generate_pseudonym() -> int:
    return secrets.randbits(63) or 1


def assign_pseudonyms(
    last_search_times: Mapping[str, datetime], defaults: Mapping[str, int]
) -> dict[str, int]:
    """Return each identifier's pseudonym and renew its link. The caller holds `WRITE_LOCK`.

    An identifier without a live link gets its value in `defaults`, or else a new pseudonym.
    """
    if not last_search_times:
        return {}
    stored_key = ClientLinkKey.objects.first() or ClientLinkKey.objects.create(
        value=secrets.token_hex(32)
    )
    key = bytes.fromhex(stored_key.value)
    digests = {identifier: hash_parts(identifier, key=key) for identifier in last_search_times}
    live_links = ClientLink.objects.filter(digest__in=digests.values()).exclude(
        clock.build_due_filter("expires_at", LINK_LIFETIME)
    )
    links = {
        link.digest: link
        for link in live_links.values_list("digest", "pseudonym", "expires_at", named=True)
    }
    now = timezone.now()
    pseudonyms, rows = {}, []
    for identifier, digest in digests.items():
        expires_at = min(last_search_times[identifier], now) + LINK_LIFETIME
        expires_at = max(expires_at, now + MIN_LINK_LIFETIME)
        if link := links.get(digest):
            pseudonym, expires_at = link.pseudonym, max(expires_at, link.expires_at)
        else:
            pseudonym = defaults.get(identifier) or generate_pseudonym()
        pseudonyms[identifier] = pseudonym
        rows.append((digest, pseudonym, connection.ops.adapt_datetimefield_value(expires_at)))
    insert(
        ClientLink,
        ("digest", "pseudonym", "expires_at"),
        rows,
        "(digest) DO UPDATE SET pseudonym = excluded.pseudonym, expires_at = excluded.expires_at",
    )
    return pseudonyms


def purge_expired_links() -> None:
    delete_in_batches(
        ClientLink.objects.filter(clock.build_due_filter("expires_at", LINK_LIFETIME))
    )
    with transaction.atomic():
        counters.lock(WRITE_LOCK)
        if not ClientLink.objects.exists():
            ClientLinkKey.objects.all().delete()
