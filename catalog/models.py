from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext


class Archive(models.Model):
    """A named source of records."""

    name = models.CharField(max_length=100)
    is_sample = models.BooleanField(default=False)
    is_private = models.BooleanField(default=False, help_text="It holds what users bring.")
    is_offered = models.BooleanField(default=False, help_text="Through our own OAI-PMH provider.")
    removed_at = models.DateTimeField(null=True)
    record_count = models.PositiveBigIntegerField(default=0, help_text="Live records.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                Lower("name"),
                condition=models.Q(removed_at=None, is_private=False),
                name="unique_archive_name",
            ),
            models.UniqueConstraint(
                "is_private", condition=models.Q(is_private=True), name="one_private_archive"
            ),
        ]

    def __str__(self) -> str:
        return self.name


class ArchiveSet(models.Model):
    """The name that an archive gives to one of its sets."""

    archive = models.ForeignKey(Archive, models.CASCADE, related_name="set_names")
    spec = models.CharField(max_length=300)
    name = models.CharField(max_length=300)

    class Meta:
        constraints = [models.UniqueConstraint("archive", "spec", name="named_once")]


class Collection(models.Model):
    """A part of the catalogue to search in. Each archive is one, and users define others."""

    name = models.CharField(max_length=100)
    description = models.TextField(max_length=2000, blank=True)
    archive = models.OneToOneField(Archive, models.CASCADE, null=True, related_name="collection")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    is_shared = models.BooleanField(default=False)
    archives = models.JSONField(default=list, blank=True, help_text="Ids.")
    sets = models.JSONField(default=list, blank=True, help_text="Each as archive id, colon, spec.")
    filter = models.CharField(max_length=2000, blank=True, help_text="A query.")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"{reverse('search')}?collection={self.pk}"


class Record(models.Model):
    """The description of a document. Only `catalog.store` writes these."""

    archive = models.ForeignKey(Archive, models.PROTECT, related_name="records", db_index=False)
    identifier = models.TextField()
    title = models.TextField()
    abstract = models.TextField()
    creators = models.JSONField()
    subjects = models.JSONField()
    year = models.SmallIntegerField(null=True)
    doi = models.TextField()
    url = models.TextField()
    type = models.TextField()
    language = models.TextField()
    other_titles = models.JSONField()
    other_abstracts = models.JSONField()
    sets = models.JSONField()
    elements = models.JSONField(help_text="`dublin_core`, with null for the abstract.")
    csl = models.JSONField(null=True, help_text="From a file, which says more than Dublin Core.")
    venue = models.TextField(default="", help_text="The journal, proceedings or book.")
    publication = models.JSONField(null=True, help_text="CSL variables parsed from Dublin Core.")
    enrichment = models.JSONField(null=True, help_text="CSL variables from a richer OAI format.")
    source_datestamp = models.TextField(default="", help_text="The OAI datestamp, as harvested.")
    harvested_at = models.DateTimeField(null=True, help_text="When this version was stored.")
    work = models.ForeignKey(
        "self",
        models.DO_NOTHING,
        null=True,
        related_name="+",
        db_index=False,
        db_constraint=False,
        help_text="The record that stands for its work, unless it does so itself.",
    )
    digest = models.BigIntegerField()
    withdrawn = models.BooleanField(default=False)
    change = models.BigIntegerField(db_index=True, help_text="Its place in the change sequence.")
    changed_at = models.DateTimeField()
    arrived_at = models.DateTimeField()

    copies: Sequence[Record] = ()  # Set by `selectors.with_copies`.

    class Meta:
        indexes = [
            models.Index(fields=["changed_at", "id"]),
            models.Index(fields=["work"], condition=models.Q(work__isnull=False), name="copies"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["archive", "identifier"], name="unique_record")
        ]

    def __str__(self) -> str:
        return self.title or gettext("Untitled record")

    def get_absolute_url(self) -> str:
        return reverse("record", args=[self.pk])

    @property
    def dublin_core(self) -> dict[str, list[tuple[str, str]]]:
        """Each element's values with their languages, as sent."""
        return {
            name: [
                (self.abstract if value is None else value, language) for value, language in pairs
            ]
            for name, pairs in self.elements.items()
        }

    @property
    def work_key(self) -> int:
        return self.work_id or self.pk

    @property
    def citation(self) -> dict[str, Any]:
        """The CSL variables that locate the work, such as `volume`, `issue` and `page`."""
        return self.csl or {**(self.publication or {}), **(self.enrichment or {})}

    @property
    def byline(self) -> str:
        shown = "; ".join(self.creators[:4])
        if (more := len(self.creators) - 4) <= 0:
            return shown
        return gettext("%(names)s and %(more)s more") % {"names": shown, "more": more}


class MatchKey(models.Model):
    """Records are compared only if they share a key."""

    record = models.ForeignKey(Record, models.CASCADE, related_name="+", db_index=False)
    key = models.BigIntegerField(db_index=True)
    stamp = models.BigIntegerField(
        null=True,
        help_text="The state that was last compared, in the row whose key is the record's id.",
    )

    class Meta:
        constraints = [models.UniqueConstraint("record", "key", name="keyed_once")]


class Pair(models.Model):
    """Two records of the catalogue that may be one work, and what an admin said of them."""

    class State(models.TextChoices):
        DOUBTFUL = "doubtful"
        MERGED = "merged"
        APART = "apart"

    first = models.ForeignKey(Record, models.CASCADE, related_name="+", db_index=False)
    second = models.ForeignKey(Record, models.CASCADE, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.DOUBTFUL, db_index=True)
    decided_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint("first", "second", name="paired_once")]
