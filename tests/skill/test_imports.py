import json
from datetime import date

import pytest
from django.core.management import CommandError

from annotation.common.errors import Refusal
from annotation.jobs.models import Job
from annotation.jobs.runner import run_to_end
from annotation.projects.models import Project
from skill.debates.actions.debaters import merge_debaters
from skill.debates.actions.debates import DebateDetails, add_debate, correct_debate
from skill.debates.models import Transcript
from skill.debates.queries.names import debater_named
from skill.importing.actions import imports, texts
from skill.importing.actions.imports import import_debates
from skill.importing.actions.taking_back import take_back_import
from skill.importing.models import DebateImport
from skill.league.actions.changes import start_rating
from skill.league.queries import funnel, league_of
from skill.ratings.actions import rating
from skill.stats.catalogue import PREDICTORS
from skill.stats.features import FEATURES
from skill.synthetic.corpus import debater_name
from skill.synthetic.league import Plan, play_league
from tests.skill.leagues import (
    RESULTS,
    command,
    forecasts,
    load,
    ratings,
    site_debate,
    source,
    spoken,
    vote,
    work_off,
)

HEADER = "instigator,contender,winner\n"


def test_the_commands_go_from_a_file_to_current_ratings_with_no_server(db):
    printed = command(
        "import_debates", "League", source(RESULTS + "5,,,Ada,Ben,Cy\n").path, "--json"
    )
    result = json.loads(printed)
    assert (result["added"], result["unchanged"], result["warnings"]) == (4, 0, [])
    assert [each["line"] for each in result["rejected"]] == [6]
    project = Project.objects.get(name="League")
    board = ratings(project)
    assert list(board["Ada"]) == ["debater", "elo", "skill", "skill_sd", "debates", "wins"]
    assert next(iter(board)) == "Ada"
    assert (board["Ben"]["debates"], board["Ben"]["wins"]) == (3, 1)
    assert forecasts(project, "--model", "elo")["2"] == pytest.approx(1 / (1 + 10 ** (16 / 400)))
    assert forecasts(project) == forecasts(project, "--model", "skill")
    for key in PREDICTORS:
        assert list(forecasts(project, "--model", key)) == ["1", "2", "3", "4"]
    load(project, HEADER + "Dee,Ada,Dee\n")
    assert ratings(project)["Dee"]["wins"] == 1
    assert "This needs at least 30" in command("evaluate_forecasts", "league")


def test_a_project_without_debates_has_empty_results(project):
    assert (ratings(project), forecasts(project)) == ({}, {})


def test_a_refused_file_leaves_nothing_behind(db, monkeypatch):
    monkeypatch.setattr(texts, "BATCH_DEBATES", 1)
    broken = source(spoken("1", "Ada", "Ben", "Hello there.") + "{oops", "broken.jsonl")
    with pytest.raises(CommandError, match=r"broken\.jsonl, line 2: this is not valid JSON"):
        command("import_debates", "League", source(RESULTS).path, broken.path)
    assert [model.objects.count() for model in (Project, Transcript, DebateImport)] == [0, 0, 0]


def test_the_same_file_again_changes_nothing_and_starts_no_job(project):
    load(project)
    work_off(project)
    result = load(project)
    assert (result.added, result.unchanged, project.jobs.count()) == (0, 4, 1)


def test_an_import_that_ends_meanwhile_is_not_doubled(project, monkeypatch):
    plan_files = imports.plan_files

    def plan_and_be_overtaken(*arguments):
        planned = plan_files(*arguments)
        monkeypatch.undo()
        load(project)
        return planned

    monkeypatch.setattr(imports, "plan_files", plan_and_be_overtaken)
    assert (load(project).unchanged, project.debates.count()) == (4, 4)


def test_without_ids_a_grown_sheet_adds_its_new_rows_and_a_new_sheet_its_rematches(project):
    week = HEADER + "Ada,Ben,Ada\nAda,Ben,Ada\n"
    assert load(project, week).added == 2
    assert load(project, week + "Cy,Ada,Cy\n").added == 1
    assert load(project, HEADER + "Cy,Ben,Cy\nAda,Ben,Ada\n").added == 2


