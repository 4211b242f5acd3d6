"""A run's figures for each question, and the k that it proposes."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

from django.db.models import Q

from annotation.common.files.cells import quoted
from annotation.corpus.models import Proposition, Split
from annotation.labelling.models import Dispute
from annotation.labelling.outcome import MACHINE_IS_SURE_FROM
from annotation.labelling.queries.outcomes import outcome_batches
from annotation.labelling.scores import thresholds
from annotation.labelling.scores.fit import unlearnt_names, why_unfit
from annotation.labelling.scores.models import Ensemble, ModelRun, Prediction, TypeResult
from annotation.labelling.scores.queries import current_routings, results_of, standing_routings
from annotation.labelling.scores.thresholds import Tally
from annotation.projects.models import Project
from annotation.questions.edits import Edit
from annotation.questions.models import PropositionType
from annotation.questions.queries import active_types
from mlworker.effort import Pace, paper_pace
from mlworker.engine import recipe_for
from mlworker.queries.columns import hidden_since

FIGURES = (
    *("items", "positives", "precision", "recall", "f1", "auc"),
    *("accuracy", "macro_f1", "baseline", "disputed"),
)
MOST_SAMPLED = 2000


@dataclass(frozen=True)
class OptionReport:
    name: str
    # False if it is newer than the run, or had too few labels.
    is_learnt: bool = False
    items: int = 0
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None


@dataclass(frozen=True)
class TypeReport:
    """A run's out-of-fold figures for one type, and the k proposed at the project's target."""

    key: str
    name: str
    kind: str
    # The name of the default option. Without one, nothing is covered.
    default: str | None
    is_learnt: bool
    # It has learnt spans, but seen too few noes to judge an answer or to cover an item.
    only_proposes: bool
    # What has changed since the run, if that is why it does not count as learnt.
    change: str
    items: int
    positives: int
    # For k: fewer, where rounds favoured likely positives.
    positives_worth: int
    # Of positive against default. With no default, the mean over the options.
    precision: float | None
    recall: float | None
    f1: float | None
    auc: float | None
    accuracy: float | None
    macro_f1: float | None
    # The accuracy of always giving the commonest option.
    baseline: float | None
    # The share of right answers that the machine would send to the adjudicator. None once
    # the tolerance has changed.
    disputed: float | None
    # Of a choice or a scale.
    options: list[OptionReport]
    # The names of the options and span labels that it has not learnt.
    unlearnt: list[str]
    # It was learnt on top of the starter.
    is_started: bool
    # k, its coverage and its recall are the starter's on other real text, and unverified here.
    has_starters_k: bool
    k: float
    ensemble: str
    coverage: float
    expected_recall: float
    recall_low: float
    # About how many more labels would allow a k above 0, and a lower limit at the target.
    labels_to_cover: int
    labels_to_confirm: int
    # A later guideline has set aside the labels that these figures rest on.
    is_outdated: bool
    # On the heldout items that are left, where `with_hours_saved` has counted them.
    hours_saved: float | None = None

    @property
    def mostly_positive(self) -> bool:
        return bool(self.default) and self.positives > self.items / 2


def learnt_results(run: ModelRun | None) -> dict[str, TypeResult]:
    """By type key."""
    return {each.type.key: each for each in (results_of(run) if run else []) if is_usable(each)}


def is_usable(result: TypeResult) -> bool:
    return result.is_learnt and not change_since(result)


def change_since(result: TypeResult) -> str:
    """Why what was learnt can no longer be used. Blank if it can."""
    # The column may have given the answers away, and k and the confidence rest on it.
    if not result.spec.is_binary and (hidden := hidden_since(result.run)):
        return f"a column that it reads was hidden: {', '.join(map(quoted, hidden))}"
    return why_unfit(result)


def type_reports(run: ModelRun) -> list[TypeReport]:
    return [type_report(result, run.project) for result in results_of(run)]


def type_report(result: TypeResult, project: Project) -> TypeReport:
    tallies = {ensemble: k_tally(result, ensemble) for ensemble in Ensemble.values}
    proposal = thresholds.propose(tallies, project.recall_target)
    point, spec, is_learnt = proposal.point, result.type.spec, is_usable(result)
    figures = _figures_that_hold(result)
    own, has_starters_k = (
        dev_tally(result, Ensemble.MEAN),
        is_learnt and bool(result.starter_tallies),
    )
    positives = own.positives if own.is_weighted else figures["positives"]
    to_cover, to_confirm = (
        thresholds.labels_for(wanted, positives, result.items) if spec.default else 0
        for wanted in thresholds.positives_wanted(project.recall_target)
    )
    # More labels would not teach spans to a model that proposes none.
    could_learn = not spec.is_binary or recipe_for(result.run.model).proposes_spans
    return TypeReport(
        key=result.type.key,
        name=result.type.name,
        kind=spec.kind,
        default=spec.name_of(spec.default) if spec.default else None,
        is_learnt=is_learnt,
        only_proposes=is_learnt and result.only_proposes,
        change=change_since(result) if result.is_learnt else "",
        **figures,
        positives_worth=positives,
        options=[
            OptionReport(each.name, **result.options.get(each.key, {}))
            for each in (spec.options if result.options else ())
        ],
        unlearnt=unlearnt_names(result) if is_learnt and could_learn else [],
        is_started=result.is_started,
        has_starters_k=has_starters_k,
        k=point.k,
        ensemble=proposal.ensemble,
        coverage=point.coverage,
        expected_recall=point.recall,
        recall_low=point.recall_low,
        labels_to_cover=0 if has_starters_k else to_cover,
        labels_to_confirm=to_confirm,
        is_outdated=_is_outdated(result),
    )


def figures_of(result: TypeResult) -> dict[str, Any]:
    return {name: getattr(result, name) for name in FIGURES}


def _figures_that_hold(result: TypeResult) -> dict[str, Any]:
    """Pages head them with the question as it is now."""
    figures, edit = figures_of(result), Edit(result.spec, result.type.spec)
    if edit.changes_disputes:
        figures["disputed"] = None
    if edit.changes_default and result.options:
        usual = result.options.get(edit.new.default, {}).get("items", 0)
        figures |= dict.fromkeys(("precision", "recall", "f1", "auc", "disputed"))
        figures["positives"] = result.items - usual
    return figures


def _is_outdated(result: TypeResult) -> bool:
    if result.type.holds_from_version == 1:
        return False
    later = result.type.guidelines.filter(published_at__gt=result.run.created_at)
    return later.filter(earlier_labels_hold=False).exists()


def dev_tally(result: TypeResult, ensemble: str) -> Tally:
    has_tally = is_usable(result) and not result.only_proposes
    return Tally(**result.tallies[ensemble]) if has_tally else Tally.of([], [])


def starter_tally(result: TypeResult, ensemble: str) -> Tally:
    """Empty unless k is the starter's."""
    has_tally = is_usable(result) and result.starter_tallies
    return Tally(**result.starter_tallies[ensemble]) if has_tally else Tally.of([], [])


