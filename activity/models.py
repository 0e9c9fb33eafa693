from django.core.validators import MaxValueValidator
from django.db import models
from django.utils.translation import gettext_lazy

from accounts.models import User
from folders.models import Folder


class CatchUp(models.Model):
    """The user has taken note of a folder's events up to this one."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    folder = models.ForeignKey(Folder, models.CASCADE, related_name="+")
    event = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint("user", "folder", name="one_catch_up")]


class Subscription(models.Model):
    """When a user gets the activity report, and how far the last one went."""

    class Frequency(models.TextChoices):
        DAILY = "daily", gettext_lazy("Daily")
        WEEKLY = "weekly", gettext_lazy("Weekly, on Mondays")
        NEVER = "never", gettext_lazy("Never")

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="subscription")
    frequency = models.CharField(max_length=10, choices=Frequency, default=Frequency.DAILY)
    hour = models.PositiveSmallIntegerField(default=7, validators=[MaxValueValidator(23)])
    with_recommendations = models.BooleanField(default=False)
    next_at = models.DateTimeField(null=True, db_index=True)
    reported_event = models.BigIntegerField(default=0)
