from datetime import timedelta

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.text import capfirst
from django.utils.translation import gettext, gettext_lazy

from accounts.models import User
from core.templatetags.translating import word
from folders.models import Folder, Item
from mining.engine import choices
from mining.logs.searches import ACCESS_POINTS


class Policy(models.Model):
    """What is logged and for how long. There is one row."""

    records_searches = models.BooleanField(
        gettext_lazy("Log this portal's own searches"),
        default=True,
        help_text=gettext_lazy(
            "Only the catalogue's search page, never folders. Each user can opt out."
        ),
    )
    kept_days = models.PositiveIntegerField(
        gettext_lazy("Days to keep a loaded log"),
        default=730,
        validators=[MinValueValidator(1), MaxValueValidator(36_500)],
    )
    watch_hours = models.PositiveIntegerField(
        gettext_lazy("Hours between looks at the watched folder"),
        default=24,
        validators=[MinValueValidator(1), MaxValueValidator(8760)],
    )
    watched_at = models.DateTimeField(null=True, editable=False)
    watched = models.JSONField(
        default=dict, blank=True, editable=False, help_text="Each file's size and time."
    )

    @classmethod
    def current(cls) -> Policy:
        return cls.objects.first() or cls(pk=1)


class OptOut(models.Model):
    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="+")


