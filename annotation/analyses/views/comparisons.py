"""The pages that compare speakers and groups. What is compared is all in the address."""

from collections import defaultdict
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from annotation.analyses.queries import comparisons
from annotation.analyses.queries.arrays import RowsById
from annotation.analyses.queries.columns import GROUP, SPEAKER, column_of
from annotation.analyses.queries.comparisons import (
    ComparedGroups,
    TypeComparison,
    compare,
    with_sample,
)
from annotation.analyses.queries.labels import FinalLabels
from annotation.analyses.stats.comparing import LEVEL, PairTest
from annotation.analyses.views import figures
from annotation.analyses.views.questions import (
    chosen_labels,
    noun_of,
    question_context,
    question_key,
)
from annotation.corpus.queries import column_names
from annotation.projects.access import READERS, project_view
from annotation.projects.models import Member, Project

PAGE_SIZE = 50
MOST_OFFERED = 40
MOST_TESTS_IN_A_TABLE = 60


@require_safe
@project_view(*READERS)
def speakers(request: HttpRequest, member: Member) -> HttpResponse:
    if rest := _without_what_is_gone(request, member.project, "analyses", SPEAKER):
        return rest
    project, labels = member.project, with_sample(chosen_labels(request, member.project))
    choice = comparisons.speaker_choice(project, labels, *_ticked(request))
    comparison = compare(project, labels, choice)
    analysis = comparison.of_speakers()
    link = _linker(project, choice, labels)
    chart = figures.z_chart(analysis.shares, labels.names, noun_of(labels), "Speaker", link)
    if file := _download(request, f"{project.slug}-speakers", analysis, chart, labels):
        return file
    context = _context(request, project, choice, comparison, analysis, link)
    context["tests"] = [(labels.names[each.type], each.test) for each in analysis.tests]
    return render(request, "analyses/speakers.html", {**context, "chart": chart})


@require_safe
@project_view(*READERS)
def groups(request: HttpRequest, member: Member) -> HttpResponse:
    column = request.GET.get("by") or GROUP
    if rest := _without_what_is_gone(request, member.project, "analyses-groups", column):
        return rest
    project, labels = member.project, with_sample(chosen_labels(request, member.project))
    choice = comparisons.group_choice(project, labels, request.GET.get("by"), *_ticked(request))
    comparison = compare(project, labels, choice)
    analysis = comparison.of_groups()
    link = _linker(project, choice, labels)
    chart = figures.groups_chart(analysis.shares, labels.names, noun_of(labels), link)
    if file := _download(request, f"{project.slug}-groups", analysis, chart, labels):
        return file
    context = _context(request, project, choice, comparison, analysis, link)
    pairs: dict[tuple[str, str], list[tuple[str, PairTest]]] = defaultdict(list)
    is_many = not labels.is_binary and len(analysis.tests) > MOST_TESTS_IN_A_TABLE
    context["only_clear"] = only_clear = is_many or context.get("is_long")
    for each in analysis.tests:
        cells = pairs[each.first, each.second]
        if not only_clear or each.is_clear:
            cells.append((labels.names[each.type], each))
    context |= {"pairs": list(pairs.items()), "columns": column_names(project)}
    return render(request, "analyses/groups.html", {**context, "chart": chart})


