"""Tables with four teams or speakers' names, and DebateXML. The archives follow its schema."""

import pytest

from annotation.common.errors import Refusal
from skill.debates.queries.sides import side_records
from skill.formats.files import DebateFile
from skill.formats.records import Outcome
from skill.importing.actions.taking_back import take_back_import
from tests.skill.leagues import load, source

TEAMS = "North,South,East,West"
RANKS = "OG rank,OO rank,CG rank,CO rank"
POINTS = RANKS.replace("rank", "points")


def read(text, name="results.csv"):
    file = DebateFile(source(text, name))
    return [each.record for each in file], [each.reason for each in file.report.rejected]


def room(header, cells):
    return read(f"OG,OO,CG,CO,{header}\n{TEAMS},{cells}\n")


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        (RANKS, "2,1,4,3"),
        (RANKS, "2nd,1st,4th,3rd"),
        (RANKS, "2.0,1.0,4.0,3.0"),
        (POINTS, "2,3,0,1"),
        ("1st,2nd,3rd,4th", "south,North,CO,Closing Government"),
    ],
)
def test_a_room_is_ranked_however_it_is_written(header, cells):
    [debate], _ = room(header, cells)
    assert [side.rank for side in debate.sides] == [2, 1, 4, 3]
    assert debate.by_winner == Outcome.RANKED


@pytest.mark.parametrize(
    ("header", "cells"),
    [("Advancing", "West & OO"), ("Winners", '"South, West"'), (RANKS, "out,adv,out,adv")],
)
def test_two_advance_unranked(header, cells):
    [debate], _ = room(header, cells)
    assert [(s.rank, s.advances) for s in debate.sides] == [(None, False), (None, True)] * 2


@pytest.mark.parametrize(
    ("header", "cells", "cause"),
    [
        (RANKS, "2,3,0,1", "could be ranks or team points"),
        (POINTS, "2,1,4,3", "could be ranks or team points"),
        (RANKS, "1,1,3,4", "once each"),
        (RANKS, "1,,3,4", "once each"),
        ("Advancing", "Nowhere", "neither a team"),
    ],
)
def test_a_doubtful_ranking_is_rejected(header, cells, cause):
    debates, [reason] = room(header, cells)
    assert not debates and cause in reason


@pytest.mark.parametrize(
    "table",
    [
        "Aff speakers,Neg speakers,Aff speaks,Winner,Judges\n"
        'Ada & Ben,Cy and Di,"28,5 & 29",Aff,Jo; Al',
        "Aff 1,Aff 2,Neg 1,Neg 2,Aff 1 points,Aff 2 points,Winner,Judge 1,Judge 2\n"
        "Ada,Ben,Cy,Di,28.5,29,Ada & Ben,Jo,Al",
    ],
)
def test_speakers_have_a_column_each_or_are_joined(table):
    [debate], _ = read(table)
    assert debate.sides[0].speakers == (("Ada", "", 28.5), ("Ben", "", 29))
    assert (debate.contender, debate.stated) == ("Cy & Di", Outcome.INSTIGATOR)
    assert [judge.name for judge in debate.judges] == ["Jo", "Al"]


def test_a_side_with_an_ampersand_is_still_one_debater():
    [debate], _ = read("aff,neg,winner\nWilliam & Mary,Texas A&M,aff")
    assert debate.sides == ()


def test_a_corrected_room_changes_and_is_taken_back(project):
    table = f"Round,OG,OO,CG,CO,{RANKS}\n1,{TEAMS},1,2,3,4\n2,West,East,South,North,4,3,2,1\n"

    def ranks():
        return [side.rank for side in side_records(project.debates.filter(round="1")).popitem()[1]]

    load(project, table)
    load(project, table.replace("1,2,3,4", "1,2,4,3"))
    assert (project.debates.count(), ranks()) == (2, [1, 2, 4, 3])
    take_back_import(project.debate_imports.latest("id"))
    assert ranks() == [1, 2, 3, 4]
    load(project, table.replace("1,2,3,4", ",,,"))  # in doubt, since it would erase a result
    assert ranks() == [1, 2, 3, 4]


