"""Speaker points on any scale, as deviations from what is usual on it."""

import math
from collections.abc import Sequence
from statistics import median
from typing import TypeGuard

import numpy as np

from skill.stats.matches import Match

# A scale is used once it has so many points, and stays as it is after so many.
LEAST_POINTS = 12
MOST_POINTS = 3_000
# Points that are more deviations than this from the middle are typing errors or penalties.
FARTHEST = 4.5


class Scale:
    def __init__(self, middle: float) -> None:
        self._points: list[float] = []
        self._middle = self._origin = middle
        self.deviation = 0.0

    def add(self, points: Sequence[float]) -> None:
        if len(self._points) < MOST_POINTS:
            self._points += points
            low, self._middle, high = np.quantile(self._points, [0.1, 0.5, 0.9]).tolist()
            if not self.deviation:
                self._origin = self._middle
            if len(self._points) >= LEAST_POINTS:
                self.deviation = (high - low) / 2.56

    def distance(self, points: Sequence[float]) -> float:
        """Under 1 if they could be on this scale. A few points may lie further off than many."""
        reach = self.deviation * (2 + 4 / len(points) ** 0.5) or self._middle / 4
        return abs(median(points) - self._middle) / reach

    def standard(self, points: float | None) -> float | None:
        if not _is_given(points) or not abs(points - self._middle) < FARTHEST * self.deviation:
            return None
        return (points - self._origin) / self.deviation


class Scales:
    """A league's tournaments may each have their own."""

    def __init__(self) -> None:
        self._scales: list[Scale] = []

    def read(self, matches: Sequence[Match]) -> Scale | None:
        """The scale of a round that has been played, if its points can be used."""
        points = [p for match in matches for side in match.points for p in side if _is_given(p)]
        if not points:
            return None
        scale = min(self._scales, key=lambda each: each.distance(points), default=None)
        if scale is None or scale.distance(points) >= 1:
            scale = Scale(median(points))
            self._scales = [*self._scales[-20:], scale]
        scale.add(points)
        return scale if scale.deviation else None


def _is_given(points: float | None) -> TypeGuard[float]:
    """Tab rooms write 0 for a speaker who has no points."""
    return points is not None and math.isfinite(points) and points > 0