def test_a_version_corrects_a_result_and_fills_one_in(project):
    load(project, RESULTS + "5,2024-03-05,,Ada,Dee,\n")
    changed = RESULTS.replace("Ada,Ben,Ada", "Ada,Ben,Ben") + "5,2024-03-05,,Ada,Dee,Dee\n"
    result = load(project, changed)
    assert (result.added, result.updated, result.unchanged, result.rejected) == (0, 2, 3, [])
    assert (ratings(project)["Ada"]["wins"], project.debates.count()) == (1, 5)


def test_letter_case_makes_no_second_debater_or_category(project):
    result = load(project, RESULTS + "5.0,,SCIENCE,ADA,Dee,ada\n")
    assert "“Ada” and “ADA”" in result.warnings[0]
    debate = project.debates.get(external_id="5")
    assert (debate.category, debate.instigator.name) == ("Science", "Ada")


def test_a_result_that_arrives_later_keeps_the_debates_text_and_topic(project):
    load(project, spoken("1", "Ada", "Ben", "Hello there.", winner="", topic="Zoos"))
    load(project, "id," + HEADER + "1,Ada,Ben,Ben\n")
    work_off(project)
    debate = project.debates.get()
    assert (debate.by_winner, debate.topic) == ("contender", "Zoos")
    assert debate.transcript.turns == [(0, "Hello there.")]


def test_an_id_used_twice_in_a_file_names_both_lines(project):
    [rejection] = load(project, RESULTS + "1,,,Cy,Dee,Cy\n").rejected
    assert (rejection.line, rejection.reason[-20:]) == (6, "results.csv, line 2.")


def test_dates_set_the_order_and_an_undated_debate_follows_those_before_it(project):
    rows = [
        "late,2024-05-01,A,B,A",
        "undated,,A,B,A",
        "early,2024-01-01,A,B,B",
        "last,2024-06-01,A,B,A",
    ]
    load(project, "id,date," + HEADER + "\n".join(rows))
    assert list(forecasts(project)) == ["early", "late", "undated", "last"]


def test_the_funnel_counts_each_filter_and_follows_the_winner_rule(project):
    corpus = {
        "won": site_debate(vote("v", "kim", "pat"), texts=["a", "b", "c"]),
        "forfeit": site_debate(forfeit_label=True),
        "level": site_debate(vote("v", "Tied", "kim")),
    }
    result = load(project, json.dumps(corpus), "debates.json")
    assert result.warnings == ["Stored but not rated: 1 forfeited, 1 with a level score."]
    assert ratings(project)["kim"]["wins"] == 0
    counts = funnel(league_of(project))
    assert [step.left for step in counts.steps] == [3, 2, 2, 1, 1, 1, 0]
    assert counts.openings_merged == 1
    command("league_settings", project.slug, "--winner-rule", "points", "--min-debates", "2")
    assert ratings(project)["kim"]["wins"] == 1
    assert funnel(league_of(project)).steps[-1].left == 2


def test_the_generators_winners_are_those_that_the_papers_rule_finds(project, tmp_path):
    command("synthetic_league", tmp_path / "debates.json", "--debates=60", "--debaters=10")
    command("import_debates", project.slug, tmp_path / "debates.json")
    debates = project.debates.select_related("instigator").order_by("moment", "position")
    for debate, match in zip(debates, play_league(Plan(60, 10)).matches, strict=True):
        assert debate.instigator.name == debater_name(match.instigator)
        assert debate.result("by_winner") in (match.result, None)
        assert debate.is_synthetic
    assert 40 < funnel(league_of(project)).rated < 60


