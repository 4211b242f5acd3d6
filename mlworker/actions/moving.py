"""Moving a routing's heldout items into their queues, a range of propositions at a time."""

from typing import Any

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Value, When
from django.db.models.expressions import RawSQL
from django.db.models.lookups import LessThan
from django.db.models.sql import UpdateQuery

from annotation.common.prepared import prepared
from annotation.common.sql import execute
from annotation.jobs.models import Job
from annotation.labelling.actions.leases import release_expired
from annotation.labelling.models import Item, Queue, State
from annotation.labelling.scores.models import Prediction, Routing
from annotation.labelling.scores.queries import current_routings
from annotation.projects.models import Member, Project
from annotation.projects.queries import heldout_team
from annotation.questions.models import PropositionType
from mlworker.actions.scoring import NO_OPINION, UNANSWERED, opinion_from
from mlworker.queries.random_draws import is_annotated_in_full, is_shared, owner_among
from mlworker.queries.reports import change_since

# Among a statement's parameters, they stand for the ends of the range.
FIRST, LAST = "<first proposition>", "<last proposition>"
Statement = tuple[str, tuple[Any, ...]]
Rows = QuerySet[Any, tuple[Any, ...]]


class Mover:
    """Building a statement takes longer than running it, so each is kept while it is right."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._basis: object = None
        self._statements: list[Statement] = []

    def move(self, first: int, last: int) -> None:
        """The caller holds the project's lock."""
        project, ends = self._job.project, {FIRST: first, LAST: last}
        release_expired(project)
        for sql, parameters in self._current_statements():
            execute(sql, [ends.get(each, each) for each in parameters])
        # Items may have entered a queue before a person's last rank.
        project.members.exclude(last_ranks={}).update(last_ranks={})

    def _current_statements(self) -> list[Statement]:
        project = self._job.project
        basis = [rows(project.pk) for rows in (_settings, _people, _questions, _routings)]
        if basis != self._basis:
            project.refresh_from_db()
            people = heldout_team(project)
            # A type that a later routing has taken over is left to that one.
            own = [it for it in current_routings(project).values() if it.job_id == self._job.pk]
            self._statements = [_statement(project, routing, people) for routing in own]
            self._basis = basis
        return self._statements


@prepared
def _settings(project_id: int) -> Rows:
    return Project.objects.filter(pk=project_id).values_list()


@prepared
def _people(project_id: int) -> Rows:
    people = Member.objects.filter(project=project_id, is_participant=False)
    return people.values_list("id", "roles", "is_paused", "user__is_active")


@prepared
def _questions(project_id: int) -> Rows:
    return PropositionType.objects.filter(project=project_id).order_by("id").values_list()


@prepared
def _routings(project_id: int) -> Rows:
    return Routing.objects.filter(type__project=project_id).order_by("id").values_list()


def _statement(project: Project, routing: Routing, people: list[Member]) -> Statement:
    """It writes what `settle` would derive for an item that has no answer."""
    chunk = Item.objects.filter(
        proposition__gte=RawSQL("%s", [FIRST]), proposition__lte=RawSQL("%s", [LAST])
    )
    items = chunk.filter(UNANSWERED, type=routing.type, answered=0, held=0, sample_chance=None)
    items = items.exclude(routing=routing)
    # An audit's limit is about the items that it began with.
    items = items.filter(audit_place=None)
    shared = is_shared(project)
    wanted = Case(When(shared, then=min(project.overlap, len(people)) or 1), default=1)
    opinion: dict[str, Any] = NO_OPINION | {"queue": Queue.ANNOTATE, "is_audit": False}
    if routing.run is not None:
        # What another machine has not answered has no p, and so is annotated.
        if routing.run.is_trained:
            scored = Prediction.objects.filter(item=OuterRef("pk"), run=routing.run)
            items = items.filter(Exists(scored))
        result = routing.run.results.get(type=routing.type)
        opinion |= opinion_from(result, routing.ensemble)
        # The tolerance may have been lowered since an earlier chunk.
        if change_since(result):
            opinion["confidence"] = None
    if routing.k:
        is_covered = Q(LessThan(opinion["probability"], routing.k))
        in_full = is_annotated_in_full(project, routing.type, routing.audit_share)
        opinion |= {
            "queue": Case(
                When(~in_full & is_covered, then=Value(Queue.REVIEW)), default=Value(Queue.ANNOTATE)
            ),
            "is_audit": Case(When(in_full & is_covered, then=True), default=False),
        }
    query: Any = items.query.chain(UpdateQuery)
    query.add_update_values(
        {
            "run": routing.run,
            "routing": routing,
            "owner": Case(When(shared, then=None), default=owner_among(people)),
            "state": State.OPEN,
            "wanted": wanted,
            "unassigned": wanted,
            **opinion,
        }
    )
    return query.get_compiler(items.db).as_sql()