def k_tally(result: TypeResult, ensemble: str) -> Tally:
    """The scores that k is read off."""
    return (starter_tally if result.starter_tallies else dev_tally)(result, ensemble)


def eval_tally(result: TypeResult, ensemble: str) -> Tally:
    """The run's scores on gold. Where only the machine objects, the annotators' label counts.

    Leaving those items out until they are decided would leave out every miss of the machine's.
    """
    if change_since(result) or result.only_proposes:
        return Tally.of([], [])
    items = result.run.project.items.filter(split=Split.EVAL, type=result.type_id)
    labelled = items.filter(Q(label__isnull=False) | Q(dispute=Dispute.MACHINE))
    labelled = labelled.exclude(guideline_version__lt=result.type.holds_from_version)
    scored = Prediction.objects.filter(item__in=labelled, run=result.run_id)
    rows, spec = list(scored.values_list("item", "item__label", ensemble)), result.type.spec
    labels = {pk: label for pk, label, _ in rows}
    for batch in outcome_batches(labelled.filter(label=None)):
        for item, outcome in batch:
            given = [each.answer for each in outcome.answers]
            labels[item.pk] = bool(given) and spec.is_positive(given[spec.final_among(given)].value)
    return Tally.of([labels[pk] for pk, *_ in rows], [score for *_, score in rows])


def sure_share(result: TypeResult) -> float | None:
    """Of the items that the run has scored. With no default, it catches a mistake only there."""
    if result.run.scored_at is None:
        return None
    scored = Prediction.objects.filter(item__type=result.type_id, run=result.run_id)
    sample = scored.values_list("confidence", flat=True)[:MOST_SAMPLED]
    are_sure = [(each or 0) >= MACHINE_IS_SURE_FROM for each in sample]
    return fmean(are_sure) if are_sure else None


def pace_of(result: TypeResult) -> Pace:
    """The project's own pace, with the paper's ratio of review to annotation until it has both."""
    paper = paper_pace(result.type.key)
    annotate = result.annotate_seconds or paper.annotate
    return Pace(annotate, result.review_seconds or annotate * paper.review / paper.annotate)


def has_applied_run(proposition_type: PropositionType) -> bool:
    routings = standing_routings(proposition_type.project).filter(type=proposition_type)
    return routings.exclude(run=None).exists()


@dataclass(frozen=True)
class KChoice:
    type: str
    # At 0 nothing is covered, and every item is annotated.
    k: float = 0.0
    ensemble: str = Ensemble.MEAN.value


def proposed_choices(project: Project, run: ModelRun | None) -> list[KChoice]:
    """One for each active type. A type that the run has not learnt is all annotated."""
    reports = type_reports(run) if run else []
    proposed = {each.key: KChoice(each.key, each.k, each.ensemble) for each in reports}
    types = active_types(project)
    if run and not run.is_trained:
        # Another machine leaves the questions that it cannot route to the run that has them.
        learnt = learnt_results(run)
        taken = {pk for pk, each in current_routings(project).items() if each.run_id}
        types = [each for each in types if each.key in learnt or each.pk not in taken]
    return [proposed.get(each.key, KChoice(each.key)) for each in types]


def standing_choices(run: ModelRun) -> list[KChoice]:
    """The k that is in force with this run, and the proposal where none is."""
    applied = {
        routing.type.key: KChoice(routing.type.key, routing.k, routing.ensemble)
        for routing in current_routings(run.project).values()
        if routing.run_id == run.pk
    }
    learnt, proposed = learnt_results(run), proposed_choices(run.project, run)
    return [applied.get(it.type, it) if it.type in learnt else it for it in proposed]


def lowest_positives(result: TypeResult) -> list[tuple[Proposition, float]]:
    """The positives that hold k down, lowest first. A wrong label is most often among them."""
    scores = dict(result.lowest_positives)
    found = result.run.project.propositions.filter(external_id__in=scores)
    return sorted(((each, scores[each.external_id]) for each in found), key=lambda pair: pair[1])
