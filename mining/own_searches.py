"""The portal's own searches, as one more log."""

import secrets
from collections.abc import Iterator
from datetime import timedelta
from itertools import batched

from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext

from accounts.models import User
from core import counters
from mining import batches
from mining.ingest import truncate_terms
from mining.logs.searches import ANY, Term
from mining.models import Log, LoggedSearch, OptOut, Policy, UserPseudonym
from mining.pseudonyms import generate_pseudonym
from search import query
from search.query import AllOf, AnyOf, Node, Not, Prefix, Words

DATABASE = "portal"
LOCK = "mining.own_searches"
SESSION_GAP = timedelta(minutes=30)


def is_logged(user: User) -> bool:
    return Policy.current().records_searches and not has_opted_out(user)


def has_opted_out(user: User) -> bool:
    return OptOut.objects.filter(user=user).exists()


def choose(user: User, *, opt_out: bool) -> None:
    if not opt_out:
        OptOut.objects.filter(user=user).delete()
        return
    with transaction.atomic():
        counters.lock(LOCK)
        OptOut.objects.get_or_create(user=user)
    forget(user)


def forget(user: User) -> None:
    """Delete the user's searches. The pseudonym goes last, so an interrupted call can resume."""
    for pseudonym in UserPseudonym.objects.filter(user=user):
        for log in Log.objects.filter(source=Log.Source.PORTAL):
            search_ids = list(
                log.searches.filter(client=pseudonym.value).values_list("pk", flat=True)
            )
            for batch in batched(search_ids, batches.BATCH_SIZE):
                with transaction.atomic():
                    deleted_count = LoggedSearch.objects.filter(pk__in=batch).delete()[0]
                    Log.objects.filter(pk=log.pk).update(added=F("added") - deleted_count)
        pseudonym.delete()


def finish_opt_outs() -> None:
    """Resume each deletion that was interrupted."""
    for opt_out in OptOut.objects.filter(user__in=UserPseudonym.objects.values("user")):
        forget(opt_out.user)


def record(user: User, text: str, hits: int | None) -> None:
    if not ((terms := terms_of(text)) and is_logged(user)):
        return
    with transaction.atomic():
        counters.lock(LOCK)
        if has_opted_out(user):  # Since the check above.
            return
        now = timezone.now()
        client = UserPseudonym.objects.get_or_create(
            user=user, defaults={"value": generate_pseudonym()}
        )[0].value
        recent = LoggedSearch.objects.filter(client=client, at__range=(now - SESSION_GAP, now))
        previous = recent.order_by("-at").first()
        if previous and [tuple(term) for term in previous.terms] == terms:
            return  # Another page, order or filter of the same search.
        name = gettext("This portal, %(month)s") % {"month": date_format(now, "YEAR_MONTH_FORMAT")}
        month = {"source": Log.Source.PORTAL, "name": name, "state": Log.State.COMPLETE}
        log = Log.objects.filter(**month).first() or Log.objects.create(
            **month, databases=[DATABASE], first_at=now
        )
        log.searches.create(
            fingerprint=secrets.randbits(63),
            session=previous.session if previous else generate_pseudonym(),
            client=client,
            at=now,
            database=DATABASE,
            terms=terms,
            hits=hits,
        )
        Log.objects.filter(pk=log.pk).update(added=F("added") + 1, last_at=now)


def terms_of(text: str) -> list[Term]:
    """Loose words together are one term, as they are in a library catalogue's search box."""
    terms = list(_terms(query.parse(text, titles=False, variants=False), False))
    if len(terms) == 1 and terms[0][0] == ANY and not terms[0][2] and '"' not in text:
        terms = [(ANY, " ".join(text.split()), False)]  # As it was spelt.
    return truncate_terms(terms)


def _terms(node: Node | None, is_negated: bool) -> Iterator[Term]:
    match node:
        case Words(field, words):
            yield field, " ".join(words), is_negated
        case Prefix(field, start):
            yield field, f"{start}*", is_negated
        case Not(part):
            yield from _terms(part, True)
        case AnyOf(parts):
            for part in parts:
                yield from _terms(part, is_negated)
        case AllOf(parts):
            loose: dict[str, list[str]] = {}
            for part in parts:
                if isinstance(part, Words) and len(part.words) == 1:
                    loose.setdefault(part.field, []).extend(part.words)
                else:
                    yield from _terms(part, is_negated)
            yield from ((field, " ".join(found), is_negated) for field, found in loose.items())
