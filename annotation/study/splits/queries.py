"""The `seen` state of stage 1, and whether the split can be taken back."""

from dataclasses import dataclass

from django.db.models import Q

from annotation.common.seen import State
from annotation.jobs.models import Job
from annotation.labelling.models import ONLY_SAMPLED
from annotation.labelling.queries.free_items import BLIND_QUEUES
from annotation.labelling.queries.heldout import ROUTED
from annotation.labelling.queries.item_counts import items_in
from annotation.projects.models import Project
from annotation.study.rounds.queries import answered_here, untouched_training


@dataclass(frozen=True)
class Ending:
    """The offer to end stage 1."""

    # The propositions that would move to heldout.
    movable: int
    state: State


def stage_one_state(project: Project) -> State:
    """Reads the project's split and overlap again."""
    project.refresh_from_db(fields=["split_at", "overlap"])
    state = {"the split": [project.split_at], "the annotators per item": project.overlap}
    if project.split_at is None:
        return {**state, "the number of propositions": project.propositions.count()}
    last = project.rounds.last()
    latest = f"{last}, opened at {last.opened_at:%H:%M:%S} UTC" if last else "none"
    left = untouched_training(project).count()
    return {**state, "the latest round": latest, "the propositions left for rounds": left}


def stage_one_ending(project: Project) -> Ending:
    return Ending(untouched_training(project).count(), stage_one_state(project))


def split_obstacle(project: Project) -> str:
    """Why the split cannot be taken back. Empty if it can."""
    if project.split_at is None:
        return "this corpus is not split"
    if answered_here(items_in(project, queues=BLIND_QUEUES)).exists():
        return "people have answered its items"
    since = Q(finished_at__gte=project.split_at) | Q(scored_at__gte=project.split_at)
    if project.runs.filter(since).exists():
        return "a model has been trained or has scored since"
    if items_in(project, queues=ROUTED).exclude(ONLY_SAMPLED).exists():
        return "heldout has been handed out"
    if job := project.jobs.filter(status__in=Job.ACTIVE, parent=None).first():
        return f"the job “{job.title}” is under way. Wait for it, or cancel it"
    return ""
