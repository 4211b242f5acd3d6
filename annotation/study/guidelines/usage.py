"""What rests on a question, or on one of its options, and would be made wrong without it."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.utils import timezone

from annotation.jobs.models import Job
from annotation.labelling.adjudication.models import DisputeLease
from annotation.labelling.machines.models import MachineAnswer
from annotation.labelling.models import Adjudication, Assignment, Judgment
from annotation.labelling.review.models import ReviewPage
from annotation.labelling.scores.models import Prediction
from annotation.projects.models import Member, Project
from annotation.questions.models import PropositionType

SETTLE_AGAIN = "settle-again"
# These read the question anew, and store none of its keys in an answer or a prediction.
HARMLESS_JOBS = ("counts", "count-votes", SETTLE_AGAIN)
# By the list of a spec, the field of an answer that holds its keys.
ANSWER_FIELDS = {"options": "value", "span_labels": "spans", "choices": "choice"}


def has_answers(question: PropositionType) -> bool:
    """A decision always follows a judgment."""
    return Judgment.stored.filter(item__type=question).exists()


def use_of(question: PropositionType) -> str:
    """The end of a sentence on what rests on the question. Empty if nothing does."""
    if has_answers(question):
        return "it has answers"
    if any(any(draft.values()) for draft in _drafts(question)):
        return "someone has begun an answer to it"
    if answer := question.machine_answers.first():
        return f"the machine “{answer.machine}” has answered it"
    predictions = Prediction.objects.filter(item__type=question)
    if question.results.filter(is_learnt=True).exists() or predictions.exists():
        return "the machine has been trained on it"
    return "its heldout items have been handed out" if question.routings.exists() else ""


def use_of_key(question: PropositionType, part: str, key: str) -> str:
    """The same for an option, a span label or an option of the choice. Undone answers count too."""
    field = ANSWER_FIELDS[part]
    if any(_with(model, question, field, key).exists() for model in (Judgment, Adjudication)):
        return "it is part of an answer"
    for draft in _drafts(question):
        labels = [span["label"] for span in draft.get("spans") or ()]
        if key in labels if field == "spans" else key == draft.get(field):
            return "it is part of an answer that someone has begun"
    if answer := _with(MachineAnswer, question, field, key).first():
        return f"it is part of an answer by the machine “{answer.machine}”"
    predicted = {"value": "option", "spans": "spans"}.get(field)
    if predicted and _with(Prediction, question, predicted, key).exists():
        return "the machine has predicted it"
    for result in question.results.filter(is_learnt=True, run__pruned_at=None):
        borrowed = (result.own_keys or {}).values()
        if predicted and (result.options.get(key, {}).get("is_learnt") or key in borrowed):
            return f"run {result.run_id} of the machine has learnt it"
    return ""


def work_under_way(question: PropositionType, by: Member | None) -> str:
    """A sentence on what may yet store an answer to the question as it is. Empty if nothing may."""
    live = Q(item__type=question, lease_until__gt=timezone.now()) & ~Q(member=by)
    leases = Assignment.objects.filter(project=question.project, status=Assignment.Status.HELD)
    # Retiring ends the annotators' leases, and only hides the adjudicators'.
    disputes = DisputeLease.objects.filter(item__type__is_retired=False)
    if lease := leases.filter(live).first() or disputes.filter(live).first():
        return (
            f"{lease.member.name} has {question.name} open, and may be answering it. Try again "
            f"{question.project.lease_minutes} minutes after they stop, or retire it meanwhile."
        )
    return job_under_way(question.project)


def job_under_way(project: Project) -> str:
    jobs = project.jobs.filter(status__in=Job.ACTIVE, parent=None)
    job = jobs.exclude(kind__in=HARMLESS_JOBS).first()
    return f"“{job.title}” is under way. Try again once it has ended." if job else ""


def _with(model: Any, question: PropositionType, field: str, key: str) -> QuerySet[Any]:
    rows = model._base_manager.filter(
        Q(("type" if model is MachineAnswer else "item__type", question))
    )
    if field != "spans":
        return rows.filter(Q((field, key)))
    # SQLite cannot search inside JSON. A span's only string value is its label.
    return rows.alias(text=Cast("spans", TextField())).filter(text__contains=f'"{key}"')


def _drafts(question: PropositionType) -> Iterator[dict[str, Any]]:
    for model in (Assignment, DisputeLease):
        begun = model._base_manager.filter(item__type=question, draft__isnull=False)
        yield from filter(None, begun.values_list("draft", flat=True))
    pages = ReviewPage.objects.filter(member__project=question.project)
    for rows in pages.exclude(status=ReviewPage.Status.CONFIRMED).values_list("rows", flat=True):
        yield from filter(None, (row.get("drafts", {}).get(question.key) for row in rows))
