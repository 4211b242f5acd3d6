"""Renaming and merging debaters, and byes, which have only one."""

import pytest

from annotation.common.errors import Refusal
from skill.debates.actions.debaters import merge_debaters, rename_debater, undo_merge
from skill.debates.actions.debates import DebateDetails, correct_debate
from skill.debates.queries.names import debater_named, spelling_named
from tests.api.client import CheckedClient
from tests.sending import hidden_fields
from tests.skill.leagues import forecasts, load, played, ratings, url

HEADER = "aff,neg,winner\n"


def test_a_debater_is_renamed_on_their_page_but_not_from_a_stale_one(rated, client):
    ada = debater_named(rated, "Ada")
    page, address = url("skill-debater", ada.pk), url("skill-rename", ada.pk)
    forms = [hidden_fields(client.get(page), "Rename") for _ in range(2)]
    client.post(address, forms[0] | {"name": "ADA"})
    stale = client.post(address, forms[1] | {"name": "Ava"}, headers={"Referer": page}, follow=True)
    assert "the name (now ADA)" in stale.text
    assert ratings(rated)["ADA"]["wins"] == 2


def test_correcting_the_letter_case_in_one_debate_renames_the_debater(project):
    load(project, HEADER + "mcdonald,Ben,Aff\nCy,mcdonald,Aff\n")
    correct_debate(project.debates.earliest("id"), DebateDetails("McDonald", "Ben", "Aff"))
    assert played(project) == ["McDonald>Ben", "Cy>McDonald"]


@pytest.mark.parametrize(
    ("name", "cause"), [("ben", "merge them"), (" ", "cannot"), ("BYE", "cannot")]
)
def test_a_name_that_is_taken_or_is_none_is_refused(project, name, cause):
    load(project)
    with pytest.raises(Refusal, match=cause):
        rename_debater(debater_named(project, "Ada"), name)


def test_a_renaming_can_be_reversed(project):
    load(project)
    before = played(project)
    for old, new in (("Ada", "Ava"), ("Ava", "Ada")):
        rename_debater(debater_named(project, old), new)
    assert (played(project), debater_named(project, "Ava").name) == (before, "Ada")


def test_undoing_a_merge_also_gives_back_what_came_under_that_name_since(project, client):
    sheet = HEADER + "Ada,Ben,Aff\nAva,Cy,Aff\nEva,Ben,Neg\n"
    load(project, sheet)
    ada, ava, eva = (debater_named(project, name) for name in ("Ada", "Ava", "Eva"))
    merge_debaters(eva, ava)
    merge_debaters(ava, ada)
    load(project, sheet + "Ben,Ava,Aff\nCy,Ada,Aff\n")
    assert "Undo the merge of <bdi>Ava" in client.get(url("skill-debater", ada.pk)).text
    client.post(url("skill-unmerge", ava.pk))
    assert played(project) == ["Ada>Ben", "Ava>Cy", "Ava<Ben", "Ben>Ava", "Cy>Ada"]
    undo_merge(eva)
    assert played(project)[2] == "Eva<Ben"
    with pytest.raises(Refusal, match="is not merged"):
        undo_merge(eva)


def test_a_merge_can_be_undone_after_the_other_spelling_became_the_name(project, admin):
    load(project, HEADER + "Ada,Ben,Aff\nAva,Cy,Aff\n")
    api = CheckedClient(admin)
    api.post("debaters/merge/", spelling="Ava", into="Ada")
    api.post("debaters/rename/", debater="Ada", name="Ava")
    assert spelling_named(project, "Ada").merged_into.name == "Ava"
    api.post("debaters/unmerge/", spelling="Ada")
    assert played(project) == ["Ada>Ben", "Ava>Cy"]


def test_a_bye_is_stored_and_shown_but_has_no_opponent_rating_or_forecast(project, admin, client):
    assert load(project, HEADER + "Ada,Ben,Neg\nBYE,Ada,Ada\n").added == 2
    assert {name: row["debates"] for name, row in ratings(project).items()} == {"Ada": 1, "Ben": 1}
    assert (project.debaters.count(), len(forecasts(project))) == (2, 1)
    bye = project.debates.get(contender=None)
    for page in (
        url("skill-debates"),
        url("skill-debater", bye.instigator_id),
        url("skill-debate", bye.pk),
    ):
        assert "without an opponent" in client.get(page).text
    api, path = CheckedClient(admin), f"debates/{bye.pk}/"
    assert api.patch(path, event="Open")["contender"] is None
    assert api.patch(path, contender="Cy", winner="Cy")["outcome"] == "contender"
