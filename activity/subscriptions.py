"""When reports are due."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.core import signing
from django.db import transaction
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from accounts.services import update_profile
from activity.models import Subscription
from core.validation import check
from core.web import public_url
from folders import events

Frequency = Subscription.Frequency
_SALT = "activity.unsubscribe"


def of(user: User) -> Subscription:
    """Everyone has the daily report until they say otherwise."""
    return Subscription.objects.filter(user=user).first() or Subscription(user=user)


@transaction.atomic
def change(
    user: User,
    frequency: str | None = None,
    hour: int | None = None,
    time_zone: str | None = None,
    with_recommendations: bool | None = None,
) -> Subscription:
    if time_zone:
        update_profile(user, time_zone=time_zone)
    subscription, _ = Subscription.objects.select_for_update().get_or_create(user=user)
    if subscription.frequency == Frequency.NEVER:
        subscription.reported_event = events.latest_id()  # The time without reports is not news.
    subscription.frequency = frequency or subscription.frequency
    subscription.hour = subscription.hour if hour is None else hour
    if with_recommendations is not None:
        subscription.with_recommendations = with_recommendations
    check(subscription)
    subscription.next_at = next_time(subscription, timezone.now())
    subscription.save()
    return subscription


def next_time(subscription: Subscription, after: datetime) -> datetime | None:
    if subscription.frequency == Frequency.NEVER:
        return None
    zone = ZoneInfo(subscription.user.time_zone)
    days = (after.astimezone(zone).date() + timedelta(ahead) for ahead in range(9))
    moments = (
        datetime.combine(day, time(subscription.hour), zone).astimezone(UTC)
        for day in days
        if subscription.frequency == Frequency.DAILY or day.weekday() == 0
    )
    return next(moment for moment in moments if moment > after)


def unsubscribe_url(user: User) -> str:
    key = signing.Signer(salt=_SALT, sep=".").sign(str(user.pk))
    return public_url(reverse("unsubscribe", args=[key]))


def holder_of(key: str) -> User:
    try:
        return get_object_or_404(User, pk=signing.Signer(salt=_SALT, sep=".").unsign(key))
    except signing.BadSignature:
        raise Http404 from None