@require_safe
@project_view(*READERS)
def behind(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    choice = ComparedGroups(request.GET.get("by", SPEAKER), *_ticked(request))
    route = "analyses" if choice.column == SPEAKER and choice.values else "analyses-groups"
    if rest := _without_what_is_gone(request, project, route, choice.column):
        return rest
    labels = with_sample(chosen_labels(request, project))
    name, key = request.GET.get("row", ""), request.GET.get("type", "")
    comparison = compare(project, labels, choice)
    found: Any = RowsById(project.propositions.all(), comparison.behind(name, key))
    category = labels.categories[key]
    context = {
        "name": name,
        "type_name": ", ".join(dict.fromkeys([labels.types[category.row].name, category.name])),
        "labelled": labels.tally(comparison.rows[name])[key][1],
        "page": Paginator(found, PAGE_SIZE).get_page(request.GET.get("page")),
        "back": _address(project, route, choice, question_key(labels)),
    }
    return render(request, "analyses/propositions.html", context)


def _ticked(request: HttpRequest) -> tuple[list[str], list[str]]:
    return request.GET.getlist("value"), request.GET.getlist("group")


def _without_what_is_gone(
    request: HttpRequest, project: Project, route: str, column: str
) -> HttpResponse | None:
    """Redirect a bookmark that names a deleted group, or an import that was taken back."""
    left, gone = comparisons.still_there(project, ComparedGroups(column, *_ticked(request)))
    if not gone:
        return None
    names = ", ".join(f"“{name}”" for name in gone)
    messages.warning(request, f"The project no longer has {names}, so this compares what is left.")
    if left.values or left.groups:
        return redirect(_address(project, route, left, request.GET.get("question", "")))
    return redirect(route, project.slug)


def _address(project: Project, route: str, choice: ComparedGroups, question: str) -> str:
    query = {"by": choice.column, "value": choice.values, "group": choice.groups}
    query |= {"question": question} if question else {}
    return reverse(route, args=[project.slug], query=query)


def _linker(project: Project, choice: ComparedGroups, labels: FinalLabels) -> figures.Linker:
    start = _address(project, "analyses-propositions", choice, question_key(labels))
    return lambda name, key: f"{start}&{urlencode({'row': name, 'type': key})}"


def _download(
    request: HttpRequest, name: str, analysis: Any, chart: Any, labels: FinalLabels
) -> HttpResponse | None:
    match request.GET.get("download"):
        case "chart":
            return figures.svg_file(name, chart, labels.basis_lines)
        case "counts":
            return figures.shares_file(name, analysis.shares, labels.basis)
        case "means":
            return figures.means_file(f"{name}-means", analysis.means, labels.basis_by_type)
        case "tests":
            return figures.tests_file(f"{name}-tests", analysis.tests, labels.basis)
    return None


def _counts(shares: figures.Shares, names: figures.Names, link: figures.Linker) -> dict[str, Any]:
    if len(names) <= figures.MOST_ACROSS:
        rows = [
            (who, [(names[key], each, link(who, key)) for key, each in row.items()])
            for who, row in shares.items()
        ]
        return {"counts": rows, "across": names.values()}
    rows = [
        (name, [(who, row[key], link(who, key)) for who, row in shares.items()])
        for key, name in names.items()
    ]
    return {"counts": rows if shares else [], "across": list(shares), "is_long": True}


def _context(
    request: HttpRequest,
    project: Project,
    choice: ComparedGroups,
    comparison: TypeComparison,
    analysis: Any,
    link: figures.Linker,
) -> dict[str, Any]:
    labels = comparison.labels
    column = column_of(project, choice.column).among(labels.has_counted)
    counted = [each.counted for each in labels.basis_by_type.values()]
    words = request.GET.get("find", "")
    found = column.matching(words)
    offered = dict.fromkeys([*choice.values, *found[:MOST_OFFERED]])
    return {
        "choice": choice,
        "comparison": comparison,
        **question_context(labels),
        "basis_lines": labels.basis_lines,
        "counted": (min(counted, default=0), max(counted, default=0)),
        "estimated": {
            each.name for each in labels.categories.values() if each.row in labels.estimated
        },
        "has_counted_types": len(labels.estimated) < len(labels.rows),
        "covered_words": f" propositions are {'compared' if labels.estimated else 'counted'}.",
        "is_whole": all(each.is_whole for each in labels.basis_by_type.values()),
        "held_back": sum(each.held_back for each in labels.basis_by_type.values()),
        "is_partial": any(each.counted and each.beyond for each in labels.basis_by_type.values()),
        "is_counting": labels.has_counted.any(),
        "compared": sum(int(mask.sum()) for mask in comparison.rows.values()),
        **_counts(analysis.shares, labels.names, link),
        "means": [(name, each) for name, row in analysis.means.items() for each in row.values()],
        "is_rough": any(each.test and each.test.counts_too_small for each in analysis.tests),
        "level": LEVEL,
        "find": words,
        "offered": [(value, column.sizes.get(value, 0)) for value in offered],
        "not_offered": max(0, len(found) - MOST_OFFERED),
        "groups": project.groups.filter(is_left_out=False),
        "left_out_groups": project.groups.filter(is_left_out=True),
    }
