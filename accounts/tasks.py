from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from accounts import audit, emails  # noqa: F401  Registers the mail composers in workers.
from accounts.models import AdminAction, OneTimeLink
from core.scheduler import every


@every(24 * 3600)
def forget_expired_credentials() -> None:
    SessionStore.clear_expired()
    OneTimeLink.objects.filter(expires_at__lt=timezone.now()).delete()


@every(24 * 3600)
def shorten_admin_log() -> None:
    AdminAction.objects.filter(done_at__lt=timezone.now() - audit.KEPT_FOR).delete()
