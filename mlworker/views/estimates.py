"""The estimates' page, and its downloads."""

from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.analyses.queries.methods import methods_paragraph
from annotation.analyses.queries.report import Report
from annotation.analyses.queries.samples import MACHINE, NOTHING, samples_of
from annotation.analyses.stats.comparing import LEVEL
from annotation.analyses.views.figures import csv_file, text_file
from annotation.common.errors import Refusal
from annotation.projects.access import READERS, project_page
from annotation.projects.models import Member
from mlworker.views.sampling import sample_context
from mlworker.views.selection import Selection, selection_of


@project_page(*READERS)
def estimates(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    selection = selection_of(request, project)
    if not (selection.keys and project.propositions.exists()):
        return render(request, "mlworker/estimates/layout.html")
    report = Report(samples_of(project, selection.keys), selection.grouping, selection.noun)
    if wanted := request.GET.get("download"):
        return _download(wanted, report, selection)
    lacking = [each for each in report.samples if each.basis in (MACHINE, NOTHING)]
    context: dict[str, Any] = {"report": report, "level": LEVEL, "lacks_sample": bool(lacking)}
    context |= selection.context(request.GET.get("find", ""))
    context |= sample_context(project, report.samples, lacking)
    if report.categories:
        context |= {
            "chart": report.shares_chart(),
            "means_chart": report.means and report.means_chart(),
            "differences_chart": report.contrasts and report.differences_chart(),
            "methods": methods_paragraph(report),
        }
    return render(request, "mlworker/estimates/results.html", context)


def _download(wanted: str, report: Report, selection: Selection) -> HttpResponse:
    kind = "estimates" if report.has_intervals else "machine-shares-unchecked"
    name = f"{selection.project.slug}-{kind}"
    if wanted == "all.csv":
        report = replace(report, grouping=replace(selection, values=(), groups=()).grouping)
    charts = {
        "shares.svg": report.categories and report.shares_chart,
        "means.svg": wanted == "means.svg" and report.means and report.means_chart,
        "differences.svg": report.contrast_count and report.differences_chart,
    }
    tables = {
        "shares.csv": report.share_rows,
        "all.csv": report.share_rows,
        "means.csv": report.mean_rows,
        "differences.csv": report.difference_rows,
    }
    name += "" if wanted.startswith("shares") else f"-{wanted[:-4]}"
    if callable(draw := charts.get(wanted)):
        return text_file(f"{name}.svg", report.svg(draw()), "image/svg+xml")
    if wanted in tables:
        header, *rows = tables[wanted]()
        return csv_file(name, list(map(str, header)), rows)
    raise Refusal(f"These estimates have no “{wanted}” to download.")
