from copy import copy
from typing import ClassVar, Self
from urllib.parse import urlencode

from django.core.validators import URLValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext, gettext_lazy

from accounts.models import User
from catalog.models import Collection, Record

MAX_TEXT = 20_000


class Live[Model: models.Model](models.Manager[Model]):
    def get_queryset(self) -> models.QuerySet[Model]:
        return super().get_queryset().filter(trash=None)


class Contribution(models.Model):
    """Something that a person added, may edit, and that goes to the trash when deleted."""

    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    version = models.PositiveIntegerField(default=1, help_text="Counts edits, to notice conflicts.")
    trash = models.ForeignKey(
        "folders.Deletion",
        models.CASCADE,
        null=True,
        related_name="%(class)s_contents",
        db_index=False,
    )

    # The default manager hides the trash, so that forgetting about it shows too little.
    objects: ClassVar[Live[Self]] = Live()
    with_trash: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        abstract = True
        # With an index on nulls too, SQLite would answer "not in the trash" by reading all rows.
        indexes = [
            models.Index(
                fields=["trash"], condition=models.Q(trash__isnull=False), name="%(class)s_in_trash"
            )
        ]


class Membership(models.Model):
    class Role(models.TextChoices):
        MANAGER = "manager", gettext_lazy("Manager")
        MEMBER = "member", gettext_lazy("Member")
        CONTRIBUTOR = "contributor", gettext_lazy("Contributor")
        READER = "reader", gettext_lazy("Reader")

    root = models.ForeignKey("Folder", models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=12, choices=Role)
    joined_at = models.DateTimeField(default=timezone.now)
    since_event = models.BigIntegerField(default=0, help_text="Earlier events are no news.")

    class Meta:
        constraints = [models.UniqueConstraint("root", "user", name="one_membership")]


