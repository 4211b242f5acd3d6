"""The three ways to finish a study, side by side."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.labelling.scores.queries import current_routings, latest_run
from annotation.projects.access import READERS, project_page
from annotation.projects.models import Member
from mlworker.queries.finishing import guarantee
from mlworker.queries.paces import whose_pace
from mlworker.queries.ways import USUAL_HALF_WIDTH, total_seconds, ways_to_finish
from mlworker.views.sampling import sample_context


@project_page(*READERS)
def finish(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    ways = ways_to_finish(project) if project.propositions.exists() else []
    samples = [each.sample for each in ways]
    context = sample_context(project, samples, samples) | {
        "ways": ways,
        "totals": total_seconds(ways),
        "pace": whose_pace([each.is_own_pace for each in ways]),
        "points": 100 * USUAL_HALF_WIDTH,
        "labels": sum(it.plan.more + it.plan.owed for it in ways),
        "guarantee": guarantee(project.recall_target),
        "run": latest_run(project),
        "is_applied": any(each.run_id for each in current_routings(project).values()),
        "is_unaided": any(each.is_unaided for each in ways),
        "lacks_scores": any(each.plan.more and not each.plan.has_scores for each in ways),
        "has_default": any(each.type.spec.default for each in samples),
        "audited": sum(each.outlook.finish == "audit" for each in ways),
    }
    return render(request, "mlworker/ways.html", context)
