"""What the pages say is true, and agrees with itself, also while the ratings are behind."""

import csv
import io
import json
import re
from importlib import import_module

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from playwright.sync_api import expect

from annotation.common.files.sources import Source
from annotation.jobs.control import cancel_job
from skill.debates.actions.debates import DebateDetails, correct_debate, delete_debate
from skill.debates.queries.debates import outcome_note
from skill.debates.queries.names import debater_named
from skill.debates.queries.outcomes import views_of
from skill.formats.records import merge_opening
from skill.importing.actions.imports import import_debates
from skill.league.actions.settings import change_settings
from skill.league.queries import league_of
from skill.ratings.models import FeatureCounts, Forecast
from skill.ratings.queries.debaters import career_of
from skill.stats.features import FEATURES
from tests.api.client import CheckedClient
from tests.skill.leagues import (
    RESULTS,
    command,
    load,
    ratings,
    site_debate,
    source,
    spoken,
    url,
    vote,
    work_off,
)

SCORED = "id,instigator,contender,winner,instigator_score,contender_score\n1,Ada,Ben,Ada,1,0\n"
LINKED = [f"Turn {number} cites https://example.org today." for number in range(1, 7)]


def numbers(text):
    return [int(each.replace("−", "-")) for each in re.findall(r"[+−]?\d+", text)]


def test_a_winner_whose_opponent_turns_out_weak_has_a_rising_trend(project, admin, page_of):
    losses = "".join(f"Rival {number},Ben,Aff\n" for number in range(8))
    load(project, "instigator,contender,winner\nAda,Ben,Ada\n" + losses)
    skill = round(ratings(project)["Ada"]["skill"])
    page = page_of(admin)
    page.goto(url("skill-debater", debater_named(project, "Ada").pk))
    [listed] = numbers(page.get_by_role("row", name="Ada v Ben").locator("td").last.inner_text())
    assert numbers(page.locator(".stat", has_text="Trend").inner_text()) == [listed]
    total, start, own, others = numbers(page.get_by_text("Their skill of").inner_text())
    assert own == listed > 0 > others
    assert total == skill == start + own + others


def test_every_trend_of_the_college_season_is_the_sum_of_its_listed_changes(project, shared_data):
    import_debates(project, [Source.of(shared_data / "debates" / "college-season.csv")])
    ratings(project)
    league = league_of(project)
    board = league.run.ratings.filter(category="").select_related("debater")
    assert len(board) == 263
    for rating in board:
        last_ten = career_of(league, rating.debater)[-10:]
        assert rating.change == sum(point.move.skill_change for point in last_ten)
        assert rating.is_new == (rating.debates <= 10)


def test_debaters_of_equal_skill_share_a_rank_and_the_csv_counts_losses(project, client):
    load(project, "instigator,contender,winner\nAda,Ben,tie\n")
    work_off(project)
    assert [each.rank for each in league_of(project).run.ratings.all()] == [1, 1]
    load(project, as_new=True)
    assert "outdated" in client.get(url("skill-csv")).headers["Content-Disposition"]
    work_off(project)
    download = client.get(url("skill-csv"), {"search": "Ben"})
    assert "outdated" not in download.headers["Content-Disposition"]
    [row] = csv.DictReader(io.StringIO(b"".join(download.streaming_content).decode("utf-8-sig")))
    assert [row[key] for key in ("debates", "wins", "ties", "losses")] == ["4", "1", "2", "1"]


def test_a_short_opening_is_stored_as_given_and_merged_only_to_count(project, admin, page_of):
    load(project, spoken("1", "Ada", "Ben", *LINKED[:4]))
    work_off(project)
    page = page_of(admin)
    page.goto(url("skill-debate", project.debates.get().pk))
    expect(page.locator("article .text")).to_have_text(LINKED[:4])
    # A link counts once in a turn, so this is where a merge shows.
    assert FeatureCounts.objects.get().values[0][list(FEATURES).index("links")] == 1


def test_a_debate_that_the_first_release_merged_keeps_its_features_and_its_file(project, admin):
    line = spoken("1", "Ada", "Ben", *LINKED)
    load(project, line)
    work_off(project)
    debate, features = project.debates.get(), FeatureCounts.objects.get().values
    debate.transcript.stored_turns = merge_opening(debate.transcript.turns)
    debate.transcript.save()
    project.debates.update(digest="4aa39020623f9743e905bda6c7ecd147")  # as 0.1.0 stored this line
    Forecast.objects.update(instigator_id=None, contender_id=None, result=None)
    FeatureCounts.objects.all().delete()

    import_module("skill.migrations.0002_turns_as_given").mark_stored_rows(apps, None)
    api = CheckedClient(admin)
    assert (api.get("league/")["is_current"], api.get("forecasts/")["count"]) == (False, 1)
    work_off(project)
    assert api.get("league/")["is_current"]
    assert FeatureCounts.objects.get().values == features
    assert (load(project, line).unchanged, project.debates.count()) == (1, 1)


