"""When the starter's k stands in for a project's own."""

from annotation.common.intervals import lower_limit
from annotation.labelling.scores import thresholds
from annotation.labelling.scores.thresholds import Tally
from mlworker.engine.starter.shipped import read_references

ENSEMBLES = ("mean", "max")
# Dropping the starter's k may leave none, so it takes more than the usual 95%.
SURE_OF_MISSES = 0.99


def starters_tallies(key: str, own: Tally, target: float) -> dict[str, dict[str, list[float]]]:
    """Its scores on real text. None once the project's labels can confirm a k, or refute its k."""
    tally = read_references()[key].tally
    proposal = thresholds.propose(dict.fromkeys(ENSEMBLES, Tally(**tally)), target)
    missed = own.yes[thresholds.step_of(proposal.point.k)]
    is_refuted = lower_limit(missed, own.yes[-1], SURE_OF_MISSES) > 1 - target
    _, to_confirm = thresholds.positives_wanted(target)
    return {} if is_refuted or own.positives >= to_confirm else dict.fromkeys(ENSEMBLES, tally)
