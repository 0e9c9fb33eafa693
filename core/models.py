from django.db import models
from django.utils import timezone


class Counter(models.Model):
    """A named number: the head of a change sequence, or a follower's place in one."""

    name = models.CharField(max_length=100, primary_key=True)
    value = models.BigIntegerField(default=0)


class Job(models.Model):
    """Work that is still to be done. The row is deleted when it succeeds."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        FAILED = "failed"

    name = models.CharField(max_length=100)
    arguments = models.CharField(max_length=200, help_text="A JSON list of ids.")
    queue = models.CharField(max_length=20)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    asked_again = models.BooleanField(default=False, help_text="Enqueued since it was claimed.")
    run_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True)
    lease = models.UUIDField(null=True)
    lease_until = models.DateTimeField(null=True)
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint("name", "arguments", name="one_job_per_work")]
        indexes = [models.Index(fields=["state", "queue", "run_at"])]

    @property
    def cause(self) -> str:
        """The kind of error without its message, which may quote private text."""
        return self.error.partition(":")[0]


class Mail(models.Model):
    """A message in the outbox. Its content is erased once it has left."""

    class State(models.TextChoices):
        WAITING = "waiting"
        SENT = "sent"
        REJECTED = "rejected"
        EXPIRED = "expired"

    recipient = models.EmailField()
    kind = models.CharField(max_length=100)
    content = models.JSONField(default=dict, help_text="A letter, or what will write it.")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)
    error = models.CharField(max_length=300, blank=True)
    created_at = models.DateTimeField(default=timezone.now)


class Process(models.Model):
    """A running web server, worker or scheduler, as it last reported."""

    role = models.CharField(max_length=20)
    machine = models.CharField(max_length=255)
    number = models.BigIntegerField(help_text="Its process id.")
    seen_at = models.DateTimeField(help_text="By the database's clock.")
    own_time = models.DateTimeField(help_text="The same moment, by its own clock.")
    setup = models.CharField(max_length=64, help_text="A digest of what all must have in common.")

    class Meta:
        constraints = [models.UniqueConstraint("role", "machine", "number", name="reported_once")]