class Folder(Contribution):
    """A node of a tree. The root has the members; a user's private folders are under their home."""

    class Kind(models.TextChoices):
        PRIVATE = "private", gettext_lazy("Private")
        COMMUNITY = "community", gettext_lazy("Community")
        PROJECT = "project", gettext_lazy("Project")

    name = models.CharField(max_length=200)
    description = models.TextField(max_length=2000, blank=True)
    kind = models.CharField(max_length=10, choices=Kind)
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="children")
    root = models.ForeignKey("self", models.CASCADE, null=True, related_name="tree")
    path = models.TextField(default="/", help_text="The ids from the root down, as in /1/5/9/.")
    home_of = models.OneToOneField(User, models.CASCADE, null=True, related_name="+")
    since_record = models.BigIntegerField(default=0, help_text="Later records are new to it.")
    is_restricted = models.BooleanField(default=False)
    admitted = models.ManyToManyField(User, related_name="+", help_text="If it is restricted.")
    public_key = models.SlugField(null=True, unique=True, help_text="Set while it is published.")  # noqa: DJ001
    on_profile_of = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    is_oai_set = models.BooleanField(default=False, help_text="Counts while it is published.")
    collections = models.ManyToManyField(
        Collection, related_name="+", help_text="Searched by default."
    )
    # These count only on a root.
    is_open = models.BooleanField(default=False)
    is_listed = models.BooleanField(default=False)
    joiner_role = models.CharField(
        max_length=12, choices=Membership.Role.choices[1:], default=Membership.Role.CONTRIBUTOR
    )
    shapes_recommendations = models.BooleanField(default=False)
    is_sample = models.BooleanField(default=False)

    role: str  # The viewer's, set by `folders.policy`.

    class Meta(Contribution.Meta):
        # Without it, the access check of each folder scans the folder's whole tree.
        indexes = [
            *Contribution.Meta.indexes,
            models.Index(
                fields=["root"], condition=models.Q(is_restricted=True), name="restricted_folders"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("folder", args=[self.pk])

    @property
    def is_root(self) -> bool:
        return self.parent_id is None

    @property
    def is_shared(self) -> bool:
        return self.kind != self.Kind.PRIVATE

    @property
    def lineage(self) -> list[int]:
        """The ids from the root down to this folder."""
        return [int(part) for part in self.path.strip("/").split("/")]

    @property
    def icon(self) -> str:
        if not self.is_root:
            return "folder-lock" if self.is_restricted else "folder"
        return {"private": "house", "community": "users", "project": "briefcase"}[self.kind]

    def subtree(self) -> models.QuerySet[Folder]:
        """This folder and all below it, whoever may see them, those in the trash too."""
        return Folder.with_trash.filter(root=self.root_id, path__startswith=self.path)


class Item(Contribution):
    """Something kept in a folder."""

    class Kind(models.TextChoices):
        RECORD = "record", gettext_lazy("Record")
        LINK = "link", gettext_lazy("Link")
        QUERY = "query", gettext_lazy("Saved search")
        DOCUMENT = "document", gettext_lazy("Document")

    folder = models.ForeignKey(Folder, models.CASCADE, related_name="items")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.RECORD)
    record = models.ForeignKey(Record, models.PROTECT, null=True, related_name="items")
    reference = models.ForeignKey("Reference", models.SET_NULL, null=True, related_name="items")
    title = models.CharField(max_length=300, blank=True, help_text="A record has its own.")
    url = models.CharField(
        "address", max_length=2000, blank=True, validators=[URLValidator(["http", "https"])]
    )
    query = models.CharField(max_length=2000, blank=True)
    filters = models.CharField(max_length=4000, blank=True, help_text="As a query string.")
    search_text = models.TextField(blank=True)
    # Kept here so that lists can sort by them.
    rating = models.FloatField(null=True, help_text="The median.")
    rating_count = models.PositiveIntegerField(default=0)

    tag_list: str  # While it is being edited.

    class Meta(Contribution.Meta):
        constraints = [
            models.UniqueConstraint(
                "folder", "record", condition=models.Q(trash=None), name="filed_once"
            )
        ]

    def __str__(self) -> str:
        return str(self.displayed_record or self.title)

    def get_absolute_url(self) -> str:
        return reverse("item", args=[self.pk])

    @property
    def displayed_record(self) -> Record | None:
        """`record` itself, or an in-memory copy of it with the tree's description of the work."""
        reference = self.reference
        if not (reference and self.record) or reference.record_id in (None, self.record_id):
            return self.record
        assert reference.record
        displayed = copy(reference.record)
        for name in "pk", "archive", "identifier", "withdrawn", "work_id":
            setattr(displayed, name, getattr(self.record, name))
        displayed.url = displayed.url or self.record.url
        return displayed

    @property
    def icon(self) -> str:
        icons = {"record": "book-open", "link": "link", "query": "search", "document": "file-text"}
        return icons[self.kind]

    @property
    def search_url(self) -> str:
        asked = urlencode({"q": self.query, "into": self.folder_id})
        # An empty collection keeps the folder's default ones from changing the saved search.
        return f"{reverse('search')}?{asked}&collection=&{self.filters}".rstrip("&")


class Reference(models.Model):
    """The description and citation key that all items of one work share within a tree.

    The row outlives its items, so that its keys never pass to another work.
    """

    root = models.ForeignKey(Folder, models.CASCADE, related_name="references")
    record = models.ForeignKey(
        Record,
        models.SET_NULL,
        null=True,
        related_name="tree_references",
        help_text="Holds the description.",
    )
    key = models.TextField(help_text="The primary citation key.")
    extra = models.JSONField(default=dict, help_text="Bibliographic BibTeX fields outside CSL.")
    corrections = models.JSONField(default=dict, help_text="They outlast a new import.")
    source_archive_id = models.BigIntegerField(
        null=True, help_text="The archive that the description was taken from."
    )
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    merged_item_ids = models.JSONField(
        default=list, help_text="The items that the merge reassigned, the duplicate first."
    )


class CitationKey(models.Model):
    """Reserves a key for one reference of a tree."""

    root = models.ForeignKey(Folder, models.CASCADE, related_name="+", db_index=False)
    reference = models.ForeignKey(Reference, models.CASCADE, related_name="keys")
    key = models.TextField()
    normalized_key = models.CharField(max_length=500, help_text="BibTeX ignores case.")
    is_imported = models.BooleanField(default=False, help_text="A user's BibTeX file has it.")
    is_exported = models.BooleanField(default=False, help_text="An export or link has served it.")

    class Meta:
        constraints = [models.UniqueConstraint("root", "normalized_key", name="unique_key_in_tree")]


class ReferenceAlias(models.Model):
    """A record id or description hash by which a work finds its reference in a tree."""

    root = models.ForeignKey(Folder, models.CASCADE, related_name="+", db_index=False)
    reference = models.ForeignKey(Reference, models.CASCADE, related_name="aliases")
    value = models.CharField(max_length=40)

    class Meta:
        indexes = [models.Index(fields=["root", "value"])]


class Citation(models.Model):
    """An entry as its user imported or typed it, with its private fields. See `Reference`."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="citations")
    fingerprint = models.BigIntegerField(db_index=True)
    key = models.TextField(blank=True)
    format = models.CharField(max_length=60, blank=True)
    csl = models.JSONField()
    keywords = models.JSONField(default=list, help_text="Each with the tag made of it, if any.")
    extra = models.JSONField(default=dict, help_text="Fields that we do not model.")
    original = models.TextField(blank=True)


class Tag(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, related_name="tags")
    name = models.CharField("tag", max_length=60)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint("item", "name", name="tagged_once")]


class ReadMark(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, related_name="read_marks")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint("item", "user", name="read_once")]


class Rating(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, related_name="ratings")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    value = models.PositiveSmallIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint("item", "user", name="rated_once"),
            models.CheckConstraint(condition=models.Q(value__range=(1, 5)), name="one_to_five"),
        ]


class Annotation(Contribution):
    item = models.ForeignKey(Item, models.CASCADE, related_name="annotations")
    text = models.TextField(max_length=MAX_TEXT)
    search_text = models.TextField(blank=True)

    def get_absolute_url(self) -> str:
        return f"{reverse('item', args=[self.item_id])}#annotation-{self.pk}"


class ItemPair(models.Model):
    """Two items that someone merged, or found to be different works."""

    keeper = models.ForeignKey(Item, models.CASCADE, related_name="+")
    double = models.ForeignKey(Item, models.CASCADE, related_name="+")
    moved = models.JSONField(null=True, help_text="By relation, the ids that went to the keeper.")


class DocumentVersion(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    name = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField()
    stored_as = models.CharField(max_length=100, db_index=True, help_text="Copies share it.")
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-number"]


class DocumentText(models.Model):
    """The text of a document's latest version."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="content")
    text = models.TextField()
    search_text = models.TextField()


class Deletion(models.Model):
    """An entry in the trash. All that went with it points here, and goes for good when it does."""

    folder = models.ForeignKey(
        Folder, models.CASCADE, related_name="deletions", help_text="What went, or where it was."
    )
    item = models.ForeignKey(
        Item, models.CASCADE, null=True, related_name="deletions", help_text="What it was on."
    )
    noun = models.CharField(max_length=20)
    subject = models.CharField(max_length=300)
    was_private = models.BooleanField(help_text="Then it stays so, wherever its folder moves.")
    deleted_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    deleted_at = models.DateTimeField(default=timezone.now, db_index=True)
    is_purged = models.BooleanField(
        default=False, db_default=False, help_text="Hidden, and being deleted in batches."
    )


class BulkOperation(models.Model):
    """An action on many items or folders. It is stored only if it needs more than one batch."""

    class Action(models.TextChoices):
        MOVE = "move"
        COPY = "copy"
        DELETE = "delete"
        TAG = "tag"
        READ = "read"
        UNREAD = "unread"
        RESTORE = "restore"
        PURGE = "purge"

    class State(models.TextChoices):
        RUNNING = "running"
        COMPLETE = "complete"
        FAILED = "failed"

    actor = models.ForeignKey(User, models.CASCADE, related_name="+")
    action = models.CharField(max_length=10, choices=Action)
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    subject = models.CharField(max_length=300, blank=True, help_text="What is acted on.")
    target_name = models.CharField(max_length=300, blank=True, help_text="A folder, or tags.")
    deletion_id = models.BigIntegerField(null=True, help_text="A trash entry, which it outlives.")
    phases = models.JSONField(default=list, help_text="Pairs of a step's name and its ids.")
    parameters = models.JSONField(default=dict, help_text="The steps' arguments and state.")
    total_count = models.PositiveIntegerField(default=0, help_text="The ids in all phases.")
    done_count = models.PositiveIntegerField(default=0)
    item_count = models.PositiveIntegerField(default=0, help_text="Items that changed.")
    folder_count = models.PositiveIntegerField(default=0, help_text="Folders that changed.")
    unchanged_count = models.PositiveIntegerField(default=0, help_text="Needed no change.")
    missing_count = models.PositiveBigIntegerField(default=0, help_text="Gone since selected.")
    notes = models.JSONField(default=list, help_text="Sentences about side effects.")
    error = models.TextField(blank=True)
    is_dismissed = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)


