"""New recommendations in the activity report, for those who want them."""

from django.urls import reverse
from django.utils.translation import gettext

from accounts.models import User
from activity import subscriptions
from activity.sections import Group, Line, Section
from catalog import works
from catalog.models import Record
from folders import selectors
from recommend.models import Kind, Mailed
from recommend.selectors import Panel

# Only what stands this high in a list is worth a mail.
FROM_THE_TOP = {Kind.RECORDS: 10, Kind.USERS: 2, Kind.COMMUNITIES: 2, Kind.COLLECTIONS: 1}
LEADS = {Kind.USERS: "Person:", Kind.COMMUNITIES: "Community:", Kind.COLLECTIONS: "Collection:"}
LINES_PER_FOLDER, MOST_FOLDERS = 6, 20


def new_recommendations(user: User) -> Section:
    if not subscriptions.of(user).with_recommendations:
        return Section()
    told = set(Mailed.objects.filter(user=user).values_list("kind", "target"))
    mailed = Record.objects.filter(
        pk__in=Mailed.objects.filter(user=user, kind=Kind.RECORDS).values("target")
    )
    groups: list[Group] = []
    fresh = []
    for branch in selectors.walk(selectors.forest(user)):
        if not branch.size or len(groups) >= MOST_FOLDERS:
            continue
        panel, lines = Panel(user, branch.folder), []
        for kind, count in FROM_THE_TOP.items():
            unsent = [
                found for found in panel.of(kind)[:count] if (kind, found.thing.pk) not in told
            ]
            if kind == Kind.RECORDS:  # Nor another archive's record of a work that was mailed.
                new = works.other_than(mailed, (found.thing for found in unsent))
                unsent = [found for found in unsent if found.thing in new]
            for found in unsent[:LINES_PER_FOLDER]:
                path = (
                    reverse("communities")
                    if kind == Kind.COMMUNITIES
                    else found.thing.get_absolute_url()
                )
                lines.append(Line(LEADS.get(kind, ""), str(found.thing), path, found.reason))
                told.add((kind, found.thing.pk))
                fresh.append(Mailed(user=user, kind=kind, target=found.thing.pk))
        if lines:
            groups.append(
                Group(
                    gettext("Recommended for %(folder)s") % {"folder": branch.label},
                    branch.folder.get_absolute_url(),
                    lines,
                )
            )
    return Section(groups, lambda: Mailed.objects.bulk_create(fresh, ignore_conflicts=True))
