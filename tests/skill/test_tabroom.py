"""Reading Tabroom's folders."""

import json
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.common.errors import Refusal
from annotation.common.files import limits
from skill.debates.models import Judge, Side
from skill.formats.tabroom.order import in_order_of_play
from tests.api.client import CheckedClient
from tests.skill.leagues import command, url, work_off
from tests.skill.tournaments import CUP, HEAD, OPEN, bring, folder, rounds, speakers, zipped

SEASON = Path(__file__).parents[3] / "shared/data/debates/tabroom"


@pytest.mark.parametrize(
    "names",
    [
        "Round 2|R3|round-nine|Round 10|run-offs|Triples|Double Octafinals|octos|Quarterfinals|"
        "semi-finals|Finals",
        "01-round-1|9-bubble|10-octos|11-extra",
        "2024 Open Rd 2|2024 Open Rd 10|2024 Open Round of 16|2024 Open final",
        "Round1|Elim 1|Elim 2|DoubleOctas|3rd place|Grand Final",
    ],
)
def test_rounds_are_in_the_order_of_play(names):
    assert in_order_of_play(sorted(names.split("|"), reverse=True)) == names.split("|")


def test_a_folder_gives_people_points_judges_and_the_sides_as_written(project):
    command("import_debates", "study", folder("Open", OPEN), folder("Cup", CUP))
    lines = list(map(json.loads, command("forecasts", "study").splitlines()))
    keys = ("event", "round", "instigator", "contender")
    assert [lines[0][key] for key in keys] == ["Open", "Round 2", "North AB", "South CD"]
    assert rounds(project)[1:4] == ["Open: Round 10", "Open: finals", "Cup: Round 2"]
    assert speakers(project)[:2] == [("Ames", "North", 28), ("Bell", "North", 29.1)]
    assert project.debaters.filter(is_team=False).count() == 9
    panel = Judge.objects.filter(debate__event="Open", debate__round="finals").order_by("position")
    assert [(each.name, each.vote) for each in panel] == [("Jo Po", 0), ("Kay Q", 1), ("Lu R", 1)]


@pytest.mark.parametrize(
    ("cell", "points"),
    [
        ("28.5", 28.5),
        ("28.5\t\t1", 28.5),
        ('"28,5 (2)"', 28.5),
        ("ALee\t\t28\t\t29", 28.5),
        ("28.5 1 Lee", 28.5),
        ("2", None),
    ],
)
def test_single_debaters_get_their_points_however_they_are_written(project, cell, points):
    entries = "School,Entry,Code\nNorth,Ann Lee,North AL\nSouth,Names TBA,South XX\n,,\n"
    head = "Pro,Con,Judge,Win,Pro Points & Ranks,Con Points & Ranks\n"
    rows = f"North AL,South XX,Jo,PRO,{cell},\nNorth Bo Stone,East QQ,Kay,Con,,\n"
    result = bring(project, folder("LD", {"R1.csv": head + rows, "field.csv": entries}))
    unlisted = [("South XX", "", None), ("Bo Stone", "North", None), ("East QQ", "", None)]
    assert speakers(project) == [("Ann Lee", "North", points), *unlisted]
    assert "“South XX” in LD; “East QQ” in LD" in " ".join(result.warnings)


def test_siblings_shared_codes_stand_ins_and_withdrawn_entries(project):
    entries = "Institution,Entry,Code\nN,Lee & Lee,N LL\nS,Ash & Bay,S AB\nS,Ali & Bo,S AB\n"
    rows = (
        "N LL,W CD - ONLINE,Jo,Aff,KLee\t29\tDLee\t28,ECox\t27\tFDay\t26\n"
        "S AB,S AB,Kay,Aff,GAli\t25\tHOther\t24,IAsh\t23\tJBay\t22\n"
    )
    bring(project, folder("Open", {"R1.csv": HEAD + rows, "entries.csv": entries}))
    assert speakers(project) == [
        *[("Lee", "N", 28), ("Lee (2)", "N", 29), ("Cox", "W", 27), ("Day", "W", 26)],
        *[("Ali", "S", 25), ("Bo", "S", None), ("Ash", "S", 23), ("Bay", "S", 22)],
    ]
    assert Side.objects.exclude(loose_points=[]).get().loose_points == [["HOther", 24]]


def test_byes_walkovers_and_forfeits_are_stored_and_not_rated(project):
    rows = (
        ",North AB,Jo,Neg,,\nSouth CD,,,,,\nEast EF,West BG,,East EF advances,,\n"
        "East EF,West BG,,Aff FFT\tNeg BYE,Aff FFT\tNeg BYE,AEng\t28\n"
        "East EF,West BG,Jo\tKay,1-1\tSPLIT,,\nEast EF,West BG,Jo\tKay\tLu,Neg\tAff\tNeg,,\n"
    )
    bring(project, folder("Open", {"R1.csv": HEAD + rows, "entries.csv": OPEN["entries.csv"]}))
    outcomes = project.debates.order_by("position").values_list("by_winner", flat=True)
    assert list(outcomes) == ["bye", "bye", "forfeit", "forfeit", "tie", "contender"]
    assert speakers(project)[0] == ("Ames", "North", None)


