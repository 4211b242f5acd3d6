"""The quality page, and its tables as files."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.analyses.views.figures import csv_file
from annotation.projects.access import READERS, project_page
from annotation.projects.models import Member
from annotation.quality.actions import counts_for_page
from annotation.quality.queries.agreement import agreement_by_type
from annotation.quality.queries.counts import current_counts
from annotation.quality.queries.tables import quality_sections, quality_tables
from annotation.questions.queries import active_types


@project_page(*READERS)
def quality(request: HttpRequest, member: Member) -> HttpResponse:
    counted = counts_for_page(member.project)
    types = active_types(member.project)
    headline = agreement_by_type(counted.running, types)
    context = {
        "counted": counted,
        "has_audit": any(each.spec.default for each in types),
        "headline": [(each, headline[each.key]) for each in types],
        "sections": quality_sections(member.project, counted.running, types, headline),
    }
    return render(request, "quality/quality.html", context)


@project_page(*READERS)
def download(request: HttpRequest, member: Member, key: str) -> HttpResponse:
    project = member.project
    table = quality_tables(project, current_counts(project), all_pairs=key == "pairs").get(key)
    if table is None:
        raise Http404("No such table.")
    return csv_file(f"{project.slug}-{key}", table.flat_header(), table.flat_rows())
