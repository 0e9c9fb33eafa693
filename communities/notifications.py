"""Notifications of role changes and review decisions, shown on the overview and sent by mail."""

from datetime import timedelta

from django.db.models import F, Q, QuerySet

from accounts.models import User
from communities.models import Notification
from core import mail
from folders import policy
from folders.models import Folder, Item, Membership

RETENTION = timedelta(days=30)

Kind = Notification.Kind


def get_notifications(user: User) -> QuerySet[Notification]:
    """The user's notifications, without those about things that they can no longer see."""
    memberships = Membership.objects.filter(user=user, root__trash=None)
    is_member = Q(root__in=memberships.values("root"))
    is_manager = Q(root__in=memberships.filter(role=Membership.Role.MANAGER).values("root"))
    is_item_readable = Q(item__in=policy.items(user), item__folder__root=F("root"))
    is_visible = (
        (Q(kind=Kind.REMOVED) & ~is_member)
        | (Q(kind=Kind.ROLE_CHANGED) & is_member)
        | (Q(kind=Kind.INVITATION_DECLINED) & is_manager)
        | (Q(kind=Kind.REVIEW_DECLINED) & is_manager & is_item_readable)
        | (Q(kind=Kind.REVIEW_WITHDRAWN) & is_item_readable)
    )
    notifications = Notification.objects.filter(is_visible, user=user)
    return notifications.select_related("actor", "item__record").order_by("-pk")


def notify_user(
    user: User,
    kind: Kind,
    root: Folder,
    actor: User | None,
    *,
    item: Item | None = None,
    detail: str = "",
) -> None:
    """Replace the user's earlier notification of the same thing. An actor is never notified."""
    earlier = Notification.objects.filter(user=user, kind=kind, root=root, item=item)
    if kind in (Kind.INVITATION_DECLINED, Kind.REVIEW_DECLINED):
        earlier = earlier.filter(actor=actor, detail=detail)
    earlier.delete()
    if user == actor or not user.is_active:
        return
    notification = Notification.objects.create(
        user=user, kind=kind, root=root, root_name=root.name, actor=actor, item=item, detail=detail
    )
    compose_notification.post(user.email, notification.pk)


def notify_managers(kind: Kind, root: Folder, actor: User, item: Item) -> None:
    for manager in root.memberships.filter(role=Membership.Role.MANAGER).select_related("user"):
        notify_user(manager.user, kind, root, actor, item=item)


def dismiss_notifications(actor: User, latest_id: int) -> None:
    """Delete the actor's notifications up to `latest_id`, so that unseen newer ones stay."""
    Notification.objects.filter(user=actor, pk__lte=latest_id).delete()


@mail.composer("notification")
def compose_notification(notification_id: int) -> mail.Composed | None:
    stored = Notification.objects.filter(pk=notification_id, user__is_active=True).first()
    if not stored or not get_notifications(stored.user).filter(pk=notification_id).exists():
        return None
    return mail.Composed(stored.user.email, mail.compose("notification", notification=stored))
