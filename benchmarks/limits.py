"""Do the stated limits hold as often as they claim? Simulates studies whose truth is known.

python -m benchmarks.limits [--studies N]
"""

import argparse
from itertools import product

import numpy as np
from scipy import stats
from scipy.special import expit, logit

from annotation.stats.audit import Pool, estimate
from annotation.stats.thresholds import Tally, propose

TARGET, DEV, COVERED = 0.95, 1500, 1600
NEGATIVES = stats.norm(-5, 1.5)
# Distributions of the positives' logits. The heavy tail stands for a few very hard positives.
POSITIVES = {"clear": stats.norm(1.5, 2), "weak": stats.norm(-1.5, 2), "heavy": stats.t(2, 1, 1.5)}


def recall_study(rng: np.random.Generator, shape: str, positives: int) -> tuple[float, float, bool]:
    """True recall at the proposed k, the recall that was stated, and whether its limit held."""
    logits = [
        *POSITIVES[shape].rvs(positives, random_state=rng),
        *NEGATIVES.rvs(DEV - positives, random_state=rng),
    ]
    tally = Tally.of(np.arange(DEV) < positives, expit(logits))
    point = propose({"mean": tally, "max": tally}, TARGET).point
    truth = float(POSITIVES[shape].sf(logit(point.k)))
    return truth, point.recall, truth >= point.recall_low


def audit_study(
    rng: np.random.Generator, covered: int, rate: float, done: float
) -> tuple[float, float, bool]:
    """The positives truly missing, the estimate, and whether the interval held them."""
    audited = covered // 20
    is_positive = rng.random(covered) < rate
    in_review = is_positive[audited:]
    is_caught = in_review & (rng.random(len(in_review)) < 0.6)
    seen, reviewed = round(audited * done), round(len(in_review) * done)
    found = estimate(
        Pool(400, 400, 200),
        Pool(audited, seen, int(is_positive[:seen].sum())),
        Pool(len(in_review), reviewed, int(is_caught[:reviewed].sum())),
    )
    assert found is not None
    missing = int(in_review.sum() - is_caught.sum())
    return missing, found.missing, found.missing_low <= missing <= found.missing_high


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=4000, help="for each row")
    studies, rng = parser.parse_args().studies, np.random.default_rng(0)
    print("scores  positives  true recall  stated  limit held")
    for shape, positives in product(POSITIVES, (25, 70, 200)):
        means = np.mean([recall_study(rng, shape, positives) for _ in range(studies)], axis=0)
        print(f"{shape:6}  {positives:9}  {means[0]:11.1%}  {means[1]:6.1%}  {means[2]:10.1%}")
    print("\ncovered  positive  finished  missing  estimate  interval held")
    for covered, rate, done in product((COVERED, 30 * COVERED), (0.005, 0.03), (0.3, 1.0)):
        means = np.mean([audit_study(rng, covered, rate, done) for _ in range(studies)], axis=0)
        print(
            f"{covered:7}  {rate:8.1%}  {done:8.0%}  {means[0]:7.1f}  {means[1]:8.1f}"
            f"  {means[2]:13.1%}"
        )


if __name__ == "__main__":
    main()
