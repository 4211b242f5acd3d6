"""The kinds of machine job, and starting one only once."""

from typing import Any

from annotation.jobs.control import start_job
from annotation.jobs.models import Job
from annotation.projects.models import Member, Project

TRAIN, TRAIN_FOLD = "train", "train_fold"
SCORE, SCORE_CHUNK, ROUTE = "score", "score_chunk", "route"
MEASURE = "measure"
DRAW_SAMPLE, SCORE_CORPUS, SCORE_CORPUS_CHUNK = "draw-sample", "score-corpus", "score-corpus-chunk"


def start_once(project: Project, kind: str, arguments: dict[str, Any], by: Member | None) -> Job:
    """Returns the same job if it is already under way. The caller holds the project's lock."""
    active = project.jobs.filter(kind=kind, status__in=Job.ACTIVE)
    same = next((job for job in active if job.arguments == arguments), None)
    return same or start_job(project, kind, arguments, by)
