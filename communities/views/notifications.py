from django.http import HttpResponse
from django.views.decorators.http import require_POST

from accounts.web import SignedIn
from communities import notifications
from core.web import back, parse_id


@require_POST
def dismiss_notifications(request: SignedIn) -> HttpResponse:
    notifications.dismiss_notifications(request.user, parse_id(request.POST.get("latest")))
    return back(request)
