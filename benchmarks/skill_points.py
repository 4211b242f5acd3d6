"""What speaker points add to forecasts, in simulated seasons of single debaters.

    python -m benchmarks.skill_points

Careers are short, a third of each tournament is new, and the contender's side is the better one.
"""

from dataclasses import replace

from benchmarks.skill_seasons import Season, Simulation
from skill.stats.elo import rate_elo, win_probability
from skill.stats.matches import Floats, results_of
from skill.stats.rating import rate_skill
from skill.stats.scores import score

USUAL = Season(tournaments=20, spread=1.6)
POINTS = {
    "that follow skill": USUAL,
    "on three scales, 3% mistyped": replace(
        USUAL, scales=((28.5, 0.4, 0.5), (75, 1.5, 1), (88, 3, 1)), typos=0.03
    ),
    "that follow only a manner": replace(USUAL, points_skill=0, points_manner=1, points_result=0),
}


def main() -> None:
    for name, season in POINTS.items():
        league = Simulation(season)
        matches, schools = league.matches, league.schools
        skill = rate_skill(matches, schools=schools)
        bare = rate_skill([match._replace(points=()) for match in matches], schools=schools)
        forecasts: dict[str, Floats] = {
            "elo": win_probability(rate_elo(matches).gaps),
            "skill, without points": bare.forecasts,
            "skill": skill.forecasts,
        }
        print(f"points {name}: {len(matches):,} debates among {len(league.skills):,} debaters")
        for label, chances in forecasts.items():
            found = score(chances, results_of(matches))
            print(f"  {label:22} {found.log_loss.value:.3f} {found.accuracy.value:.1%}")
        print(f"  trust in points {skill.trust_in_points:.2f}")


if __name__ == "__main__":
    main()
