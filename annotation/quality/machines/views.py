"""The page that compares the machines with the people."""

import json
from itertools import groupby

from django import forms
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.labelling.machines import actions
from annotation.labelling.machines.queries import current_answers, public_record
from annotation.projects.access import READERS, project_button, project_page
from annotation.projects.models import Member, Role
from annotation.quality.machines.queries import checked_epsilon, compare_all
from annotation.quality.machines.stats import EPSILONS, FEWEST_ITEMS, STRICTEST
from annotation.quality.machines.tables import cautions_of, tables_of


class EpsilonForm(forms.Form):
    epsilon = forms.FloatField(required=False)


@project_page(*READERS)
def machines(request: HttpRequest, member: Member) -> HttpResponse:
    project, form = member.project, EpsilonForm(request.GET)
    asked = form.cleaned_data["epsilon"] if form.is_valid() else -1
    epsilon = checked_epsilon(STRICTEST if asked is None else asked)
    counts = {"answers": Count("id", filter=~Q(value="")), "blank": Count("id", filter=Q(value=""))}
    grouped = groupby(compare_all(project), lambda each: each.question)
    by_question = [list(rows) for _, rows in grouped]
    context = {
        "epsilon": epsilon,
        "epsilons": EPSILONS,
        "fewest_items": FEWEST_ITEMS,
        "sections": [
            (rows[0].question, list(tables_of(rows, epsilon)), cautions_of(rows, epsilon))
            for rows in by_question
        ],
        "machines": [
            {
                "machine": each,
                "record": {
                    name.replace("_", " "): _as_text(it) for name, it in public_record(each).items()
                },
                "state": actions.removal_state(each),
                **current_answers(each).aggregate(**counts),
            }
            for each in project.machines.select_related("created_by")
        ],
    }
    return render(request, "quality/machines.html", context)


def _as_text(value: object) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{name}: {_as_text(each)}" for name, each in value.items())
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@project_button(Role.ADMIN)
def hide(request: HttpRequest, member: Member, machine_id: int) -> HttpResponse:
    machine = get_object_or_404(member.project.machines, pk=machine_id)
    actions.set_hidden(machine, "show" not in request.POST)
    messages.success(request, f"“{machine}” is {'hidden' if machine.is_hidden else 'shown'}.")
    return redirect("machines", member.project.slug)


@project_button(Role.ADMIN)
def remove(request: HttpRequest, member: Member, machine_id: int) -> HttpResponse:
    machine = get_object_or_404(member.project.machines, pk=machine_id)
    actions.remove_machine(machine, seen=request.POST.get("seen", ""))
    messages.success(request, f"“{machine}” and its answers were removed.")
    return redirect("machines", member.project.slug)
