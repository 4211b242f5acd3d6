"""A project's home page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.jobs.models import Job
from annotation.projects.access import EVERYONE, READERS, project_page
from annotation.projects.models import Member, Role
from annotation.study.overview.next_steps import is_by_crowd, is_estimating, next_steps
from annotation.study.overview.queries import stages_of
from annotation.study.splits.queries import split_obstacle


@project_page(*EVERYONE)
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    if not member.has_role(*READERS):
        return redirect("queues" if member.has_role(Role.ANNOTATOR) else "adjudicate", project.slug)
    if project.is_league:
        return redirect("skill-overview", project.slug)
    return _study_overview(request, member)


@project_page(*READERS)
def stages(request: HttpRequest, member: Member) -> HttpResponse:
    """The annotation's steps, whatever the project is for."""
    return _study_overview(request, member)


def _study_overview(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    stages = stages_of(project)
    running = project.jobs.filter(status__in=Job.ACTIVE, parent=None).order_by("id")
    context = {
        "stages": stages,
        "steps": list(next_steps(project, stages)),
        "is_estimating": is_estimating(project, stages),
        "is_by_crowd": is_by_crowd(project, stages),
        "jobs": running,
        "can_take_back": member.is_admin and not split_obstacle(project),
    }
    return render(request, "study/overview/overview.html", context)
