"""A debater's profile before each debate, from their earlier debates."""

from dataclasses import dataclass

import numpy as np

from skill.stats.matches import Floats, Indices, Mask

AGGREGATIONS = ("growth", "mean", "decay", "last")


@dataclass(frozen=True)
class Profiles:
    # For each match: the instigator's profile less the contender's, and whether both have one.
    gaps: Floats
    both_known: Mask
    # For each debater, after their last debate: the profile, and how many debates it rests on.
    final: Floats
    debates: Indices


def build_profiles(
    sides: Indices,
    values: Floats,
    aggregation: str = "growth",
    first: int | None = None,
    starts: Indices | None = None,
) -> Profiles:
    """`values[match, side]` holds the features, or NaN where they do not count.

    A profile starts at 0. With `first`, only so many of each debater's debates enter it. With
    `starts` from `round_starts`, a debate enters it only once its round is over.
    """
    profiles = np.zeros((sides.max(initial=-1) + 1, values.shape[2]))
    debates = np.zeros(len(profiles), dtype=np.intp)
    gaps = np.zeros((len(sides), values.shape[2]))
    both_known = np.zeros(len(sides), dtype=bool)
    counts = np.asarray(np.isfinite(values).any(axis=2))
    if not counts.any():
        return Profiles(gaps, both_known, profiles, debates)
    starts = np.arange(len(sides)) if starts is None else starts
    ends = starts.searchsorted(starts, "right")
    for position, (pair, counted) in enumerate(zip(sides.tolist(), counts.tolist(), strict=True)):
        if starts[position] == position:
            own = slice(position, ends[position])
            gaps[own] = profiles[sides[own, 0]] - profiles[sides[own, 1]]
            both_known[own] = debates[sides[own]].all(axis=1)
        for side, debater in enumerate(pair):
            if counted[side] and debates[debater] != first:
                debates[debater] += 1
                profiles[debater] = _add(
                    aggregation, profiles[debater], values[position, side], int(debates[debater])
                )
    return Profiles(gaps, both_known, profiles, debates)


def _add(aggregation: str, profile: Floats, features: Floats, number: int) -> Floats:
    """The profile once the debater's debate `number`, counted from 1, has entered it."""
    match aggregation:
        case "growth":
            return (profile + features) / 2
        case "mean":
            return profile + (features - profile) / number
        case "decay":
            return profile + features * 0.5**number
        case "last":
            return features
    raise ValueError(f"There is no aggregation called {aggregation}.")


def percentiles(values: Floats) -> Floats:
    """In each column, the share of rows that are lower. Equal ones count as half."""
    shares = np.empty(values.shape)
    for number, column in enumerate(values.T):
        ordered = np.sort(column)
        lower, not_higher = ordered.searchsorted(column), ordered.searchsorted(column, "right")
        shares[:, number] = (lower + not_higher) / 2 / max(len(column), 1)
    return shares
