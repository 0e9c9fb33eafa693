import shutil

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from accounts.web import SignedIn
from core import processes
from core.web import back, parse_id
from portal.operations import prometheus, services, status


@never_cache
def overview(request: SignedIn) -> HttpResponse:
    page = Paginator(services.get_failing_jobs(request.user), 50).get_page(request.GET.get("page"))
    running, disk = list(processes.running()), shutil.disk_usage(settings.HOME)
    index_lag = status.index_lag()
    context = {
        "page": page,
        "failures": [(job, status.get_failure_reason(job)) for job in page],
        "queues": status.queues(),
        "outbox": status.outbox(),
        "index_lag": index_lag,
        "search_failure": index_lag is None and status.get_search_failure(),
        "disk": disk,
        "disk_taken": disk.total - disk.free,
        "running": running,
        "absent": status.absent_roles(running),
        "setups_differ": len({process.setup for process in running}) > 1 and status.SETUPS_DIFFER,
        "last_backup": status.get_last_backup_time(),
        "is_backing_up": status.is_backup_in_progress(),
        "backup_failure": status.get_backup_failure(),
    }
    return render(request, "operations/overview.html", context)


@require_POST
def retry(request: SignedIn) -> HttpResponse:
    chosen = parse_id(request.POST["job"]) if "job" in request.POST else None
    return back(
        request,
        gettext("Jobs that run again: %(retry)s.")
        % {"retry": f"{services.retry(request.user, chosen):,}"},
    )


@require_POST
def back_up(request: SignedIn) -> HttpResponse:
    if not services.start_manual_backup(request.user):
        return back(request, gettext("A backup is already in progress."))
    return back(request, gettext("The backup is queued. A worker writes it to its backup folder."))


@never_cache
@require_safe
@login_not_required
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        raise Http404
    sent = request.headers.get("Authorization", "")
    if not constant_time_compare(sent, f"Bearer {settings.METRICS_TOKEN}"):
        challenge = {"WWW-Authenticate": "Bearer"}
        return HttpResponse("Send the metrics token.\n", "text/plain", 401, headers=challenge)
    return HttpResponse(prometheus.exposition(), prometheus.CONTENT_TYPE)