def archive(*debates):
    teams = "".join(
        f'<team id="T{n}" name="{name}"><speaker id="S{n}a" institutions="I1">{name} One</speaker>'
        f'<speaker id="S{n}b">Speaker 2</speaker></team>'
        for n, name in enumerate(TEAMS.split(","))
    )
    judges = "".join(f'<adjudicator id="A{n}" name="Judge {n}"/>' for n in range(4))
    rounds = "\n".join(
        f'<round name="R{n}"><debate id="D{n}" motion="M1" chair="A0" adjudicators="A0 A1 A2 A3">'
        f"{sides}</debate></round>"
        for n, sides in enumerate(debates)
    )
    return (
        f'<tournament name="Open 2024" short="Open">{rounds}<participants>{teams}{judges}'
        '</participants><institution id="I1">Oak</institution>'
        '<motion id="M1">THW ban zoos<info-slide>Zoos</info-slide></motion></tournament>'
    )


def four(ranks, texts):
    return "".join(
        f'<side team="T{n}"><ballot adjudicators="A0 A1" rank="{rank}">{text}</ballot></side>'
        for n, (rank, text) in enumerate(zip(ranks, texts, strict=True))
    )


def test_a_panel_keeps_its_dissent_but_not_ignored_marks_or_replies():
    def side(team, ranks):
        flags = ["", "", 'minority="True" ignored="True"']
        ballots = "".join(
            f'<ballot adjudicators="A{n}" rank="{rank}" {flags[n]}>150</ballot>'
            for n, rank in enumerate(ranks)
        )
        speeches = "".join(
            f'<speech speaker="S{team}{who}" reply="{reply}">'
            + "".join(f'<ballot adjudicators="A{n}">{mark + n}</ballot>' for n in range(3))
            + "</speech>"
            for who, reply, mark in [("a", False, 75), ("b", False, 70), ("a", True, 37)]
        )
        return f'<side team="T{team}">{ballots}{speeches}</side>'

    [debate], _ = read(archive(side(0, "221") + side(1, "112")), "open.xml")
    assert (debate.stated, debate.scores) == (Outcome.CONTENDER, (1, 2))
    assert debate.judges == (("Judge 0", 1), ("Judge 1", 1), ("Judge 2", 0))
    assert debate.sides[0].speakers == (("North One", "Oak", 75.5), ("Speaker 2", "North", 70.5))
    assert (debate.id, debate.event, debate.topic) == ("Open/D0", "Open 2024", "THW ban zoos")


def test_an_archive_with_rooms_byes_forfeits_and_faults(project):
    text = archive(
        four("2143", [150, 152, 140, 145]),
        four("2112", [False, True, True, False]),
        '<side team="T0"/>',
        '<side team="T0" forfeit="true"/><side team="T1"/>',
        "",
        '<side team="T9"/><side team="T1"/>',
    )
    debates, [reason] = read(text, "export")
    assert [each.by_winner for each in debates] == ["ranked", "ranked", "bye", "forfeit"]
    assert [side.rank for side in debates[0].sides] == [2, 1, 4, 3]
    assert [side.advances for side in debates[1].sides] == [False, True, True, False]
    assert "“T9” is not among" in reason
    load(project, text, "open.xml")
    load(project, text, "again.xml")
    assert project.debates.count() == 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE t [<!ENTITY a "aa">]><tournament name="&a;"/>', "entities"),
        ("<tournament><round>", "not well-formed"),
        ("<corpus/>", "not a DebateXML"),
        ("<a>" * 40, "32 levels"),
    ],
)
def test_other_xml_is_refused(text, cause):
    with pytest.raises(Refusal, match=cause):
        read(text, "open.xml")
