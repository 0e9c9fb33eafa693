from functools import cached_property

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy

from accounts.models import User
from catalog.models import Archive, Record
from folders.models import Folder, Item, Reference


class Alert(models.Model):
    """A user's wish to hear of new records that match a saved search."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="alerts")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    in_report = models.BooleanField(default=False)
    reported_id = models.BigIntegerField(default=0, help_text="Later records are new.")
    feed_key = models.SlugField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint("item", "user", name="one_alert")]


class SetEntry(models.Model):
    """A record that is, or was, in a folder that the OAI-PMH provider offers as a set."""

    folder = models.ForeignKey(Folder, models.CASCADE, related_name="+")
    record = models.ForeignKey(Record, models.CASCADE, related_name="set_entries")
    is_removed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint("folder", "record", name="one_entry")]


class BibLink(models.Model):
    """An address from which a folder's BibTeX can be fetched, with its maker's access."""

    folder = models.ForeignKey(Folder, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    secret = models.SlugField(unique=True)
    key_overrides = models.JSONField(
        default=dict,
        help_text="Key to reference id, for keys that this link served under release 0.1.0 "
        "while another link of the tree served them for another work.",
    )

    class Meta:
        constraints = [models.UniqueConstraint("folder", "user", name="one_bib_link")]

    def get_absolute_url(self) -> str:
        return reverse("bib", args=[self.secret])


class CitationStyle(models.Model):
    """A style that a user chose: one of the CSL repository by `name`, or an uploaded one."""

    user = models.ForeignKey(User, models.CASCADE, related_name="citation_styles")
    name = models.CharField(max_length=200)
    title = models.CharField(max_length=300)
    xml = models.TextField(blank=True, help_text="Of an uploaded style.")

    class Meta:
        constraints = [models.UniqueConstraint("user", "name", name="one_citation_style_per_name")]


class Import(models.Model):
    """A file or a list of identifiers on its way into a folder, or into the catalogue."""

    class State(models.TextChoices):
        READING = "reading", gettext_lazy("Reading")
        PREVIEW = "preview", gettext_lazy("Preview")
        RUNNING = "running", gettext_lazy("Running")
        COMPLETE = "complete", gettext_lazy("Complete")
        FAILED = "failed", gettext_lazy("Failed")
        UNDOING = "undoing", gettext_lazy("Being undone")
        UNDONE = "undone", gettext_lazy("Undone")

    created_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    folder = models.ForeignKey(Folder, models.CASCADE, null=True, related_name="+")
    archive_name = models.CharField(max_length=100, blank=True, help_text="If there is no folder.")
    archive = models.ForeignKey(Archive, models.SET_NULL, null=True, related_name="+")
    name = models.CharField(max_length=255)
    stored_as = models.CharField(max_length=100, blank=True, help_text="Until it is read.")
    is_large = models.BooleanField(default=False)
    wants_preview = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=State, default=State.READING)
    format = models.CharField(max_length=60, blank=True, help_text="Empty for identifiers.")
    error = models.TextField(blank=True)
    warnings = models.JSONField(default=list)
    columns = models.JSONField(default=list, help_text="A table's columns, each with its field.")
    column_overrides = models.JSONField(default=dict, help_text="Column index to chosen field.")
    last_reference_id = models.BigIntegerField(
        null=True, help_text="The tree's latest reference when the entries were matched."
    )
    created_folder_ids = models.JSONField(default=list)
    undo_state = models.JSONField(default=dict, help_text="Lets an interrupted undo resume.")
    items_added = models.PositiveIntegerField(default=0)
    items_removed = models.PositiveIntegerField(default=0, help_text="By its undo.")
    items_kept = models.PositiveIntegerField(default=0, help_text="By its undo.")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("import", args=[self.pk])

    @property
    def is_active(self) -> bool:
        return self.state in (self.State.READING, self.State.RUNNING, self.State.UNDOING)

    @cached_property
    def counts(self) -> dict[str, int]:
        """Lines by outcome, how many are `done` of the `total`, and the items that changed."""
        counts = dict.fromkeys([*ImportLine.Outcome.values, "done", "total"], 0)
        for outcome, is_done, number in self.lines.values_list("outcome", "is_done").annotate(
            models.Count("pk")
        ):
            for name in outcome, "total", *["done"] * is_done:
                counts[name] += number
        return counts | {
            "items_added": self.items_added,
            "items_removed": self.items_removed,
            "items_kept": self.items_kept,
        }

    @property
    def undone_line_count(self) -> int:
        return self.lines.filter(is_undone=True).count()


class ImportLine(models.Model):
    """One entry. Until it is done, its outcome is what the preview foresees."""

    class Outcome(models.TextChoices):
        IMPORTED = "imported"
        MATCHED = "matched"
        REFUSED = "refused"
        WAITING = "waiting"

    of = models.ForeignKey(Import, models.CASCADE, related_name="lines", db_index=False)
    number = models.PositiveIntegerField(help_text="Its line in the file.")
    title = models.CharField(max_length=300, blank=True)
    outcome = models.CharField(max_length=10, choices=Outcome)
    reason = models.CharField(max_length=500, blank=True)
    is_done = models.BooleanField(default=False)
    is_undone = models.BooleanField(default=False)
    entry = models.JSONField(null=True, help_text="Until it is done.")
    record = models.ForeignKey(Record, models.SET_NULL, null=True, related_name="+")
    reference = models.ForeignKey(Reference, models.SET_NULL, null=True, related_name="+")
    twin = models.CharField(
        max_length=40, blank=True, help_text="Shared by the entries of one work."
    )
    made = models.JSONField(default=dict, help_text="The ids of what it added, by model.")
    identifier = models.CharField(max_length=300, blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    retry_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["of", "is_done", "id"]),
            models.Index(fields=["of", "is_undone", "id"]),
            models.Index(fields=["of", "twin"]),
            models.Index(fields=["identifier"]),
        ]
