from django.utils import timezone

# Importing `mentions` and `reviews` registers their mail composers in workers.
from communities import invitation_links, mentions, notifications, reviews  # noqa: F401
from communities.models import Invitation, Notification
from core.scheduler import every


@every(24 * 3600)
def forget_expired_invitations() -> None:
    Invitation.objects.filter(expires_at__lt=timezone.now()).delete()


@every(24 * 3600)
def delete_expired_notifications() -> None:
    Notification.objects.filter(created_at__lt=timezone.now() - notifications.RETENTION).delete()


@every(5)
def admit_approved_invitees() -> None:
    invitation_links.admit_approved_invitees()
