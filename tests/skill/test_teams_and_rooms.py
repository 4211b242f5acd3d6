"""The statistics of teams, rooms, rounds and speaker points."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.skill_rooms import CIRCUIT, by_openskill, by_skill
from benchmarks.skill_seasons import Season, Simulation
from skill.stats.catalogue import PREDICTORS
from skill.stats.elo import POINTS_PER_LOGIT, rate_elo, win_probability
from skill.stats.experiment import Experiment
from skill.stats.features import FEATURES
from skill.stats.matches import Match, results_of, rounds_of
from skill.stats.point_scales import Scales
from skill.stats.predictors import History, forecast_all
from skill.stats.rating import rate_skill
from skill.stats.scores import score

SMALL = Season(tournaments=3, size=16, rounds=4)
HONEST = [key for key, predictor in PREDICTORS.items() if not predictor.is_oracle]


def duel(first, second, result=1.0, **more):
    return Match(first[0], second[0], result, teams=(first, second), **more)


def room(ranks, teams=((0,), (1,), (2,), (3,))):
    return Match(teams[0][0], teams[1][0], None, teams=teams, ranks=ranks)


def loss(matches):
    return score(rate_skill(matches).forecasts, results_of(matches)).log_loss.value


def test_partners_each_take_their_teams_change_in_elo():
    elo = rate_elo([duel((0, 1), (2, 3)), duel((0, 2), (4,))])
    assert elo.final.tolist() == [1532, 1516, 1500, 1484, 1484]


def test_a_room_moves_elo_no_more_than_one_debate():
    assert rate_elo([room((1, 2, 3, 4))]).final - 1500 == pytest.approx([16, 16 / 3, -16 / 3, -16])
    assert rate_elo([room((2, 1, 1, 2))]).final - 1500 == pytest.approx(
        np.r_[-1, 1, 1, -1] * 32 / 3
    )


def test_the_papers_elo_knows_no_rounds():
    elo = rate_elo([Match(0, 1, 1.0, round="1"), Match(0, 2, 1.0, round="1")])
    assert (elo.gaps.tolist(), elo.round_gaps.tolist()) == ([0, 16], [0, 0])
    assert elo.final[0] == pytest.approx(1516 + 32 * (1 - win_probability(16.0)))


def test_a_team_is_better_known_than_its_people_even_after_a_rest():
    own = [duel((0, 1), (2, 3), float(n % 2)) for n in range(40)]
    others = [Match(4 + n, 5 + n, 1.0) for n in range(40)]
    before = rate_skill(own).team_sd[0, 1]
    skill = rate_skill([*own, *others, duel((0, 1), (2, 3), None)], capacity=24)
    assert before < 0.95 * rate_skill(own).final_sd[0]
    assert skill.team_sd[0, 1] / skill.final_sd[0] == pytest.approx(
        before / rate_skill(own).final_sd[0], abs=0.02
    )


def test_a_room_says_less_than_six_duels_and_two_who_advance_stay_level():
    duels = [Match(a, b, 1.0) for a in range(4) for b in range(a + 1, 4)]
    ranked = rate_skill([room((1, 2, 3, 4))])
    assert np.all(np.diff(ranked.final) < 0)
    assert np.ptp(ranked.final) < 0.9 * np.ptp(rate_skill(duels).final)
    first, second, third, fourth = rate_skill([room((1, 2, 1, 2))]).final
    assert (first, second) == pytest.approx((third, fourth), abs=3)
    assert first > second + 100


@pytest.mark.parametrize("sides", [3, 4])
def test_a_rooms_chances_add_up(sides):
    played = room(tuple(range(1, sides + 1)), tuple((n,) for n in range(sides)))
    first, top_two, above = rate_skill([played] * 3).places[2]
    assert (first.sum(), top_two.sum()) == pytest.approx((1, 2))
    assert above + above.T == pytest.approx(1)
    assert np.all(np.diff(first) < 0)
    assert np.all(first < top_two)


def test_rooms_recover_skills_and_positions_at_least_as_well_as_openskill():
    league = Simulation(replace(CIRCUIT, tournaments=5, positions=(-0.4, 0, 0.4, 0)))
    ours, theirs = by_skill(league), by_openskill(league)
    assert ours.correlation > theirs.correlation
    assert ours.pair_loss < theirs.pair_loss
    assert ours.slope == pytest.approx(1, abs=0.25)
    positions = np.array(rate_skill(league.matches).position_advantages) / POINTS_PER_LOGIT
    assert positions == pytest.approx([-0.4, 0, 0.4, 0], abs=0.2)


def test_points_help_where_they_follow_skill_and_do_no_harm_where_they_do_not():
    usual = Season(tournaments=5, size=44, spread=1.6, scales=((28.5, 0.4, 0.5), (75, 2, 1)))
    useless = replace(usual, points_skill=0, points_manner=1, points_result=0)
    for season, least_gain in ((usual, 0.015), (useless, -0.005)):
        matches = Simulation(season).matches
        assert loss([match._replace(points=()) for match in matches]) - loss(matches) > least_gain


def test_the_unit_of_points_does_not_matter():
    matches = Simulation(replace(SMALL, typos=0)).matches
    rescaled = [m._replace(points=tuple((3 * p - 10,) for (p,) in m.points)) for m in matches]
    assert rate_skill(rescaled).final == pytest.approx(rate_skill(matches).final, abs=0.5)


@pytest.mark.parametrize("typo", [0, 2.85, 285, -28.5, 1e8])
def test_mistyped_points_count_as_none(typo):
    matches = Simulation(replace(SMALL, typos=0)).matches
    place = max(n for n, match in enumerate(matches) if match.points)

    def final(points):
        changed = matches[place]._replace(points=((points,), matches[place].points[1]))
        return rate_skill([*matches[:place], changed, *matches[place + 1 :]]).final

    assert final(typo) == pytest.approx(final(None), abs=2)


def test_points_that_never_differ_are_not_used():
    assert Scales().read([Match(0, 1, 1.0, points=((30,), (30,)))] * 20) is None


def test_the_same_points_count_for_more_from_a_judge_who_gives_low_ones():
    random = np.random.default_rng(0)

    def judged(first, judge, usual, name):
        points = tuple((usual + each,) for each in random.normal(0, 0.2, 2))
        return Match(first, first + 1, 1.0, round=name, points=points, judges=(judge,))

    matches = [
        judged(2 * ((n + k) % 2), judge, usual, str(n))
        for n in range(12)
        for k, (judge, usual) in enumerate([("low", 28), ("high", 29)])
    ]
    last = Match(4, 5, 1.0, round="last", points=((28.5,), (28.5,)), judges=("low",))
    matches += [last, last._replace(instigator=6, contender=7, judges=("high",))]
    final = rate_skill(matches).final
    assert final[4] > final[6] + 10


def test_a_unanimous_panel_says_more_than_a_split_one():
    split, single, whole = (
        rate_skill([Match(0, 1, 1.0, votes=votes)]).final[0] for votes in ((2, 1), None, (3, 0))
    )
    assert 1500 < split < single < whole
    assert rate_skill([Match(0, 1, 1.0, votes=(0, 3))]).final[0] == single


def chances(matches, schools):
    features = np.random.default_rng(0).normal(10, 1, (len(matches), 2, len(FEATURES)))
    features += 5 * np.nan_to_num(results_of(matches))[:, None, None] * np.c_[[1, 0]]
    skill = rate_skill(matches, schools=schools)
    found = forecast_all(History(matches, skill.forecasts, features))
    first = {"first": [skill.places[n].first[2] if m.is_room else 0 for n, m in enumerate(matches)]}
    return {key: found[key].p_instigator for key in HONEST} | first


def turned(match):
    result = None if match.result is None else 1 - match.result
    points = tuple(tuple(57 - each for each in side) for side in match.points)
    return match._replace(result=result, ranks=match.ranks[::-1], points=points, margin=7)


@pytest.mark.parametrize("more", [{}, {"team_size": 2}, {"team_size": 2, "sides": 4}])
def test_no_forecast_depends_on_its_round_or_on_anything_later(more):
    league = Simulation(replace(SMALL, **more))
    # Everyone debates twice in each round, which the paper's Elo alone may notice.
    matches = [each for match in league.matches for each in (match, match)]
    rounds = [each for each in rounds_of(matches) if matches[each.start].round == "round 1"]
    original = chances(matches, league.schools)
    for own in rounds[0], rounds[-1]:
        past, draw = matches[: own.start], matches[own.start : own.stop]
        later = [Match(500 + n, 0, 1.0, event=draw[0].event, round="later") for n in range(9)]
        changed = chances([*past, *map(turned, draw), *later], league.schools | {500: "school 0"})
        alone = chances([*past, *draw[:2]], league.schools)
        for key in original.keys() - ({"elo"} if not more else set()):
            assert changed[key][: own.stop] == pytest.approx(original[key][: own.stop], abs=1e-9), (
                key
            )
            assert alone[key] == pytest.approx(original[key][: own.start + 2], abs=1e-5), key


def test_a_round_larger_than_the_covariance_is_still_forecast_first():
    matches = [Match(2 * n, 2 * n + 1, 1.0, event="open", round="1") for n in range(60)]
    skill = rate_skill(matches, capacity=40)
    assert skill.forecasts == pytest.approx(0.5)
    assert skill.side_advantage > 0


def test_the_papers_experiments_stay_one_against_one():
    matches = [Match(0, 1, 1.0), duel((0, 2), (1, 3)), room((1, 2, 3, 4))] * 6
    history = History(matches, np.full(len(matches), 0.5))
    assert Experiment(history).rows.tolist() == list(range(0, 18, 3))
