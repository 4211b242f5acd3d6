"""Loading the sample project, and the tour that it opens with."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from annotation.accounts.access import signed_in_user
from annotation.jobs.models import Job
from annotation.labelling.adjudication.queries import DisputeFilter, disputes
from annotation.labelling.queries.queues import queue_counts
from annotation.projects.access import check_may_create, project_view
from annotation.projects.models import Member, Role
from annotation.sample.actions import JOB_KIND, start_sample


@require_POST
def load(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    check_may_create(user)
    return redirect("sample-tour", start_sample(user).project.slug)


@require_safe
@project_view(Role.ADMIN)
def tour(request: HttpRequest, member: Member) -> HttpResponse:
    job = get_object_or_404(member.project.jobs, kind=JOB_KIND)
    context: dict[str, object] = {"job": job}
    if job.status == Job.Status.DONE:
        context["left"] = {each.queue.value: each.left for each in queue_counts(member)}
        context["audited"] = member.project.types.filter(is_audited=True).first()
        context["disputes"] = disputes(member, DisputeFilter()).count()
    return render(request, "sample/tour.html", context)
