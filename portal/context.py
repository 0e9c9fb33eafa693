from typing import Any

from django.conf import settings
from django.http import HttpRequest

from accounts import services
from catalog.models import Archive
from core import mail
from portal.sample import library


def site(request: HttpRequest) -> dict[str, Any]:
    """Functions, which a template calls only if it uses them."""
    return {
        "can_send_mail": mail.can_send,
        "needs_approval": services.needs_approval,
        "max_upload_bytes": settings.MAX_UPLOAD_BYTES,
        "has_records": lambda: Archive.objects.filter(
            is_private=False, record_count__gt=0
        ).exists(),
        "has_sample": library.is_loaded,
    }
