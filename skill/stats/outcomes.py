"""The chances of a duel or a room under uncertain strengths, and what its outcome says of them.

An outcome enters the beliefs as the Gaussian evidence that has the same first two moments.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise, permutations, product
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from skill.stats.beliefs import Evidence, Joint
from skill.stats.matches import Floats, Match

# A panel's votes count as this many single ballots, shared out as they were cast.
PANEL_BALLOTS = 1.5
ROOM_NODES = 7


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


class Room:
    """Plackett-Luce: first place is drawn by strength, then second among the rest, and so on."""

    def __init__(self, joint: Joint, sides: Floats) -> None:
        gaps = sides[1:] - sides[0]
        self._nodes, self._weights = _grid(ROOM_NODES, len(gaps))
        root = np.linalg.cholesky(gaps @ joint.covariance @ gaps.T)
        self._directions = np.linalg.solve(root, gaps)
        ahead = (joint.mean @ gaps.T)[:, :, None] + root @ self._nodes.T
        # By side, candidate and node.
        self._worth = np.ones((len(sides), len(root), len(self._nodes)))
        self._worth[1:] = np.exp(ahead.clip(-15, 15)).transpose(1, 0, 2)

    def places(self, candidates: Floats) -> Places:
        worth, weights = self._worth, np.outer(candidates, self._weights).ravel()
        worth = worth.reshape(len(worth), -1)
        total = worth.sum(axis=0)
        first, rest = worth / total, total - worth
        second = worth * ((first / rest).sum(axis=0) - first / rest)
        above = worth[:, None] / (worth[:, None] + worth)
        return Places(first @ weights, (first + second) @ weights, above @ weights)

    def evidence(self, ranks: tuple[int, ...]) -> tuple[Evidence, Floats]:
        """With the chance that each candidate gave these ranks."""
        mass = np.zeros(self._worth.shape[1:])
        for order in _orders(ranks):
            from_last = self._worth[list(order[::-1])]
            mass += (from_last / from_last.cumsum(axis=0)).prod(axis=0) * self._weights
        chance = mass.sum(axis=1)
        mass /= chance[:, None]
        shift = mass @ self._nodes
        centred = self._nodes - shift[:, None]
        variance, axes = np.linalg.eigh(centred.mT * mass[:, None] @ centred)
        along = (shift[:, None] @ axes)[:, 0]
        return _matching(axes.mT @ self._directions, along, variance), chance


@cache
def _orders(ranks: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Every order of the sides, best first, that agrees with the ranks."""
    orders = permutations(range(len(ranks)))
    return [each for each in orders if all(ranks[a] <= ranks[b] for a, b in pairwise(each))]
