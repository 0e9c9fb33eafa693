from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from accounts.web import SignedIn
from folders import restoring, trash
from folders.views.operations import report_operation


def entries(request: SignedIn) -> HttpResponse:
    page = Paginator(trash.entries(request.user), 50).get_page(request.GET.get("page"))
    return render(request, "folders/trash.html", {"page": page})


@require_POST
def restore(request: SignedIn, deletion_id: int) -> HttpResponse:
    return report_operation(request, restoring.restore(request.user, deletion_id))


@require_POST
def purge(request: SignedIn, deletion_id: int) -> HttpResponse:
    return report_operation(request, trash.purge(request.user, deletion_id))
