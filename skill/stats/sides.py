"""What a position is worth, allowing for the strengths of the teams that had it.

A debate is a ranking under Plackett and Luce's model, which for two teams is Bradley and Terry's.
A team's worth in it is its own strength plus its position's. Strengths are normal, with a spread
that is estimated too, around a mean that may depend on the positions that the team was given
(Mundlak's device), since the strong may get one side more often. Intervals are Laplace's, and
so carry the doubt about every strength.
"""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg
from scipy.special import expit, logit, ndtri, softmax

from skill.stats.matches import Floats, Indices
from skill.stats.scores import Estimate

# By the number of teams in a debate, how many debates an estimate needs.
LEAST_RANKINGS = {2: 20, 4: 10}
# In log-odds. It only keeps the estimate finite where one side won every debate.
POSITION_VARIANCE = 4.0
STEPS = 15


def position_shares(
    teams: Sequence[Sequence[Hashable]], ranks: Sequence[Sequence[int]]
) -> list[Estimate]:
    """For each position, the share of its opponents that it would beat if all teams were equal.

    Both arguments are by debate and then by position. No two teams of a debate share a rank.
    """
    numbers: dict[Hashable, int] = {}
    width = len(teams[0])
    seated = [[numbers.setdefault(team, len(numbers)) for team in row] for row in teams]
    positions = np.argsort(ranks, axis=1)
    worths, curvature = _fit(np.take_along_axis(np.array(seated), positions, axis=1), positions)
    estimates = []
    for position in range(width):
        others = np.delete(np.arange(width), position)
        chances = expit(worths[position] - worths[others])
        share, slope = chances.mean(), np.zeros(len(worths))
        slope[others] = -chances * (1 - chances) / (len(others) * share * (1 - share))
        slope[position] = -slope.sum()
        reach = ndtri(0.975) * np.sqrt(slope @ _solve(curvature, slope))
        low, high = expit(logit(share) - reach), expit(logit(share) + reach)
        estimates.append(Estimate(float(share), float(low), float(high), len(teams)))
    return estimates


def _fit(teams: Indices, positions: Indices) -> tuple[Floats, sparse.csr_array]:
    """Each row is from first place to last. The weights begin with the positions' worths."""
    width, seats = teams.shape[1], np.arange(teams.size)
    in_position = np.eye(width)[positions.ravel()]
    in_team = sparse.csr_array((np.ones(teams.size), (seats, teams.ravel())))
    had = in_team.T @ in_position
    leaning = in_team @ ((had - had.mean(axis=1, keepdims=True)) / had.sum(axis=1, keepdims=True))
    design = sparse.hstack([sparse.csr_array(np.hstack([in_position, leaning])), in_team]).tocsr()
    worths, variances = np.zeros(design.shape[1]), np.ones(design.shape[1])
    variances[: 2 * width] = POSITION_VARIANCE
    for _ in range(STEPS):
        seated = (design @ worths).reshape(teams.shape)
        slope, blocks = np.zeros(teams.shape), np.zeros((len(teams), width, width))
        for place in range(width - 1):
            chances = np.zeros(teams.shape)
            chances[:, place:] = softmax(seated[:, place:], axis=1)
            slope += np.eye(width)[place] - chances
            blocks += chances[:, :, None] * (np.eye(width) - chances[:, None, :])
        rows = np.arange(len(teams) + 1)
        by_seat = sparse.bsr_array((blocks, rows[:-1], rows)).tocsr()
        curvature = design.T @ by_seat @ design + sparse.diags_array(1 / variances)
        worths += _solve(curvature, design.T @ slope.ravel() - worths / variances)
        variances[2 * width :] = np.mean((worths**2 + 1 / curvature.diagonal())[2 * width :])
    return worths, curvature


def _solve(matrix: sparse.csr_array, vector: Floats) -> Floats:
    """By conjugate gradients, since one event can have thousands of debaters."""
    return cg(matrix, vector, M=sparse.diags_array(1 / matrix.diagonal()))[0]
