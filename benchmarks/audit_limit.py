"""How often the limit of a finish by audit is wrong, in simulated audits.

python -m benchmarks.audit_limit [--audits N]

Each audit follows the product's plan: it draws, lowers k, and stops as soon as it may.
"""

import argparse
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotation.labelling.audits import stats

TARGET = 0.95


class Case(NamedTuple):
    covered: int
    # Positives that the annotate queue finds, and those among the covered items.
    found: int
    hidden: int
    # Whether the hidden ones score high, as a useful model has it, or anywhere.
    is_ranked: bool


CASES = {
    "nothing is hidden": Case(2500, 300, 0, True),
    "a good model": Case(2500, 300, 6, True),
    "one too many is hidden": Case(2500, 300, 16, False),
    "a few too many": Case(2500, 300, 20, False),
    "too many, just under k": Case(2500, 300, 40, True),
    "a rare answer, one too many": Case(2500, 60, 4, False),
    "a large corpus, a good model": Case(50_000, 6000, 120, True),
    "a large corpus, just too many": Case(20_000, 2400, 135, False),
}


class Result(NamedTuple):
    # Whether the limit was under the truth at any look.
    was_wrong: bool
    misses_target: bool
    share_seen: float


def audit(scores: stats.Floats, labels: NDArray[np.bool_], found: int) -> Result:
    """The items are in their random order."""
    size, stretches, seen_score, was_wrong = len(scores), [], 0.0, False
    evidence = stats.Evidence([], size)
    while plan := stats.plan(evidence, scores, seen_score, found + evidence.positives, TARGET):
        is_kept = scores < plan.k
        rest, draws = np.flatnonzero(is_kept), plan.next_draws
        reviewed = labels[~is_kept]
        stretches.append(
            stats.Stretch(len(reviewed), reviewed.sum(), labels[rest[:draws]].tolist())
        )
        seen_score += scores.sum() - scores[rest[draws:]].sum()
        scores, labels = scores[rest[draws:]], labels[rest[draws:]]
        evidence = stats.Evidence(stretches, len(scores))
        limit, allowed = evidence.limit(), stats.may_miss(found + evidence.positives, TARGET)
        was_wrong |= bool(limit < labels.sum())
        if limit <= allowed:
            return Result(was_wrong, bool(labels.sum() > allowed), 1 - len(scores) / size)
    return Result(was_wrong, False, 1.0)


def simulate(case: Case, audits: int, seed: int = 0) -> Result:
    """The mean of each figure."""
    rng, results = np.random.default_rng(seed), []
    for _ in range(audits):
        scores = np.minimum(rng.lognormal(-6, 1.2, case.covered), 0.4)
        chances = scores / scores.sum() if case.is_ranked else None
        labels = np.zeros(case.covered, dtype=bool)
        labels[rng.choice(case.covered, case.hidden, replace=False, p=chances)] = True
        results.append(audit(scores, labels, case.found))
    return Result(*np.mean(results, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=1000, help="a fifth of it in a large corpus")
    audits = parser.parse_args().audits
    print("| case | covered | found | hidden | limit ever wrong | target missed | seen |")
    print("|---" * 7 + "|")
    for name, case in CASES.items():
        result = simulate(case, audits // 5 if case.covered > 10_000 else audits)
        cells = [name, *(f"{it:,}" for it in case[:3]), *(f"{it:.1%}" for it in result)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
