"""The health probe, a project's list of jobs, and the site admin's Health page."""

import shutil
import sys
from importlib.metadata import version

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST, require_safe

from annotation.accounts.access import site_admin_view
from annotation.common.errors import is_disk_full
from annotation.jobs.control import broker_answers, cancel_job, retry_job
from annotation.jobs.failures import is_outage
from annotation.jobs.models import Job, Worker
from annotation.jobs.queries import lane_health, top_level_jobs
from annotation.projects.access import project_page
from annotation.projects.models import Member, Role

JOBS_PER_PAGE = 30
LOW_DISK_BYTES = 2**30


@login_not_required
@never_cache
@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    """200 when people can label, which needs the database but no worker or broker."""
    lanes = lane_health()
    workers = {each.lane: each.workers for each in lanes}
    queued = {each.lane: each.queued for each in lanes}
    status = "degraded" if any(each.stalled or each.is_unserved for each in lanes) else "ok"
    state: dict[str, object] = {"status": status, "workers": workers, "queued": queued}
    if stalled := {each.lane: each.stalled for each in lanes if each.stalled}:
        state["stalled"] = stalled
    return JsonResponse(state)


@project_page(Role.ADMIN)
def jobs(request: HttpRequest, member: Member) -> HttpResponse:
    every_job = top_level_jobs(member.project)
    ended = every_job.exclude(status__in=Job.ACTIVE)
    context = {
        "lanes": lane_health(),
        "active": every_job.filter(status__in=Job.ACTIVE),
        "page": Paginator(ended, JOBS_PER_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "jobs/jobs.html", context)


@require_GET
@site_admin_view
def health(request: HttpRequest) -> HttpResponse:
    running = Job.objects.filter(status=Job.Status.RUNNING).select_related("project")
    job_of = {job.worker: job for job in running}
    workers = Worker.objects.order_by("lane", "name")
    free_bytes = shutil.disk_usage(settings.ARGUMARK_HOME).free
    context = {
        "lanes": lane_health(),
        "workers": [(worker, job_of.get(worker.name)) for worker in workers],
        "active": top_level_jobs().filter(status__in=Job.ACTIVE),
        "failed": top_level_jobs().filter(status=Job.Status.FAILED)[:JOBS_PER_PAGE],
        "version": version("argumark"),
        "database": connection.display_name,
        "broker": "Redis" if settings.REDIS_URL else "Embedded",
        "broker_answers": broker_answers(),
        "home": settings.ARGUMARK_HOME,
        "free_bytes": free_bytes,
        "is_disk_low": free_bytes < LOW_DISK_BYTES,
    }
    return render(request, "jobs/health.html", context)


@require_POST
@site_admin_view
def retry(request: HttpRequest, job_id: int) -> HttpResponse:
    retry_job(get_object_or_404(top_level_jobs(), pk=job_id))
    return redirect("health")


@require_POST
@site_admin_view
def cancel(request: HttpRequest, job_id: int) -> HttpResponse:
    cancel_job(get_object_or_404(top_level_jobs(), pk=job_id))
    return redirect("health")


def server_error(request: HttpRequest) -> HttpResponse:
    """Answer 503 for an outage and 500 for any other error. Needs no database."""
    error = sys.exception()
    if error is not None and is_disk_full(error):
        reason = "The server's disk is full, so this was not saved. Tell the site admin."
    elif error is not None and is_outage(error):
        reason = "The database is not answering. Try again in a moment."
    else:
        return HttpResponse(render_to_string("500.html"), status=500)
    headers = {"Retry-After": "5"}
    if request.get_preferred_type(["application/json", "text/html"]) == "text/html":
        page = render_to_string("503.html", {"reason": reason})
        return HttpResponse(page, status=503, headers=headers)
    return JsonResponse({"error": reason}, status=503, headers=headers)
