"""What another project needs, besides the answers, to carry the study on."""

from dataclasses import fields
from typing import Any

from django.db.models import Q, QuerySet

from annotation.corpus.formats.definitions import definition_of
from annotation.corpus.formats.setup import (
    AuditStepSetup,
    GuidelineVersion,
    KnownSetup,
    OptionResult,
    ResultSetup,
    RoundSetup,
    RoutingSetup,
    RunSetup,
    Setup,
    TypeSetup,
)
from annotation.corpus.models import Split
from annotation.labelling.audits.queries import audited_items, steps_of
from annotation.labelling.checks.queries import known_answers
from annotation.labelling.models import State
from annotation.labelling.scores.models import ModelRun, TypeResult
from annotation.labelling.scores.queries import standing_routings
from annotation.projects.models import Project, only_the_speaker
from annotation.publishing.queries import edits
from annotation.publishing.queries.names import Names
from annotation.publishing.queries.selection import Selection
from annotation.questions.defaults import DEFAULT_GUIDELINES
from annotation.questions.models import PropositionType

UNANSWERED = (State.WAITING, State.OPEN)


def used_runs(project: Project) -> QuerySet[ModelRun]:
    """Those that chose an item's queue, or whose opinion the answers on eval are compared with."""
    routed = standing_routings(project).values("run")
    on_eval = project.items.filter(split=Split.EVAL).values("run")
    return project.runs.filter(Q(pk__in=routed) | Q(pk__in=on_eval)).order_by("id")


class Numbering:
    """The study's setup, and the numbers by which rows refer to its parts."""

    def __init__(self, project: Project, names: Names) -> None:
        self.project, self.names = project, names
        # Routings first: the runs that they name are then sure to be read too.
        self._routings = list(standing_routings(project).select_related("type").order_by("id"))
        self._runs = list(used_runs(project))
        self.routings = {each.pk: number for number, each in enumerate(self._routings, 1)}
        self.runs = {each.pk: number for number, each in enumerate(self._runs, 1)}
        self.rounds = dict(project.rounds.values_list("id", "number"))
        # The keys of the questions whose audits are in the setup.
        self.audited: set[str] = set()

    def setup(self, selection: Selection, is_blind: bool) -> Setup:
        project = Project.objects.get(pk=self.project.pk)
        shown = project.shown_columns
        if selection.pseudonyms:
            kept = self.names.headers(["speaker", "group", *selection.columns])
            shown = [kept[name] for name in shown if name in kept]
        steps = [] if selection.describe() else self._audit_steps(is_blind)
        self.audited = {each.type for each in steps}
        return _like(
            project,
            Setup,
            shown_columns=None if shown == only_the_speaker() else shown,
            left_out=list(edits.left_out(project)) if selection.has_left_out else [],
            origins=edits.origins(project) if selection.has_left_out else [],
            marks=list(edits.marks(project, self.names, with_open=not is_blind)),
            # Whoever may yet be checked, or reads a release, is not told which items are checks.
            known=[] if is_blind or selection.pseudonyms else _known(project),
            audit_steps=steps,
            is_split=project.split_at is not None,
            types=[self._type(each) for each in project.types.all()],
            rounds=[_like(each, RoundSetup) for each in project.rounds.all()],
            runs=[self._run(each) for each in self._runs],
            routings=[
                _like(each, RoutingSetup, type=each.type.key, run=self.runs.get(each.run_id or 0))
                for each in self._routings
            ],
        )

    def _audit_steps(self, is_blind: bool) -> list[AuditStepSetup]:
        """An audit moves only with all of its items, since its limit is worked out from them."""
        return [
            _like(step, AuditStepSetup, type=each.key)
            for each in self.project.types.filter(is_audited=True, is_retired=False)
            if not (is_blind and audited_items(each).filter(state__in=UNANSWERED).exists())
            for step in steps_of(each)
        ]

    def _type(self, each: PropositionType) -> TypeSetup:
        positions: dict[str, int] = {}
        guidelines = []
        for guideline in each.guidelines.order_by("version"):
            lines = self.names.guideline(guideline.body).split("\n")
            lines = [] if guideline.body == DEFAULT_GUIDELINES.get(each.key) else lines
            numbers = [positions.setdefault(line, len(positions)) for line in lines]
            guidelines.append(GuidelineVersion(numbers, guideline.earlier_labels_hold))
        definition = definition_of(self.names.spec(each.spec))
        return _like(
            each, TypeSetup, definition=definition, lines=list(positions), guidelines=guidelines
        )

    def _run(self, run: ModelRun) -> RunSetup:
        results = run.results.select_related("type")
        is_hidden = self.names.pseudonyms
        return _like(
            run,
            RunSetup,
            model=self.names.model(run.model),
            is_borrowed=run.borrowed_from_id is not None,
            results=list(map(self._result, results)),
            columns=list(self.names.headers(run.columns).values() if is_hidden else run.columns),
        )

    def _result(self, result: TypeResult) -> ResultSetup:
        spec = self.names.spec(result.type.spec)
        options = {
            spec.name_of(key): OptionResult(
                **{it.name: own.get(it.name) for it in fields(OptionResult)}
            )
            for key, own in result.options.items()
            if key in spec.ranks
        }
        return _like(result, ResultSetup, type=result.type.key, options=options)


def _known(project: Project) -> list[KnownSetup]:
    return [
        _like(each, KnownSetup, id=each.item.proposition.external_id, type=each.type.key)
        for each in known_answers(project).order_by("id")
    ]


def _like(row: object, kind: Any, **given: object) -> Any:
    """A dataclass with the row's values of the same names, except for those that are given."""
    same = {each.name: getattr(row, each.name) for each in fields(kind) if each.name not in given}
    return kind(**same, **given)