def test_a_zip_of_a_season_and_loose_files_through_the_api(project, admin):
    junk = {"__MACOSX/s/": {"._finals.csv": "\0"}, "s/": {".DS_Store": "\0", "invite.pdf": "%"}}
    season = zipped({"s/Week 10/": CUP, "s/Week 9/": OPEN} | junk)
    api = CheckedClient(admin)
    upload = api.upload("debates/uploads/", SimpleUploadedFile("all.zip", season))
    assert [part["name"] for part in upload["preview"]["unread"]] == ["all.zip/s/invite.pdf"]
    api.post(f"debates/uploads/{upload['id']}/confirm/")
    work_off(project)
    assert rounds(project)[2:4] == ["Week 9: finals", "Week 10: Round 2"]
    loose = [SimpleUploadedFile(name, text.encode()) for name, text in OPEN.items()]
    preview = api.upload("debates/uploads/", *loose)["preview"]
    assert preview["counts"]["same"] == 5


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes.csv": "a,b\n1,2\n"}, "holds no round"),
        ({"R1.csv": "Aff,Neg\nA,B\n"}, "Open.zip/R1.csv, line 1: no column is called “winner”"),
        (OPEN | {"finals.tsv": OPEN["finals.csv"]}, "is the same round"),
        ({"inner.zip": "PK"}, "holds another zip"),
        ({"entries.csv": OPEN["entries.csv"]}, "fits no tournament"),
        (OPEN | {"R3.csv": " " * 2**21}, "larger than 1 MB when unzipped"),
    ],
)
def test_a_zip_that_cannot_be_used_changes_nothing(project, tmp_path, monkeypatch, files, cause):
    monkeypatch.setattr(limits, "MAX_UNZIPPED_BYTES", 2**20)
    (tmp_path / "Open.zip").write_bytes(zipped({"": files}))
    with pytest.raises(Refusal, match=cause):
        bring(project, tmp_path / "Open.zip")
    assert (project.debates.count(), project.tournaments.count()) == (0, 0)


def test_standings_notes_and_blank_rounds_are_listed_and_a_named_round_joins_its_tournament(
    project,
):
    extra = {"R3.csv": "\n", "about.json": "{}", "seeds.csv": "Entry,Code\nZed & Yu,North AB\n"}
    first = {name: text for name, text in OPEN.items() if name != "finals.csv"}
    result = bring(project, folder("Open", first | extra))
    assert {part["name"] for part in result.unread} == {f"Open/{name}" for name in extra}
    bring(project, folder("Downloads", OPEN) / "finals.csv", tournament="Open")
    assert (rounds(project)[-1], speakers(project)[-1][:2]) == ("Open: finals", ("Fox", "East"))


def test_in_a_browser_a_folder_of_tournaments_is_chosen(project, admin, page_of):
    folder("1 Open", OPEN | {".DS_Store": "\0"})
    page = page_of(admin)
    page.goto(url("skill-import"))
    page.set_input_files("#folder", folder("2 Cup", CUP).parent)
    page.get_by_role("button", name="Preview").click()
    page.get_by_text("This would add 8 debates").wait_for()
    page.get_by_role("button", name="Import", exact=False).first.click()
    page.wait_for_selector(".job")
    page.goto("about:blank")
    work_off(project)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(url("skill-import"))
    assert rounds(project)[2:4] == ["1 Open: finals", "2 Cup: Round 2"]


@pytest.mark.skipif(not SEASON.exists(), reason="needs ../shared/data")
def test_a_real_season_is_read_whole(db):
    plan = json.loads(command("import_debates", "Season", SEASON, "--dry-run", "--json"))
    assert (plan["added"], plan["rejected"], plan["unread"]) == (2688, [], [])


def test_people_come_back_under_another_spelling_of_their_school_or_unlisted(project):
    def tournament(name, entries, rows):
        files = {"entries.csv": "Institution,Entry,Code\n" + entries, "R1.csv": HEAD + rows}
        return folder(name, files)

    season = [
        tournament(
            "One",
            "North,Ann Lee,North AL\nWest,Fay Wu,West FW\nEast,Cox & Day,East CD\nN,Po,N P\n",
            "North AL,West FW,Jo,Aff,,\nEast CD,N P,Kay,Neg,,\n",
        ),
        tournament(
            "Two",
            "North High School,Ann Lee,North Lee\nN School,Po,N P\n",
            "North Lee,West FW,Lu,Aff,ALee 28,29\nSouth/East CK,N P,Mo,Aff,ECox 28 JKim 27,\n",
        ),
    ]
    result = bring(project, *season)
    assert speakers(project)[5:] == [
        ("Ann Lee", "North", 28),
        ("Fay Wu", "West", 29),
        ("Cox", "East", 28),
        ("Kim", "South/East", 27),
        ("Po", "N School", None),
    ]
    assert "Ann Lee of North High School, earlier North" in " ".join(result.warnings)
    again = bring(project, *season)
    assert (again.added, again.updated, again.unchanged) == (0, 0, 4)
