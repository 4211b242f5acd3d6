"""People in teams: duplicates, renaming, merging and splitting, and their pages."""

import random

import pytest

from annotation.common.errors import Refusal
from annotation.corpus.models import Proposition
from skill.debates.actions.debaters import merge_debaters, rename_debater, undo_merge
from skill.debates.actions.debates import DebateDetails, add_debate, correct_debate, details_of
from skill.debates.actions.sentences import send_to_annotation
from skill.debates.actions.splitting import Share, split_debater, undo_split
from skill.debates.queries.debates import find_debates, side_names
from skill.debates.queries.duplicates import likely_duplicates, with_people
from skill.debates.queries.names import debater_named, line_up_named
from skill.formats.likeness import Named, alike
from skill.formats.records import Turn
from skill.league.queries import league_of
from tests.accessibility import violations
from tests.api.client import CheckedClient
from tests.sending import hidden_fields
from tests.skill.leagues import load, played, url, work_off

HEADER = "id,event,round,aff,neg,aff speakers,neg speakers,aff school,neg school,judge,winner\n"
SEASON = HEADER + (
    "1,Fall,1,North LK,South MO,Lee & Kim,Moss & Orr,North,South,Judy,Aff\n"
    "2,Fall,2,South MO,North LK,Moss & Orr,Lee & Kim,South,North,Jim,Aff\n"
    "3,Spring,1,North LP,South MO,Lee & Park,Mosse & Orr,North,South,Judy,Aff\n"
)
ROOM = "id,OG,OO,CG,CO,OG rank,OO rank,CG rank,CO rank\nr,Ant,Bee,Cat,Dog,2,1,4,3\n"


def sides(project, external_id):
    return side_names(project.debates.get(external_id=external_id))


def suggested(project):
    found = with_people(likely_duplicates(league_of(project)))
    return [(str(each.first), str(each.second)) for each in found]


def form_of(page):
    """What a browser would send, untouched."""
    values = ((field.name, field.value()) for field in page.context["form"])
    return {name: value for name, value in values if value is not None and value is not False}


@pytest.mark.parametrize(
    ("one", "other", "is_alike"),
    [
        (("José O'Neil",), ("ONeil, Jose",), True),
        (("Ada Lovelace",), ("A. Lovelace",), True),
        (("Ada Lovelace",), ("Ada Lovleace",), True),
        (("North AB",), ("North BA - ONLINE",), True),
        (("Lee", "North"), ("Ada Lee", "North"), True),
        (("Lee", "Univ. of Kansas"), ("Lee", "Kansas"), True),
        (("Lee", "NYU"), ("Lee", "New York University"), True),
        (("Lee", "Emory"), ("Lee", "Harvard"), False),
        (("North AB",), ("North AC",), False),
        (("user1",), ("user2",), False),
        (("Ada Lee",), ("Amy Lee",), False),
        (("!!!",), ("???",), False),
    ],
)
def test_names_that_may_be_one_persons(one, other, is_alike):
    assert bool(alike([Named(1, *one), Named(2, *other)])) == is_alike


def test_a_slip_is_found_among_thousands_of_names():
    draw = random.Random(0)
    names = [f"Ada {''.join(draw.choices('abcdefghijklmnop', k=9))}" for _ in range(2_000)]
    people = [Named(*each) for each in enumerate([*names, names[7] + "x"])]
    assert [each[:2] for each in alike(people)] == [(7, 2_000)]


def test_two_who_met_were_partners_or_shared_a_round_are_not_suggested(project):
    load(
        project,
        "event,round,aff,neg,aff speakers,winner\n"
        "Fall,1,Jonas,Jonah,,Aff\nFall,2,X,Ben,Maria & Marie,Aff\n"
        "Fall,3,Peter,Cy,,Aff\nFall,3,Petra Dee,Petar,,Aff\n"
        "Fall,4,Susan,Cy,,Aff\nFall,5,Suzan,Cy,,Aff\n",
    )
    assert suggested(project) == [("Susan", "Suzan")]


def test_a_suggestion_is_dismissed_and_restored_and_a_stale_merge_refused(project, admin, client):
    load(project, SEASON)
    api, pair = CheckedClient(admin), {"first": "Moss (South)", "second": "Mosse"}
    assert suggested(project) == [("Moss (South)", "Mosse (South)")]
    for _ in range(2):
        api.post("debaters/dismiss/", **pair)
    assert "are two people" in client.get(url("skill-duplicates")).text
    assert suggested(project) == []
    api.post("debaters/dismiss/", **pair, is_dismissed=False)
    page = url("skill-duplicates")
    moss, mosse = (debater_named(project, name).pk for name in pair.values())
    form = hidden_fields(client.get(page), "They are two people") | {"other": mosse}
    load(project, SEASON + "4,Spring,2,East AB,South MO,Ash & Bo,Mosse & Orr,East,South,Al,Aff\n")
    stale = client.post(url("skill-merge", moss), form, headers={"Referer": page}, follow=True)
    assert "changed after you opened it" in stale.text
    [found] = api.get("debaters/duplicates/")["results"]
    api.post("debaters/merge/", spelling="Mosse", into="Moss", seen=found["seen"])
    assert suggested(project) == []


