"""How precise more labels would make the estimates, and how many a precision takes."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from annotation.analyses.stats.estimating import grouping
from annotation.analyses.stats.waves import Floats, Ints, Wave, open_items


class Planner:
    """Takes what `draw_wave` and `estimate_shares` take. Half-widths are shares, as 0.02.

    A half-width is that of the widest interval: over the options, and over the groups or, with
    `differences`, the pairs of groups. It assumes that all that is drawn gets answered.
    """

    def __init__(
        self,
        labels: Ints,
        options: int,
        waves: Sequence[Wave],
        scores: Floats | None = None,
        groups: Ints | None = None,
        differences: bool = False,
    ) -> None:
        self.left = len(open_items(labels, waves))
        self._had = sum(len(wave.drawn) for wave in waves)
        self._count = grouping(len(labels), groups, None)[1] * (2 if differences else 1)

    def half_width(self, more: int) -> float:
        """What `more` labels, beyond those already drawn, are expected to give."""
        if more >= self.left:
            return 0.0
        return min(0.5, float(np.sqrt(self._count / max(self._had + more, 1))))

    def labels_for(self, half_width: float) -> int:
        """How many more to draw. At most `left`, which labels everything."""
        return bisect_left(range(self.left), True, key=lambda n: self.half_width(n) <= half_width)
