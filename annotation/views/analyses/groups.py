"""The page on which groups are built."""

from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from annotation.access import READERS, project_view
from annotation.actions.groups import MAX_NAME, add_to_group, leave_out, remove_from_group
from annotation.models import Member
from annotation.queries.analyses.columns import SPEAKER, column_names, column_of
from annotation.views.returning import back

MOST_OFFERED = 300


@require_safe
@project_view(*READERS)
def builder(request: HttpRequest, member: Member) -> HttpResponse:
    project, name, words = member.project, request.GET.get("by", SPEAKER), request.GET.get("find")
    column, groups = column_of(project, name), list(project.groups.all())
    found = column.matching(words or "")
    homes = {value: group for group in groups[::-1] for value in group.members.get(name, ())}
    context = {
        "by": name,
        "find": words or "",
        "columns": column_names(project),
        "offered": [(each, column.sizes[each], homes.get(each)) for each in found[:MOST_OFFERED]],
        "not_offered": max(0, len(found) - MOST_OFFERED),
        "groups": [(group, list(group.members.items())) for group in groups],
        "max_name": MAX_NAME,
    }
    return render(request, "analyses/builder.html", context)


@require_POST
@project_view(*READERS)
def add(request: HttpRequest, member: Member) -> HttpResponse:
    form, column = request.POST, request.POST.get("by", "")
    group = add_to_group(member.project, form.get("name", ""), column, form.getlist("value"))
    if "left_out" in form:
        leave_out(group, True)
    messages.success(request, f"“{group.name}” is saved.")
    page = reverse("analyses-builder", args=[member.project.slug])
    return redirect(f"{page}?{urlencode({'by': column})}")


@require_POST
@project_view(*READERS)
def change(request: HttpRequest, member: Member, group_id: int) -> HttpResponse:
    group, form = get_object_or_404(member.project.groups, pk=group_id), request.POST
    if "delete" in form:
        group.delete()
    elif "remove" in form:
        remove_from_group(group, form.get("by", ""), form.get("remove", ""))
    else:
        leave_out(group, form.get("left_out") == "yes")
    return back(request, "analyses-builder", member.project.slug)
