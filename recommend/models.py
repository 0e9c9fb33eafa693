from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy

from accounts.models import User
from catalog.models import Record
from folders.models import Folder

FILED = "recommend.filed"  # The counter of recommended records that were then filed.


class Kind(models.TextChoices):
    RECORDS = "records", gettext_lazy("Records")
    USERS = "users", gettext_lazy("People")
    COMMUNITIES = "communities", gettext_lazy("Communities")
    COLLECTIONS = "collections", gettext_lazy("Collections")


class Profile(models.Model):
    """What a folder is about, and all that other folders' recommendations need of it."""

    folder = models.OneToOneField(Folder, models.CASCADE, primary_key=True, related_name="+")
    terms = models.JSONField(help_text="Weights by stem.")
    spellings = models.JSONField(help_text="Words by stem.")
    ratings = models.JSONField(help_text="[record id, mean rating] pairs.")
    centre = models.BinaryField(help_text="The mean of its records' embeddings, if they have any.")
    is_sample = models.BooleanField(help_text="Made of sample records, for want of real ones.")
    as_of_event = models.BigIntegerField()
    stamp = models.BigIntegerField(help_text="Changes with every write, for workers' caches.")

    class Meta:
        indexes = [models.Index(fields=["folder", "stamp"])]

    def top_terms(self) -> list[tuple[str, float]]:
        """Words with their weights, the heaviest first and at 1."""
        ranked = sorted(self.terms.items(), key=lambda pair: -pair[1])
        return [(self.spellings[term], weight / (ranked[0][1] or 1)) for term, weight in ranked]


class Recommendations(models.Model):
    """A folder's lists, best first. They are judged anew whenever they are shown."""

    folder = models.OneToOneField(Folder, models.CASCADE, primary_key=True, related_name="+")
    lists = models.JSONField(help_text="By kind; each entry has an id and its evidence.")
    by_content = models.JSONField(help_text="The records list that owes nothing to other folders.")
    lenders = models.JSONField(help_text="The folders that had a say in the records list.")
    as_of_event = models.BigIntegerField()
    computed_at = models.DateTimeField()


class Embedding(models.Model):
    record = models.OneToOneField(Record, models.CASCADE, related_name="embedding")
    digest = models.BigIntegerField(help_text="The record's, when this was made.")
    vector = models.BinaryField()


class Setup(models.Model):
    """The admin's choice of methods, and what the engine has fitted. There is one row."""

    record_method = models.CharField(max_length=20, default="default")
    user_method = models.CharField(max_length=20, default="default")
    model = models.CharField(max_length=500, blank=True, help_text="That made the embeddings.")
    model_error = models.TextField(blank=True)
    projection = models.BinaryField(default=b"")
    projected_from = models.PositiveIntegerField(default=0, help_text="How many embeddings.")
    fusion = models.JSONField(null=True)
    evaluation = models.JSONField(default=dict)
    evaluated_at = models.DateTimeField(null=True)

    @classmethod
    def current(cls) -> Setup:
        return cls.objects.defer("projection").first() or cls(pk=1)

    @classmethod
    def change(cls, **fields: object) -> None:
        cls.objects.update_or_create(pk=1, defaults=fields)


class Dismissal(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    folder = models.ForeignKey(Folder, models.CASCADE, related_name="dismissals")
    kind = models.CharField(max_length=12, choices=Kind)
    target = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint("user", "folder", "kind", "target", name="dismissed_once")
        ]


class Mailed(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=12, choices=Kind)
    target = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint("user", "kind", "target", name="mailed_once")]


class MutedTerm(models.Model):
    folder = models.ForeignKey(Folder, models.CASCADE, related_name="muted_terms")
    term = models.CharField(max_length=80)
    spelling = models.CharField(max_length=80)

    class Meta:
        constraints = [models.UniqueConstraint("folder", "term", name="muted_once")]


class Batch(models.Model):
    """One answer to "what's new"."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    folder = models.ForeignKey(Folder, models.CASCADE, related_name="+")
    collections = models.TextField(blank=True, help_text="The ids that it was limited to.")
    records = models.JSONField()
    up_to = models.BigIntegerField(help_text="The last record id that it covered.")
    has_more = models.BooleanField(default=False, help_text="The next answer goes on from here.")
    asked_at = models.DateTimeField(default=timezone.now)


class Contact(models.Model):
    """A wish to get in touch. Addresses show once it is accepted."""

    sender = models.ForeignKey(User, models.CASCADE, related_name="+")
    recipient = models.ForeignKey(User, models.CASCADE, related_name="+")
    message = models.TextField(max_length=1000, blank=True)
    is_accepted = models.BooleanField(null=True, blank=True)
    sent_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("sender", "recipient", name="asked_one_time")]

    def get_other_person(self, user: User) -> User:
        return self.recipient if self.sender_id == user.pk else self.sender
