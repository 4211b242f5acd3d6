"""Patterns that say how their items were drawn, in a study whose rounds favoured positives.

The weights are worked out only when a figure is, because they depend on which items it takes in.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np

from annotation.common.chances import Draw, weights_of
from annotation.quality.patterns import VALUES, Patterns

MARK = "|"
# Weights are rounded to steps of this factor, so that the bootstrap has few different rows.
STEP = 1.08
# How many items of each weight have each pattern.
ByWeight = Mapping[float, Patterns]


def drawn_mark(draw: Draw) -> str:
    return MARK + " ".join(map(str, draw))


def rest_mark(undrawn: int) -> str:
    """For an item of heldout, one of the `undrawn` that the rounds left."""
    return f"{MARK}{undrawn}"


def by_weight(parts: Mapping[str, Patterns]) -> dict[str, ByWeight]:
    """Without the marks. An item that has none, as in eval, weighs 1."""
    marks: Counter[str] = Counter()
    for pattern, items in parts.get(VALUES, {}).items():
        marks[pattern.partition(MARK)[2]] += items
    if not any(marks):
        return {part: {1.0: patterns} for part, patterns in parts.items()}
    weights, found = _weights(marks), {}
    for part, patterns in parts.items():
        groups: dict[float, Counter[str]] = defaultdict(Counter)
        for marked, items in sorted(patterns.items()):
            pattern, _, mark = marked.partition(MARK)
            groups[weights.get(mark, 1.0)][pattern] += items
        found[part] = groups
    return dict(found)


def _weights(marks: Counter[str]) -> dict[str, float]:
    drawn = [mark for mark in marks if " " in mark]
    if not drawn:
        return {}
    draws = [Draw(int(a), int(b), int(c), float(d)) for a, b, c, d in map(str.split, drawn)]
    share = sum(items / max(int(mark), items) for mark, items in marks.items() if mark.isdecimal())
    weights = weights_of(draws, [marks[mark] for mark in drawn]).beside(share)
    rounded = STEP ** np.round(np.log(weights) / np.log(STEP))
    return dict(zip(drawn, rounded.tolist(), strict=True))