def test_a_merge_and_a_renaming_of_speakers_hold_through_a_corrected_copy(project):
    load(project, SEASON)
    moss, mosse, orr = (debater_named(project, name) for name in ("Moss", "Mosse", "Orr"))
    with pytest.raises(Refusal, match="as opponents or partners"):
        merge_debaters(orr, moss)
    merge_debaters(mosse, moss)
    rename_debater(orr, "Ola Orr")
    more = "4,Spring,2,South MO,East AB,Mosse & Orr,Ash & Bo,South,East,Al,Aff\n"
    load(project, SEASON.replace("Judy,Aff", "Judy,Neg") + more)
    assert sides(project, "3")[1] == sides(project, "4")[0] == "Moss & Ola Orr (South)"
    assert find_debates(league_of(project), "ola").count() == 4
    undo_merge(mosse)
    assert sides(project, "3")[1] == sides(project, "4")[0] == "Mosse & Ola Orr (South)"
    assert sides(project, "1")[1] == "Moss & Ola Orr (South)"


@pytest.mark.parametrize("how", [{"partners": ["Park"]}, {"tournaments": ["spring"]}])
def test_a_split_takes_what_comes_later_and_is_undone(project, admin, how):
    load(project, SEASON)
    CheckedClient(admin).post("debaters/split/", debater="Lee", name="Sam Lee", **how)
    later = (
        "4,Spring,2,North LP,East AB,Lee & Park,Ash & Bo,North,East,Al,Aff\n"
        "5,Summer,1,North LK,East AB,Lee & Kim,Ash & Bo,North,East,Al,Aff\n"
    )
    load(project, SEASON.replace("Judy,Aff", "Jo,Neg") + later)
    firsts = [sides(project, pk)[0].split(" & ")[0] for pk in "1345"]
    assert firsts == ["Lee", "Sam Lee", "Sam Lee", "Lee"]
    assert ("Lee (North)", "Sam Lee (North)") not in suggested(project)
    CheckedClient(admin).post("debaters/unsplit/", debater="Sam Lee")
    assert {sides(project, pk)[0] for pk in "34"} == {"Lee & Park (North)"}


def test_a_split_of_single_debates_holds_and_is_not_made_twice(project, client):
    sheet = "aff,neg,winner,date\nAda,Ben,Aff,2024-01-01\nAda,Cy,Aff,2024-01-02\n"
    load(project, sheet)
    ada, last = debater_named(project, "Ada"), project.debates.latest("id").pk
    form = form_of(client.get(url("skill-split", ada.pk))) | {"debates": last}
    client.post(url("skill-split", ada.pk), form | {"institution": "West"})
    with pytest.raises(Refusal, match="someone’s name already"):
        split_debater(ada, Share(debates=[last]), "Ada 2", "West")
    load(project, sheet.replace("Cy,Aff", "Cy,Neg"))
    assert played(project) == ["Ada>Ben", "Ada 2<Cy"]
    other = project.debates.get(pk=last).instigator
    assert other.institution == "West"
    undo_split(other)
    assert played(project) == ["Ada>Ben", "Ada<Cy"]
    with pytest.raises(Refusal, match="is not split"):
        undo_split(other)


def test_a_file_cannot_set_merged_people_against_each_other(project):
    load(project, SEASON)
    merge_debaters(*(debater_named(project, name) for name in ("Mosse", "Moss")))
    clash = "4,Spring,2,South MA,South MO,Moss & Ash,Mosse & Orr,South,South,Al,Aff\n"
    assert len(load(project, SEASON + clash).rejected) == 1
    assert project.debates.count() == 3


def test_a_teams_debate_is_corrected_by_form_and_its_file_does_not_undo_that(project, client):
    load(project, SEASON)
    debate = project.debates.get(external_id="1")
    address = url("skill-correct-debate", debate.pk)
    form = form_of(client.get(address))
    assert "nothing changed" in client.post(address, form, follow=True).text
    assert "against themself" in client.post(address, form | {"person_0_1": "Orr"}).text
    client.post(address, form | {"person_0_1": "Park", "points_0_0": "28.5", "vote_0": "1"})
    assert "changed after you opened it" in client.post(address, form | {"topic": "Tax"}).text
    load(project, SEASON)
    page = client.get(url("skill-debate", debate.pk)).text
    assert all(part in page for part in ("Lee &amp; Park (North)", "28.5", "voted for <bdi>Moss"))
    client.post(url("skill-delete-debate", debate.pk))
    assert project.debates.count() == 2


