"""From the sides that someone typed to the people in them. Callers hold the league's lock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from annotation.common.errors import Refusal
from annotation.projects.models import Project
from skill.debates.actions.sides import store_sides
from skill.debates.models import Debate, Debater, Speaker
from skill.debates.queries.names import find_line_up, find_spelling, name_and_school
from skill.debates.queries.rooms import SideDetails, sides_of
from skill.debates.queries.sides import line_ups, side_records
from skill.formats.cells import NAMES
from skill.formats.records import DebateRecord, name_key, person_key
from skill.formats.sides import SideRecord, SpeakerRecord


@dataclass
class Seating:
    sides: list[SideRecord]
    # For each side, the ids of its people. One who has no id yet is None.
    people: list[list[int | None]]

    def fill(self, record: DebateRecord, debaters: Mapping[str, int]) -> list[list[int]]:
        """Everyone's id, now that `debaters` has the newcomers."""
        found = []
        for side, known in zip(record.every_side, self.people, strict=True):
            keys = [person_key(*each[:2]) for each in side.speakers] or [name_key(side.name)]
            found.append([pk or debaters[key] for pk, key in zip(known, keys, strict=True)])
        everyone = [pk for side in found for pk in side]
        if twice := next((pk for pk in everyone if everyone.count(pk) > 1), None):
            raise Refusal(
                f"Two of these names are “{Debater.objects.get(pk=twice)}”, perhaps because they "
                "were merged, and nobody can debate against themself."
            )
        return found


def seat(project: Project, sides: Sequence[SideDetails], debate: Debate | None = None) -> Seating:
    """Whoever the debate has already keeps the words of its file, which a next version has too."""
    seating, alone, loose = Seating([], []), {}, {}
    speakers: dict[str, tuple[SpeakerRecord, int]] = {}
    if debate and (shown := sides_of(debate)):
        stored = shown, side_records([debate.pk])[debate.pk], line_ups([debate.pk])[debate.pk]
        for side, written, line_up in zip(*stored, strict=True):
            loose[side.name] = written.loose_points
            names = (each.person for each in side.speakers)
            speakers.update(
                zip(names, zip(written.speakers, line_up.people, strict=False), strict=False)
            )
            if not side.speakers:
                alone[side.name] = written.name, line_up.people[0]
    elif debate:
        alone = {str(each): (each.name, each.pk) for each in debate.debaters}
    for side in sides:
        name, found = side.name, []
        for each in side.speakers:
            if each.person.strip():
                speaker, pk = speakers.get(each.person) or _speaker(project, each.person)
                found.append((speaker._replace(points=each.points), pk))
        known = [pk for _, pk in found] or [None]
        if not found and name in alone:
            name, known[0] = alone[name]
        elif not found and (team := _team(project, name)):
            found = [(SpeakerRecord(each.name, each.institution), each.pk) for each in team]
            known = [each.pk for each in team]
        named = tuple(speaker for speaker, _ in found)
        points = loose.get(side.name, ())
        seating.sides.append(SideRecord(name, named, side.rank, side.advances, points))
        seating.people.append(known)
    return seating


def _speaker(project: Project, text: str) -> tuple[SpeakerRecord, int | None]:
    if found := find_spelling(project, text):
        return SpeakerRecord(found.name, found.institution), found.merged_into_id or found.pk
    return SpeakerRecord(*name_and_school(text)), None


def _team(project: Project, name: str) -> list[Debater]:
    """Empty if the name is one debater's, old or new, as in a league without entry lists."""
    people = find_line_up(project, name)
    is_plain = len(people) == 1 and not people[0].institution and find_spelling(project, name)
    return [] if is_plain else people


def lone_people(people: Sequence[Sequence[int]]) -> dict[str, int]:
    """The debate's own columns, for the sides that are one person."""
    sides = zip(NAMES, people, strict=False)
    return {f"{side}_id": own[0] for side, own in sides if len(own) == 1}


def store_room(
    debate: Debate, record: DebateRecord, debaters: Mapping[str, int], people: list[list[int]]
) -> None:
    store_sides({debate.pk: record}, debaters)
    for side, own in enumerate(people if record.sides else ()):
        for position, person in enumerate(own):
            seats = Speaker.objects.filter(side__debate=debate, side__position=side)
            seats.filter(position=position).update(person=person)
    Debate.objects.filter(pk=debate.pk).update(**lone_people(people))
