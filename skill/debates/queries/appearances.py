"""Where and with whom a person debated: what merging and splitting go by."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from annotation.common.seen import State
from skill.debates.models import ORDER_OF_PLAY, Debater
from skill.debates.queries.debates import debates_of
from skill.debates.queries.sides import line_ups


class Appearance(NamedTuple):
    debate: int
    # The number of its tournament or, without one, the name of its event. It may be empty.
    tournament: int | str
    event: str
    partners: tuple[int, ...]


class Group(NamedTuple):
    key: int | str
    name: str
    debates: int


def appearances_of(person: Debater) -> list[Appearance]:
    debates = debates_of(person.pk)
    sides = line_ups(debates)
    columns = ["id", "tournament", "tournament__name", "event"]
    found = []
    for pk, tournament, name, event in debates.order_by(*ORDER_OF_PLAY).values_list(*columns):
        own = next((side.people for side in sides.get(pk, ()) if person.pk in side.people), ())
        partners = tuple(each for each in own if each != person.pk)
        found.append(Appearance(pk, tournament or event, name or event, partners))
    return found


def by_tournament(appearances: Iterable[Appearance]) -> list[Group]:
    counts = Counter((each.tournament, each.event) for each in appearances if each.tournament)
    return [Group(*tournament, count) for tournament, count in counts.items()]


def by_partner(appearances: Iterable[Appearance]) -> list[Group]:
    counts = Counter(partner for each in appearances for partner in each.partners)
    people = Debater.objects.in_bulk(counts)
    return [Group(pk, str(people[pk]), count) for pk, count in counts.most_common()]


def debater_state(debater: Debater) -> State:
    """What renaming them rests on."""
    return {"the name": str(debater)}


def career_state(*people: Debater) -> State:
    """What merging or splitting them rests on."""
    return {
        f"the debates of “{person}”": sorted(debates_of(person.pk).values_list("pk", flat=True))
        for person in people
    }
