"""Reading a question's way of voting, and asking for its model to be fitted again."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from annotation.common.sql import fetch
from annotation.jobs.control import start_job_later
from annotation.jobs.models import Job
from annotation.labelling.votes.models import VoteFit
from annotation.labelling.votes.rule import DAWID_SKENE, Voting, Workers
from annotation.labelling.votes.stats import Model
from annotation.projects.models import Project
from annotation.questions.models import PropositionType

JOB_KIND = "count-votes"


def voting_of(question: PropositionType) -> Voting | None:
    """None under unanimity. It costs no query."""
    if not question.vote_method:
        return None
    load = partial(stored_workers, question.pk)
    return Voting(question.vote_method, question.min_confidence, question.most_answers, load)


def text_of(item_id: int) -> str:
    sql = """SELECT p.text FROM annotation_item i
        JOIN annotation_proposition p ON p.id = i.proposition_id WHERE i.id = %s"""
    return str(fetch(sql, [item_id])[0][0])


def refit_soon(project: Project, questions: Iterable[PropositionType]) -> None:
    """After their answers have changed. One job waits for a moment, and takes all that came."""
    if all(each.vote_method != DAWID_SKENE for each in questions):
        return
    if not project.jobs.filter(kind=JOB_KIND, status=Job.Status.QUEUED).exists():
        start_job_later(project, JOB_KIND)


def stored_workers(type_id: int) -> Workers | None:
    fit = VoteFit.objects.filter(type=type_id).first()
    if fit is None:
        return None
    options = len(fit.options)
    confusion = np.frombuffer(fit.confusion).reshape(options, -1, options)
    places = {member: place for place, member in enumerate(fit.members)}
    return Workers(Model(np.frombuffer(fit.priors), confusion), fit.options, places)
