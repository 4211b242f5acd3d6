"""Planning and drawing the sample for estimates."""

from dataclasses import dataclass
from math import isnan
from typing import Any

from rest_framework import serializers

from annotation.analyses.api import GroupingSerializer
from annotation.analyses.queries.groupings import grouping_of
from annotation.analyses.queries.samples import samples_of
from annotation.common.api.fields import Seen, SeenSerializer, Whole
from annotation.common.errors import Refusal
from annotation.jobs.api import JobSerializer
from annotation.jobs.models import Job
from annotation.projects.access import READERS
from annotation.projects.models import Member
from annotation.projects.routes import ADMINS
from annotation.study.splits.actions import MAX_SEED
from mlworker.actions import sampling
from mlworker.api import routes
from mlworker.queries.paces import current_paces
from mlworker.queries.sample_plans import MOST_DRAWN, QuestionPlan, plan_sample


class GoalSerializer(GroupingSerializer):
    half_width = serializers.FloatField(
        min_value=0.001,
        max_value=0.5,
        required=False,
        help_text="Of a 95% interval: 0.03 is ±3 points.",
    )
    hours = serializers.FloatField(
        min_value=0.01, max_value=100_000, required=False, help_text="Or the time to spend."
    )
    differences = serializers.BooleanField(default=False, help_text="Plan for those of the groups.")


@dataclass
class SamplePlan:
    questions: list[QuestionPlan]


class DrawSerializer(GroupingSerializer):
    size = Whole(1, MOST_DRAWN, help_text="About how many items for each question.")
    seed = Whole(0, MAX_SEED, default=0)
    seen = Seen()


@routes.get("sample/plan/", READERS, query=GoalSerializer, reply=SamplePlan)
def get_sample_plan(member: Member, query: dict[str, Any]) -> SamplePlan:
    """See how many `more` items a precision takes, or what some hours buy."""
    project = member.project
    goal = {name: query[name] for name in ("half_width", "hours") if name in query}
    if len(goal) != 1 or isnan(*goal.values()):
        raise Refusal("Give a number for either half_width or hours.")
    if not project.propositions.exists():
        raise Refusal("There is nothing to sample yet. Import a corpus first.")
    grouping = grouping_of(project, query["by"], query["value"], query["group"], query["period"])
    samples, paces = samples_of(project, query["question"]), current_paces(project)
    return SamplePlan(
        plan_sample(samples, paces, grouping, differences=query["differences"], **goal)
    )


@routes.post("sample/draws/", ADMINS, body=DrawSerializer, reply=JobSerializer, status=202)
def draw_sample(member: Member, body: dict[str, Any]) -> Job:
    """Draw more items for the estimates, and queue them.

    `by`, `value`, `group` and `period` name groups, of which the small ones get a higher chance.
    """
    return sampling.start_draw(
        member.project,
        body["size"],
        body["question"],
        member,
        seed=body["seed"],
        column=body["by"],
        values=body["value"],
        groups=body["group"],
        period=body["period"],
        seen=body.get("seen", ""),
    )


@routes.post("sample/take-back/", ADMINS, body=SeenSerializer)
def take_back_draw(member: Member, body: dict[str, Any]) -> None:
    """Take back the latest draw, until one of its items has an answer."""
    sampling.take_back_draw(member.project, **body)


@routes.post("sample/scores/", ADMINS, reply=JobSerializer, status=202)
def score_corpus(member: Member) -> Job:
    """Score the corpus for the machine's own shares. With no run, this trains the starter."""
    return sampling.start_scoring_corpus(member.project, by=member)
