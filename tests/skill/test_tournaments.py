import datetime as dt
from importlib import import_module

import numpy as np
import pytest
from django.apps import apps

from annotation.common.errors import Refusal
from annotation.common.seen import Stale, fingerprint
from skill.debates.actions.debates import DebateDetails, add_debate
from skill.importing.actions.taking_back import take_back_import
from skill.stats.sides import position_shares
from skill.tournaments.actions import arrange_tournaments
from skill.tournaments.queries.order import order_state, tournaments_in_order
from tests.api.client import CheckedClient
from tests.skill.leagues import load, played, ratings, url, work_off

SEASON = """event,round,aff,neg,winner
Fall,1,Ada,Ben,Ada
Fall,2,Cy,Ada,Ada
Winter,1,Ben,Ada,Ben
Spring,1,Cy,Ben,Cy
"""
MARCH = dt.date(2024, 3, 1)


def names(project):
    return [each.name for each in tournaments_in_order(project)]


def arrange(project, seen="", **changes):
    ids = dict(project.tournaments.values_list("name", "pk"))
    arrange_tournaments(project, {ids[name]: own for name, own in changes.items()}, seen=seen)


def test_a_new_order_moves_the_ratings_and_outlasts_later_files(project):
    load(project, SEASON)
    before = ratings(project)["Ada"]["elo"]
    arrange(project, Winter={"place": 1})
    assert played(project) == ["Ben>Ada", "Ada>Ben", "Cy<Ada", "Cy>Ben"]
    assert ratings(project)["Ada"]["elo"] > before
    load(project, SEASON + "Summer,1,Ada,Cy,Cy\nWinter,2,Ben,Cy,Ben\n")
    add_debate(project, DebateDetails("Dee", "Ada", "Dee", event="winter"))
    assert names(project) == ["Winter", "Fall", "Spring", "Summer"]
    assert played(project)[:4] == ["Ben>Ada", "Ben>Cy", "Dee>Ada", "Ada>Ben"]
    take_back_import(project.debate_imports.latest("id"))
    assert names(project) == ["Winter", "Fall", "Spring"]
    assert project.tournaments.count() == 3


def test_dates_give_the_order_and_no_place_overrules_them(project):
    load(project, SEASON)
    arrange(project, Fall={"starts": MARCH}, Spring={"starts": dt.date(2024, 1, 5)})
    assert names(project) == ["Spring", "Fall", "Winter"]
    with pytest.raises(Refusal, match="earlier date"):
        arrange(project, Fall={"place": 1})
    with pytest.raises(Refusal, match="not after its last day"):
        arrange(project, Fall={"ends": dt.date(2024, 2, 1)})
    arrange(project, Winter={"place": 2})
    load(project, SEASON.replace("Spring", "Spring Open"))
    assert names(project) == ["Spring Open", "Winter", "Fall"]


def test_one_corrected_event_moves_only_its_debate(project):
    load(project, SEASON)
    arrange(project, Fall={"starts": MARCH})
    load(project, SEASON.replace("Fall,2", "Winter,2"))
    found = [(each.name, each.starts, each.debates) for each in tournaments_in_order(project)]
    assert found == [("Fall", MARCH, 1), ("Winter", None, 2), ("Spring", None, 1)]


def test_a_stale_change_is_refused_and_a_repeated_one_is_harmless(project):
    load(project, SEASON)
    seen = fingerprint(order_state(tournaments_in_order(project)))
    for _ in range(2):
        arrange(project, seen, Spring={"place": 1})
    with pytest.raises(Stale):
        arrange(project, seen, Fall={"place": 3})
    assert names(project) == ["Spring", "Fall", "Winter"]


def test_events_become_tournaments_and_keep_their_order(project):
    days = ["2023-03-01,Open", "2023-03-01,Cup", "2023-03-02,open", "2024-03-01,Open"]
    rows = "".join(f"{day},Ada,B{n},Ada\n" for n, day in enumerate(days))
    load(project, "date,event,aff,neg,winner\n" + rows)
    expected = [("Open", 2), ("Cup", 1), ("Open", 1)]
    assert [(each.name, each.debates) for each in tournaments_in_order(project)] == expected
    project.debates.update(tournament=None)
    project.tournaments.all().delete()
    import_module("skill.migrations.0010_events_become_tournaments").make_tournaments(apps, None)
    assert [(each.name, each.debates) for each in tournaments_in_order(project)] == expected
    assert played(project) == [f"Ada>B{n}" for n in range(4)]
    with pytest.raises(Refusal, match="dates of their own"):
        arrange(project, Cup={"starts": MARCH})


def test_the_form_changes_only_what_was_typed_over(project, client):
    load(project, SEASON)
    fall, winter, _ = tournaments_in_order(project)
    arrange(project, Winter={"starts": MARCH})
    typed = {
        f"place-{fall.id}": 1,
        f"initial-place-{fall.id}": 1,
        f"starts-{fall.id}": "2024-05-01",
    }
    assert client.post(url("skill-tournament-order"), typed).status_code == 302
    assert names(project) == ["Winter", "Fall", "Spring"]
    assert project.tournaments.get(pk=winter.id).starts == MARCH


def test_a_tournament_of_rooms_on_its_page_and_in_the_api(project, admin, client):
    rng = np.random.default_rng(1)
    rows = [f"Cup,{n},{','.join(rng.permutation(list('ABCD')))},2,1,4,3" for n in range(12)]
    load(project, "\n".join(["event,round,OG,OO,CG,CO,OG rank,OO rank,CG rank,CO rank", *rows]))
    work_off(project)
    pk = project.tournaments.get().pk
    api = CheckedClient(admin)
    whole = api.patch(f"tournaments/{pk}/", starts="2024-03-01")
    assert (whole["starts"], whole["forecasts"]["rooms"]["n"]) == ("2024-03-01", 12)
    assert sum(team["team_points"] for team in whole["teams"]) == 12 * 6
    assert [each["counted"] for each in whole["side_advantage"]] == [2 / 3, 1, 0, 1 / 3]
    assert whole["side_advantage"][1]["share"]["low"] > 0.5
    assert "ahead" in client.get(url("skill-tournaments")).text
    assert "4th" in client.get(url("skill-tournament", pk), {"round": "3"}).text


def test_strong_teams_on_one_side_are_no_advantage_of_that_side():
    rng = np.random.default_rng(0)
    strengths = np.linspace(2, -2, 20)
    teams = np.array([rng.choice(20, 2, replace=False) for _ in range(600)])
    teams[:300].sort(axis=1)
    ranks = (-(strengths[teams] + rng.gumbel(size=teams.shape))).argsort().argsort()
    share = position_shares(teams.tolist(), ranks.tolist())[0]
    assert share.low < 0.5 < share.high < np.mean(ranks[:, 0] == 0)
