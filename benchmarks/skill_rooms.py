"""Rooms of four with planted skills: `skill` against the `openskill` package, in the same run.

    python -m benchmarks.skill_rooms

Both see only the ranks, and forecast each round from the earlier ones. `openskill` is shown as it
comes, and with the best figure of its three models at three levels of noise.
"""

from dataclasses import replace
from itertools import chain, combinations, product
from typing import NamedTuple

import numpy as np
from openskill.models import BradleyTerryFull, PlackettLuce, ThurstoneMostellerFull
from scipy.special import logit

from benchmarks.skill_seasons import Season, Simulation
from skill.stats.logistic import log_losses
from skill.stats.matches import Floats
from skill.stats.predictors import design_of
from skill.stats.rating import rate_skill

CIRCUIT = Season(tournaments=10, size=60, team_size=2, rounds=5, sides=4, scales=())
ONE_LEAGUE = replace(CIRCUIT, tournaments=1, size=100, team_size=1, rounds=15)
LEAGUES = {
    "ten tournaments of changing pairs": CIRCUIT,
    "one league of fixed teams": ONE_LEAGUE,
    "the same, with normal luck and even positions": replace(
        ONE_LEAGUE, is_gumbel=False, positions=(0, 0, 0, 0)
    ),
}
PAIRS = list(combinations(range(4), 2))
SEEDS = 3


class Scores(NamedTuple):
    # Of the final ratings with the planted skills.
    correlation: float
    # Of which of two sides in a room ends above the other, and of who comes first.
    pair_loss: float
    first_loss: float
    # What the log-odds of pairs would have to be multiplied by. At 1 they are calibrated.
    slope: float


def scores(league: Simulation, ratings: Floats, above: Floats, first: Floats) -> Scores:
    ranks = np.array([match.ranks for match in league.matches])
    gaps = np.column_stack([ranks[:, b] - ranks[:, a] for a, b in PAIRS])
    chances, outcomes = above[gaps != 0], gaps[gaps != 0] > 0
    is_ranked = (ranks == 1).sum(axis=1) == 1
    design = design_of(logit(chances.clip(1e-9, 1 - 1e-9)))
    return Scores(
        np.corrcoef(ratings, league.skills)[0, 1],
        log_losses(chances, outcomes).mean(),
        -np.log(first[is_ranked][ranks[is_ranked] == 1]).mean(),
        design.fit(outcomes.astype(float), np.arange(len(chances)), penalty=1e-6)[0],
    )


def by_skill(league: Simulation) -> Scores:
    skill = rate_skill(league.matches)
    above = [[room.above[pair] for pair in PAIRS] for room in skill.places.values()]
    first = [room.first for room in skill.places.values()]
    return scores(league, skill.final, np.array(above), np.array(first))


def by_openskill(league: Simulation, kind: type = PlackettLuce, noise: float = 1) -> Scores:
    model = kind(beta=noise * 25 / 6)
    ratings, above, first = [model.rating() for _ in league.skills], [], []
    # Nobody debates twice in a round, so its rooms can be taken in turn.
    for match in league.matches:
        teams = [[ratings[person] for person in team] for team in match.teams]
        above.append([model.predict_win([teams[a], teams[b]])[0] for a, b in PAIRS])
        first.append(model.predict_win(teams))
        rated = model.rate(teams, ranks=list(match.ranks))
        for person, rating in zip(chain(*match.teams), chain(*rated), strict=True):
            ratings[person] = rating
    means = np.array([rating.mu for rating in ratings])
    return scores(league, means, np.array(above), np.array(first))


def main() -> None:
    kinds = (PlackettLuce, BradleyTerryFull, ThurstoneMostellerFull)
    print(f"{'':28}", *Scores._fields)
    for name, season in LEAGUES.items():
        leagues = [Simulation(replace(season, seed=seed)) for seed in range(SEEDS)]
        print(
            f"{name}: {sum(len(league.matches) for league in leagues):,} rooms in {SEEDS} leagues"
        )
        tried = [
            np.mean([by_openskill(league, *settings) for league in leagues], axis=0)
            for settings in product(kinds, (1, 2, 4))
        ]
        correlations, pair_losses, first_losses, slopes = np.transpose(tried)
        slope = min(slopes, key=lambda each: abs(np.log(each)))
        rows = {
            "skill": np.mean([by_skill(league) for league in leagues], axis=0),
            "openskill": tried[0],
            "openskill, best of each": [
                max(correlations),
                min(pair_losses),
                min(first_losses),
                slope,
            ],
        }
        for label, row in rows.items():
            print(f"  {label:26}", *(f"{value:10.3f}" for value in row))


if __name__ == "__main__":
    main()
