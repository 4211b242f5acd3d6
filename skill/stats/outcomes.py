"""The chances of a duel or a room under uncertain strengths, and what its outcome says of them.

An outcome enters the beliefs as the Gaussian evidence that has the same first two moments.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise, permutations, product
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from skill.stats.beliefs import Evidence, Joint
from skill.stats.matches import Floats, Match

# A panel's votes count as this many single ballots, shared out as they were cast.
PANEL_BALLOTS = 1.5
ROOM_NODES = 7
SHARES_FROM_TOP = np.array([0.25, 0.5, 0.75, 1])


@cache
def _grid(count: int, dimensions: int) -> tuple[Floats, Floats]:
    """Gauss-Hermite nodes, one a row, and their weights."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(count)
    picks = np.array(list(product(range(count), repeat=dimensions)))
    return nodes[picks], (weights / weights.sum())[picks].prod(axis=1)


_NODES, _WEIGHTS = _grid(24, 1)[0][:, 0], _grid(24, 1)[1]
_MOMENTS = np.stack([_WEIGHTS * _NODES**power for power in range(3)], axis=1)


def chance_of_gap(gap: float, deviation: float) -> float:
    """In log-odds."""
    return float(expit(gap + deviation * _NODES) @ _WEIGHTS)


def _matching(directions: Floats, shift: Floats, variance: Floats) -> Evidence:
    """What takes sums of variance 1 to `variance`, and moves them by `shift`."""
    variance = np.minimum(np.maximum(variance, 0.02), 1 - 1e-6)
    strength = np.sqrt(1 / variance - 1)
    return Evidence(directions * strength[..., None], shift / (variance * strength))


class Duels:
    """Bradley-Terry. Each row of `gaps` sums up how far one instigator is ahead."""

    def __init__(self, joint: Joint, gaps: Floats) -> None:
        mean, variance = joint.of_sums(gaps)
        deviation = np.sqrt(variance)[..., None]
        self._directions = gaps / deviation
        self._at_nodes = expit(mean[..., None] + deviation * _NODES)
        # By candidate and duel.
        self.chances = self._at_nodes @ _WEIGHTS

    def evidence(self, matches: Sequence[Match]) -> Evidence:
        ballots = np.array([_ballots(match) for match in matches])
        likelihood = self._at_nodes ** ballots[:, :1] * (1 - self._at_nodes) ** ballots[:, 1:]
        total, first, second = (likelihood @ _MOMENTS).transpose(2, 0, 1)
        shift = first / total
        return _matching(self._directions, shift, second / total - shift * shift)


def _ballots(match: Match) -> Sequence[float]:
    votes = match.votes or (0, 0)
    # Votes count only where they bear the result out. It may have been corrected since.
    if match.result is None or sum(votes) < 2 or (votes[0] - votes[1]) * (match.result - 0.5) <= 0:
        return match.shares or (0, 0)
    return [PANEL_BALLOTS * own / sum(votes) for own in votes]


class Places(NamedTuple):
    """A room's chances: for each side, and last for each side of being above each other."""

    first: Floats
    top_two: Floats
    above: Floats


class Drawing:
    """Plackett-Luce draws first place by strength, then second among the rest, and so on.

    That makes a last place say less than a first. Drawing from the bottom does the opposite, and
    gives each pair the same chances. A league's rooms tell what share is drawn from the top.
    """

    def __init__(self) -> None:
        self._evidence = np.zeros(len(SHARES_FROM_TOP))
        self.from_top = float(SHARES_FROM_TOP.mean())

    def learn(self, chances: Floats) -> None:
        """From a room's chance of its ranks, drawn from the top and from the bottom."""
        top, bottom = chances
        self._evidence += np.log(SHARES_FROM_TOP * top + (1 - SHARES_FROM_TOP) * bottom)
        self.from_top = float(softmax(self._evidence) @ SHARES_FROM_TOP)


class Room:
    """Each row of `sides` sums up one side's strength."""

    def __init__(self, joint: Joint, sides: Floats, from_top: float) -> None:
        gaps = sides[1:] - sides[0]
        self._nodes, self._weights = _grid(ROOM_NODES, len(gaps))
        self._ways = np.array([from_top, 1 - from_top])
        root = np.linalg.cholesky(gaps @ joint.covariance @ gaps.T)
        self._directions = np.linalg.solve(root, gaps)
        ahead = (joint.mean @ gaps.T)[:, :, None] + root @ self._nodes.T
        # By side, candidate and node.
        self._worth = np.ones((len(sides), len(root), len(self._nodes)))
        self._worth[1:] = np.exp(ahead.clip(-15, 15)).transpose(1, 0, 2)

    def places(self, candidates: Floats) -> Places:
        weights = np.outer(candidates, self._weights).ravel()
        worth = self._worth.reshape(len(self._worth), -1)
        above = (worth[:, None] / (worth[:, None] + worth)) @ weights
        top = _turns(worth, weights, above)
        bottom = _turns(1 / worth, weights, above.T)[::-1]
        first, second, *_ = self._ways[0] * top + self._ways[1] * bottom
        return Places(first, first + second, above)

    def evidence(self, ranks: tuple[int, ...]) -> tuple[Evidence, Floats, Floats]:
        """With the chance of these ranks: by candidate, and by way of drawing and candidate."""
        ways = np.zeros((2, *self._worth.shape[1:]))
        for order in _orders(ranks):
            worth = self._worth[list(order)]
            for way, last_drawn_first in zip(ways, (worth[::-1], 1 / worth), strict=True):
                way += (last_drawn_first / last_drawn_first.cumsum(axis=0)).prod(axis=0)
        mass = (ways.T @ self._ways).T * self._weights
        chance = mass.sum(axis=1)
        mass /= chance[:, None]
        shift = mass @ self._nodes
        centred = self._nodes - shift[:, None]
        variance, axes = np.linalg.eigh(centred.mT * mass[:, None] @ centred)
        along = (shift[:, None] @ axes)[:, 0]
        evidence = _matching(axes.mT @ self._directions, along, variance)
        return evidence, chance, ways @ self._weights


def _turns(worth: Floats, weights: Floats, before: Floats) -> Floats:
    """By turn and side, the chance of being drawn then. `before` has the chances of each pair."""
    total = worth.sum(axis=0)
    first = worth / total
    after = first / (total - worth)
    turns = [first @ weights, (worth * (after.sum(axis=0) - after)) @ weights]
    if len(worth) == 4:  # of the three others, the first outdoes 3, the second 2 and the third 1
        turns.append(before.sum(axis=1) - 0.5 - 3 * turns[0] - 2 * turns[1])
    return np.array([*turns, 1 - sum(turns)]).clip(0, 1)


@cache
def _orders(ranks: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Every order of the sides, best first, that agrees with the ranks."""
    orders = permutations(range(len(ranks)))
    return [each for each in orders if all(ranks[a] <= ranks[b] for a, b in pairwise(each))]
