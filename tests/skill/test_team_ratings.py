"""The ratings of people and teams, from a file to the commands and queries."""

import json

import numpy as np
import pytest

from annotation.common.errors import Refusal
from skill.league.queries import funnel, league_of
from skill.ratings.queries.teams import chance_of, line_up, teams_of
from skill.stats.scores import score
from tests.skill.leagues import command, forecasts, load, ratings, url

PAIRS = """id,event,round,aff,neg,aff speakers,neg speakers,winner
1,Open,1,North AB,South CD,Ada & Ben,Cy & Dee,aff
2,Open,2,South CD,North AB,Dee & Cy,Ben & Ada,neg
3,Cup,1,North AE,South DC,Ada & Eve,Cy & Dee,neg
"""
ROOMS = "id,round,OG,OO,CG,CO,OG rank,OO rank,CG rank,CO rank\n" + "".join(
    f"{n},{n},A,B,C,D,2,1,4,3\n" for n in range(1, 31)
)


def lines(project, *options):
    return [json.loads(line) for line in command("forecasts", project.slug, *options).splitlines()]


def test_people_and_teams_are_listed_whatever_their_codes(project):
    load(project, PAIRS)
    people = ratings(project)
    assert {name: (row["debates"], row["wins"]) for name, row in people.items()} == {
        "Ada": (3, 2),
        "Ben": (2, 2),
        "Cy": (3, 1),
        "Dee": (3, 1),
        "Eve": (1, 0),
    }
    teams = json.loads(command("ratings", project.slug, "--teams", "--json"))
    assert [(row["team"], row["debates"]) for row in teams[:1]] == [("Ada & Ben", 2)]
    assert len(teams) == 3
    for key in ("skill", "elo"):
        assert teams[0][key] == pytest.approx((people["Ada"][key] + people["Ben"][key]) / 2)
    assert teams[0]["skill_sd"] < people["Ben"]["skill_sd"]
    assert "1,Ada & Ben," in command("ratings", project.slug, "--teams", "--csv")
    last = lines(project)[-1]
    assert [*last.values()][2:] == ["Cup", "1", "North AE", "South DC"]
    assert funnel(league_of(project)).steps[-2].dropped == 3


def test_any_two_line_ups_have_a_chance(project):
    load(project, PAIRS)
    ratings(project)
    league, named = league_of(project), {each.name: each for each in project.debaters.all()}
    known, new = (line_up(league, [named[a], named[b]]) for a, b in (("Ben", "Ada"), ("Eve", "Cy")))
    assert (known.debates, new.debates) == (2, 0)
    assert chance_of(league, known, new) > 0.5 > chance_of(league, new, known)
    assert [team.debates for team in teams_of(league, named["Ada"].pk)] == [2, 1]
    with pytest.raises(Refusal, match="against themself"):
        chance_of(league, known, line_up(league, [named["Ada"]]))


def test_a_room_is_one_debate_with_a_chance_for_each_side(project, client):
    load(project, ROOMS)
    people = ratings(project)
    assert [(name, row["wins"]) for name, row in people.items()] == [
        *(("B", 30), ("A", 0), ("D", 0), ("C", 0))
    ]
    assert people["C"]["debates"] == 30
    first, *_, last = lines(project)
    assert first["p_first"] == pytest.approx([0.25] * 4, abs=0.02)
    assert (last["sides"], np.argmax(last["p_first"])) == (list("ABCD"), 1)
    assert last["p_instigator"] < 0.2
    assert "p_first" not in lines(project, "--model", "elo")[0]
    assert "30 rooms: skill is right 98" in command("evaluate_forecasts", project.slug)
    assert "In 30 rooms" in client.get(url("skill-evaluation")).text


def test_the_raw_college_season_meets_its_targets(project, shared_data):
    command("import_debates", project.slug, *sorted((shared_data / "debates/tabroom").iterdir()))
    chances = forecasts(project)
    decided = project.debates.filter(by_winner__in=["instigator", "contender"])
    rows = [(chances[each.external_id], each.by_winner == "instigator") for each in decided]
    found = score(*np.array(rows).T)
    assert found.log_loss.value <= 0.540
    assert found.accuracy.value >= 0.73
