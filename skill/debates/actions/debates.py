"""Entering, correcting and deleting one debate."""

import datetime as dt
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.projects.models import Member, Project
from skill.debates.actions.debaters import rename_debater
from skill.debates.actions.following import adopt_sentences, follow_debates
from skill.debates.actions.ordering import next_place, settle_order
from skill.debates.actions.storing import (
    category_speller,
    ensure_debaters,
    facts_of,
    refusing_bad_debates,
    transcript_of,
)
from skill.debates.actions.tournaments import settle_tournaments
from skill.debates.queries.debates import debate_state
from skill.formats.records import DebateRecord, Outcome, Turn, name_key
from skill.formats.results import make_bye, state_winner
from skill.league.actions.changes import lock_league, note_change
from skill.models import Debate, Transcript, pair

DELETED = "This debate was deleted after you opened it."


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


def details_of(debate: Debate) -> DebateDetails:
    contender = debate.contender.name if debate.contender else "BYE"
    names = {Outcome.INSTIGATOR: debate.instigator.name, Outcome.CONTENDER: contender}
    return DebateDetails(
        instigator=debate.instigator.name,
        contender=contender,
        winner=names.get(Outcome(debate.stated), debate.stated) if debate.stated else "",
        date=debate.date,
        event=debate.event,
        category=debate.category,
        topic=debate.topic,
        instigator_score=debate.instigator_score,
        contender_score=debate.contender_score,
        is_forfeit=debate.is_forfeit,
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
    record = _record(details, turns, external_id or f"e{secrets.token_hex(6)}")
    if project.debates.filter(external_id=record.id).exists():
        raise Refusal(f"There is already a debate with the id “{record.id}”.")
    record.category = category_speller(project)(record.category)
    if transcript := transcript_of(record):
        transcript.save()
    debate = project.debates.create(
        **facts_of(record, _debaters(project, record)),
        external_id=record.id,
        **next_place(project, record.date),
        transcript=transcript,
        has_text=bool(record.turns),
        opening_merged=record.opening_merged,
    )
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
    record = _record(details, (), debate.external_id)
    if debate.transcript_id and not record.contender:
        raise Refusal("This debate has a text or votes, so it was no bye.")
    record.time = debate.time if record.date == debate.date else None
    record.points, record.is_synthetic = debate.points, debate.is_synthetic
    record.round = debate.round
    record.lacks_ballot = debate.lacks_ballot and record.scores == debate.scores
    record.category = category_speller(debate.project)(record.category)
    row = Debate.objects.filter(pk=debate.pk)
    facts = facts_of(record, _debaters(debate.project, record))
    typed = zip(debate.debaters, (record.instigator, record.contender), strict=False)
    respelt = [(d, name) for d, name in typed if name != d.name and name_key(name) == d.key]
    if row.filter(**facts).exists() and not respelt:
        return debate
    check_seen(seen, debate_state(debate))
    for debater, name in respelt:
        rename_debater(debater, name, by)
    row.update(**facts, corrected_at=timezone.now())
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


def _read_again(debate: Debate) -> None:
    try:
        debate.refresh_from_db()
    except Debate.DoesNotExist:
        raise Refusal(DELETED) from None


def _record(details: DebateDetails, turns: Sequence[Turn], external_id: str) -> DebateRecord:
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
        category=details.category,
        topic=details.topic,
        turns=list(turns),
    )
    with refusing_bad_debates():
        if not any(turn.text for turn in turns) and make_bye(record, details.winner):
            return record.tidy(is_bye=True)
        state_winner(record.tidy(), details.winner)
    return record


def _debaters(project: Project, record: DebateRecord) -> dict[str, int]:
    ids = ensure_debaters(project, [record.instigator, record.contender])
    if ids[name_key(record.instigator)] == ids.get(name_key(record.contender)):
        raise Refusal(
            f"“{record.instigator}” and “{record.contender}” were merged, "
            "and nobody can debate against themself."
        )
    return ids
