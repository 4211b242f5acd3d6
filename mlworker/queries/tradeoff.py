"""What one choice of k would do, on the labels and on the queues."""

from dataclasses import dataclass

from annotation.models import Proposition, TypeResult
from annotation.queries.heldout import Heldout
from annotation.queries.machine import dev_tally, eval_tally, pace_of, reviewed_share
from annotation.stats.effort import hours_saved
from annotation.stats.thresholds import Point, Tally, point_at, step_of
from mlworker.queries.choices import Choice


@dataclass(frozen=True)
class Evidence:
    """One set of labels, and how the chosen k fares on it."""

    tally: Tally
    point: Point


@dataclass(frozen=True)
class QueueSizes:
    """Of the heldout items that have no answer yet. The audit's draw moves them by a few."""

    annotate: int
    review: int
    hours_saved: float


@dataclass(frozen=True)
class TradeOff:
    choice: Choice
    dev: Evidence
    # None while eval has no final label that the run scored.
    eval: Evidence | None
    # None while the run has scored no heldout.
    sizes: QueueSizes | None


def trade_off(result: TypeResult, choice: Choice, heldout: Heldout) -> TradeOff:
    step = step_of(choice.k)
    dev, gold = dev_tally(result, choice.ensemble), eval_tally(result, choice.ensemble)
    below, sizes = result.heldout_below.get(choice.ensemble), None
    if below and below[-1]:
        share = below[step] / below[-1] * reviewed_share(result.run.project)
        review = round(share * heldout.unanswered)
        saved = hours_saved(review, pace_of(result))
        sizes = QueueSizes(heldout.unanswered - review, review, saved)
    return TradeOff(
        choice,
        dev=Evidence(dev, point_at(dev, step)),
        eval=Evidence(gold, point_at(gold, step)) if gold.items else None,
        sizes=sizes,
    )


def lowest_positives(result: TypeResult) -> list[tuple[Proposition, float]]:
    """The positives that hold k down, lowest first. A wrong label is most often among them."""
    scores = dict(result.lowest_positives)
    found = result.run.project.propositions.filter(external_id__in=scores)
    return sorted(((each, scores[each.external_id]) for each in found), key=lambda pair: pair[1])
