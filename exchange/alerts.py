"""New matches of a saved search, in the activity report or an Atom feed."""

import secrets
from dataclasses import replace

from django.db import transaction
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext

from accounts.models import User
from activity.sections import Group, Line, Section
from catalog.models import Record
from core.errors import Refused
from exchange import feeds
from exchange.models import Alert
from exchange.public_records import get_public_archive_ids, get_unoffered_archives
from folders import policy
from folders.models import Item
from search import index
from search.query import AnyOf, ArrivedAfter, Facet
from search.searching import Search

RECORDS_IN_REPORT = 10


def of(user: User, item: Item) -> Alert:
    return Alert.objects.filter(item=item, user=user).first() or Alert(item=item, user=user)


@transaction.atomic
def choose(actor: User, item_id: int, *, in_report: bool, feed: bool) -> Alert:
    """Turning the feed off kills its link for good."""
    alert = of(actor, item := policy.item(actor, item_id))
    if item.kind != Item.Kind.QUERY:
        raise Refused(gettext("Only a saved search can alert."))
    if in_report and not alert.in_report:
        alert.reported_id = index.complete_id()
    alert.in_report = in_report
    alert.feed_key = (alert.feed_key or secrets.token_urlsafe(16)) if feed else ""
    alert.save()
    return alert


def feed(key: str) -> HttpResponse:
    alert = get_object_or_404(Alert, feed_key=key, user__is_active=True)
    item = policy.item(alert.user, alert.item_id)
    entries = [
        feeds.FeedEntry(each, each.pk, each.arrived_at) for each in _find_public_matches(alert)
    ]
    subtitle = ""
    if get_unoffered_archives().exists():
        subtitle = gettext("Records of archives that need a sign-in are left out.")
    path = reverse("alert-feed", args=[key])
    return feeds.atom(str(item), item.search_url, path, entries, subtitle)


def new_matches(user: User) -> Section:
    alerts = Alert.objects.filter(user=user, in_report=True, item__in=policy.items(user))
    latest, groups, told = index.complete_id(), [], []
    for alert in alerts.filter(reported_id__lt=latest).select_related("item", "user"):
        heading = gettext("New for “%(search)s”") % {"search": alert.item}
        try:
            found = _search(alert).run(
                RECORDS_IN_REPORT, 0, ArrivedAfter(alert.reported_id, latest)
            )
        except Refused as problem:
            if problem.status >= 500:  # Search is down, so the report is tried again.
                raise
            lead = gettext("%(problem)s Save it anew:") % {"problem": problem}
            line = Line(lead, str(alert.item), alert.item.get_absolute_url())
            groups.append(Group(heading, alert.item.get_absolute_url(), [line]))
        else:
            lines = [Line("", str(r), r.get_absolute_url(), r.byline) for r in found.records]
            if lines:
                path = f"{alert.item.search_url}&sort=arrival"
                groups.append(Group(heading, path, lines, found.count - len(lines)))
        told.append(alert.pk)
    return Section(groups, lambda: Alert.objects.filter(pk__in=told).update(reported_id=latest))


def _find_public_matches(alert: Alert) -> list[Record]:
    """A work that several archives hold is represented by its record in an offered one."""
    if not (archive_ids := get_public_archive_ids()):
        return []
    in_public_archive = AnyOf(tuple(Facet("archive", pk) for pk in archive_ids))
    results = replace(_search(alert), sort="arrival").run(feeds.FEED_LENGTH, 0, in_public_archive)
    public_copies = (
        [each for each in (record, *record.copies) if each.archive_id in archive_ids]
        for record in results.records
    )
    return [copies[0] for copies in public_copies if copies]


def _search(alert: Alert) -> Search:
    search = Search.from_parameters(alert.user, QueryDict(alert.item.filters))
    return replace(search, text=alert.item.query)
