"""Any two sides head to head, and what contributes to the forecast."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from skill.debates.models import Debater
from skill.league.models import League
from skill.ratings.models import Profile
from skill.ratings.queries.debaters import profile_of
from skill.ratings.queries.teams import LineUp, chance_of, line_up
from skill.stats.elo import win_probability
from skill.stats.features import FEATURES
from skill.stats.rating import uncertain_win_probability


@dataclass(frozen=True)
class Contribution:
    name: str
    # How far the instigator is ahead, in the quantity's own units.
    gap: float
    effect: float


@dataclass(frozen=True)
class HeadToHead:
    """Each chance is that of the side that was named as instigator."""

    instigator: LineUp
    contender: LineUp
    p_instigator: float
    p_with_sides_swapped: float
    # Steps of probability that lead from 0.5 to `p_instigator`.
    steps: list[Contribution]
    p_elo: float
    # The paper's full model, if the project has text. Its terms are log-odds, and add up to it.
    p_full: float | None
    terms: list[Contribution]


def head_to_head(
    league: League, instigator: Sequence[Debater], contender: Sequence[Debater]
) -> HeadToHead:
    first, second = line_up(league, instigator), line_up(league, contender)
    chance, summary = chance_of(league, first, second), league.run.summary if league.run else {}
    gap, side = first.skill - second.skill, summary["side_advantage"]
    doubt = math.hypot(first.skill_sd, second.skill_sd, summary["side_advantage_sd"])
    by_gap, by_side = uncertain_win_probability(gap, 0), uncertain_win_probability(gap + side, 0)
    elo_gap = first.elo - second.elo
    # The paper's model is one against one.
    profiles = [profile_of(league, person) for person in (*instigator, *contender)]
    weights = summary["full_weights"] if len(profiles) == 2 else None
    terms = _terms(weights, elo_gap, *profiles) if weights else []
    return HeadToHead(
        instigator=first,
        contender=second,
        p_instigator=chance,
        p_with_sides_swapped=1 - chance_of(league, second, first),
        steps=[
            Contribution("The gap in skill", gap, by_gap - 0.5),
            Contribution("The instigator’s side", side, by_side - by_gap),
            Contribution("Doubt about both ratings", doubt, chance - by_side),
        ],
        p_elo=win_probability(elo_gap),
        p_full=float(expit(sum(term.effect for term in terms))) if terms else None,
        terms=terms,
    )


def _terms(weights: list[float], elo_gap: float, *profiles: Profile | None) -> list[Contribution]:
    first, second = (np.array(each.growth if each else [0.0] * len(FEATURES)) for each in profiles)
    named = zip(["Elo", *FEATURES.values()], [elo_gap, *(first - second)], weights, strict=True)
    terms = [Contribution(name, float(gap), float(gap * weight)) for name, gap, weight in named]
    return sorted(terms, key=lambda term: -abs(term.effect))
