import csv
import math
from datetime import date

import numpy as np
import pytest

from skill.stats import candidates
from skill.stats.beliefs import PENDING, Beliefs, Evidence
from skill.stats.elo import POINTS_PER_LOGIT, rate_elo, win_probability
from skill.stats.matches import Match, career_places, results_of
from skill.stats.rating import rate_skill
from skill.stats.scores import score
from skill.synthetic.league import Plan, play_league


def test_1900_against_2000_has_the_papers_chance():
    assert win_probability(-100.0) == pytest.approx(0.36, abs=0.001)


def test_the_winner_takes_32_times_the_chance_of_losing():
    ratings = rate_elo([Match(0, 1, 1.0), Match(1, 0, 1.0)])
    assert ratings.after[:2].tolist() == [1516, 1484]
    assert ratings.final[1] == pytest.approx(1484 + 32 * (1 - 1 / (1 + 10 ** (32 / 400))))


def test_margin_elo_multiplies_by_the_log_of_the_margin():
    ratings = rate_elo([Match(0, 1, 0.0, margin=3)], by_margin=True)
    assert ratings.final[1] == pytest.approx(1500 + 16 * math.log(4))


def test_a_tie_counts_as_half_and_no_result_as_nothing():
    matches = [Match(0, 1, 1.0), Match(0, 1, None), Match(0, 1, 0.5)]
    elo, skill = rate_elo(matches), rate_skill(matches)
    assert elo.final[0] == pytest.approx(1516 + 32 * (0.5 - win_probability(32.0)))
    assert skill.after[2:4] == pytest.approx(skill.after[:2])
    assert 1500 < skill.after[4] < skill.after[2]


def test_career_places_count_only_the_counted_matches():
    sides = np.array([[0, 1], [1, 2], [2, 0], [1, 0]])
    earlier, careers = career_places(sides, np.array([True, False, True, True]))
    assert earlier.tolist() == [[0, 0], [1, 0], [0, 1], [1, 2]]
    assert careers[0].tolist() == [3, 2]


def test_beliefs_match_a_plain_kalman_filter_across_batches():
    random, size = np.random.default_rng(0), 40
    beliefs = Beliefs(candidates=1, capacity=size)
    offset = beliefs.add_permanent(0, 1.0)
    for name in range(1, size):
        beliefs.add(name, {offset: 0.5}, 1.0)
    loading = np.r_[1, np.full(size - 1, 0.5)]
    mean, covariance = np.zeros(size), np.outer(loading, loading) + np.diag(loading < 1)
    for _ in range(2 * PENDING + 5):
        plus, minus = random.choice(np.arange(1, size), 2, replace=False)
        seen, row = random.normal(), np.eye(size)[[plus, minus, offset]].T @ [1, -1, 1]
        gain = covariance @ row / (row @ covariance @ row + 1)
        mean, covariance = (
            mean + gain * (seen - row @ mean),
            covariance - np.outer(gain, row @ covariance),
        )
        joint, loadings = beliefs.joint(np.array([plus, minus, offset])), np.array([[1.0, -1, 1]])
        beliefs.observe(joint, Evidence(loadings[None], seen - joint.of_sums(loadings)[0]))
    assert beliefs.mean[0] == pytest.approx(mean, abs=1e-4)
    assert beliefs.variance[0] == pytest.approx(np.diag(covariance), abs=1e-4)


def test_a_quantity_that_lost_its_slot_returns_as_it_left():
    beliefs = Beliefs(candidates=2, capacity=2)
    slot = beliefs.add("first", {}, np.array([1.0, 4.0]))
    beliefs.mean[:, slot] = [0.5, 0.7]
    beliefs.add("second", {}, 1.0)
    beliefs.add("third", {}, 1.0)
    beliefs.keep(np.array([1]))
    slot = beliefs.slot("first")
    assert (beliefs.mean[0, slot], beliefs.variance[0, slot]) == (0.7, 4.0)


@pytest.mark.parametrize("spread", [0.5, 2.2])
def test_skill_learns_a_leagues_spread_and_side_and_its_bands_hold(spread, monkeypatch):
    monkeypatch.setattr(candidates, "CUTS", {1_000: 4, 1_500: 2})
    league = play_league(Plan(2_000, 200, talent_spread=spread, instigator_advantage=-0.5, years=1))
    skill = rate_skill(league.matches, capacity=120)
    assert skill.spread / POINTS_PER_LOGIT == pytest.approx(spread, rel=0.35)
    assert skill.side_advantage / POINTS_PER_LOGIT == pytest.approx(-0.5, abs=0.2)
    errors = skill.final - league.strengths * POINTS_PER_LOGIT
    assert np.mean(abs(errors - errors.mean()) < 1.96 * skill.final_sd) > 0.9


def test_skill_follows_debaters_who_change():
    steady, changing = (play_league(Plan(2_000, 40, improvement=each)) for each in (0, 4))
    assert rate_skill(changing.matches).drift > 1.5 * rate_skill(steady.matches).drift


def test_doubt_grows_with_time_away():
    def after(day):
        first = [Match(0, 1, float(n % 2), day=date(2020, 1, 1)) for n in range(10)]
        return rate_skill([*first, Match(0, 1, None, day=day)]).final_sd[0]

    assert after(date(2023, 1, 1)) > 1.2 * after(date(2020, 1, 2))


def test_a_newcomer_starts_where_their_events_newcomers_turned_out():
    regulars = [Match(n % 6, (n + 1) % 6, float(n % 2), event="open") for n in range(30)]
    novices = [Match(n % 6, 6 + n, 1.0, event="novice") for n in range(20)]
    assert rate_skill(regulars + novices).before[-1] < 1350


def test_the_college_season_gives_the_known_elo_and_a_better_skill(shared_data):
    with (shared_data / "debates" / "college-season.csv").open() as file:
        rows = list(csv.DictReader(file))
    numbers = {}
    matches = [
        Match(
            *(numbers.setdefault(row[side], len(numbers)) for side in ("instigator", "contender")),
            float(row["winner"] == row["instigator"]),
            event=row["event"],
        )
        for row in rows
    ]
    elo, results = rate_elo(matches), results_of(matches)
    top = sorted(zip(elo.final.round(2), numbers, strict=True), reverse=True)[:3]
    assert top == [(1942.42, "entry-0045"), (1905.09, "entry-0002"), (1848.28, "entry-0073")]
    by_elo = score(win_probability(elo.gaps), results)
    assert (round(by_elo.log_loss.value, 3), round(by_elo.accuracy.value, 3)) == (0.626, 0.662)
    by_skill = score(rate_skill(matches).forecasts, results)
    assert by_skill.log_loss.value <= 0.555
    assert by_skill.accuracy.value >= 0.71
