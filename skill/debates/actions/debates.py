"""Entering, correcting and deleting one debate."""

import datetime as dt
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.db import transaction
from django.utils import timezone

from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.projects.models import Member, Project
from skill.debates.actions.debaters import rename_debater
from skill.debates.actions.following import adopt_sentences, follow_debates
from skill.debates.actions.ordering import next_place, settle_order
from skill.debates.actions.seating import Seating, lone_people, seat, store_room
from skill.debates.actions.storing import (
    category_speller,
    debaters_of,
    facts_of,
    refusing_bad_debates,
    transcript_of,
)
from skill.debates.actions.tournaments import settle_tournaments
from skill.debates.models import Debate, Transcript, pair
from skill.debates.queries.debates import debate_state, side_names
from skill.debates.queries.rooms import JudgeDetails, SideDetails, judges_of, sides_of
from skill.debates.queries.sides import judge_records, line_ups, side_records
from skill.formats.records import DebateRecord, Outcome, Turn, name_key
from skill.formats.results import make_bye, state_winner
from skill.formats.sides import JudgeRecord
from skill.league.actions.changes import lock_league, note_change

DELETED = "This debate was deleted after you opened it."
MOST_SIDES = 4


@dataclass(frozen=True)
class DebateDetails:
    instigator: str
    contender: str
    # A name, "instigator", "contender", "tie", or empty to let the scores decide.
    winner: str = ""
    date: dt.date | None = None
    event: str = ""
    category: str = ""
    topic: str = ""
    instigator_score: float | None = None
    contender_score: float | None = None
    is_forfeit: bool = False
    round: str = ""
    # None, or all of them. The first two take their names from `instigator` and `contender`.
    sides: Sequence[SideDetails] = ()
    judges: Sequence[JudgeDetails] = ()


def details_of(debate: Debate) -> DebateDetails:
    sides = sides_of(debate)
    instigator, contender, *_ = [*([s.name for s in sides] or side_names(debate)), "BYE"]
    names = {Outcome.INSTIGATOR: instigator, Outcome.CONTENDER: contender}
    return DebateDetails(
        instigator=instigator,
        contender=contender,
        winner=names.get(Outcome(debate.stated), debate.stated) if debate.stated else "",
        date=debate.date,
        event=debate.event,
        category=debate.category,
        topic=debate.topic,
        instigator_score=debate.instigator_score,
        contender_score=debate.contender_score,
        is_forfeit=debate.is_forfeit,
        round=debate.round,
        sides=sides,
        judges=judges_of(debate),
    )


@transaction.atomic
def add_debate(
    project: Project,
    details: DebateDetails,
    turns: Sequence[Turn] = (),
    external_id: str = "",
    by: Member | None = None,
) -> Debate:
    league = lock_league(project)
    record, seating = _record(project, details, turns, external_id or f"e{secrets.token_hex(6)}")
    if project.debates.filter(external_id=record.id).exists():
        raise Refusal(f"There is already a debate with the id “{record.id}”.")
    record.category = category_speller(project)(record.category)
    if transcript := transcript_of(record):
        transcript.save()
    debaters = debaters_of(project, [record])
    people = seating.fill(record, debaters)
    debate = project.debates.create(
        **facts_of(record, debaters),
        external_id=record.id,
        **next_place(project, record.date),
        transcript=transcript,
        has_text=bool(record.turns),
        opening_merged=record.opening_merged,
    )
    store_room(debate, record, debaters, people)
    if record.turns:
        adopt_sentences(project, [debate.pk])
    settle_tournaments(league.project)
    note_change(league, by)
    debate.refresh_from_db()
    return debate


@transaction.atomic
def correct_debate(
    debate: Debate, details: DebateDetails, by: Member | None = None, seen: str = ""
) -> Debate:
    """The turns and votes stay with their sides. The details that it already has change nothing.

    A name in another letter case renames its debater.
    """
    league = lock_league(debate.project)
    _read_again(debate)
    record, seating = _record(debate.project, details, (), debate.external_id, debate)
    if debate.transcript_id and not record.contender:
        raise Refusal("This debate has a text or votes, so it was no bye.")
    record.time = debate.time if record.date == debate.date else None
    record.points, record.is_synthetic = debate.points, debate.is_synthetic
    record.lacks_ballot = debate.lacks_ballot and record.scores == debate.scores
    record.category = category_speller(debate.project)(record.category)
    row = Debate.objects.filter(pk=debate.pk)
    debaters = debaters_of(debate.project, [record])
    people = seating.fill(record, debaters)
    facts = facts_of(record, debaters) | lone_people(people)
    typed = zip(debate.debaters, (details.instigator, details.contender), strict=False)
    respelt = [(d, name) for d, name in typed if name != d.name and name_key(name) == d.key]
    if row.filter(**facts).exists() and not respelt and _has_room(debate, record, people):
        return debate
    check_seen(seen, debate_state(debate))
    for debater, name in respelt:
        rename_debater(debater, name, by)
    row.update(**facts, corrected_at=timezone.now())
    store_room(debate, record, debaters, people)
    if record.date != debate.date:
        settle_order(debate.project)
    follow_debates(debate.project, [debate.pk])
    settle_tournaments(league.project)
    note_change(league, by)
    debate.refresh_from_db()
    return debate