def test_a_correction_outlives_the_same_file(project):
    load(project)
    debate = project.debates.get(external_id="1")
    correct_debate(debate, DebateDetails("Ada", "Ben", "Ben", date(2024, 4, 1)))
    assert load(project).unchanged == 4
    assert (ratings(project)["Ada"]["wins"], list(forecasts(project))[-1]) == (1, "1")


def test_merged_spellings_are_one_debater_in_later_files_too(project):
    load(project)
    merge_debaters(debater_named(project, "Dee"), debater_named(project, "Cy"))
    result = load(project, HEADER + "dee,Ada,dee\nDee,Cy,Cy\n")
    assert "were merged" in result.rejected[0].reason
    board = ratings(project)
    assert ("Dee" in board, board["Cy"]["debates"]) == (False, 4)
    with pytest.raises(Refusal, match="were merged"):
        add_debate(project, DebateDetails("Dee", "Cy"))
    with pytest.raises(Refusal, match="met in the debate “Ada v Ben”"):
        merge_debaters(debater_named(project, "Ada"), debater_named(project, "Ben"))


def test_taking_an_import_back_removes_its_debates_and_their_text(project):
    import_debates(project, [source(spoken("1", "Ada", "Ben", "Hello there."))])
    work_off(project)
    assert take_back_import(project.debate_imports.get()).deleted == 1
    work_off(project)
    assert (ratings(project), Transcript.objects.count()) == ({}, 0)


def test_many_changes_share_one_job_and_old_runs_are_swept(project):
    for _ in range(3):
        add_debate(project, DebateDetails("Ada", "Ben", "Ada"))
        add_debate(project, DebateDetails("Ada", "Ben", "Ben"))
        assert project.jobs.filter(status=Job.Status.QUEUED).count() == 1
        work_off(project)
    assert (league_of(project).is_current, project.rating_runs.count()) == (True, 2)


def test_a_run_that_fails_halfway_leaves_the_old_ratings_on_show(project, monkeypatch):
    load(project)
    ratings(project)
    shown = league_of(project).run
    add_debate(project, DebateDetails("Dee", "Ada", "Dee"))
    monkeypatch.setattr(rating.RunRows, "_trends", lambda rows: 1 / 0)
    with pytest.raises(Refusal, match="ZeroDivisionError"):
        run_to_end(start_rating(project))
    assert league_of(project).run == shown
    monkeypatch.undo()
    assert (ratings(project)["Dee"]["wins"], project.rating_runs.count()) == (1, 2)


def test_a_change_during_a_run_is_rated_by_the_next(project, monkeypatch):
    load(project)
    rate_skill = rating.rate_skill

    def rate_and_be_outdated(*arguments, **options):
        monkeypatch.undo()
        add_debate(project, DebateDetails("Eve", "Ada", "Eve"))
        return rate_skill(*arguments, **options)

    monkeypatch.setattr(rating, "rate_skill", rate_and_be_outdated)
    work_off(project)
    assert league_of(project).run.ratings.filter(name="Eve").exists()


def test_features_are_counted_once_until_a_word_list_changes(project, monkeypatch):
    counted, count_features = [], rating.count_features
    monkeypatch.setattr(
        rating, "count_features", lambda *given: counted.append(1) or count_features(*given)
    )

    def hedges():
        work_off(project)
        profile = league_of(project).run.profiles.get(debater__name="Ada")
        return profile.mean[list(FEATURES).index("hedges")]

    load(project, spoken("1", "Ada", "Ben", "Perhaps. Erm, well. Ermm.", "No."))
    assert hedges() == 1
    add_debate(project, DebateDetails("Ada", "Cy", "Cy"))
    assert (hedges(), len(counted)) == (1, 1)
    command("league_settings", "study", "--hedges", source("# Mine\r\nERM*\r\nwell\r\n").path)
    assert (hedges(), len(counted)) == (3, 2)
    with pytest.raises(CommandError, match="line 2: a line holds one word"):
        command("league_settings", "study", "--hedges", source("erm\nwell\t12\n").path)
    command("league_settings", "study", "--hedges", "open")
    assert hedges() == 1