@pytest.mark.parametrize(("stated", "points"), [(None, 3), (6, 3), (3, 3), (10, 10)])
def test_a_voter_counts_once(project, stated, points):
    twice, other = vote("u", "kim", "pat"), vote("w", "pat", "kim")
    debate = site_debate(twice, twice | {"user_name": "U"}, other, participant_1_points=stated)
    result = load(project, json.dumps({"x": debate}), "debates.json")
    stored = project.debates.get()
    assert (stored.scores, stored.by_winner, stored.points) == ((1, 1), "level", (points, 3))
    assert "Only their last ballot counts. (debates.json, line 1)" in result.warnings[0]


def test_a_voters_last_ballot_stands_and_unnamed_ballots_all_count(project):
    unnamed = vote("", "kim", "pat")
    debate = site_debate(vote("u", "kim", "pat"), vote("u", "pat", "kim"), unnamed, unnamed)
    load(project, json.dumps({"x": debate}), "debates.json")
    assert project.debates.get().scores == (2, 1)


@pytest.mark.parametrize(
    ("rule", "winner", "message"),
    [
        ("by_winner", "Ben", "The stated result counts."),
        (
            "by_points",
            "Ada",
            "total points, so “Ada” wins. To change the result, correct the scores.",
        ),
    ],
)
def test_a_winner_against_the_scores_is_explained(project, admin, page_of, rule, winner, message):
    load(project, SCORED)
    change_settings(project, rule)
    debate, page = project.debates.get(), page_of(admin)
    page.goto(url("skill-correct-debate", debate.pk))
    page.get_by_label("Winner").fill("Ben")
    page.get_by_role("button", name="Save").click()
    note = page.get_by_text("“Ben” is the stated winner, but “Ada” leads by 1 to 0.")
    expect(note).to_contain_text(message)
    expect(page.locator(".side", has_text="Won")).to_contain_text(winner)
    assert CheckedClient(admin).get(f"debates/{debate.pk}/")["note"] == note.inner_text()


@pytest.mark.parametrize(
    ("result", "start"),
    [
        ("Ada,1,0", ""),
        ("tie,2,2", ""),
        ("Ben,,", ""),
        ("tie,1,2", "A tie is stated, but “Ben” leads by 2 to 1."),
        ("Ada,2,2", "“Ada” is the stated winner, but the two are level at 2."),
    ],
)
def test_only_a_result_that_differs_from_its_scores_gets_a_note(project, result, start):
    load(project, SCORED.replace("Ada,1,0", result))
    note = outcome_note(league_of(project), project.debates.get())
    assert note.partition(" The stated result counts")[0] == start


def test_a_corrected_debate_never_shows_its_old_rating_change(rated, client):
    debate = rated.debates.get(external_id="1")

    def first_side(*details):
        correct_debate(debate, DebateDetails(*details, debate.date))
        return views_of(league_of(rated), [debate])[0].sides[0]

    loser = first_side("Ada", "Ben", "Ben")
    assert (loser.result, loser.move, loser.chance) == ("Lost", None, pytest.approx(0.5))
    swapped = first_side("Ben", "Ada", "Ben")
    assert (swapped.result, swapped.move, swapped.chance) == ("Won", None, None)
    work_off(rated)
    assert views_of(league_of(rated), [debate])[0].sides[0].move.skill_change > 0


def test_a_career_with_a_deleted_debate_is_not_added_up_until_it_is_rated_again(rated, client):
    address = url("skill-debater", debater_named(rated, "Ben").pk)
    delete_debate(rated.debates.get(external_id="1"))
    page = client.get(address).text
    assert "from before the latest change" in page
    assert "Their skill of" not in page
    assert "Ratings after each of" not in page
    work_off(rated)
    assert "Ratings after each of 2 debates" in client.get(address).text


def test_pages_promise_no_ratings_from_a_job_that_has_stopped(project, client):
    load(project)
    cancel_job(project.jobs.get())
    assert "The rating job did not finish" in client.get(url("skill")).text
    ratings(project)
    load(project, "instigator,contender,winner\nEve,Ada,Eve\n")
    cancel_job(project.jobs.latest("id"))
    assert "until you try the rating job again" in client.get(url("skill")).text
    pair = {"instigator": "Eve", "contender": "Ada"}
    assert "once the ratings are renewed" in client.get(url("skill-head-to-head"), pair).text


def test_flags_are_named_by_the_command_and_not_by_the_page(rated, client):
    ambiguous = "Date,Aff,Neg,Win\n1/2/2024,Ada,Ben,Aff\n"
    differing = RESULTS.replace("Ada,Ben,Ada", "Ada,Ben,")
    for text, advice in ((ambiguous, "Choose the date order"), (differing, "choose Replace")):
        upload = {"files": SimpleUploadedFile("a.csv", text.encode())}
        page = client.post(url("skill-import"), upload, follow=True).text
        assert advice in page
        assert not re.search(r"[ (]--[a-z]", page)
    with pytest.raises(CommandError, match="--date-order day-first"):
        command("import_debates", "study", source(ambiguous).path)
    assert "--replace" in command("import_debates", "study", source(differing).path, "--json")