@transaction.atomic
def delete_debate(debate: Debate, by: Member | None = None, seen: str = "") -> None:
    league = lock_league(debate.project)
    _read_again(debate)
    check_seen(seen, debate_state(debate))
    debate.delete()
    Transcript.objects.filter(pk=debate.transcript_id or 0).delete()
    if debate.date:
        settle_order(league.project)
    settle_tournaments(league.project)
    note_change(league, by)


def _has_room(debate: Debate, record: DebateRecord, people: list[list[int]]) -> bool:
    ids = [debate.pk]
    seated = [list(side.people) for side in line_ups(ids).get(debate.pk, ())]
    return (
        side_records(ids).get(debate.pk, ()) == record.sides
        and judge_records(ids).get(debate.pk, ()) == record.judges
        and seated in ([], people)
    )


def _read_again(debate: Debate) -> None:
    try:
        debate.refresh_from_db()
    except Debate.DoesNotExist:
        raise Refusal(DELETED) from None


def _record(
    project: Project,
    details: DebateDetails,
    turns: Sequence[Turn],
    external_id: str,
    debate: Debate | None = None,
) -> tuple[DebateRecord, Seating]:
    if (details.instigator_score is None) != (details.contender_score is None):
        raise Refusal("Only one side has a score. Give both, or neither.")
    record = DebateRecord(
        instigator=details.instigator,
        contender=details.contender,
        id=external_id,
        scores=pair(details.instigator_score, details.contender_score),
        is_forfeit=details.is_forfeit,
        date=details.date,
        event=details.event,
        round=details.round,
        category=details.category,
        topic=details.topic,
        turns=list(turns),
        judges=tuple(JudgeRecord(j.name, j.vote) for j in details.judges if j.name.strip()),
    )
    with refusing_bad_debates():
        is_bye = not any(turn.text for turn in turns) and make_bye(record, details.winner)
        sides = _sides(details, record)
        if not is_bye:
            state_winner(record, details.winner)
        if len(sides) > 2 and (is_bye or record.stated or record.scores):
            raise Refusal("A room of more than two has ranks, and no winner, scores or bye.")
        seating = seat(project, sides, debate)
        record.instigator, record.contender, *_ = (*(side.name for side in seating.sides), "")
        if details.sides or any(side.speakers for side in seating.sides):
            record.sides = tuple(seating.sides)
        return record.tidy(is_bye), seating


def _sides(details: DebateDetails, record: DebateRecord) -> list[SideDetails]:
    """The people go with their side's name, so swapping two names swaps the sides."""
    given = [*details.sides, SideDetails(""), SideDetails("")][: max(2, len(details.sides))]
    if record.instigator == given[1].name != given[0].name or (
        record.contender == given[0].name != given[1].name
    ):
        given[:2] = given[1], given[0]
        swapped: dict[int | None, int] = {0: 1, 1: 0}
        record.judges = tuple(j._replace(vote=swapped.get(j.vote, j.vote)) for j in record.judges)
    given[0] = replace(given[0], name=record.instigator)
    given[1] = replace(given[1], name=record.contender)
    sides = [side for at, side in enumerate(given) if at != 1 or side.name or len(given) > 2]
    ranks = [side.rank for side in sides if side.rank is not None]
    if len(sides) > MOST_SIDES:
        raise Refusal(f"A debate has at most {MOST_SIDES} sides.")
    if len(sides) > 2 and ranks and sorted(ranks) != list(range(1, len(sides) + 1)):
        raise Refusal(f"Give each side its own rank from 1 to {len(sides)}, or give none.")
    if any(judge.vote not in (None, *range(len(sides))) for judge in record.judges):
        raise Refusal("A judge votes for a side that the debate does not have.")
    return sides
