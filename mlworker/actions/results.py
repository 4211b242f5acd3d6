"""Turning out-of-fold scores into a run's result for one question."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from statistics import fmean

import numpy as np

from annotation.labelling.models import Judgment, Queue
from annotation.labelling.queries.queues import ANNOTATE_QUEUES
from annotation.labelling.scores.models import Ensemble, ModelRun, TypeResult
from annotation.labelling.scores.thresholds import Tally
from annotation.questions.kinds.yes_no import NO, YES
from annotation.questions.models import PropositionType
from annotation.questions.spec import Spec
from mlworker.engine import MIN_PER_CLASS, OutOfFold, Run, has_enough
from mlworker.engine.starter.threshold import starters_tallies
from mlworker.measures import measure
from mlworker.queries.examples import TrainingRow

# A pace rests on the newest answers, and on no fewer than these.
FEWEST_TIMED, MOST_TIMED = 30, 2000
LOWEST_KEPT = 8


def type_result(
    run: ModelRun,
    plan: Run | None,
    proposition_type: PropositionType,
    spec: Spec,
    rows: Sequence[TrainingRow],
    scores: OutOfFold | None,
) -> TypeResult:
    """Unsaved. `scores` is none for a question that had too few labels to be learnt."""
    key = proposition_type.key
    labels = [row.labels[key] for row in rows if key in row.measured]
    counts = Counter((YES if it else NO) if spec.is_binary else str(it) for it in labels)
    result = TypeResult(
        run=run,
        type=proposition_type,
        is_learnt=scores is not None,
        is_started=plan is not None and key in plan.started,
        items=counts.total(),
        positives=counts.total() - counts[spec.default],
        annotate_seconds=_pace(proposition_type, ANNOTATE_QUEUES),
        review_seconds=_pace(proposition_type, [Queue.REVIEW]),
    )
    result.spec = spec
    if scores is None:
        return result
    if spec.span_labels and plan:
        marked = next((each.labels for each in plan.markings if each.key == key), [])
        learnt = tuple(each for each in spec.span_labels if each.key in marked)
        result.spec = replace(spec, span_labels=learnt)
        if np.count_nonzero(~scores.labels) < MIN_PER_CLASS and not result.is_started:
            # It can judge no answer, so it is of use only if it has spans to propose.
            result.is_learnt = plan.recipe.proposes_spans and bool(learnt)
            return result
    measured = np.array([key in rows[row].measured for row in scores.rows], dtype=bool)
    in_corpus, in_rest = _weights(key, [rows[row] for row in np.asarray(scores.rows)[measured]])
    result.tallies = {
        ensemble: asdict(
            Tally.of(scores.labels[measured], getattr(scores, ensemble)[measured], in_rest)
        )
        for ensemble in Ensemble.values
    }
    # What stand-ins have taught it is no longer the model whose k was measured.
    if result.is_started and not any(row.stand_in and key in row.labels for row in rows):
        own = Tally(**result.tallies[Ensemble.MEAN])
        result.starter_tallies = starters_tallies(key, own, run.project.recall_target)
    if spec.default:
        positives = np.flatnonzero(measured & scores.labels)
        lowest = positives[np.argsort(scores.mean[positives], kind="stable")[:LOWEST_KEPT]]
        result.lowest_positives = [[rows[scores.rows[n]].id, float(scores.mean[n])] for n in lowest]
    figures = measure(spec, scores, measured, in_corpus)
    if (run.stand_ins or result.is_started) and not has_enough(counts, spec.default):
        figures = {}  # too few of people's labels, had it learnt from those alone
    by_option, seen = figures.pop("options", {}), Counter(scores.true_option.tolist())
    if not spec.is_binary:
        result.options = {
            option: {"is_learnt": seen[option] >= MIN_PER_CLASS, "items": counts[option]}
            | by_option.get(option, {})
            for option in spec.ranks
        }
    for name, value in figures.items():
        setattr(result, name, value)
    return result


def _weights(key: str, rows: Sequence[TrainingRow]) -> Sequence[np.ndarray | None]:
    if not any(key in row.weights for row in rows):
        return None, None
    return list(np.array([row.weights.get(key, [1.0, 1.0]) for row in rows]).T)


def _pace(proposition_type: PropositionType, queues: Sequence[str]) -> float | None:
    timed = Judgment.objects.filter(item__type=proposition_type, queue__in=queues, seconds__gt=0)
    seconds = list(timed.order_by("-id").values_list("seconds", flat=True)[:MOST_TIMED])
    return fmean(filter(None, seconds)) if len(seconds) >= FEWEST_TIMED else None
