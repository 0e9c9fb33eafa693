from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from accounts.models import User
from activity import reports, subscriptions
from activity.models import Subscription
from core import clock, jobs, mail
from core.scheduler import every

# Most people ask for the same hour, and other short jobs must not queue behind them all.
STARTED_AT_ONCE = 50
MAX_REPORT_DELAY = timedelta(days=8)  # A week, with room for a change of daylight saving time.


@every(5)
def start_due_reports() -> None:
    for user in User.objects.filter(subscription=None, is_active=True, is_approved=True)[
        :STARTED_AT_ONCE
    ]:
        subscriptions.change(user)
    now = timezone.now()
    is_due = clock.build_due_filter("next_at", MAX_REPORT_DELAY)
    waiting = Subscription.objects.filter(is_due).select_related("user")
    for due in waiting.order_by("next_at")[:STARTED_AT_ONCE]:
        with transaction.atomic():
            # Of two schedulers, only one finds the row as it was.
            claimed = Subscription.objects.filter(pk=due.pk, next_at=due.next_at)
            if claimed.update(next_at=subscriptions.next_time(due, now)):
                post_report.enqueue(due.pk)


@jobs.task("activity.report")
def post_report(user_id: int) -> None:
    # With no mail server it would wait in the outbox, where an empty one has no place either.
    if mail.can_send() or reports.report.write(user_id):
        for email in User.objects.filter(pk=user_id).values_list("email", flat=True):
            reports.report.post(email, user_id)
