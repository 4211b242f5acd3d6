"""Storing the sides, speakers and judges of debates. Callers hold the league's lock."""

from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean

from annotation.common.batches import batches
from annotation.common.sql import insert_rows
from skill.debates.models import Debate, Judge, Side, Speaker
from skill.formats.records import DebateRecord, name_key, person_key
from skill.formats.sides import SideRecord


def store_sides(records: Mapping[int, DebateRecord], debaters: Mapping[str, int]) -> None:
    """By its id, what each debate is to have. `debaters` is from `debaters_of`.

    A name that the debate had already keeps its person, so that a split holds.
    """
    for ids in batches(records):
        held = _held(ids)
        Speaker.objects.filter(side__debate__in=ids).delete()
        Side.objects.filter(debate__in=ids).delete()
        Judge.objects.filter(debate__in=ids).delete()
        sides = {(pk, n): side for pk in ids for n, side in enumerate(records[pk].sides)}
        Side.objects.bulk_create(
            Side(
                debate_id=pk,
                position=position,
                name=side.name,
                rank=side.rank,
                advances=side.advances,
                loose_points=side.loose_points,
            )
            for (pk, position), side in sides.items()
        )
        speakers, alone = [], []
        stored = Side.objects.filter(debate__in=ids).values_list("id", "debate", "position")
        for side_id, pk, position in stored:
            for number, (key, *cells) in enumerate(_speakers(sides[pk, position])):
                person = held.get((pk, key), debaters[key])
                speakers.append((side_id, number, person, *cells))
                if person != debaters[key] and len(sides[pk, position].speakers) < 2:
                    alone.append((pk, position, person))
        columns = ["side_id", "position", "person_id", "name", "institution", "points"]
        insert_rows(Speaker, columns, speakers)
        for pk, position, person in alone:
            if position < 2:
                column = "contender" if position else "instigator"
                Debate.objects.filter(pk=pk).update(**{column: person})
        judges = ((pk, n, *judge) for pk in ids for n, judge in enumerate(records[pk].judges))
        insert_rows(Judge, ["debate_id", "position", "name", "vote"], judges)


def _speakers(side: SideRecord) -> Iterator[tuple[str, str, str, float | None]]:
    for speaker in side.speakers:
        yield person_key(speaker.name, speaker.institution), *speaker
    if not side.speakers:
        points = [points for _, points in side.loose_points]
        yield name_key(side.name), "", "", fmean(points) if points else None


def _held(debate_ids: Iterable[int]) -> dict[tuple[int, str], int]:
    rows = Speaker.objects.filter(side__debate__in=debate_ids).values_list(
        "side__debate", "side__name", "name", "institution", "person"
    )
    return {
        (pk, person_key(name or side, institution)): person
        for pk, side, name, institution, person in rows
    }
