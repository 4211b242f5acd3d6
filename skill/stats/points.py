"""Speaker points as a second look at strength.

A ballot's points say three things, each with noise of its own: how high they are in all, which
depends on the judge too; how far apart the sides are, beyond what winning brings; and how far
apart partners are.
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from skill.stats.beliefs import Evidence, Joint
from skill.stats.candidates import Candidates
from skill.stats.matches import Floats, Indices, Match
from skill.stats.point_scales import Scale

LEVEL, MARGIN, PARTNERS = range(3)
# For each of the three: the deviations of points that one spread of strength is worth, at a trust
# of 1. Trust also weighs each ballot, since a speaker's ballots share what is only their manner.
SLOPES = (1.0, 0.7, 0.7)
# The variance of their noise at first. It is then learnt, and these count as so many ballots.
FIRST_NOISE = (0.3, 0.3, 0.2)
FIRST_BALLOTS = 10
LEAST_NOISE = 0.05
# In deviations of points: how judges and events differ in what they give.
JUDGE_SPREAD = 0.5
EVENT_SPREAD = 0.3
# A surprise of more deviations than this counts for less.
SURPRISE = 2.5


class Reading(NamedTuple):
    kind: int
    value: float
    # Weights by person, and by the slot of anything else that moves points.
    people: dict[int, float]
    others: dict[int, float]


class Points:
    def __init__(self, candidates: Candidates) -> None:
        candidates.try_points()
        self._candidates, self._beliefs = candidates, candidates.beliefs
        self._winners_bonus = self._beliefs.add_permanent(0.5, 0.5**2)
        self._noise = np.array(FIRST_NOISE)
        self._information = FIRST_BALLOTS / self._noise**2

    def readings(self, match: Match, scale: Scale) -> Iterator[Reading]:
        sides: list[Reading] = []
        for team, given, share in zip(match.sides, match.points, match.shares, strict=False):
            speakers = [
                Reading(PARTNERS, value, {person: 1}, {})
                for person, value in zip(team, map(scale.standard, given), strict=True)
                if value is not None
            ]
            if speakers:
                yield from _contrasts(PARTNERS, speakers)
                side = _sum(MARGIN, speakers, [1 / len(speakers)] * len(speakers))
                sides.append(side._replace(others={self._winners_bonus: share - 0.5}))
        if sides:
            yield from _contrasts(MARGIN, sides)
            level = _sum(LEVEL, sides, [1 / len(sides)] * len(sides))
            usual = self._slot(scale, 1.0)
            level.others[self._slot((scale, match.event), EVENT_SPREAD, usual)] = 1
            for judge in match.judges:
                level.others[self._slot(("judge", judge), JUDGE_SPREAD)] = 1 / len(match.judges)
            yield level

    def evidence(
        self, readings: Sequence[Reading], joint: Joint, people: Floats, others: Floats
    ) -> Evidence:
        """`people` and `others` hold each reading's weights for the quantities of `joint`."""
        candidates, kinds = self._candidates, np.array([each.kind for each in readings])
        slopes = np.outer(candidates.trusts / candidates.spreads, np.array(SLOPES)[kinds])
        loadings = slopes[..., None] * people + others
        expected = (loadings @ joint.mean[..., None])[..., 0]
        residuals = np.array([each.value for each in readings]) - expected
        doubt = (loadings @ joint.covariance * loadings).sum(axis=2)
        noise = self._noise[kinds]
        surprise = np.maximum(residuals**2 / (doubt + noise) / SURPRISE**2, 1)
        self._learn_noise(kinds, residuals**2 / surprise, doubt + noise)
        weights = np.sqrt(candidates.trusts[:, None] / (noise * surprise + doubt * (surprise - 1)))
        return Evidence(loadings * weights[..., None], residuals * weights)

    def _learn_noise(self, kinds: Indices, squares: Floats, expected: Floats) -> None:
        """A step of recursive maximum likelihood, by the candidates that read the points."""
        voices = (self._candidates.weights + 1e-9) * self._candidates.trusts
        voices /= voices.sum() or 1
        self._information += np.bincount(kinds, voices @ expected**-2, len(SLOPES))
        slope = np.bincount(kinds, voices @ ((squares - expected) / expected**2), len(SLOPES))
        self._noise = np.maximum(self._noise + slope / self._information, LEAST_NOISE)

    def _slot(self, name: Hashable, spread: float, origin: int | None = None) -> int:
        if name in self._beliefs:
            return self._beliefs.slot(name)
        return self._beliefs.add(name, {} if origin is None else {origin: 1}, spread**2)


def _sum(kind: int, parts: Sequence[Reading], weights: Sequence[float]) -> Reading:
    value, people, others = 0.0, dict[int, float](), dict[int, float]()
    for part, weight in zip(parts, weights, strict=False):
        value += weight * part.value
        for total, terms in ((people, part.people), (others, part.others)):
            for key, term in terms.items():
                total[key] = total.get(key, 0) + weight * term
    return Reading(kind, value, people, others)


def _contrasts(kind: int, parts: Sequence[Reading]) -> Iterator[Reading]:
    """Helmert's: each part against the mean of those before it, so that their noise is apart."""
    for count in range(1, len(parts)):
        size = (count * (count + 1)) ** -0.5
        yield _sum(kind, parts, [size] * count + [-count * size])
