"""A debate's sides and judges, as a form shows and changes them."""

from collections.abc import Sequence
from dataclasses import dataclass

from skill.debates.models import Debate, Debater
from skill.debates.queries.sides import judge_records, line_ups, side_records


@dataclass(frozen=True)
class SpeakerDetails:
    # With the school in brackets, if they have one.
    person: str
    points: float | None = None


@dataclass(frozen=True)
class SideDetails:
    """Without speakers, its name is one debater."""

    name: str
    speakers: Sequence[SpeakerDetails] = ()
    rank: int | None = None
    advances: bool | None = None


@dataclass(frozen=True)
class JudgeDetails:
    name: str
    # The side that they voted for, from 0.
    vote: int | None = None


def sides_of(debate: Debate) -> list[SideDetails]:
    """People have the names that they have now. Empty if it is just one name against another."""
    sides, written = line_ups([debate.pk]).get(debate.pk, []), side_records([debate.pk])
    people = Debater.objects.in_bulk({pk for side in sides for pk in side.people})
    found = []
    for side, record in zip(sides, written.get(debate.pk, ()), strict=True):
        names = [str(people[pk]) for pk in side.people]
        speakers = list(map(SpeakerDetails, names, side.points)) if record.speakers else []
        name = side.name if speakers else names[0]
        found.append(SideDetails(name, speakers, side.rank, side.advances))
    return found


def judges_of(debate: Debate) -> list[JudgeDetails]:
    return [JudgeDetails(*judge) for judge in judge_records([debate.pk]).get(debate.pk, ())]
