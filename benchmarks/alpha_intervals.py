"""How often alpha's 95% interval holds the true value, with simulated annotators.

    python -m benchmarks.alpha_intervals

Each annotator gives an item its true option, or else one drawn by the options' shares. Alpha is
then the square of the first chance, by any metric. Studies with no alpha at all are left out.
"""

import argparse
from collections.abc import Sequence
from itertools import product

import numpy as np

from annotation.common import agreement
from annotation.common.agreement import Agreement, Tally

ALPHAS = (0.4, 0.7, 0.9)
ITEMS = 200
# A name, the annotators of an item, the options' shares, and the items.
CASES: list[tuple[str, int, Sequence[float], int]] = [
    *(
        (f"{n} positives, {people} annotators", people, (1 - n / ITEMS, n / ITEMS), ITEMS)
        for people, n in product((2, 5), (3, 5, 10, 30))
    ),
    ("a choice of 3, 30 items", 2, (0.8, 0.15, 0.05), 30),
    ("a scale of 5, 30 items", 2, (0.1, 0.2, 0.4, 0.2, 0.1), 30),
]


def study(
    random: np.random.Generator, alpha: float, people: int, shares: Sequence[float], items: int
) -> Agreement:
    options = np.arange(len(shares))
    truth, guess = (random.choice(options, (items, n), p=shares) for n in (1, people))
    given = np.where(random.random((items, people)) < alpha**0.5, truth, guess)
    votes, counts = np.unique((given[..., None] == options).sum(axis=1), axis=0, return_counts=True)
    tally = Tally(votes.astype(float), counts.astype(float))
    if len(options) < 5:
        return agreement.nominal(tally)
    return agreement.ordered(tally, options.tolist(), np.eye(len(options), dtype=bool))[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=400)
    studies, random = parser.parse_args().studies, np.random.default_rng(1)
    print(f"% of intervals that hold it (mean width; % of studies with one), at alpha {ALPHAS}")
    for name, *design in CASES:
        cells = []
        for alpha in ALPHAS:
            found = [study(random, alpha, *design) for _ in range(studies)]  # type: ignore[arg-type]
            low, high = np.array([(it.low, it.high) for it in found if it.low is not None]).T
            held = np.mean((low <= alpha) & (alpha <= high))
            shown = len(low) / sum(it.alpha is not None for it in found)
            cells.append(f"{100 * held:5.1f} ({np.mean(high - low):.2f}; {100 * shown:3.0f})")
        print(f"{name:27}", *cells)


if __name__ == "__main__":
    main()
