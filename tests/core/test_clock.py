from datetime import timedelta

import pytest
from django.db.models import DurationField, ExpressionWrapper, IntegerField
from django.db.models.functions import Cast
from django.utils import timezone

from core import clock, counters
from core.models import Job

pytestmark = pytest.mark.django_db
DAY = timedelta(days=1)
YEAR = timedelta(days=365)


@pytest.mark.parametrize(
    ("offset", "expected"),
    [(-DAY, True), (DAY / 2, False), (DAY + timedelta(minutes=1), False), (YEAR, True)],
)
def test_a_timestamp_is_due_when_it_is_past_or_beyond_the_maximum_delay(offset, expected):
    due_at = timezone.now() + offset
    Job.objects.create(run_at=due_at, attempts=24)
    delay_expression = ExpressionWrapper(
        Cast("attempts", IntegerField()) * timedelta(hours=1), DurationField()
    )
    assert clock.is_due(due_at, DAY) is expected
    assert clock.has_interval_elapsed(due_at - DAY, DAY) is expected
    for max_delay in DAY, delay_expression:
        assert Job.objects.filter(clock.build_due_filter("run_at", max_delay)).exists() is expected


def test_a_periodic_run_is_claimed_once_and_again_after_a_clock_correction():
    assert [clock.claim_periodic_run("test", DAY) for _ in range(2)] == [True, False]
    counters.write("test", int((timezone.now() + YEAR).timestamp()))
    assert [clock.claim_periodic_run("test", DAY) for _ in range(2)] == [True, False]
