"""A file that comes again: grown, reordered or corrected, or only looking like an earlier one."""

import json
from dataclasses import replace
from datetime import date

import pytest

from annotation.common.errors import Refusal
from annotation.common.files.plan import RelationInDoubt
from skill.debates.actions.debaters import merge_debaters, rename_debater
from skill.debates.actions.debates import (
    DebateDetails,
    add_debate,
    correct_debate,
    delete_debate,
    details_of,
)
from skill.debates.queries.names import debater_named
from skill.importing.actions.imports import import_debates
from skill.importing.actions.taking_back import take_back_import
from skill.importing.queries.imports import can_take_back
from tests.skill.leagues import RESULTS, load, played, ratings, source, spoken, work_off

HEADER = "aff,neg,winner\n"
SHEET = HEADER + "Ada,Ben,Aff\nCy,Dee,Aff\nAda,Cy,Neg\nBen,Dee,Aff\n"
GROWN = SHEET + "Dee,Ada,Neg\n"


def counts(result):
    return result.added, result.updated, result.unchanged, len(result.in_doubt)


def nth(project, number):
    return project.debates.order_by("moment", "position")[number]


def correct(debate, **details):
    correct_debate(debate, replace(details_of(debate), **details))


def take_back(project, result):
    return take_back_import(project.debate_imports.get(pk=result.import_id))


def season(rows):
    return HEADER + "".join(
        f"Team {n % 23},Club {n % 17},{'Aff' if n % 3 else 'Neg'}\n" for n in rows
    )


def test_a_row_put_at_the_top_is_the_only_new_one_and_is_played_first(project):
    load(project, SHEET)
    grown = SHEET.replace(HEADER, HEADER + "Dee,Ben,Neg\n")
    assert counts(load(project, grown, "later.csv")) == (1, 0, 4, 0)
    assert played(project)[:2] == ["Dee<Ben", "Ada>Ben"]


def test_rows_that_look_alike_are_rematches(project):
    assert load(project, SHEET + "Ben,Dee,Aff\n").added == 5
    assert counts(load(project, SHEET + "Ben,Dee,Aff\n" * 2)) == (1, 0, 5, 0)


@pytest.mark.parametrize("options", [{}, {"replace": True}])
def test_a_name_corrected_in_the_first_of_300_undated_rows_changes_one_debate(project, options):
    load(project, season(range(300)).replace("Team 0", "Taem 0", 1))
    assert counts(load(project, season(range(300)), **options)) == (0, 1, 299, 0)
    assert "Taem 0" not in ratings(project)


def test_a_name_corrected_in_every_row_is_a_version(project):
    rows = HEADER + "".join(f"Nroth,{other},Aff\n" for other in ("Ada", "Ben", "Cy"))
    load(project, rows)
    assert counts(load(project, rows.replace("Nroth", "North"), "fixed.csv")) == (0, 3, 0, 0)


def test_a_name_corrected_in_letter_case_renames_its_debater_until_taken_back(project):
    load(project, SHEET.replace("Ada", "ada"))
    result = load(project, SHEET)
    assert counts(result) == (0, 2, 2, 0)
    assert "Ada" in ratings(project)
    take_back(project, result)
    assert "ada" in ratings(project)


def test_a_version_can_add_dates_and_columns(project):
    load(project, SHEET)
    rows = [f"{row},2024-01-{9 - n:02},J{n}" for n, row in enumerate(SHEET.split()[1:])]
    assert counts(load(project, "aff,neg,winner,date,judge\n" + "\n".join(rows))) == (0, 4, 0, 0)
    assert played(project)[0] == "Ben>Dee"


def test_a_column_of_row_numbers_does_not_hide_a_version(project):
    def numbered(rows):
        return "no," + HEADER + "".join(f"{n},{row}\n" for n, row in enumerate(rows))

    rows = season(range(9)).splitlines()[1:]
    for header in ("no,", "id,"):
        load(project, numbered(rows).replace("no,", header), as_new=True, name=header)
        result = load(project, numbered(["Ada,Ben,Aff", *rows]).replace("no,", header), header)
        assert counts(result) == (1, 0, 9, 0)
        rows = season(range(9, 18)).splitlines()[1:]


def test_finals_between_the_same_teams_are_told_apart_by_their_judges(project):
    for name, row in {"spring": "Jo,2-1 AFF", "autumn": "Kit,2-1 AFF", "cup": "Lu,3-0 NEG"}.items():
        final = f"Aff,Neg,Judges,Win\nAda,Ben,{row}\n"
        assert counts(load(project, final, f"{name}.csv", replace=True)) == (1, 0, 0, 0)
    assert counts(load(project, final, "cup.csv")) == (0, 0, 1, 0)


