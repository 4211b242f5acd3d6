"""A debate reduced to what a rating needs."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Match(NamedTuple):
    """Debaters are numbered from 0. Matches are always given in the order of play."""

    instigator: int
    contender: int
    # The instigator's share of the win: 1, 0, or 0.5 for a tie. None is forecast but not rated.
    result: float | None
    margin: float = 1.0
    event: str = ""
    day: date | None = None
    category: str = ""


def debater_count(matches: Sequence[Match]) -> int:
    return 1 + max((max(match.instigator, match.contender) for match in matches), default=-1)


def sides_of(matches: Sequence[Match]) -> Indices:
    """One row a match: its instigator and its contender."""
    pairs = [(match.instigator, match.contender) for match in matches]
    return np.array(pairs, dtype=np.intp).reshape(-1, 2)


def results_of(matches: Sequence[Match]) -> Floats:
    """NaN where a match is not rated."""
    return np.array([match.result for match in matches], dtype=float)


def is_decided(results: Floats) -> Mask:
    return (results == 0) | (results == 1)


def career_places(sides: Indices, counted: Mask) -> tuple[Indices, Indices]:
    """For each side of each match: its counted matches before this one, and in all."""
    debaters = sides.ravel()
    order = np.argsort(debaters, kind="stable")
    weights = np.repeat(counted, 2).astype(np.intp)
    totals = np.bincount(debaters, weights).astype(np.intp)
    earlier = np.empty_like(debaters)
    earlier[order] = np.cumsum(weights[order]) - weights[order]
    earlier -= (np.cumsum(totals) - totals)[debaters]
    return earlier.reshape(-1, 2), totals[sides]
