from datetime import timedelta

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.functional import cached_property
from django.utils.translation import gettext_lazy

from accounts.models import User
from catalog.models import Archive
from core import clock
from harvest.addresses import get_host, redact_url

LONGEST_RETRY_AFTER = timedelta(days=7)


class Source(models.Model):
    """Where an archive is harvested from, and when."""

    archive = models.OneToOneField(Archive, models.CASCADE, primary_key=True)
    url = models.CharField(gettext_lazy("OAI-PMH address"), max_length=1000)
    sets = models.JSONField(default=list, blank=True)
    since = models.DateField(null=True, blank=True)
    delay = models.FloatField(
        gettext_lazy("pause between requests"),
        validators=[MinValueValidator(0), MaxValueValidator(600)],
        help_text=gettext_lazy("In seconds."),
    )
    interval_hours = models.PositiveIntegerField(
        gettext_lazy("hours between harvests"),
        default=24,
        validators=[MinValueValidator(1), MaxValueValidator(24 * 366)],
    )
    paused = models.BooleanField(default=False)
    next_at = models.DateTimeField(default=timezone.now)
    complete_until = models.DateTimeField(
        null=True, help_text="By the archive's clock, the start of the last complete harvest."
    )
    last_full_at = models.DateTimeField(null=True)
    sweep_awaits_admin = models.BooleanField(default=False)
    is_scope_changed = models.BooleanField(
        default=False, help_text="Records from an earlier url, sets or since may still be stored."
    )
    failures = models.PositiveIntegerField(default=0, help_text="In a row.")

    def get_absolute_url(self) -> str:
        return reverse("archive", args=[self.pk])

    @property
    def redacted_url(self) -> str:
        return redact_url(self.url)

    @property
    def is_due(self) -> bool:
        """Also true if `next_at` was set while the system clock was ahead."""
        max_delay = timedelta(hours=self.interval_hours)
        if run := self.last_run:
            if clock.is_in_future(run.finished_at or run.started_at):
                return True
            if run.state == Run.State.WAITING:
                for turn in HostTurn.objects.filter(host=get_host(self.url)):
                    if not turn.is_from_future:
                        max_delay = max(max_delay, turn.not_before - timezone.now())
        return clock.is_due(self.next_at, max_delay)

    @cached_property
    def last_run(self) -> Run | None:
        prefetched: list[Run] | None = getattr(self, "latest_runs", None)
        return next(iter(self.runs.order_by("-pk")[:1] if prefetched is None else prefetched), None)

    @property
    def is_active(self) -> bool:
        return self.status in ("harvesting", "queued")

    @property
    def status(self) -> str:
        """paused, harvesting, queued, waiting, failing or current."""
        state = self.last_run.state if self.last_run else None
        if state == Run.State.RUNNING:
            return "harvesting"
        if self.paused:
            return "paused"
        if self.is_due:
            return "queued"
        if state == Run.State.WAITING:
            return "waiting"
        return "failing" if state == Run.State.FAILED else "current"


class Run(models.Model):
    """One harvest, from its first page to its last, however often it was interrupted."""

    class State(models.TextChoices):
        RUNNING = "running", gettext_lazy("Running")
        WAITING = "waiting", gettext_lazy("Waiting")
        FAILED = "failed", gettext_lazy("Failed")
        COMPLETE = "complete", gettext_lazy("Complete")
        ABANDONED = "abandoned", gettext_lazy("Abandoned")

    UNFINISHED = (State.RUNNING, State.WAITING, State.FAILED)

    source = models.ForeignKey(Source, models.CASCADE, related_name="runs")
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    is_full = models.BooleanField(default=False)
    legs = models.JSONField(default=list, help_text="The lists still to read.")
    archive_time = models.DateTimeField(null=True, help_text="The archive's clock at the start.")
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    seen = models.PositiveBigIntegerField(default=0)
    expected = models.PositiveBigIntegerField(default=0)
    added = models.PositiveBigIntegerField(default=0)
    updated = models.PositiveBigIntegerField(default=0)
    withdrawn = models.PositiveBigIntegerField(default=0)
    skipped = models.PositiveBigIntegerField(default=0)
    skip_reasons = models.JSONField(default=dict, help_text="Of the first few, by identifier.")
    repairs = models.JSONField(default=dict)
    empty_sets = models.JSONField(default=list, help_text="Sets in which a full pass saw nothing.")
    enrichment_requests = models.JSONField(
        null=True, help_text="The lists still to read in a richer format; null until planned."
    )
    warning = models.TextField(blank=True, default="", help_text="A fault that did not stop it.")
    error = models.TextField(blank=True)

    @property
    def percent(self) -> int | None:
        """The archive's total is only a hint, so an unfinished run stops short of 100."""
        return min(99, 100 * self.seen // self.expected) if self.expected else None


class Sighting(models.Model):
    """The records on one page of a full pass, kept until the pass has ended."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="sightings")
    hashes = models.BinaryField()


class Missing(models.Model):
    """A record that a full pass did not see, and that is yet to be asked for or withdrawn."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="missing")
    identifier = models.TextField()


class Proposal(models.Model):
    """An archive that a user would like the portal to follow."""

    url = models.CharField(gettext_lazy("OAI-PMH address"), max_length=1000)
    reason = models.TextField(
        gettext_lazy("what it holds, and which sets you need"), max_length=1000, blank=True
    )
    proposed_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)


class HostTurn(models.Model):
    """Shared by all workers, so that a host's pauses hold across them."""

    host = models.CharField(max_length=300, primary_key=True)
    not_before = models.DateTimeField(default=timezone.now)
    busy_until = models.DateTimeField(default=timezone.now)

    @property
    def is_from_future(self) -> bool:
        """Whether it was written while the system clock was ahead."""
        return clock.is_in_future(max(self.busy_until, self.not_before - LONGEST_RETRY_AFTER))
