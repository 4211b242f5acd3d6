"""Choosing how disputes are settled, and keeping the labels true to the workers' model."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction

from annotation.common.batches import batches
from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.jobs.attempt import Attempt
from annotation.jobs.control import start_job
from annotation.jobs.models import Job
from annotation.labelling.actions.items import moves, outdate_counts, settle
from annotation.labelling.models import Item
from annotation.labelling.queries.outcomes import outcome_batches
from annotation.labelling.votes.fits import JOB_KIND
from annotation.labelling.votes.models import VoteFit
from annotation.labelling.votes.queries import at_stake, fit_workers, voting_state
from annotation.labelling.votes.rule import DAWID_SKENE, MAJORITY
from annotation.projects.models import Member, Project
from annotation.questions.models import MOST_ANSWERS, PropositionType, VoteMethod
from annotation.questions.queries import types_named

USUAL_CONFIDENCE = {"": 0.0, MAJORITY: 0.7, DAWID_SKENE: 0.99}
MOST_WITHOUT_A_JOB = 5000


@transaction.atomic
def change_voting(
    project: Project,
    method: str,
    min_confidence: float | None = None,
    most_answers: int | None = None,
    *,
    types: Sequence[str] = (),
    seen: str = "",
    by: Member | None = None,
) -> Job | None:
    """For these questions, or all. A blank method is unanimity, which takes voted labels away.

    `most_answers` stays as it is unless given. With many disputes, a job settles them.
    """
    project.lock()
    project.refresh_from_db()
    check_seen(seen, voting_state(project))
    confidence = USUAL_CONFIDENCE.get(method, 0) if min_confidence is None else min_confidence
    check_voting(project, method, confidence, most_answers or 0)
    questions = types_named(project, types)
    for each in questions:
        each.vote_method, each.min_confidence = method, confidence if method else 0
        if most_answers is not None or not method:
            each.most_answers = most_answers or 0
        if each.most_answers and not each.has_asked_more:
            each.has_asked_more = True
            outdate_counts(project, same_answers=True)
        each.save(update_fields=["vote_method", "min_confidence", "most_answers", "has_asked_more"])
    if sum(at_stake(each).count() for each in questions) <= MOST_WITHOUT_A_JOB:
        for each in questions:
            _follow(each)
        return None
    job = start_job(project, JOB_KIND, {"types": [each.pk for each in questions]}, by)
    # Stopped halfway, it would leave the queues at odds with the exports.
    job.can_cancel = False
    job.save(update_fields=["can_cancel"])
    return job


def check_voting(project: Project, method: str, confidence: float, most_answers: int) -> None:
    if method not in VoteMethod.values:
        raise Refusal(f"There is no method “{method}”.")
    if not 0 <= confidence <= 1:
        raise Refusal("The confidence goes from 0 to 1.")
    if not most_answers:
        return
    if not method:
        raise Refusal("Further answers cannot make an item unanimous. Choose a way of voting.")
    if project.overlap < 2:
        raise Refusal("One answer shows no doubt. Set two or more annotators per blind item first.")
    if not project.overlap < most_answers <= MOST_ANSWERS:
        raise Refusal(
            f"Each item gets {project.overlap} answers anyway, so the most goes from "
            f"{project.overlap + 1} to {MOST_ANSWERS}."
        )


def count_votes(project: Project) -> None:
    """At once, after a file's answers have come or gone. The caller holds the project's lock."""
    for question in project.types.exclude(vote_method=""):
        _follow(question)
    project.jobs.filter(kind=JOB_KIND, status=Job.Status.QUEUED, can_cancel=True).delete()


def count_in_background(attempt: Attempt) -> None:
    """Repeatable. The lock is held only to store the model and the items that it moves."""
    project, changed = attempt.project, attempt.arguments.get("types", ())
    for question in project.types.all():
        if question.vote_method == DAWID_SKENE or question.pk in changed:
            attempt.report(0.5, f"Counting the votes on {question.name}")
            _follow(question)
    # A busy study runs one every half minute, and they would crowd out all other jobs.
    project.jobs.filter(kind=JOB_KIND, status=Job.Status.DONE, created_by=None).delete()


def _follow(question: PropositionType) -> None:
    if question.vote_method == DAWID_SKENE:
        _refit(question)
    moved = [
        item.pk
        for batch in outcome_batches(at_stake(question))
        for item, outcome in batch
        if moves(item, outcome)
    ]
    for ids in batches(moved):
        with transaction.atomic():
            question.project.lock()
            settle(Item.objects.filter(pk__in=ids))
            outdate_counts(question.project, same_answers=True)


def _refit(question: PropositionType) -> None:
    stored = VoteFit.objects.filter(type=question)

    def fitted_at() -> datetime | None:
        return stored.values_list("fitted_at", flat=True).first()

    # An answer that found this job waiting, and so started none, may not be committed yet.
    with transaction.atomic():
        question.project.lock()
        before = fitted_at()
    workers = fit_workers(question)
    with transaction.atomic():
        question.project.lock()
        if fitted_at() != before:  # an import has stored a newer one meanwhile
            return
        stored.delete()
        if workers:
            VoteFit.objects.create(
                type=question,
                options=workers.options,
                members=list(workers.places),
                priors=workers.model.priors.tobytes(),
                confusion=workers.model.confusion.tobytes(),
            )
