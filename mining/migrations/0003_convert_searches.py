"""Replaces every hash under the secret key, and rebuilds what 0.1.0 did not record."""

import hashlib
import re
import secrets
from collections.abc import Iterable, Iterator
from itertools import batched, groupby
from typing import Any

from django.conf import settings
from django.db import migrations
from django.db.models import Case, Q, When
from django.utils.translation import gettext

from mining.fingerprints import Fingerprinter, has_time_of_day, hash_parts
from mining.logs.searches import split_databases

BATCH_SIZE = 2000
MAX_RANGE_LENGTH = 1000
ASSUMED_GATEWAY_SESSIONS = 30


def convert_searches(apps: Any, schema_editor: Any) -> None:
    _record_overlaps(apps)
    _unpublish_assumed_gateway(apps)
    _replace_hashes(apps, schema_editor.connection)
    _list_databases(apps)
    _record_mined_communities(apps)


def _compute_old_hashes(*parts: object) -> set[int]:
    """A restore writes the backup's key to the file, after `settings` has read another one."""
    key_file = settings.HOME / "secret-key"
    keys = {settings.SECRET_KEY, key_file.read_text().strip() if key_file.exists() else ""}
    return {
        hash_parts(*parts, key=hashlib.blake2b(key.encode(), person=b"search logs").digest())
        for key in keys
    }


def _record_overlaps(apps: Any) -> None:
    """`also_in` named only the last log that repeated a search, but each log has its count."""
    searches = apps.get_model("mining", "LoggedSearch").objects
    overlap = apps.get_model("mining", "LogOverlap")
    for log in apps.get_model("mining", "Log").objects.exclude(source="portal"):
        search_ids = list(searches.filter(also_in=log).values_list("pk", flat=True))
        if (missing_count := log.known - len(search_ids)) > 0:
            first_own = searches.filter(log=log).order_by("pk").first()
            # The likeliest are the latest earlier searches, from a file of the same name.
            candidates = searches.filter(
                Q(pk__lt=first_own.pk) if first_own else Q(log__lt=log.pk),
                Q(also_in__gt=log.pk) | Q(also_in=None),
                log__format=log.format,
                log__source=log.source,
            ).order_by(
                Case(When(log__name=log.name, then=0), default=1),
                Case(When(also_in=None, then=1), default=0),
                "-pk",
            )
            search_ids += candidates.values_list("pk", flat=True)[:missing_count]
        overlap.objects.bulk_create(
            overlap(log=log, first_search_id=first, last_search_id=last)
            for first, last in _group_into_ranges(search_ids)
        )