@pytest.mark.parametrize("winner", ["Aff", "Neg"])
def test_a_final_with_nothing_to_tell_it_apart_is_asked_about(project, winner):
    load(project, HEADER + "Ada,Ben,Aff\n", "spring.csv")
    final = HEADER + f"Ada,Ben,{winner}\n"
    with pytest.raises(RelationInDoubt, match=r"spring\.csv"):
        load(project, final, "autumn.csv", replace=True)
    for _ in range(2):
        load(project, final, "autumn.csv", as_new=True)
    assert project.debates.count() == 2


def test_two_bare_results_under_another_name_are_asked_about(project):
    week = HEADER + "Ada,Ben,Aff\nCy,Dee,Aff\n"
    load(project, week, "week-1.csv")
    with pytest.raises(RelationInDoubt):
        load(project, week, "week-4.csv")


def test_next_weeks_rematches_do_not_overwrite_those_that_a_sheet_has_dropped(project):
    def weeks(*days):
        pairs = ("Ada,Ben", "Cy,Dee", "Eve,Flo")
        return "date," + HEADER + "".join(f"2024-01-0{d},{p},Aff\n" for d in days for p in pairs)

    load(project, weeks(1, 2, 3))
    assert counts(load(project, weeks(2, 3, 4))) == (3, 0, 6, 0)


def test_a_sheet_can_take_in_the_weeks_that_came_one_by_one(project):
    load(project, season(range(5)), "first.csv")
    load(project, season(range(5, 9)), "second.csv")
    assert counts(load(project, season(range(11)), "all.csv")) == (2, 0, 9, 0)


def test_files_that_come_together_are_planned_one_after_another(project):
    files = [source(SHEET, "a.csv"), source(GROWN.replace("Cy,Neg", "Cy,Aff"), "b.csv")]
    assert counts(import_debates(project, files)) == (5, 1, 3, 0)
    assert played(project)[2] == "Ada>Cy"


def test_ids_that_other_debates_have_never_overwrite_them(project):
    load(project, "id," + HEADER + "1,Ada,Ben,Aff\n2,Cy,Dee,Aff\n3,Ada,Cy,Aff\n")
    theirs = "id," + HEADER + "1,Ben,Dee,Aff\n2,Dee,Ada,Aff\n3,Ben,Cy,Aff\n"
    assert counts(load(project, theirs, replace=True)) == (3, 0, 0, 0)
    assert counts(load(project, theirs.replace("Cy,Aff", "Cy,Neg"))) == (0, 1, 2, 0)
    assert project.debates.get(external_id="3~2").by_winner == "contender"
    assert played(project)[:3] == ["Ada>Ben", "Cy>Dee", "Ada>Cy"]


def test_in_a_version_an_id_with_other_debaters_needs_the_users_word(project):
    first = load(project)
    other = RESULTS.replace("Dee,Ben,Ben", "Eve,Flo,Eve")
    assert counts(load(project, other, replace=True)) == (0, 0, 3, 1)
    assert counts(load(project, other, as_version_of=str(first.import_id))) == (0, 1, 3, 0)


def test_a_deleted_debate_does_not_return_and_one_entered_by_hand_is_not_doubled(project):
    load(project, SHEET)
    delete_debate(nth(project, 1))
    add_debate(project, DebateDetails("Dee", "Ada", "Ada", topic="Zoos"))
    for _ in range(2):
        load(project, GROWN + "Cy,Ben,Aff\n")
    assert played(project) == ["Ada>Ben", "Ada<Cy", "Ben>Dee", "Dee<Ada", "Cy>Ben"]
    assert nth(project, 3).topic == "Zoos"


def test_a_row_that_disagrees_with_a_debate_entered_by_hand_is_in_doubt(project):
    load(project, SHEET)
    add_debate(project, DebateDetails("Dee", "Ada", "Dee"))
    assert counts(load(project, GROWN)) == (0, 0, 4, 1)
    assert counts(load(project, GROWN, replace=True)) == (0, 1, 4, 0)


def test_a_new_row_is_not_taken_for_one_that_was_deleted_from_site_and_sheet(project):
    load(project, SHEET)
    delete_debate(nth(project, 3))
    assert counts(load(project, SHEET.replace("Ben,Dee", "Ben,Cy"))) == (1, 0, 3, 0)


def test_only_what_changed_in_the_file_is_applied_and_a_cell_that_both_changed_is_in_doubt(project):
    load(project)
    correct(nth(project, 0), winner="Ben")
    correct(nth(project, 1), winner="Cy")
    changed = RESULTS.replace("Science,Ada", "Art,Ada").replace("Cy,Ada,Ada", "Cy,Ada,tie")
    result = load(project, changed)
    assert counts(result) == (0, 1, 2, 1)
    assert "differ in the winner" in result.in_doubt[0].reason
    assert (nth(project, 0).category, played(project)[:2]) == ("Art", ["Ada<Ben", "Cy>Ada"])
    assert counts(load(project, changed)) == (0, 0, 3, 1)
    result = load(project, changed, replace=True)
    assert counts(result) == (0, 1, 3, 0)
    assert played(project)[:2] == ["Ada<Ben", "Cy=Ada"]
    take_back(project, result)
    assert played(project)[1] == "Cy>Ada"