def test_swapping_two_teams_names_swaps_their_people(project, admin):
    load(project, SEASON)
    path = f"debates/{project.debates.get(external_id='1').pk}/"
    swapped = CheckedClient(admin).patch(path, instigator="South MO", contender="North LK")
    assert (swapped["instigator"], swapped["outcome"]) == ("Moss & Orr (South)", "contender")


def test_a_room_is_shown_and_its_ranks_are_corrected(project, client):
    load(project, ROOM)
    work_off(project)
    room = project.debates.get()
    page, address = url("skill-debate", room.pk), url("skill-correct-debate", room.pk)
    assert client.get(page).text.count("→") == 4
    assert "4th" in client.get(url("skill-debater", debater_named(project, "Cat").pk)).text
    form = form_of(client.get(address))
    assert "its own rank" in client.post(address, form | {"rank_0": 1}).text
    client.post(address, form | {"rank_0": 1, "rank_1": 2})
    assert [side.rank for side in details_of(room).sides] == [1, 2, 4, 3]
    assert "→" not in client.get(page).text


def test_a_teams_sentences_follow_its_people(project):
    load(project, SEASON)
    details = DebateDetails("North LK", "Moss & Orr (South)", "Aff")
    debate = add_debate(project, details, [Turn(0, "Tax helps."), Turn(1, "It hurts.")])
    send_to_annotation(project, [debate.pk])
    work_off(project)
    rename_debater(debater_named(project, "Kim"), "Kay Kim")
    assert Proposition.objects.get(text="Tax helps.").speaker == "Lee & Kay Kim (North)"
    assert correct_debate(debate, details_of(debate)).corrected_at is None


def test_namesakes_are_told_apart_by_school(project):
    load(project, SEASON + "4,Spring,2,A,B,Lee & Bo,Ash & Cy,Texas A & M,East,Al,Aff\n")
    with pytest.raises(Refusal, match="Several people are called"):
        debater_named(project, "Lee")
    people = line_up_named(project, "Lee & Bo (Texas A & M)")
    assert [person.institution for person in people] == ["Texas A & M"] * 2


def test_any_two_teams_are_forecast(project, admin, client):
    load(project, SEASON)
    work_off(project)
    api = CheckedClient(admin)
    forecast = api.get("head-to-head/", instigator="Kim & Park", contender="South MO")
    assert (forecast["instigator"]["debates"], forecast["contender"]["debates"]) == (0, 1)
    query = {"instigator": "Kim", "instigator_2": "Park", "contender": "Mosse & Orr"}
    assert f"{forecast['p_instigator']:.0%}" in client.get(url("skill-head-to-head"), query).text
    assert len(api.get("teams/")["results"]) == 4
    partners = api.get("debater/", debater="Lee")["partners"]
    assert partners == [
        {"name": "Kim (North)", "debates": 2},
        {"name": "Park (North)", "debates": 1},
    ]


def test_on_a_phone_a_long_name_leaves_the_ratings_in_view(project, admin, page_of):
    load(project, SEASON.replace("Lee", "W" * 190))
    work_off(project)
    page, debate = page_of(admin), project.debates.earliest("id")
    person, partner = line_up_named(project, "North LK")
    too_wide = "each => each.filter(box => box.scrollWidth > box.clientWidth).length"
    for address in (
        *map(url, ["skill", "skill-teams", "skill-duplicates"]),
        url("skill-team", f"{person.pk}-{partner.pk}"),
        url("skill-debater", partner.pk),
        url("skill-debate", debate.pk),
        url("skill-split", partner.pk),
    ):
        assert page.goto(address).ok
        for width in (1100, 390):
            page.set_viewport_size({"width": width, "height": 700})
            assert page.locator("html, .table").evaluate_all(too_wide) == 0, (address, width)
        if "teams" in address:
            assert violations(page) == []


def test_a_correction_names_the_teams_people_as_they_are_called_now(project, client):
    load(project, SEASON)
    rename_debater(debater_named(project, "Kim (North)"), "Kimura")
    pk = project.debates.get(external_id="1").pk
    title = "“Lee &amp; Kimura (North) v Moss &amp; Orr (South)”"
    assert f"Correct {title}" in client.get(url("skill-correct-debate", pk)).text
    assert f"{title} is deleted" in client.post(url("skill-delete-debate", pk), follow=True).text
