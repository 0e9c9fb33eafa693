"""The activity report. It is written when it is sent, and only then counts as told."""

from django.db.models import Count
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.module_loading import import_string
from django.utils.translation import gettext, gettext_noop

from accounts.models import User
from activity import awareness, subscriptions
from activity.models import Subscription
from activity.sections import Group, Line, Section, writers
from core import mail
from core.templatetags.ui import name
from folders import events, selectors, trash
from folders.models import Event

LINES_PER_FOLDER = 15
FOLDERS_IN_FULL = 50


@mail.composer("report", gettext_noop("Activity report"))
def report(user_id: int) -> mail.Composed | None:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if user is None or subscriptions.of(user).frequency == Subscription.Frequency.NEVER:
        return None
    sections: list[Section] = [import_string(writer)(user) for writer in writers]
    groups = [group for part in sections for group in part.groups]
    if not groups:
        return None
    unsubscribe = subscriptions.unsubscribe_url(user)
    count = sum(len(group.lines) + group.more for group in groups)
    context = {"groups": groups, "count": count, "unsubscribe": unsubscribe}
    text = mail.compose("report", **context)
    headers = {
        "List-Unsubscribe": f"<{unsubscribe}>",
        "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
        "Auto-Submitted": "auto-generated",
    }

    def on_sent() -> None:
        for part in sections:
            part.on_sent()

    letter = mail.Letter(
        text.subject, text.text, render_to_string("mail/report.html", context), headers
    )
    return mail.Composed(user.email, letter, on_sent)


def changes_by_others(user: User) -> Section:
    latest = events.latest_id()
    news = awareness.feed(user).filter(pk__gt=subscriptions.of(user).reported_event, pk__lte=latest)
    news = news.filter(pk__gt=awareness.joined_at_event(user, "folder__root"))
    counts = dict(news.values_list("folder").annotate(Count("pk")).order_by())
    groups: list[Group] = []
    for branch in selectors.walk(selectors.forest(user) if counts else []):
        if count := counts.get(branch.folder.pk):
            shown = LINES_PER_FOLDER if len(groups) < FOLDERS_IN_FULL else 0
            lines = [
                _build_line(user, event)
                for event in news.filter(folder=branch.folder).order_by("pk")[:shown]
            ]
            path = reverse("history", args=[branch.folder.pk])
            groups.append(Group(branch.label, path, lines, count - len(lines)))
    told = Subscription.objects.filter(user=user, reported_event__lt=latest)
    return Section(groups, lambda: told.update(reported_event=latest))


def _build_line(user: User, event: Event) -> Line:
    lead = f"{name(event.actor)} {event.phrase}"
    if event.verb == Event.Verb.DELETED and not event.link and _is_in_trash(user, event):
        return Line(
            lead, event.subject, reverse("trash"), gettext("The trash keeps it for 30 days.")
        )
    return Line(lead, event.subject, event.link, event.whither)


def _is_in_trash(user: User, event: Event) -> bool:
    """Whether what `event` deleted has been neither restored nor purged since."""
    if event.item:
        return trash.entries(user).filter(pk=event.item.trash_id or 0).exists()
    same_tree = trash.entries(user).filter(folder__root=event.folder.root_id)
    return same_tree.filter(subject=event.subject).exists()