def test_a_short_file_of_corrections_outlives_the_next_version_of_the_sheet(project):
    load(project)
    assert load(project, "id," + HEADER + "1,Ada,Ben,Neg\n", "fix.csv").updated == 1
    assert counts(load(project, RESULTS + "5,,,Cy,Dee,Cy\n")) == (1, 0, 4, 0)
    assert played(project)[0] == "Ada<Ben"


def test_the_pairings_again_do_not_erase_the_results(project):
    load(project, SHEET)
    assert counts(load(project, SHEET.replace("Aff", "").replace("Neg", ""))) == (0, 0, 0, 4)


def test_merges_and_renames_hold(project):
    sheet = SHEET + "Dea,Ada,Aff\n"
    load(project, sheet)
    merge_debaters(debater_named(project, "Dea"), debater_named(project, "Dee"))
    rename_debater(debater_named(project, "Ada"), "Ada L")
    rename_debater(debater_named(project, "Cy"), "CY")
    assert counts(load(project, sheet + "Ada,Dea,Aff\n")) == (1, 0, 5, 0)
    assert set(ratings(project)) == {"Ada L", "Ben", "CY", "Dee"}


def transcript(instigator="Ada", contender="Ben", text="We open."):
    line = json.loads(spoken("1", instigator, contender, text, "We answer."))
    del line["winner"]
    return json.dumps(line)


def test_a_transcript_alone_adds_the_text_and_erases_nothing(project):
    load(project)
    before = details_of(nth(project, 0))
    result = load(project, transcript(), "text.jsonl")
    assert (counts(result), details_of(nth(project, 0))) == ((0, 1, 0, 0), before)
    assert load(project).unchanged == 4
    second = load(project, transcript(text="We begin."), "text.jsonl")
    work_off(project)
    take_back(project, second)
    assert nth(project, 0).transcript.turns[0].text == "We open."
    take_back(project, result)
    assert (nth(project, 0).has_text, project.debates.count()) == (False, 4)


def test_a_transcript_with_the_sides_the_other_way_round_keeps_the_winner(project):
    load(project)
    assert counts(load(project, transcript("Ben", "Ada"))) == (0, 0, 0, 1)
    load(project, transcript("Ben", "Ada"), replace=True)
    assert played(project)[0] == "Ben<Ada"


def test_a_debate_that_is_given_a_date_keeps_its_place_in_an_undated_season(project):
    load(project, SHEET)
    before = played(project)
    correct(nth(project, 1), date=date(2024, 5, 1))
    assert played(project) == before
    load(project, GROWN)
    assert played(project) == [*before, "Dee<Ada"]


def test_taking_a_version_back_restores_results_and_order_but_not_over_a_correction(project):
    load(project, SHEET)
    before = played(project)
    rows = GROWN.replace("Ada,Ben,Aff", "Ada,Ben,Neg").replace("Dee,Aff", "Dee,tie", 1).split()
    result = load(project, "\n".join([rows[0], *rows[:0:-1]]), as_version_of="results.csv")
    correct(nth(project, 3), winner="Dee")
    assert take_back(project, result) == (1, 1, 0)
    assert played(project) == [before[0], "Cy<Dee", *before[2:]]
    with pytest.raises(Refusal, match="already"):
        take_back(project, result)


def test_taking_a_draft_back_keeps_what_the_final_file_also_brought(project):
    draft = load(project, SHEET + "Eve,Flo,Aff\n", "draft.csv")
    second = load(project, SHEET.replace("Cy,Neg", "Cy,Aff"), "second.csv")
    final = load(project, GROWN.replace("Cy,Neg", "Cy,Aff"), "final.csv")
    assert take_back(project, second) == (0, 0, 0)
    assert take_back(project, draft) == (1, 0, 4)
    assert played(project) == ["Ada>Ben", "Cy>Dee", "Ada>Cy", "Ben>Dee", "Dee<Ada"]
    assert take_back(project, final).deleted == 5


def test_an_import_that_did_nothing_cannot_be_taken_back_and_keeps_nothing(project):
    first, _ = load(project), load(project)
    assert list(map(can_take_back, project.debate_imports.order_by("id"))) == [True, False]
    assert take_back(project, first).deleted == 4
    assert load(project).added == 4


def test_a_debate_that_a_take_back_deletes_is_not_counted_as_restored(project):
    first, second = load(project, SHEET), load(project, GROWN.replace("Cy,Neg", "Cy,Aff"))
    take_back(project, first)
    assert take_back(project, second) == (5, 0, 0)
