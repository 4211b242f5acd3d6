"""One name that is two people."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db import transaction

from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.projects.models import Member, Project
from skill.debates.actions.following import follow_debates
from skill.debates.actions.moving import (
    checked_name,
    debate_ids,
    move_debates,
    note_people,
    refuse_shared,
)
from skill.debates.actions.storing import refusing_bad_debates
from skill.debates.models import Debater
from skill.debates.queries.appearances import Appearance, appearances_of, career_state
from skill.debates.queries.debates import debates_of
from skill.formats.records import person_key
from skill.league.actions.changes import lock_league


@dataclass(frozen=True)
class Share:
    """The other person's debates: those at these tournaments, with these partners, and these."""

    tournaments: Collection[int | str] = ()
    partners: Collection[int] = ()
    debates: Collection[int] = ()

    def of(self, appearances: list[Appearance]) -> set[int]:
        return {
            each.debate
            for each in appearances
            if each.tournament in self.tournaments
            or each.debate in self.debates
            or any(partner in self.partners for partner in each.partners)
        }


@transaction.atomic
def split_debater(
    debater: Debater,
    share: Share,
    name: str,
    institution: str | None = None,
    by: Member | None = None,
    seen: str = "",
) -> Debater:
    """What later comes at those tournaments, or with those partners, is theirs too."""
    league = lock_league(debater.project)
    debater.refresh_from_db()
    if debater.merged_into:
        raise Refusal(f"“{debater}” has been merged into “{debater.merged_into}”.")
    with refusing_bad_debates():
        name, school = checked_name(
            name, debater.institution if institution is None else institution
        )
    other, _ = debater.project.debaters.get_or_create(key=person_key(name, school))
    if other.merged_into or other.split_from or debate_ids(other) or other.spellings.exists():
        raise Refusal(f"“{other}” is someone’s name already. Give the other person a new one.")
    check_seen(seen, career_state(debater))
    appearances = appearances_of(debater)
    moved = share.of(appearances)
    if not moved or not moved.issuperset(share.debates):
        raise Refusal(f"Choose which of the debates of “{debater}” are the other person’s.")
    if len(moved) == len(appearances):
        raise Refusal(f"That would leave “{debater}” no debate. Rename them instead.")
    other.name, other.institution, other.split_from = name, school, debater
    other.is_hidden |= debater.is_hidden or debater.spellings.filter(is_hidden=True).exists()
    other.share = {
        "tournaments": [each for each in share.tournaments if each],
        "partners": list(share.partners),
        "debates": sorted(moved),
    }
    other.save()
    move_debates(moved, debater, other)
    note_people(league, by, other)
    return other


@transaction.atomic
def undo_split(other: Debater, by: Member | None = None) -> Debater:
    """They keep only what has come under their own name since."""
    league = lock_league(other.project)
    other.refresh_from_db()
    if other.split_from is None:
        raise Refusal(f"“{other}” is not split from another debater.")
    if other.merged_into:
        raise Refusal(f"“{other}” has been merged into “{other.merged_into}”. Undo that first.")
    origin = other.split_from.merged_into or other.split_from
    if origin == other:
        raise Refusal(f"“{other.split_from}” has been merged into “{other}”. Undo that first.")
    if later := other.splits.first():
        raise Refusal(f"“{later}” has been split from “{other}”. Undo that first.")
    given = debate_ids(other).intersection(other.share["debates"])
    refuse_shared(given & debate_ids(origin), origin, other)
    move_debates(given, other, origin)
    if other.is_hidden:  # their debates must not become public under the other name
        Debater.objects.filter(pk=origin.pk).update(is_hidden=True)
    other.split_from, other.share = None, None
    other.save()
    note_people(league, by, origin)
    return origin


def follow_splits(project: Project) -> None:
    """Share out what an import has brought under a split name. The caller holds the lock."""
    for split in project.debaters.exclude(split_from=None).order_by("id"):
        origin, other = (each.merged_into or each for each in (split.split_from or split, split))
        partners = project.debaters.filter(pk__in=split.share["partners"])
        owners = {kept or own for own, kept in partners.values_list("id", "merged_into")}
        share = Share(split.share["tournaments"], owners, set(split.share["debates"]))
        by_hand = debates_of(origin.pk).exclude(corrected_at=None).values_list("pk", flat=True)
        if moved := share.of(appearances_of(origin)) - debate_ids(other) - set(by_hand):
            move_debates(moved, origin, other)
            split.share["debates"] = sorted(moved.union(share.debates))
            split.save()
            follow_debates(project, moved)