class UserPseudonym(models.Model):
    """The client of a portal user's searches. It is kept until the user opts out."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="+")
    value = models.BigIntegerField()


class ClientLink(models.Model):
    """Links a client of a loaded log to its pseudonym. Backups omit this table."""

    digest = models.BigIntegerField(primary_key=True, help_text="Keyed with `ClientLinkKey`.")
    pseudonym = models.BigIntegerField()
    expires_at = models.DateTimeField(db_index=True)


class ClientLinkKey(models.Model):
    """The random key of the digests in `ClientLink`. Backups omit this table too."""

    value = models.CharField(max_length=64)


class Work(models.Model):
    """Something that a job makes."""

    class State(models.TextChoices):
        QUEUED = "queued", gettext_lazy("Queued")
        RUNNING = "running", gettext_lazy("Running")
        COMPLETE = "complete", gettext_lazy("Complete")
        FAILED = "failed", gettext_lazy("Failed")
        DELETING = "deleting", gettext_lazy("Being deleted")

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    percent = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True

    @property
    def is_active(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.RUNNING, self.State.DELETING)

    def note(self, **fields: object) -> bool:
        """Store fields, and tell whether the row is still there."""
        vars(self).update(fields)
        return bool(type(self)._base_manager.filter(pk=self.pk).update(**fields))

    def update_unless_deleted(self, **fields: object) -> bool:
        """Store `fields` and return True, unless the row is gone or being deleted."""
        vars(self).update(fields)
        row = type(self)._base_manager.filter(pk=self.pk).exclude(state=self.State.DELETING)
        return bool(row.update(**fields))


class Log(Work):
    """One import of searches."""

    class Source(models.TextChoices):
        FILE = "file"
        PORTAL = "portal"
        SAMPLE = "sample"

    name = models.CharField(max_length=255)
    source = models.CharField(max_length=10, choices=Source, default=Source.FILE)
    stored_as = models.CharField(max_length=100, blank=True, help_text="Until it is parsed.")
    encoding = models.CharField(max_length=40, blank=True)
    date_order = models.CharField(max_length=12, blank=True)
    written_by = models.DateTimeField(default=timezone.now, help_text="No line is later.")
    format = models.CharField(max_length=40, blank=True)
    lines = models.PositiveBigIntegerField(default=0)
    added = models.PositiveBigIntegerField(default=0)
    known = models.PositiveBigIntegerField(default=0, help_text="Searches loaded before.")
    problems = models.JSONField(default=list, blank=True)
    advice = models.JSONField(default=list, blank=True)
    databases = models.JSONField(default=list, blank=True, help_text="Empty text for unnamed.")
    first_at = models.DateTimeField(null=True)
    last_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name


class LoggedSearch(models.Model):
    """`session` and `client` are random pseudonyms. See also `mining.fingerprints`."""

    fingerprint = models.BigIntegerField(unique=True)
    log = models.ForeignKey(Log, models.CASCADE, related_name="searches")
    session = models.BigIntegerField()
    client = models.BigIntegerField(null=True)
    at = models.DateTimeField(db_index=True)
    database = models.CharField(max_length=200)
    terms = models.JSONField(help_text="Each as access point, text, and whether it is negated.")
    hits = models.BigIntegerField(null=True)


class LogOverlap(models.Model):
    """A range of searches that `log` holds, and that another log stored first."""

    log = models.ForeignKey(Log, models.CASCADE, related_name="overlaps")
    first_search_id = models.BigIntegerField(db_index=True)
    last_search_id = models.BigIntegerField()


class Authority(Work):
    name = models.CharField(max_length=255)
    stored_as = models.CharField(max_length=100, blank=True, help_text="Until it is parsed.")
    size = models.PositiveIntegerField(default=0, help_text="Preferred forms.")
    is_deleted = models.BooleanField(default=False, help_text="It is purged once no run uses it.")

    def __str__(self) -> str:
        return self.name


class Heading(models.Model):
    authority = models.ForeignKey(
        Authority, models.CASCADE, related_name="headings", db_index=False
    )
    key = models.CharField(max_length=300)
    preferred = models.CharField(max_length=300)

    class Meta:
        constraints = [models.UniqueConstraint("authority", "key", name="one_meaning")]


class HiddenTerm(models.Model):
    key = models.TextField(unique=True)
    term = models.CharField(max_length=300)


class Run(Work):
    """One mining of some of the searches."""

    databases = models.JSONField(default=list, blank=True, help_text="Empty for all.")
    access_point = models.CharField(
        max_length=10, blank=True, choices=[(p, capfirst(word(p))) for p in ACCESS_POINTS]
    )
    first_day = models.DateField(null=True, blank=True)
    last_day = models.DateField(null=True, blank=True)
    method = models.CharField(
        max_length=12,
        default=choices.DEFAULT_METHOD,
        choices=[(m, capfirst(word(m))) for m in choices.METHODS],
    )
    min_sessions = models.PositiveIntegerField(
        default=choices.PRIVATE_BELOW,
        validators=[MinValueValidator(choices.PRIVATE_BELOW), MaxValueValidator(10**6)],
    )
    min_size = models.PositiveIntegerField(
        default=choices.DEFAULT_SIZE, validators=[MinValueValidator(2), MaxValueValidator(1000)]
    )
    authority = models.ForeignKey(Authority, models.PROTECT, null=True, blank=True)
    is_sample = models.BooleanField(default=False)
    threshold = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(1)]
    )
    findings = models.JSONField(default=dict, blank=True, help_text="See `mining.findings`.")
    expansion = models.CharField(max_length=12, blank=True, choices=choices.EXPANSIONS)
    is_published = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "is_published", condition=models.Q(is_published=True), name="one_published"
            )
        ]

    def __str__(self) -> str:
        scope = (
            gettext("Sample log")
            if self.is_sample
            else ", ".join(name or gettext("Unnamed") for name in self.databases)
            or gettext("All collections")
        )
        if not self.access_point:
            return scope
        return gettext("%(scope)s, by %(point)s") % {
            "scope": scope,
            "point": word(self.access_point),
        }

    def get_absolute_url(self) -> str:
        return reverse("mining-run", args=[self.pk])

    @property
    def measured_threshold(self) -> float | None:
        """The threshold of the hit rates, component sizes and stored suggestions."""
        return self.findings.get("measured_threshold", self.threshold)  # type: ignore[no-any-return]

    @property
    def length(self) -> timedelta | None:
        return (
            self.last_day - self.first_day + timedelta(1)
            if self.first_day and self.last_day
            else None
        )


class Vocabulary(models.Model):
    """A community's terms, at one threshold of a run."""

    class Trend(models.TextChoices):
        NEW = "new", gettext_lazy("New")
        GROWING = "growing", gettext_lazy("Growing")

    run = models.ForeignKey(Run, models.CASCADE, related_name="vocabularies")
    threshold = models.FloatField()
    terms = models.JSONField(blank=True, help_text="Each with its sessions, the commonest first.")
    pairs = models.JSONField(
        blank=True, help_text="The strongest, as two terms and their sessions."
    )
    edges = models.JSONField(
        null=True, help_text="Like `pairs`, but all that reach the threshold. Null from 0.1.0."
    )
    sessions = models.PositiveIntegerField(help_text="Those that hold two of its terms.")
    earlier_sessions = models.PositiveIntegerField(null=True, help_text="In the period before.")
    trend = models.CharField(max_length=10, blank=True, choices=Trend)
    name = models.CharField(max_length=200, blank=True)
    community = models.ForeignKey(Folder, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return self.name or ", ".join(term for term, _ in self.terms[:3])

    def get_absolute_url(self) -> str:
        return reverse("vocabulary", args=[self.pk])


class MinedCommunity(models.Model):
    """The terms in the texts of a community that was made from a vocabulary. Outlives the run."""

    folder = models.OneToOneField(Folder, models.CASCADE, primary_key=True, related_name="+")
    saved_search = models.ForeignKey(Item, models.SET_NULL, null=True, related_name="+")
    terms = models.JSONField()
    shown_terms = models.JSONField(help_text="Those that were not hidden at the last rewrite.")


class Suggestions(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="suggestions", db_index=False)
    words = models.CharField(max_length=300, help_text="The term as search folds it.")
    term = models.CharField(max_length=300)
    related = models.JSONField(help_text="By method.")

    class Meta:
        constraints = [models.UniqueConstraint("run", "words", name="suggested_once")]
