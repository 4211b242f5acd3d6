"""How often the interval for a side's advantage holds the truth, in simulated tournaments."""

import numpy as np
from scipy.special import expit

from annotation.common.intervals import clopper_pearson
from skill.stats.sides import position_shares

TOURNAMENTS, TEAMS, ROUNDS, SPREAD = 200, 48, 6, 1.2
CASES = {
    "two teams, no advantage": ([0, 0], False),
    "two teams, 60% for the first": ([0.405, 0], False),
    "two teams, no advantage, the stronger mostly first": ([0, 0], True),
    "rooms of four": ([-0.3, 0.2, -0.1, 0.2], False),
}


def play(rng: np.random.Generator, worths: np.ndarray, is_lopsided: bool) -> tuple[list, list]:
    """Each round pairs teams with like records."""
    strengths, points = rng.normal(0, SPREAD, TEAMS), np.zeros(TEAMS)
    teams, ranks = [], []
    for _ in range(ROUNDS):
        for room in np.argsort(points + rng.random(TEAMS)).reshape(-1, len(worths)):
            room = rng.permutation(room)
            if is_lopsided and rng.random() < 0.3:
                room = room[np.argsort(-strengths[room])]
            places = (-(strengths[room] + worths + rng.gumbel(size=len(room)))).argsort().argsort()
            points[room] -= places
            teams.append(room.tolist())
            ranks.append(places.tolist())
    return teams, ranks


def main() -> None:
    rng = np.random.default_rng(0)
    for name, (given, is_lopsided) in CASES.items():
        worths = np.array(given, float)
        truth, held, held_raw = expit(worths[0] - worths[1:]).mean(), 0, 0
        for _ in range(TOURNAMENTS):
            teams, ranks = play(rng, worths, is_lopsided)
            first = position_shares(teams, ranks)[0]
            raw = clopper_pearson(sum(row[0] == 0 for row in ranks), len(ranks))
            held += first.low <= truth <= first.high
            held_raw += raw.low <= truth <= raw.high
        by_count = f" (the plain count: {held_raw / TOURNAMENTS:.1%})" * (len(worths) == 2)
        print(f"{name}: {held / TOURNAMENTS:.1%}{by_count}")


if __name__ == "__main__":
    main()
