"""How well a model's answers match the labels. Knows nothing of the database."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from annotation.labelling.outcome import MACHINE_SAYS_YES_FROM, ItemTerms, machine_disagrees
from annotation.questions.kinds.yes_no import NO, YES
from annotation.questions.spec import Spec
from mlworker.engine import OutOfFold


class Hits(NamedTuple):
    """For one class: how many items have it, how many were given it, and how many both."""

    items: float
    given: float
    right: float

    def figures(self) -> dict[str, float]:
        return {
            "precision": self.right / (self.given or 1),
            "recall": self.right / (self.items or 1),
            "f1": 2 * self.right / (self.items + self.given or 1),
        }


def hits_by_class(
    truth: Sequence[Any], given: Sequence[Any], weights: Sequence[float] | None = None
) -> dict[Any, Hits]:
    """For each class that occurs in `truth`."""
    items, said, right = (defaultdict[Any, float](float) for _ in range(3))
    for one, other, weight in zip(truth, given, weights or [1] * len(truth), strict=True):
        items[one] += weight
        said[other] += weight
        right[one] += weight * (one == other)
    return {key: Hits(count, said[key], right[key]) for key, count in items.items()}


def macro(hits: Sequence[Hits]) -> dict[str, float]:
    figures = [each.figures() for each in hits]
    return {name: fmean(each[name] for each in figures) for name in figures[0]}


def answer_of(p: float, option: str) -> str:
    """The machine's own answer. It names an option only for a choice or a scale."""
    return option or (YES if p >= MACHINE_SAYS_YES_FROM else NO)


def measure(
    spec: Spec, scores: OutOfFold, kept: np.ndarray, weights: np.ndarray | None = None
) -> dict[str, Any]:
    """Fields of a TypeResult, over the `kept` rows. Nothing if those have only one option."""
    p, positive = scores.mean[kept].tolist(), scores.labels[kept].tolist()
    weighs = [1.0] * len(p) if weights is None else weights.tolist()
    if spec.is_binary:
        truth = [YES if each else NO for each in positive]
        opinions = [(each, "", None) for each in p]
    else:
        truth = scores.true_option[kept].tolist()
        parts = p, scores.option[kept].tolist(), scores.confidence[kept].tolist()
        opinions = list(zip(*parts, strict=True))
    hits = hits_by_class(truth, [answer_of(*each[:2]) for each in opinions], weighs)
    if len(hits) < 2:
        return {}
    total = sum(each.items for each in hits.values())
    terms = (ItemTerms(spec, 0, 0, *each) for each in opinions)
    figures: dict[str, Any] = {
        "accuracy": sum(each.right for each in hits.values()) / total,
        "macro_f1": macro(list(hits.values()))["f1"],
        "baseline": max(each.items for each in hits.values()) / total,
        "disputed": fmean(list(map(machine_disagrees, terms, truth)), weighs),
        "options": {key: each.figures() for key, each in hits.items()},
    }
    if not spec.default:
        chances = scores.probabilities[kept]
        areas = (_auc(np.equal(truth, key), chances[:, spec.ranks[key]], weights) for key in hits)
        figures |= macro(list(hits.values())) | {"auc": fmean(areas)}
    elif not all(positive):
        found = hits_by_class(positive, [each >= MACHINE_SAYS_YES_FROM for each in p], weighs)[True]
        figures |= found.figures() | {"auc": _auc(positive, p, weights)}
    return figures


def _auc(truth: Any, scores: Any, weights: np.ndarray | None) -> float:
    # Imported late: it takes a second, which the site need not spend at every start.
    from sklearn.metrics import roc_auc_score

    return min(float(roc_auc_score(truth, scores, sample_weight=weights)), 1.0)
