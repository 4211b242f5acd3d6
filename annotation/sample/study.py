"""The sample's study, in steps. Each is one transaction, and does nothing a second time."""

from django.db import transaction

from annotation.importing.actions.imports import add_records
from annotation.labelling.models import Dispute, Origin, Queue, State
from annotation.labelling.queries.heldout import ROUTED
from annotation.projects.models import Member, Project, Role
from annotation.sample.colleagues import (
    SimulatedAnnotator,
    decide,
    decide_disputes,
    simulated_member,
)
from annotation.sample.corpus import sample_records
from annotation.study.guidelines.actions.guidelines import add_example
from annotation.study.rounds.actions import open_eval, open_round
from annotation.study.settings.actions import change_settings
from annotation.study.splits.actions import SplitPlan, split_corpus
from annotation.study.team.actions import set_paused

# More training than usual, because a corpus this small has few positives to learn from.
PLAN = SplitPlan(training_share=0.55, eval_share=0.12, round_size=80)
SECOND_ROUND = 205
# What waits for the newcomer, besides the last round and a share of heldout.
EVAL_LEFT, EVAL_DISPUTES_LEFT, MACHINE_DISPUTES_LEFT = 10, 6, 12
# The colleagues overlook fewer positives once the guideline has been revised.
FIRST_SLIPS, LATER_SLIPS = 0.22, 0.09
# The sample for the estimates, and the question that is finished by audit.
DRAWN = 25
AUDITED, AUDIT_TARGET, AUDIT_TURNS = "future", 0.8, 10


def import_corpus(project: Project) -> None:
    if project.imports.exists():
        return
    # The newcomer is the only real person, and so must be able to decide their own disputes.
    # Checks and audits are frequent, so that a corpus this small has some.
    change_settings(project, allow_self_adjudication=True, check_share=0.05, audit_share=0.15)
    add_records(project, sample_records(), "The sample: model-written propositions")


@transaction.atomic
def first_round(project: Project) -> None:
    if project.rounds.count() >= 1:
        return
    split_corpus(project, PLAN)
    for annotator in _annotators(project, FIRST_SLIPS):
        annotator.annotate(Queue.TRAINING)
    adjudicator = _adjudicator(project)
    decide_disputes(adjudicator)
    decided = project.items.filter(origin=Origin.ADJUDICATED, label=True).order_by("rank")
    for item in {each.type_id: each for each in decided}.values():
        add_example(adjudicator, item.pk, True, "The simulated annotators disagreed on this one.")


@transaction.atomic
def second_round(project: Project) -> None:
    if project.rounds.count() >= 2:
        return
    open_round(project, SECOND_ROUND)
    for annotator in _annotators(project, LATER_SLIPS):
        annotator.annotate(Queue.TRAINING)
    decide_disputes(_adjudicator(project))


@transaction.atomic
def last_round_and_eval(project: Project) -> None:
    """The second answer in the last round, and on a few eval items, is left to the newcomer."""
    if project.rounds.count() >= 3:
        return
    open_round(project)
    open_eval(project)
    first, second = _annotators(project, LATER_SLIPS)
    first.annotate(Queue.TRAINING)
    first.annotate(Queue.EVAL)
    second.annotate(Queue.EVAL, leaving=EVAL_LEFT)
    decide_disputes(_adjudicator(project), EVAL_DISPUTES_LEFT)


def prepare_audit(project: Project) -> None:
    """With so few positives, showing the usual target would take reading every item."""
    change_settings(project, recall_target=AUDIT_TARGET)
    # The colleagues take the newcomer's share too, so that the audit comes to its end.
    project.items.filter(type__key=AUDITED).update(owner=None)


@transaction.atomic
def work_heldout(project: Project) -> None:
    """The colleagues finish their shares."""
    team, adjudicator = _annotators(project, LATER_SLIPS), _adjudicator(project)
    audited = project.items.filter(type__key=AUDITED, queue__in=ROUTED)
    # An audit draws more only when all that it has handed out is final.
    for _ in range(AUDIT_TURNS):
        for annotator in team:
            annotator.annotate(Queue.ANNOTATE)
            annotator.review()
        for item in audited.filter(state=State.DISPUTED).select_related("proposition", "type"):
            decide(adjudicator, item)
        if not audited.filter(state=State.OPEN).exists():
            break
    decide_disputes(adjudicator, MACHINE_DISPUTES_LEFT, Dispute.MACHINE)


@transaction.atomic
def answer_sample(project: Project) -> None:
    """Then the colleagues are paused, so that a new k assigns them no more."""
    for annotator in _annotators(project, LATER_SLIPS):
        annotator.annotate(Queue.ANNOTATE)
        set_paused(annotator.member, True)


def _annotators(project: Project, slips: float) -> list[SimulatedAnnotator]:
    names = ("Simulated annotator A", "Simulated annotator B")
    members = [simulated_member(project, name, Role.ANNOTATOR) for name in names]
    return [SimulatedAnnotator(member, slips) for member in members]


def _adjudicator(project: Project) -> Member:
    return simulated_member(project, "Simulated adjudicator", Role.ADJUDICATOR)
