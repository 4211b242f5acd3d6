"""The figures of the dataset card."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from importlib.metadata import version

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.corpus.formats.records import Type
from annotation.corpus.models import Link, Split
from annotation.corpus.queries import extra_columns, left_out_counts
from annotation.labelling.audits.queries import audit_standings
from annotation.labelling.models import Adjudication, Judgment, Origin, Queue, State
from annotation.labelling.scores.models import ModelRun
from annotation.labelling.scores.queries import results_of, standing_routings
from annotation.projects.models import Member, Project
from annotation.publishing.queries.machines import machine_facts
from annotation.publishing.queries.names import Names
from annotation.publishing.queries.selection import Selection
from annotation.publishing.queries.setup import used_runs
from annotation.publishing.writers.dataset import span_types_of
from annotation.publishing.writers.study import (
    FinishFacts,
    ModelFacts,
    StudyFacts,
    ThresholdFacts,
    TypeFacts,
    WorkFacts,
)
from annotation.quality.counts import RunningCounts
from annotation.quality.queries.agreement import agreement_by_type
from annotation.quality.queries.audit import audit_reports
from annotation.quality.queries.counts import current_counts
from annotation.questions.models import PropositionType
from annotation.questions.queries import active_types, current_guideline


def study_facts(project: Project, selection: Selection) -> StudyFacts:
    names, running = Names(project, selection.pseudonyms), current_counts(project)
    types = active_types(project)
    sizes = dict(project.propositions.values_list("split").annotate(Count("id")))
    type_ids = {each.pk for each in types}
    answering = {member for type_id, member, _ in +running.done if type_id in type_ids}
    annotators = project.members.filter(pk__in=answering)
    adjudicators = _adjudicators(project, types)
    aside = set(project.members.exclude(set_aside_at=None).values_list("id", flat=True))
    set_aside = Counter[int]()
    for (type_id, member, *_), count in running.paces.items():
        if member in aside and type_id in type_ids:
            set_aside[member] += count
    files = project.imports.filter(taken_back_at=None).order_by("id").values_list("file_name")
    facts = _types(project, types, running, names)
    with_spans = span_types_of([Type(each.key, each.name, each.spec) for each in facts])
    return StudyFacts(
        name=project.name,
        written_on=timezone.now().date(),
        software=f"Argumark {version('argumark')}",
        is_sample=project.is_sample,
        splits={split: sizes[split] for split in ["", *Split.values] if split in sizes},
        split_seed=project.split_seed,
        rounds=project.rounds.count(),
        enriched_rounds=project.rounds.filter(is_enriched=True).count(),
        annotators=annotators.count(),
        simulated_annotators=annotators.filter(is_simulated=True).count(),
        adjudicators=adjudicators.count(),
        simulated_adjudicators=adjudicators.filter(is_simulated=True).count(),
        work=_work(project, types),
        files=[] if selection.pseudonyms else list(dict.fromkeys(name for (name,) in files)),
        has_columns=bool(selection.kept_columns(extra_columns(project))),
        is_pseudonymous=selection.pseudonyms,
        links=Link.objects.filter(corpus_import__project=project).count(),
        left_out={why.label: count for why, count in left_out_counts(project).items()},
        types=facts,
        choice_columns={each.key: each.choice_column for each in with_spans},
        models=[_model(run, names) for run in used_runs(project)],
        machines=machine_facts(project, names),
        hidden_machines=project.machines.filter(is_hidden=True).count(),
        people_set_aside=len(set_aside),
        answers_set_aside=set_aside.total(),
        selection=selection.describe(),
    )


def _adjudicators(project: Project, types: Sequence[PropositionType]) -> QuerySet[Member]:
    """Those who have a decision that stands."""
    newer = Adjudication.objects.filter(item=OuterRef("item"), pk__gt=OuterRef("pk"))
    standing = Adjudication.objects.filter(
        ~Exists(newer), member=OuterRef("pk"), item__origin=Origin.ADJUDICATED, item__type__in=types
    )
    return project.members.filter(Exists(standing))


def _work(project: Project, types: Sequence[PropositionType]) -> WorkFacts:
    answers = Judgment.objects.filter(
        item=OuterRef("pk"), guideline_version__gte=OuterRef("min_guideline_version")
    )
    shown = answers.filter(Q(shown_label__isnull=False) | Q(queue=Queue.REVIEW))
    conditions = {
        "answered_once": Q(answered=1, origin__in=[Origin.SINGLE, Origin.ADJUDICATED]),
        "disputed": Q(state=State.DISPUTED, label=None),
        "details_disputed": Q(state=State.DISPUTED, label__isnull=False),
        "label_shown": Q(Exists(shown)),
        "spans_proposed": Q(Exists(answers.filter(spans_proposed=True))),
        "scored": Q(probability__isnull=False),
    }
    answered = project.items.filter(type__in=types, answered__gt=0)
    return WorkFacts(
        **answered.aggregate(**{k: Count("id", filter=q) for k, q in conditions.items()})
    )


def _types(
    project: Project, types: Sequence[PropositionType], running: RunningCounts, names: Names
) -> list[TypeFacts]:
    thresholds = _thresholds(project, names)
    finishes = _finishes(project)
    overall, on_eval = (agreement_by_type(running, types, split) for split in (None, Split.EVAL))
    origins: dict[int, Counter[str]] = defaultdict(Counter)
    options: dict[int, Counter[str]] = defaultdict(Counter)
    versions: Counter[tuple[int, int]] = Counter()
    final = project.items.exclude(option="").values_list(
        "type", "origin", "option", "guideline_version"
    )
    for type_id, origin, option, given_under, count in final.annotate(Count("id")):
        versions[type_id, given_under] += 0 if origin == Origin.IMPORTED else count
        origins[type_id][origin] += count
        options[type_id][option] += count
    return [
        TypeFacts(
            key=each.key,
            name=each.name,
            question=each.question,
            guideline=names.guideline(current_guideline(each).body),
            guideline_version=each.guideline_version,
            spec=names.spec(each.spec),
            positives=options[each.pk].total() - options[each.pk][each.spec.default],
            options=options[each.pk],
            origins=origins[each.pk],
            vote_method=each.vote_method,
            min_confidence=each.min_confidence,
            has_asked_more=each.has_asked_more,
            under_earlier_guideline=sum(
                versions[each.pk, n] for n in range(each.guideline_version)
            ),
            agreement=overall[each.key],
            eval_agreement=on_eval[each.key],
            finish=finishes.get(each.key),
            threshold=thresholds.get(each.key) if each.spec.default else None,
        )
        for each in types
    ]


def _finishes(project: Project) -> dict[str, FinishFacts]:
    return {
        it.key: FinishFacts(
            *(it.is_blind, it.standard, it.audited, it.audited_positives),
            *(it.found, it.limit, it.recall),
        )
        for it in audit_standings(project)
        if it.is_met and it.limit is not None and it.recall is not None
    }


def _thresholds(project: Project, names: Names) -> dict[str, ThresholdFacts]:
    models = dict(project.runs.values_list("id", "model"))
    applications = dict(standing_routings(project).values_list("type__key").annotate(Count("id")))
    return {
        report.key: ThresholdFacts(
            model=names.model(models[report.run]),
            k=report.k,
            ensemble=report.ensemble,
            covered=report.audit.items + report.review.items + report.unseen,
            heldout=report.audit.items
            + report.review.items
            + report.unseen
            + report.uncovered.items,
            audited=report.audit.answered,
            audit_positives=report.audit.positives,
            estimate=report.estimate,
            applications=applications[report.key],
            is_unverified=report.is_unverified,
        )
        for report in audit_reports(project)
        if report.run is not None
    }


def _model(run: ModelRun, names: Names) -> ModelFacts:
    results = list(results_of(run))
    return ModelFacts(
        model=names.model(run.model),
        revision=run.revision,
        seed=run.seed,
        folds=run.folds,
        examples=run.examples,
        is_borrowed=run.borrowed_from_id is not None,
        started=[r.type.name for r in results if r.is_started],
        on_starters_k=[r.type.name for r in results if r.starter_tallies],
        versions=run.versions,
        is_trained=run.is_trained,
        machine_labelled=run.machine_labelled,
        model_written=run.model_written,
        scores={
            r.type.name: (r.items, r.precision, r.recall, r.f1, r.auc)
            for r in results
            if r.spec.default
        },
        option_scores={
            r.type.name: (r.items, r.accuracy, r.macro_f1, r.baseline)
            for r in results
            if not r.spec.is_binary
        },
    )
