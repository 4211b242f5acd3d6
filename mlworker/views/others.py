"""Routing by an LLM or an imported machine."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.labelling.machines.queries import shown_machines
from annotation.labelling.scores.queries import current_routings
from annotation.projects.access import project_button, project_page
from annotation.projects.models import Member, Role
from mlworker.actions.measuring import start_measuring
from mlworker.queries.machine_scores import newer_answers
from mlworker.views.machine import jobs_to_show


@project_page(Role.ADMIN)
def others(request: HttpRequest, member: Member) -> HttpResponse:
    project, rows = member.project, []
    routings = current_routings(project).values()
    for each in shown_machines(project):
        run = each.runs.filter(pruned_at=None).order_by("id").last()
        routes = [it.type.name for it in routings if it.run and it.run.machine_id == each.pk]
        rows.append((each, run, run and newer_answers(run), routes))
    return render(request, "mlworker/others.html", {"rows": rows, "jobs": jobs_to_show(project)})


@project_button(Role.ADMIN)
def measure(request: HttpRequest, member: Member, machine_id: int) -> HttpResponse:
    start_measuring(get_object_or_404(member.project.machines, pk=machine_id), member)
    return redirect("machine-others", member.project.slug)