class Event(models.Model):
    """What someone did in a folder. Ids are in the order of commits; see `folders.events`."""

    class Verb(models.TextChoices):
        CREATED = "created", gettext_lazy("added")
        CHANGED = "changed", gettext_lazy("changed")
        MOVED = "moved", gettext_lazy("moved")
        DELETED = "deleted", gettext_lazy("deleted")
        RESTORED = "restored", gettext_lazy("restored")
        RATED = "rated", gettext_lazy("rated")
        READ = "read", gettext_lazy("read")
        ANNOTATED = "annotated", gettext_lazy("annotated")
        POSTED = "posted", gettext_lazy("wrote in")
        RELEASED = "released", gettext_lazy("released a review of")
        PUBLISHED = "published", gettext_lazy("published")
        JOINED = "joined", gettext_lazy("joined")
        LEFT = "left", gettext_lazy("left")
        REMOVED = "removed", gettext_lazy("was removed from")

    folder = models.ForeignKey(Folder, models.CASCADE, related_name="events", db_index=False)
    item = models.ForeignKey(Item, models.SET_NULL, null=True, related_name="events")
    actor = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    verb = models.CharField(max_length=12, choices=Verb)
    noun = models.CharField(max_length=20, blank=True, help_text="Empty for an item.")
    subject = models.CharField(max_length=300, help_text="Its name at the time.")
    url = models.CharField(max_length=100, blank=True)
    place = models.CharField(
        max_length=200, blank=True, help_text="A move's other folder, if every member knew it."
    )
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["folder", "id"]),
            models.Index(fields=["folder", "verb", "id"]),
        ]

    @property
    def link(self) -> str:
        """Where its subject is, unless that has gone from the folder."""
        is_gone = self.item and (self.item.trash_id or self.item.folder_id != self.folder_id)
        return "" if is_gone or (self.url.startswith("/items/") and not self.item) else self.url

    @property
    def phrase(self) -> str:
        """The words between the actor and the subject."""
        phrases = {
            "folder": gettext("%(verb)s the folder"),
            "annotation": gettext("%(verb)s an annotation on"),
            "note": gettext("%(verb)s a note in"),
            "duplicate": gettext("merged a duplicate into"),
            "rating": gettext("took back a rating of"),
        }
        return phrases.get(self.noun, "%(verb)s") % {"verb": self.get_verb_display()}

    @property
    def whither(self) -> str:
        """The words after the subject of a move. What has left the folder has no `url`."""
        if self.verb != self.Verb.MOVED:
            return ""
        if not self.url:
            words = gettext("out to “%(place)s”") if self.place else gettext("out")
        elif self.noun == "folder":
            words = gettext("into “%(place)s”") if self.place else ""
        else:
            words = gettext("in from “%(place)s”") if self.place else gettext("in")
        return words % {"place": self.place}
