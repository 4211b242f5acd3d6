"""Plays random studies, and checks after every step that the records and the states agree."""

from collections import Counter
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from annotation.actions.adjudications import Decision, adjudicate
from annotation.actions.assignments import claim, locked_hand
from annotation.actions.guidelines import publish_guideline, queue_again
from annotation.actions.items import ensure_items
from annotation.actions.judgments import Answer, record_judgment
from annotation.actions.ledger import update_ledger
from annotation.actions.project_settings import change_settings
from annotation.actions.rounds import open_eval
from annotation.actions.team import hand_on, set_paused, share_evenly
from annotation.actions.types import retire_type
from annotation.models import (
    Assignment,
    Judgment,
    Project,
    Queue,
    Role,
    SavedLedger,
    Split,
    State,
)
from annotation.queries.ledger import current_ledger
from annotation.queries.outcomes import outcomes_of
from mlworker.queries.choices import Choice
from tests.machine import study
from tests.study import join

PEOPLE = st.integers(0, 2)
PICK = st.integers(0, 50)
VALUES = st.sampled_from(["yes", "no", "no", "unsure"])
QUEUES = st.sampled_from([Queue.EVAL, Queue.ANNOTATE, Queue.REVIEW])


class Study(RuleBasedStateMachine):
    def __init__(self, project_id):
        super().__init__()
        self.savepoint = transaction.savepoint()
        self.project = Project.objects.get(pk=project_id)
        self.type = self.project.types.get(key="normative")
        self.lead, *self.people = self.project.members.all()
        self.items = self.type.items.exclude(split=Split.TRAINING).order_by("id")
        self.saved = {}
        self.has_retrained = False

    def teardown(self):
        transaction.savepoint_rollback(self.savepoint)

    def pick(self, rows, number):
        rows = list(rows.order_by("id"))
        return rows[number % len(rows)] if rows else None

    def send(self, assignment, value):
        judgment = record_judgment(assignment.member, assignment.pk, Answer(value))
        self.saved[judgment.pk] = (assignment.item_id, assignment.member_id, value)

    @initialize(values=st.lists(VALUES, min_size=6, max_size=6))
    def begin(self, values):
        for number, value in enumerate(values):
            self.answer(number % 2, [Queue.EVAL, Queue.ANNOTATE, Queue.REVIEW][number // 2], value)

    @rule(person=PEOPLE, queue=QUEUES, value=VALUES)
    def answer(self, person, queue, value):
        for assignment in claim(self.people[person], queue, [self.type], count=2)[:1]:
            self.send(assignment, value)

    @rule(number=PICK, value=VALUES)
    def answer_late_or_revise(self, number, value):
        if assignment := self.pick(Assignment.objects.all(), number):
            self.send(assignment, value)

    @rule(number=PICK)
    def undo(self, number):
        if assignment := self.pick(Assignment.objects.filter(status="done"), number):
            self.send(assignment, "withdrawn")

    @rule(number=PICK, expires=st.booleans())
    def give_back(self, number, expires):
        if assignment := self.pick(Assignment.objects.filter(status="held"), number):
            if expires:
                assignment.lease_until = timezone.now() - timedelta(seconds=1)
                assignment.save(update_fields=["lease_until"])
            else:
                with locked_hand(assignment.member) as hand:
                    hand.skip([assignment.pk])

    @rule(number=PICK, value=st.sampled_from(["yes", "no", "withdrawn"]))
    def decide(self, number, value):
        decidable = self.items.filter(state__in=[State.DISPUTED, State.FINAL])
        if value == "withdrawn":
            decidable = decidable.filter(origin="adjudicated")
        if item := self.pick(decidable, number):
            adjudicate(self.lead, item.pk, Decision(value))

    @rule()
    def retrain(self):
        """Once in a study, since it is slow. It is refused after dev has been set aside."""
        if not self.has_retrained and self.type.holds_from_version == 1:
            self.has_retrained = True
            study.train(self.project, seed=1)

    @rule(k=st.sampled_from([0, 0.05, 0.45]), ensemble=st.sampled_from(["mean", "max"]))
    def reroute(self, k, ensemble):
        places = self.items.filter(split=Split.HELDOUT).values_list(
            "id", "queue", "owner", "wanted"
        )
        started = set(places.exclude(answered=0, held=0).exclude(assignments__status="held"))
        study.route(
            self.project, self.project.runs.latest("id"), [Choice("normative", k, ensemble)]
        )
        assert started <= set(places)

    @rule(person=st.integers(1, 2), step=st.sampled_from(["pause", "hand on", "share"]))
    def manage(self, person, step):
        member = self.people[person]
        if step == "pause":
            set_paused(member, not member.is_paused)
        elif step == "hand on":
            hand_on(member)
        else:
            share_evenly(self.project)

    @rule(overlap=st.integers(1, 3))
    def change_overlap(self, overlap):
        change_settings(self.project, overlap=overlap)

    @rule(split=st.sampled_from([Split.EVAL, Split.HELDOUT]))
    def revise_guideline(self, split):
        publish_guideline(self.lead, self.type, "Stricter.", earlier_labels_hold=False)
        queue_again(self.lead, self.type, [split])

    @invariant()
    def no_judgment_is_lost(self):
        rows = Judgment.objects.exclude(member=None).values_list("id", "item", "member", "value")
        assert {pk: tuple(rest) for pk, *rest in rows} == self.saved

    @invariant()
    def each_item_has_the_one_state_that_its_records_give(self):
        items = list(self.items.all())
        assignments = list(Assignment.objects.values_list("item", "member", "status"))
        held = Counter(item_id for item_id, _, status in assignments if status == "held")
        for item, outcome in zip(items, outcomes_of(items), strict=True):
            for column in ("state", "label", "origin", "dispute", "guideline_version"):
                assert getattr(item, column) == getattr(outcome, column)
            assert (item.answered, item.held) == (len(outcome.answers), held[item.pk])
            missing = item.wanted - item.answered if item.state == State.OPEN else 0
            assert item.seats == missing - item.held
            assert (item.state == State.FINAL) == (item.label is not None)
            # Otherwise someone could answer twice, or never be asked again.
            done = {who for pk, who, status in assignments if (pk, status) == (item.pk, "done")}
            assert done == {answer.member_id for answer in outcome.answers}

    @invariant()
    def the_running_ledger_equals_a_recount(self):
        running = current_ledger(self.project)
        SavedLedger.objects.all().delete()
        update_ledger(self.project)
        assert running == current_ledger(self.project)


@pytest.fixture
def routed_study(project):
    join(project, "lead", Role.ADMIN, Role.ADJUDICATOR)
    for name in ("first", "second", "third"):
        join(project, name, Role.ANNOTATOR)
    for each in project.types.exclude(key="normative"):
        retire_type(each)
    change_settings(project, heldout_overlap_share=0.25, audit_share=0.2)
    study.add(project, study.texts(110), Split.TRAINING, labelled=True)
    in_eval = study.add(project, study.texts(3, seed=1), Split.EVAL)
    ensure_items(project, in_eval)
    open_eval(project)
    study.add(project, study.texts(10, seed=2), Split.HELDOUT)
    study.route(project, study.train(project))
    return project


def test_no_order_of_events_loses_a_judgment_or_leaves_a_state_stale(routed_study):
    run_state_machine_as_test(
        lambda: Study(routed_study.pk),
        settings=settings(
            max_examples=15, stateful_step_count=25, suppress_health_check=list(HealthCheck)
        ),
    )
