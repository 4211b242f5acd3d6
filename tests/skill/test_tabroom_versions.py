"""Tournaments that come again, and taking them back."""

from dataclasses import replace

import pytest

from annotation.common.errors import Refusal
from annotation.common.files.plan import RelationInDoubt
from annotation.jobs.runner import run_to_end
from annotation.study.deletion.actions import delete_project
from skill.debates.actions.debaters import merge_debaters
from skill.debates.actions.debates import correct_debate, delete_debate, details_of
from skill.debates.models import Judge, Side, Tournament
from skill.importing.actions.taking_back import take_back_import
from skill.importing.models import DebateImport
from tests.skill.leagues import command, ratings
from tests.skill.tournaments import (
    CUP,
    ENTRIES,
    HEAD,
    OPEN,
    ROUNDS,
    bring,
    folder,
    rounds,
    speakers,
)

ALL = ["Open: Round 2", "Open: Round 10", "Open: finals", "Cup: Round 2", "Cup: finals"]


def counts(result):
    return result.added, result.updated, result.unchanged, len(result.in_doubt)


def take_back(result):
    return take_back_import(DebateImport.objects.get(pk=result.import_id))


def without(files, *names):
    return {name: text for name, text in files.items() if name not in names}


def test_the_same_folder_adds_nothing_and_another_with_the_same_files_is_new(project):
    assert counts(bring(project, folder("Open", OPEN), folder("Open", OPEN))) == (5, 0, 5, 0)
    assert counts(bring(project, folder("Open", OPEN), as_new=True)) == (0, 0, 5, 0)
    assert counts(bring(project, folder("next year/Open", CUP))) == (3, 0, 0, 0)
    assert project.tournaments.count() == 2


@pytest.mark.parametrize("missing", ["finals.csv", "Round 10.csv"])
@pytest.mark.parametrize("is_alone", [False, True])
def test_a_further_round_takes_its_place_in_its_tournament(project, missing, is_alone):
    bring(project, folder("Open", without(OPEN, missing)), folder("Cup", CUP))
    grown = bring(project, folder("Open", {missing: OPEN[missing]} if is_alone else OPEN))
    assert (rounds(project), grown.updated) == (ALL, 0)
    assert not project.debaters.filter(institution="").exists()
    take_back(grown)
    assert rounds(project) == [each for each in ALL if each != f"Open: {missing[:-4]}"]


def test_a_renamed_and_corrected_copy_changes_only_that_and_can_be_taken_back(project):
    bring(project, folder("Open", OPEN))
    before = command("forecasts", "study")
    files = {name.replace("Round ", "R"): text for name, text in OPEN.items()}
    files["R2.csv"] = files["R2.csv"].replace("Po,Aff", "Po,Neg").replace("29.1", "26")
    result = bring(project, folder("Autumn", files))
    assert (counts(result), rounds(project)[0]) == ((0, 5, 0, 0), "Autumn: R2")
    assert speakers(project)[1] == ("Bell", "North", 26)
    take_back(result)
    assert (command("forecasts", "study"), rounds(project)) == (before, ALL[:3])


def test_pairings_get_their_results_later(project):
    bring(project, folder("Open", {"Round 2.csv": "Aff,Neg,Win\nSouth CD,North AB,\n"}))
    assert counts(bring(project, folder("Open", OPEN))) == (4, 1, 0, 0)


@pytest.mark.parametrize("first", ["folder", "files", "one by one"])
@pytest.mark.parametrize("later", [OPEN, {"entries.csv": ENTRIES}])
def test_an_entry_list_that_comes_later_gives_the_debates_their_people(project, first, later):
    path = folder("Open", ROUNDS)
    files = sorted(path.iterdir(), key=lambda file: (file.stem == "finals", len(file.name)))
    if first == "one by one":
        for file in files if later is OPEN else files[:1]:
            bring(project, file, as_new=True)
    else:
        bring(project, *([path] if first == "folder" else reversed(files)))
    assert "North AB" in ratings(project)
    total = project.debates.count()
    result = bring(project, folder("Open", later))
    assert counts(result) == (0, total, 0, 0)
    assert (len(ratings(project)), rounds(project)[0]) == (8, ALL[0])
    take_back(result)
    assert sorted(ratings(project)) == ["East EF", "North AB", "South CD", "West BG"]
    assert project.tournaments.count() == (first != "one by one")


def test_what_was_done_on_the_site_holds(project):
    bring(project, folder("Open", OPEN))
    first, second = project.debates.order_by("position")[:2]
    correct_debate(first, replace(details_of(first), winner="contender"))
    delete_debate(second)
    merge_debaters(*project.debaters.filter(name__in=["Cole", "Eng"]).order_by("name"))
    files = OPEN | {"Round 2.csv": OPEN["Round 2.csv"].replace("29.1", "26")}
    files["Round 11.csv"] = HEAD + "South CD,North AB,Mo,Aff,,\nSouth CD,East EF,Ned,Aff,,\n"
    result = bring(project, folder("Open", files))
    assert counts(result) == (1, 1, 4, 0)
    assert ["both sides" in each.reason for each in result.rejected] == [True]
    first.refresh_from_db()
    assert (first.by_winner, speakers(project, person__name="Cole")) == ("contender", [])


def test_a_few_like_rows_without_judges_are_asked_about(project):
    files = {"R1.csv": "Aff,Neg,Win\nA,B,Aff\nC,D,Neg\n"}
    bring(project, folder("One", files), folder("Two", files))
    with pytest.raises(RelationInDoubt):
        bring(project, folder("Three", files))
    bring(project, folder("Three", files), as_new=True)
    assert rounds(project) == ["One: R1", "Two: R1", "Three: R1"]


def test_deleting_the_project_erases_its_tournaments(project):
    bring(project, folder("Open", OPEN))
    job = delete_project(project, project.name)
    with pytest.raises(Refusal, match="has been deleted"):  # its job goes with it
        run_to_end(job)
    assert [model.objects.count() for model in (Side, Judge, Tournament)] == [0, 0, 0]


def test_taking_back_leaves_nothing_of_a_tournament(project):
    take_back(bring(project, folder("Open", OPEN)))
    assert [model.objects.count() for model in (Side, Judge)] == [0, 0]
    assert (project.tournaments.count(), ratings(project)) == (0, {})
    assert counts(bring(project, folder("Open", OPEN))) == (5, 0, 0, 0)
