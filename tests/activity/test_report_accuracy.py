from datetime import timedelta

from django.utils import timezone

from activity import reports, subscriptions
from activity.models import Subscription
from tests.support.portal import work


def test_reports_resume_after_the_clock_was_a_year_ahead(owner, teammate, project, smtp):
    subscriptions.change(teammate.user)
    subscriptions.change(owner.user, "weekly")
    weekly_due_at = subscriptions.of(owner.user).next_at
    owner.link(project, "Kelp")
    a_year_ahead = timezone.now() + timedelta(days=365)
    Subscription.objects.filter(user=teammate.user).update(next_at=a_year_ahead)
    work()
    assert [mail["To"] for mail in smtp.messages if mail["List-Unsubscribe"]] == [teammate.email]
    assert subscriptions.of(teammate.user).next_at < timezone.now() + timedelta(days=2)
    assert subscriptions.of(owner.user).next_at == weekly_due_at


def test_a_report_points_to_the_trash_only_for_what_is_there(owner, teammate, project):
    for title in "Kept", "Purged":
        owner.call("DELETE", f"items/{owner.link(project, title)}/")
    owner.call("DELETE", f"trash/{owner.list('trash/')[0]['id']}/")
    [group] = reports.changes_by_others(teammate.user).groups
    assert [line.title for line in group.lines if line.path == "/trash/"] == ["Kept"]
