"""A debate reduced to what a rating needs."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
# The people of one side.
Team = tuple[int, ...]


class Match(NamedTuple):
    """Debaters are numbered from 0. Matches are always given in the order of play."""

    # Where a side has several people, these are the first of them.
    instigator: int
    contender: int
    # The instigator's share of the win: 1, 0, or 0.5 for a tie. None is forecast but not rated.
    result: float | None
    margin: float = 1.0
    event: str = ""
    day: date | None = None
    category: str = ""
    # Neighbours with the same event and round were played at once.
    round: str = ""
    # Every side's people, unless it is one against one.
    teams: tuple[Team, ...] = ()
    # A room has more than two sides, and these in place of a result. Lower is better, and the
    # order of equal ranks is not known: two who advance are both first.
    ranks: tuple[int, ...] = ()
    # Speaker points, by side and person.
    points: tuple[tuple[float | None, ...], ...] = ()
    judges: tuple[str, ...] = ()
    # A panel's votes for the instigator and for the contender.
    votes: tuple[int, int] | None = None

    @property
    def sides(self) -> tuple[Team, ...]:
        return self.teams or ((self.instigator,), (self.contender,))

    @property
    def is_room(self) -> bool:
        return len(self.teams) > 2

    @property
    def shares(self) -> tuple[float, ...]:
        """For each side, the share of the others that it beat. Empty if the match is not rated."""
        if self.result is not None:
            return self.result, 1 - self.result
        ranks = self.ranks
        beaten = (sum((own < other) + (own == other) / 2 for other in ranks) for own in ranks)
        return tuple((count - 0.5) / (len(ranks) - 1) for count in beaten)


def rounds_of(matches: Sequence[Match]) -> Iterator[range]:
    """The positions of each round. A match that names none is a round of its own."""
    start = 0
    for end, match in enumerate(matches, 1):
        following = matches[end] if match.round and end < len(matches) else None
        if not following or (following.event, following.round) != (match.event, match.round):
            yield range(start, end)
            start = end


def round_starts(matches: Sequence[Match]) -> Indices:
    """For each match, the position of the first in its round."""
    return np.array([each.start for each in rounds_of(matches) for _ in each], dtype=np.intp)


def seats_of(matches: Sequence[Match]) -> Indices:
    """Where each match's people begin, in a list of every match's people. Then that list's end."""
    return np.cumsum([0, *(sum(map(len, match.sides)) for match in matches)])


def debater_count(matches: Sequence[Match]) -> int:
    return 1 + max((max(team) for match in matches for team in match.sides), default=-1)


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
