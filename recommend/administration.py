"""What admins see and set of the recommender."""

from typing import Any

from django.conf import settings
from django.db.models import Count, Sum
from django.utils.translation import gettext

from accounts.models import User
from accounts.services import require_admin
from catalog.selectors import archives
from core import counters
from core.errors import Refused
from recommend.engine.choices import RECORD_METHODS, USER_METHODS
from recommend.models import FILED, Dismissal, Embedding, Setup
from recommend.tasks import tune


def overview(actor: User) -> dict[str, Any]:
    require_admin(actor)
    setup = Setup.current()
    return {
        "record_method": setup.record_method,
        "user_method": setup.user_method,
        "model": settings.EMBEDDING_MODEL,
        "model_error": setup.model_error,
        "embedded": Embedding.objects.count(),
        "records": archives().aggregate(total=Sum("record_count"))["total"] or 0,
        "is_fitted": bool(setup.fusion),
        "is_measuring": tune.is_pending(),
        "evaluation": setup.evaluation,
        "evaluated_at": setup.evaluated_at,
        "filed": counters.read(FILED),
        "dismissed": dict(Dismissal.objects.values_list("kind").annotate(Count("pk")).order_by()),
    }


def change(actor: User, *, measure: bool = False, **methods: str) -> None:
    require_admin(actor)
    for name, method in methods.items():
        if method not in (known := USER_METHODS if name == "user_method" else RECORD_METHODS):
            raise Refused(gettext("Choose one of %(known)s.") % {"known": ", ".join(known)})
    Setup.change(**methods)
    if measure:
        tune.enqueue()
