"""A study of a labelled file: a lead who follows the product's advice, and the simulated team."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction
from django.db.models import Count

from annotation.corpus.models import Split
from annotation.jobs.models import Job
from annotation.labelling.actions.judgments import record_judgments
from annotation.labelling.actions.leases import claim
from annotation.labelling.actions.submissions import Submission
from annotation.labelling.adjudication.actions import adjudicate
from annotation.labelling.audits import actions as audits
from annotation.labelling.models import Item, Queue, State
from annotation.labelling.queries.heldout import heldout_by_type
from annotation.labelling.scores.models import ModelRun
from annotation.labelling.scores.queries import finished_runs, latest_run
from annotation.projects.models import Member, Project, Role
from annotation.questions.models import PropositionType
from annotation.questions.queries import active_types
from annotation.sample.colleagues import simulated_member
from annotation.study.rounds.actions import open_eval, open_round
from annotation.study.splits.actions import SplitPlan, end_stage_one, short_way, split_corpus
from mlworker import engine
from mlworker.actions.finishing import choose_finish
from mlworker.actions.routing import start_routing
from mlworker.actions.runs import prune_run
from mlworker.actions.training import start_training
from mlworker.queries.examples import LabelCount, label_counts
from mlworker.queries.finishing import finish_outlooks
from mlworker.queries.learning import learning_curve, retraining_offer
from mlworker.queries.starter import keys_started
from mlworker.replay.people import ANNOTATORS, KnownItem, Team, Truths

# Stage 3 is worked in this many sittings. After each, the adjudicator clears the queue, and an
# offer to train again is taken up.
SITTINGS = 20
MOST_AT_ONCE = 200
ROUND_SHARE, MOST_IN_A_ROUND = 0.05, 250


@dataclass(frozen=True)
class ReplayPlan:
    model: str = "default"
    # None takes the short way where the starter knows every question.
    round_share: float | None = None
    eval_share: float = 0.03
    finish: str = "review"
    # How an audit's sample is read: "review" or "blind".
    audit_reading: str = "review"


@dataclass
class SimulatedStudy:
    project: Project
    truths: Truths
    team: Team
    plan: ReplayPlan
    run_job: Callable[[Job], Any]
    say: Callable[[str], None]

    def __post_init__(self) -> None:
        project = self.project
        self.types = {each.pk: each for each in active_types(project)}
        names = [f"Simulated annotator {n + 1}" for n in ANNOTATORS]
        self.annotators = [simulated_member(project, name, Role.ANNOTATOR) for name in names]
        self.adjudicator = simulated_member(project, "Simulated adjudicator", Role.ADJUDICATOR)

    def run(self) -> None:
        has_starter = len(keys_started(self.project, self.plan.model)) == len(self.types)
        if has_starter and self.plan.round_share is None:
            self._short_way()
        else:
            self._stage_one()
        self._apply(latest_run(self.project))
        if self.plan.finish == "audit":
            self._choose_audits()
        self._stage_three()
        self._finish_audits()

    def _short_way(self) -> None:
        self.say("Stage 1, the short way")
        split = short_way(self.project.propositions.count(), self.team.seed)
        split_corpus(self.project, replace(split, eval_share=self.plan.eval_share))
        self._work_blind(Queue.TRAINING)
        self._train()
        open_eval(self.project)
        self._work_blind(Queue.EVAL)

    def _stage_one(self) -> None:
        project, plan = self.project, self.plan
        share = plan.round_share or ROUND_SHARE
        size = min(math.ceil(project.propositions.count() * share), MOST_IN_A_ROUND)
        split = SplitPlan(eval_share=plan.eval_share, seed=self.team.seed, round_size=size)
        split_corpus(project, split)
        while True:
            self.say(f"Stage 1, round {project.rounds.count()}")
            self._work_blind(Queue.TRAINING)
            self._train()
            if not project.items.filter(split=Split.TRAINING, state=State.WAITING).exists():
                open_eval(project)
                break
            if (curve := learning_curve(project)) and curve.can_end:
                end_stage_one(project)
                break
            open_round(project, size)
        self._work_blind(Queue.EVAL)

    def _choose_audits(self) -> None:
        """For each question that the product offers one for."""
        is_blind = self.plan.audit_reading == "blind"
        for each in finish_outlooks(self.project):
            if each.blind_offer if is_blind else each.offer:
                choose_finish(self.project, each.key, "audit", is_blind=is_blind)
        self._move_audits()

    def _stage_three(self) -> None:
        for left in range(SITTINGS, 0, -1):
            self.say(f"Stage 3, sitting {SITTINGS - left + 1} of {SITTINGS}")
            self._sit(left)
            if left > 1 and self._should_train():
                self._apply(self._train())

    def _finish_audits(self) -> None:
        while self.project.items.filter(split=Split.HELDOUT, state=State.OPEN).exists():
            self.say("Stage 3, the audit grows")
            self._sit(1)

    def _sit(self, sittings_left: int) -> None:
        queued = self.project.items.filter(split=Split.HELDOUT, state=State.OPEN)
        sizes = queued.values_list("owner", "type", "queue").annotate(Count("id"))
        people = {member.pk: member for member in self.annotators}
        for owner, type_id, queue, size in sorted(sizes):
            count = math.ceil(size / sittings_left)
            self._work(people[owner], Queue(queue), self.types[type_id], count)
        self._adjudicate()
        self._move_audits()

    def _move_audits(self) -> None:
        """A large project leaves this to a worker, and a replay has none."""
        for job in self.project.jobs.filter(kind=audits.JOB_KIND, status__in=Job.ACTIVE):
            self.run_job(job)

    def _should_train(self) -> bool:
        run, labels = latest_run(self.project), label_counts(self.project)
        if run is None:
            return self._can_train()
        return retraining_offer(run, labels, heldout_by_type(self.project).values()) is not None

    def _can_train(self) -> bool:
        has_enough = any(_is_twice_enough(each) for each in label_counts(self.project))
        return has_enough or bool(keys_started(self.project, self.plan.model))

    def _train(self) -> ModelRun | None:
        if self._can_train():
            self.run_job(start_training(self.project, self.plan.model, self.team.seed, score=False))
        return latest_run(self.project)

    def _apply(self, run: ModelRun | None) -> None:
        self.run_job(start_routing(self.project, run))
        for old in finished_runs(self.project).filter(pruned_at=None)[1:]:
            prune_run(old)
        for member in self.annotators:
            member.refresh_from_db(fields=["last_ranks"])

    def _work_blind(self, queue: Queue) -> None:
        for member in self.annotators:
            for each in self.types.values():
                self._work(member, queue, each, math.inf)
        self._adjudicate()

    @transaction.atomic
    def _work(self, member: Member, queue: Queue, of_type: PropositionType, count: float) -> None:
        number = self.annotators.index(member)
        pace, skimming = self.team.pace(number, of_type.key), queue == Queue.REVIEW
        while count and (held := claim(member, queue, [of_type], int(min(count, MOST_AT_ONCE)))):
            answers = {}
            for assignment in held:
                known = self._known_item(assignment.item)
                answer = known.answer(self.team.answer(number, known, skimming))
                seconds = pace.review if skimming else pace.annotate
                answers[assignment.pk] = Submission(answer, seconds)
            record_judgments(member, answers)
            count -= len(held)

    @transaction.atomic
    def _adjudicate(self) -> None:
        for item in self.project.items.filter(state=State.DISPUTED).select_related("proposition"):
            known = self._known_item(item)
            answer = known.answer(self.team.decide(known))
            adjudicate(self.adjudicator, item.pk, Submission(answer, self.team.adjudicate_seconds))

    def _known_item(self, item: Item) -> KnownItem:
        return self.truths[item.proposition.external_id, self.types[item.type_id].key]


def _is_twice_enough(count: LabelCount) -> bool:
    """The counts still hold duplicates, which training leaves out."""
    default, counts = count.type.spec.default, count.by_option
    usual = counts[default] if default else max(counts.values(), default=0)
    return min(usual, count.items - usual) >= 2 * engine.MIN_PER_CLASS
