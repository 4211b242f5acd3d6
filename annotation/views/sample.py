"""Loading the sample project, and the tour that it opens with."""

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from annotation.access import may_create_projects, project_view, signed_in_user
from annotation.actions.sample import JOB_KIND, start_sample
from annotation.models import Job, Member, Role
from annotation.queries.disputes import DisputeFilter, disputes
from annotation.queries.queues import queue_counts


@require_POST
def load(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    if not may_create_projects(user):
        raise PermissionDenied("Only an admin can create a project.")
    return redirect("sample-tour", start_sample(user).project.slug)


@require_safe
@project_view(Role.ADMIN)
def tour(request: HttpRequest, member: Member) -> HttpResponse:
    job = get_object_or_404(member.project.jobs, kind=JOB_KIND)
    context: dict[str, object] = {"job": job}
    if job.status == Job.Status.DONE:
        context["left"] = {each.queue.value: each.left for each in queue_counts(member)}
        context["disputes"] = disputes(member, DisputeFilter()).count()
    return render(request, "sample/tour.html", context)
