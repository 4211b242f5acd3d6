"""Turning a debate's record into rows. Callers hold the league's lock."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection

from annotation.common.batches import batches
from annotation.common.errors import Refusal
from annotation.common.files.limits import MAX_NAME_CHARACTERS
from annotation.common.sql import insert_rows
from annotation.projects.models import Project
from skill.debates.models import Debate, Debater, Transcript
from skill.debates.queries.debates import debates_of
from skill.formats.cells import text_digest
from skill.formats.records import (
    BadDebate,
    DebateRecord,
    merge_opening,
    name_key,
    person_key,
    side_key,
    usual_spellings,
)
from skill.formats.sides import SideRecord


def ensure_debaters(project: Project, names: Iterable[str]) -> dict[str, int]:
    """The id behind each name's key, after merges. A new name becomes a debater."""
    spellings = usual_spellings(names)
    ids: dict[str, int] = {}
    for keys in batches(spellings):
        found = project.debaters.filter(key__in=keys)
        for key, name, own, merged_into in found.values_list("key", "name", "id", "merged_into"):
            ids[key] = merged_into or own
            # Someone whose debates were all taken back or corrected away starts afresh.
            if name != spellings[key] and not merged_into and not debates_of(own).exists():
                Debater.objects.filter(pk=own).update(name=spellings[key])
    new = [key for key in spellings if key not in ids]
    insert_rows(
        Debater, ["project_id", "name", "key"], ((project.pk, spellings[k], k) for k in new)
    )
    for keys in batches(new):
        ids |= dict(project.debaters.filter(key__in=keys).values_list("key", "id"))
    return ids


def debaters_of(project: Project, records: Iterable[DebateRecord]) -> dict[str, int]:
    """As `ensure_debaters`, for everyone in these debates, by `person_key` and `side_key`."""
    names: list[str] = []
    others: dict[str, tuple[str, str, bool]] = {}
    for record in records:
        for position, side in enumerate(record.every_side):
            if not side.speakers:
                names.append(side.name)
            elif len(side.speakers) > 1 and position < 2:
                others.setdefault(side_key(side), _team(side))
            for name, institution, _ in side.speakers:
                if institution:
                    others.setdefault(person_key(name, institution), (name, institution, False))
                else:
                    names.append(name)
    ids = ensure_debaters(project, names)

    def find(wanted: Iterable[str]) -> None:
        for keys in batches(wanted):
            found = project.debaters.filter(key__in=keys).values_list("key", "id", "merged_into")
            ids.update((key, merged_into or own) for key, own, merged_into in found)

    find(others)
    new = [key for key in others if key not in ids]
    columns = ["project_id", "key", "name", "institution", "is_team"]
    insert_rows(Debater, columns, ((project.pk, key, *others[key]) for key in new))
    find(new)
    return ids


def _team(side: SideRecord) -> tuple[str, str, bool]:
    name = " & ".join(sorted(speaker.name for speaker in side.speakers))
    return name[:MAX_NAME_CHARACTERS], side.speakers[0].institution, True


def category_speller(project: Project) -> Callable[[str], str]:
    """Categories that differ only in letter case take the spelling that came first."""
    stored = project.debates.values_list("category", flat=True).distinct()
    spellings = {name_key(category): category for category in stored}
    return lambda category: spellings.setdefault(name_key(category), category)


def transcript_of(record: DebateRecord, **fields: Any) -> Transcript | None:
    if not record.turns and not record.votes:
        return None
    fields["digest"] = fields.get("digest") or text_digest(
        merge_opening(record.turns), record.votes
    )
    return Transcript(stored_turns=record.turns, stored_votes=record.votes, **fields)


def update_debates(changes: Iterable[tuple[int, dict[str, Any]]]) -> None:
    """Each is a debate's id and its new columns. All name the same columns."""
    for batch in batches(changes, 5_000):
        columns = ", ".join(f"{connection.ops.quote_name(name)} = %s" for name in batch[0][1])
        sql = f"UPDATE {Debate._meta.db_table} SET {columns} WHERE id = %s"
        with connection.cursor() as cursor:
            cursor.executemany(sql, [(*values.values(), pk) for pk, values in batch])


@contextmanager
def refusing_bad_debates() -> Iterator[None]:
    try:
        yield
    except BadDebate as problem:
        cause = str(problem)
        raise Refusal(cause[0].upper() + cause[1:]) from None


def facts_of(record: DebateRecord, debaters: dict[str, int]) -> dict[str, Any]:
    """The columns that a file or a form sets, apart from the text."""
    scores, points = record.scores or (None, None), record.points or (None, None)
    sides = record.every_side
    return {
        "instigator_id": debaters[side_key(sides[0])],
        "contender_id": debaters[side_key(sides[1])] if record.contender else None,
        "date": record.date and record.date.isoformat(),
        "time": record.time and record.time.isoformat(),
        "event": record.event,
        "round": record.round,
        "category": record.category,
        "topic": record.topic,
        "stated": record.stated.value if record.stated else "",
        "instigator_score": scores[0],
        "contender_score": scores[1],
        "instigator_points": points[0],
        "contender_points": points[1],
        "is_forfeit": record.is_forfeit,
        "lacks_ballot": record.lacks_ballot,
        "by_winner": record.by_winner.value,
        "by_points": record.by_points.value,
        "is_synthetic": record.is_synthetic,
    }