def _group_into_ranges(ids: Iterable[int]) -> Iterator[tuple[int, int]]:
    for _, group in groupby(
        enumerate(sorted(ids)), lambda entry: (entry[1] - entry[0], entry[1] // MAX_RANGE_LENGTH)
    ):
        entries = list(group)
        yield entries[0][1], entries[-1][1]


def _unpublish_assumed_gateway(apps: Any) -> None:
    """0.1.0 took a sole busy client for a gateway, so its runs may show one person's terms."""
    searches = apps.get_model("mining", "LoggedSearch").objects.filter(
        log__may_name_gateway=True, log__source="file", client__isnull=False
    )
    declared = [value for name in settings.LOG_GATEWAYS for value in _compute_old_hashes(name)]
    searches.filter(client__in=declared).update(client=None)
    client_count = searches.values("client").distinct()[:2].count()
    session_count = searches.values("session").distinct()[:ASSUMED_GATEWAY_SESSIONS].count()
    if client_count != 1 or session_count < ASSUMED_GATEWAY_SESSIONS:
        return
    apps.get_model("mining", "Run").objects.filter(is_sample=False).update(is_published=False)
    for log in apps.get_model("mining", "Log").objects.filter(pk__in=searches.values("log")):
        log.advice.append(
            gettext(
                "Its searches come from one client, so the upgrade unpublished the runs made from "
                "it. If that client is your catalogue's front end, name it in "
                "CYCLADES_LOG_GATEWAYS, load this log again, and publish a run."
            )
        )
        log.save(update_fields=["advice"])


def _replace_hashes(apps: Any, connection: Any) -> None:
    key = secrets.token_bytes(32)  # Never stored, so its hashes are random pseudonyms.
    searches = apps.get_model("mining", "LoggedSearch").objects
    portal_searches = searches.filter(log__source="portal")
    portal_clients = set(portal_searches.values_list("client", flat=True).distinct())
    for user_id in apps.get_model("accounts", "User").objects.values_list("pk", flat=True):
        if old_clients := sorted(_compute_old_hashes("user", user_id) & portal_clients):
            portal_searches.filter(client__in=old_clients[1:]).update(client=old_clients[0])
            apps.get_model("mining", "UserPseudonym").objects.create(
                user_id=user_id, value=hash_parts(old_clients[0], key=key)
            )
    fingerprints = _compute_fingerprints(apps)
    statement = (
        "UPDATE mining_loggedsearch SET fingerprint = %s, session = %s, client = %s WHERE id = %s"
    )
    search_ids = list(searches.order_by("pk").values_list("pk", flat=True))
    with connection.cursor() as cursor:
        for batch in batched(search_ids, BATCH_SIZE):
            rows = searches.filter(pk__range=(batch[0], batch[-1]))
            values = [
                (
                    fingerprints.get(search_id) or secrets.randbits(63),
                    hash_parts(session, key=key),
                    None if client is None else hash_parts(client, key=key),
                    search_id,
                )
                for search_id, session, client in rows.values_list("pk", "session", "client")
            ]
            cursor.executemany(statement, values)


def _compute_fingerprints(apps: Any) -> dict[int, int]:
    """By search id, the fingerprint that it gets when its file is loaded again."""
    searches = apps.get_model("mining", "LoggedSearch").objects.exclude(log__source="portal")
    searches = searches.order_by("pk").values_list("pk", "log", "at", "database", "terms")
    all_logs = apps.get_model("mining", "Log").objects
    logs = {log.pk: log for log in all_logs.exclude(source="portal").order_by("pk")}
    load_times = {log.written_by for log in logs.values()}  # The time of an undated search.

    def compute_for_rows(rows: Iterable[Any]) -> Iterator[tuple[int, bool, int]]:
        fingerprinter = Fingerprinter()
        for search_id, log_id, at, database, terms in rows:
            log, at = logs[log_id], None if at in load_times else at
            value = fingerprinter.compute_fingerprint(at, database, terms, log.format, log.encoding)
            yield search_id, has_time_of_day(at), value

    by_search: dict[int, int] = {}
    order_dependent_ids = set()
    for search_id, is_timed, value in compute_for_rows(searches.iterator()):
        if is_timed:
            by_search[search_id] = value
        else:
            order_dependent_ids.add(search_id)
    # The others depend on what precedes them in their file, which other logs may have stored.
    by_fingerprint: dict[int, int] = {}
    for log in logs.values() if order_dependent_ids else ():
        own_ids = order_dependent_ids.intersection(log.searches.values_list("pk", flat=True))
        if not own_ids:
            continue
        ranges = log.overlaps.values_list("first_search_id", "last_search_id")
        shared_ids = {search_id for first, last in ranges for search_id in range(first, last + 1)}
        id_batches = batched(sorted(own_ids | shared_ids), BATCH_SIZE)
        rows = (row for batch in id_batches for row in searches.filter(pk__in=batch))
        for search_id, _, value in compute_for_rows(rows):
            if search_id in own_ids:
                by_fingerprint.setdefault(value, search_id)
    return by_search | {search_id: value for value, search_id in by_fingerprint.items()}


def _list_databases(apps: Any) -> None:
    """0.1.0 omitted the unnamed database, and those of searches from a deleted log."""
    for log in apps.get_model("mining", "Log").objects.all():
        stored = log.searches.values_list("database", flat=True).distinct()[:100]
        names = {name for joined in stored for name in split_databases(joined)}
        log.databases = sorted({*log.databases, *names})
        log.save(update_fields=["databases"])


def _record_mined_communities(apps: Any) -> None:
    """The scheduled job `mining.expire` then removes the terms that are hidden already."""
    vocabularies = apps.get_model("mining", "Vocabulary").objects.exclude(community=None)
    terms_by_folder = {
        folder_id: [term for term, _ in terms]
        for folder_id, terms in vocabularies.values_list("community", "terms")
    }
    # A community whose run is deleted is recognised by its saved search.
    saved_searches = apps.get_model("folders", "Item")._base_manager.filter(
        Q(folder__in=list(terms_by_folder)) | Q(title=gettext("Records on its vocabulary")),
        kind="query",
        folder__kind="community",
        folder__parent=None,
    )
    first_items = {item.folder_id: item for item in saved_searches.order_by("-pk")}
    for folder_id in {*terms_by_folder, *first_items}:
        item = first_items.get(folder_id)
        queried_terms = [
            " -- ".join(quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', clause))
            for clause in (item.query.split(" OR ") if item else ())
        ]
        vocabulary_terms = terms_by_folder.get(folder_id, [])[:30]
        terms = [term for term in dict.fromkeys([*vocabulary_terms, *queried_terms]) if term]
        apps.get_model("mining", "MinedCommunity").objects.create(
            folder_id=folder_id, saved_search=item, terms=terms, shown_terms=terms
        )


class Migration(migrations.Migration):
    dependencies = [("mining", "0002_pseudonyms_and_overlaps")]

    operations = [migrations.RunPython(convert_searches, migrations.RunPython.noop)]
