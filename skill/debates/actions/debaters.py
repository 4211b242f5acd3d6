"""Renaming a debater, merging two spellings or telling them apart, and undoing either."""

from typing import Any

from django.db import transaction
from django.db.models import Q

from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.projects.models import Member
from skill.debates.actions.moving import (
    checked_name,
    debate_ids,
    move_debates,
    note_people,
    refuse_shared,
)
from skill.debates.actions.storing import refusing_bad_debates
from skill.debates.models import Debate, Debater, Speaker
from skill.debates.queries.appearances import career_state, debater_state
from skill.debates.queries.debates import debates_of
from skill.formats.cells import NAMES
from skill.formats.records import name_key, person_key
from skill.importing.models import ImportedFile
from skill.league.actions.changes import lock_league


@transaction.atomic
def rename_debater(
    debater: Debater,
    name: str,
    by: Member | None = None,
    seen: str = "",
    institution: str | None = None,
) -> None:
    """The old name stays as a spelling, so that later files may go on using it."""
    league = lock_league(debater.project)
    debater.refresh_from_db()
    with refusing_bad_debates():
        name, school = checked_name(
            name, debater.institution if institution is None else institution
        )
    if debater.merged_into:
        raise Refusal(f"“{debater}” has been merged into “{debater.merged_into}”.")
    if (name, school) == (debater.name, debater.institution):
        return
    check_seen(seen, debater_state(debater))
    old = {"name": debater.name, "institution": debater.institution, "key": debater.key}
    if (key := person_key(name, school)) != debater.key:
        others = debater.project.debaters
        spelling = others.filter(key=key).first() or others.create(key=key)
        _take_name_of(spelling, debater)
        others.filter(pk=spelling.pk).update(**old)
    debater.name, debater.institution, debater.key = name, school, key
    debater.save()
    note_people(league, by, debater)


def _take_name_of(spelling: Debater, debater: Debater) -> None:
    """The two are about to change names, so the spelling stands for the other debates."""
    owner = spelling.merged_into or spelling
    is_in_use = debates_of(owner.pk).exists() or owner.spellings.exists() or owner.split_from_id
    if owner != debater and (owner != spelling or is_in_use):
        raise Refusal(
            f"“{spelling}” is another debater’s name. If the two are one, merge them instead."
        )
    if moved := spelling.moved:
        spelling.moved = {
            side: sorted(set(ids) - set(moved.get(side, ())) - {spelling.pk})
            for side, ids in _holdings(debater).items()
        }
    spelling.merged_into = debater
    spelling.save()
    Debater.objects.filter(pk=debater.pk).update(key="")  # no two rows may have one key


@transaction.atomic
def merge_debaters(
    spelling: Debater, kept: Debater, by: Member | None = None, seen: str = ""
) -> None:
    """Give one debater's debates to another. Later files may go on using either name."""
    league = lock_league(kept.project)
    both = [spelling, kept]
    for debater in both:
        debater.refresh_from_db()
    if (spelling.merged_into or spelling) == (kept.merged_into or kept):
        raise Refusal(f"Both names are already “{kept.merged_into or kept}”.")
    # Following the earlier merge would move the debates of someone who was not named.
    if merged := next((debater for debater in both if debater.merged_into), None):
        raise Refusal(
            f"“{merged}” has been merged into “{merged.merged_into}”. "
            "If you mean all of that debater’s debates, use that name."
        )
    check_seen(seen, career_state(spelling, kept))
    moved = debate_ids(spelling)
    refuse_shared(moved & debate_ids(kept), spelling, kept)
    Debater.objects.filter(pk=spelling.pk).update(moved=_holdings(spelling))
    move_debates(moved, spelling, kept)
    Debater.objects.filter(Q(pk=spelling.pk) | Q(merged_into=spelling)).update(merged_into=kept)
    note_people(league, by, kept)


@transaction.atomic
def undo_merge(spelling: Debater, by: Member | None = None) -> None:
    """It gets back its debates, and those that files have brought under its name since."""
    league = lock_league(spelling.project)
    spelling.refresh_from_db()
    kept, moved = spelling.merged_into, spelling.moved
    if kept is None:
        raise Refusal(f"“{spelling}” is not merged into another debater.")
    if moved is None:
        raise Refusal(
            f"There is no record of which debates of “{kept}” were those of “{spelling}”. "
            "Correct them one by one."
        )
    own = kept.spellings.filter(pk__in=moved["spellings"])
    keys = {spelling.key, *own.values_list("key", flat=True)}
    own.update(merged_into=spelling)
    given = {*moved["instigator"], *moved["contender"], *moved.get("speaker", ())}
    move_debates(given | _imported_under(keys, kept) | _spoken_under(keys, kept), kept, spelling)
    spelling.merged_into = spelling.moved = None
    spelling.save()
    note_people(league, by, spelling)


@transaction.atomic
def tell_apart(one: Debater, other: Debater, are_two: bool = True) -> None:
    """Dismiss the suggestion that they are one person, or take that back."""
    if one == other:
        raise Refusal(f"Both names are “{one}”.")
    one.project.lock()
    pair: dict[str, Any] = {"first_id": min(one.pk, other.pk), "second_id": max(one.pk, other.pk)}
    if are_two:
        one.project.distinct_people.get_or_create(**pair)
    else:
        one.project.distinct_people.filter(**pair).delete()


def _holdings(debater: Debater) -> dict[str, list[int]]:
    held = {side: Debate.objects.filter(**{side: debater}) for side in NAMES}
    held["speaker"] = Debate.objects.filter(sides__speakers__person=debater)
    ids = {side: list(debates.values_list("pk", flat=True)) for side, debates in held.items()}
    return ids | {"spellings": list(debater.spellings.values_list("pk", flat=True))}


def _imported_under(keys: set[str], debater: Debater) -> set[int]:
    """The debates whose latest row has one of these names."""
    is_named: dict[int, bool] = {}
    files = ImportedFile.objects.filter(debate_import__project=debater.project)
    for file in files.order_by("id").iterator(1):
        for pk, row in zip(file.debate_ids, file.cells, strict=True):
            is_named[pk] = any(name_key(row[side]) in keys for side in NAMES)
    return {pk for pk, found in is_named.items() if found}


def _spoken_under(keys: set[str], debater: Debater) -> set[int]:
    """The debates in which they are a speaker under one of these names."""
    columns = ["side__debate", "side__name", "name", "institution"]
    rows = Speaker.objects.filter(person=debater).values_list(*columns)
    return {pk for pk, side, name, school in rows if person_key(name or side, school) in keys}
