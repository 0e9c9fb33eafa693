from datetime import timedelta
from typing import Self

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext

from accounts.models import User
from communities import mention_syntax
from core import clock
from core.templatetags.translating import word
from folders.models import MAX_TEXT, Contribution, Folder, Item, Membership


class InvitationQuerySet(models.QuerySet["Invitation"]):
    def filter_pending(self) -> Self:
        is_expired = clock.build_due_filter("expires_at", Invitation.LIFETIME)
        pending = self.filter(~is_expired, root__trash=None)
        return pending.select_related("root", "user", "invited_by").order_by("-pk")

    def filter_acceptable(self) -> Self:
        """Pending invitations for which `needs_confirmation` is false."""
        has_valid_sender = Q(invited_by=None) | Q(invited_by__is_active=True)
        return self.filter_pending().filter(has_valid_sender, is_on_hold=False)

    def filter_invitee(self, user: User) -> Self:
        return self.filter(Q(user=user) | Q(email=user.email) | Q(accepted_by=user))


class Invitation(models.Model):
    """For an account, or for whichever account has an address. It is deleted when used."""

    LIFETIME = timedelta(days=14)

    root = models.ForeignKey(Folder, models.CASCADE, related_name="invitations")
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    email = models.EmailField(blank=True, db_index=True)
    role = models.CharField(max_length=12, choices=Membership.Role)
    invited_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    expires_at = models.DateTimeField()
    digest = models.CharField(
        max_length=64, blank=True, db_index=True, help_text="Of the secret in its link."
    )
    is_on_hold = models.BooleanField(
        default=False, help_text="Its sender was removed or demoted by another manager."
    )
    accepted_by = models.ForeignKey(
        User,
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="The account that its link created, which joins once it is approved.",
    )

    objects = InvitationQuerySet.as_manager()

    @property
    def invitee(self) -> str:
        return self.email or str(self.user)

    @property
    def recipient(self) -> str:
        return self.user.email if self.user else self.email

    @property
    def needs_confirmation(self) -> bool:
        """Whether a manager must renew it before it can be accepted."""
        return self.is_on_hold or bool(self.invited_by and not self.invited_by.is_active)


class Block(models.Model):
    root = models.ForeignKey(Folder, models.CASCADE, related_name="blocks")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint("root", "user", name="blocked_once")]


class Note(Contribution):
    """A forum note. The first of a thread has the title, and the others point to it."""

    folder = models.ForeignKey(Folder, models.CASCADE, related_name="notes")
    thread = models.ForeignKey("self", models.CASCADE, null=True, related_name="thread_notes")
    reply_to = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    title = models.CharField(max_length=200, blank=True)
    text = models.TextField(max_length=MAX_TEXT)
    search_text = models.TextField(blank=True)
    is_pinned = models.BooleanField(default=False)
    is_locked = models.BooleanField(default=False)

    warnings: list[str]  # About its mentions; set when it has just been posted or edited.

    def get_absolute_url(self) -> str:
        return f"{reverse('thread', args=[self.thread_id])}#note-{self.pk}"

    @property
    def is_first(self) -> bool:
        return self.thread_id == self.pk

    @property
    def marked_up(self) -> str:
        """The text with its mentions in bold."""
        names = {mention.spelling[1:] for mention in self.mentions.all()}
        return mention_syntax.replace(self.text, names, lambda spelling, _: f"**{spelling}**")


class Mention(models.Model):
    note = models.ForeignKey(Note, models.CASCADE, related_name="mentions")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    spelling = models.CharField(max_length=200)


class ThreadVisit(models.Model):
    thread = models.ForeignKey(Note, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    last_note = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint("thread", "user", name="one_visit")]


class Review(models.Model):
    """A manager's request to a member, and the report that answers it.

    It has no unique constraint: a conflict on merging two items would identify a reviewer.
    """

    item = models.ForeignKey(Item, models.CASCADE, related_name="reviews")
    root = models.ForeignKey(
        Folder,
        models.SET_NULL,  # The item may have moved to a group that outlives this one.
        null=True,
        related_name="+",
        help_text="Until its release it shows only here.",
    )
    reviewer = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    instructions = models.TextField(max_length=2000, blank=True)
    asked_at = models.DateTimeField(default=timezone.now)
    text = models.TextField(max_length=MAX_TEXT, blank=True)
    version = models.PositiveIntegerField(default=1)
    is_released = models.BooleanField(default=False)
    is_anonymous = models.BooleanField(default=False)

    def get_absolute_url(self) -> str:
        return f"{reverse('item', args=[self.item_id])}#reviews"

    @property
    def state(self) -> str:
        return "released" if self.is_released else "submitted" if self.text else "requested"


class Notification(models.Model):
    """Tells a user of someone else's decision that concerns them."""

    class Kind(models.TextChoices):
        ROLE_CHANGED = "role-changed"
        REMOVED = "removed"
        INVITATION_DECLINED = "invitation-declined"
        REVIEW_DECLINED = "review-declined"
        REVIEW_WITHDRAWN = "review-withdrawn"

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=20, choices=Kind)
    root = models.ForeignKey(Folder, models.CASCADE, related_name="+")
    root_name = models.CharField(
        max_length=200, help_text="At the time: a removed member must not see a later name."
    )
    actor = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    item = models.ForeignKey(Item, models.CASCADE, null=True, related_name="+")
    detail = models.CharField(
        max_length=254, blank=True, help_text="The new role, or the invited address."
    )
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def text(self) -> str:
        templates: dict[str, str] = {
            self.Kind.ROLE_CHANGED: gettext("You are now a %(role)s of “%(group)s”."),
            self.Kind.REMOVED: gettext("A manager removed you from “%(group)s”."),
            self.Kind.INVITATION_DECLINED: gettext(
                "%(person)s declined your invitation to “%(group)s”."
            ),
            self.Kind.REVIEW_DECLINED: gettext("%(person)s will not review “%(item)s”."),
            self.Kind.REVIEW_WITHDRAWN: gettext("Your review of “%(item)s” is no longer needed."),
        }
        values = {
            "role": word(self.detail),
            "group": self.root_name,
            "person": self.detail or self.actor or gettext("A former member"),
            "item": self.item,
        }
        return " ".join((templates[self.kind] % values).split())

    @property
    def url(self) -> str:
        if self.item_id:
            return f"{reverse('item', args=[self.item_id])}#reviews"
        if self.kind == self.Kind.REMOVED:
            return reverse("communities")
        return reverse("members", args=[self.root_id])
