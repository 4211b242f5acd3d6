"""The team's progress, and moving work between people."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.common.errors import Refusal
from annotation.common.pages.returning import back
from annotation.labelling.actions import setting_aside
from annotation.labelling.queries.heldout import ROUTED
from annotation.projects.access import project_button, project_page
from annotation.projects.models import Member, Role
from annotation.projects.queries import annotators, heldout_team
from annotation.quality.actions import counts_for_page
from annotation.study.team import actions
from annotation.study.team.queries import PACE_DAYS, team_progress, team_state


@project_page(Role.ADMIN)
def team(request: HttpRequest, member: Member) -> HttpResponse:
    counted = counts_for_page(member.project)
    progress = team_progress(member.project, counted.running)
    context = {
        "counted": counted,
        "team": progress,
        "annotators": annotators(member.project),
        "heldout_team": heldout_team(member.project),
        "state": team_state(member.project),
        "can_share": any(q.progress.left for q in progress.queues if q.queue in ROUTED),
        "pace_days": PACE_DAYS,
    }
    return render(request, "study/team/team.html", context)


@project_button(Role.ADMIN)
def pause(request: HttpRequest, member: Member, member_id: int, is_paused: bool) -> HttpResponse:
    person = get_object_or_404(member.project.members, pk=member_id)
    actions.set_paused(person, is_paused)
    messages.success(request, f"{person.name} {'is paused' if is_paused else 'can work again'}.")
    return back(request, "team", member.project.slug)


@project_button(Role.ADMIN)
def set_aside(request: HttpRequest, member: Member, member_id: int) -> HttpResponse:
    person = get_object_or_404(member.project.members, pk=member_id)
    asked = setting_aside.set_aside(person)
    messages.success(
        request, f"The answers of {person.name} are set aside. Items asked again: {asked:,}."
    )
    return redirect("quality", member.project.slug)


@project_button(Role.ADMIN)
def put_back(request: HttpRequest, member: Member, member_id: int) -> HttpResponse:
    person = get_object_or_404(member.project.members, pk=member_id)
    setting_aside.put_answers_back(person)
    messages.success(request, f"The answers of {person.name} count again.")
    return redirect("quality", member.project.slug)


@project_button(Role.ADMIN)
def hand_on(request: HttpRequest, member: Member, member_id: int) -> HttpResponse:
    person = get_object_or_404(member.project.members, pk=member_id)
    chosen = request.POST.get("to", "")
    to = [each for each in member.project.members.all() if str(each.pk) == chosen]
    if chosen and not to:
        raise Refusal("There is no such person in this project.")
    moved = actions.hand_on(person, to, seen=request.POST.get("seen", ""))
    messages.success(request, f"Items handed on: {moved:,}.")
    if person in annotators(member.project):
        messages.warning(request, f"Pause {person.name} too, or they get a share of any new work.")
    return redirect("team", member.project.slug)


@project_button(Role.ADMIN)
def share(request: HttpRequest, member: Member) -> HttpResponse:
    moved = actions.share_evenly(member.project, seen=request.POST.get("seen", ""))
    messages.success(request, f"Items shared out: {moved:,}.")
    return redirect("team", member.project.slug)
