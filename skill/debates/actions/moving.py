"""Giving one person's place in debates to another. Callers hold the league's lock."""

from collections.abc import Iterable

from annotation.common.batches import batches
from annotation.common.errors import Refusal
from annotation.projects.models import Member
from skill.debates.actions.following import follow_debates
from skill.debates.models import Debate, Debater, Speaker
from skill.debates.queries.debates import debates_of, title_of
from skill.formats.cells import NAMES
from skill.formats.records import clean_name, name_key
from skill.formats.results import BYE
from skill.league.actions.changes import note_change
from skill.league.models import League


def debate_ids(person: Debater) -> set[int]:
    return set(debates_of(person.pk).values_list("pk", flat=True))


def move_debates(debates: Iterable[int], source: Debater, target: Debater) -> None:
    for ids in batches(debates):
        for side in NAMES:
            Debate.objects.filter(pk__in=ids, **{side: source}).update(**{side: target})
        Speaker.objects.filter(person=source, side__debate__in=ids).update(person=target)


def refuse_shared(debates: set[int], one: Debater, other: Debater) -> None:
    if debates:
        debate = title_of(Debate.objects.get(pk=min(debates)))
        raise Refusal(
            f"“{one}” and “{other}” met in the debate “{debate}”, as opponents or partners, and "
            "nobody can debate with or against themself. Correct that debate first."
        )


def checked_name(name: str, institution: str) -> tuple[str, str]:
    name = clean_name(name)
    if not name or BYE.fullmatch(name_key(name)):
        raise Refusal(f"“{name}” cannot be a debater’s name.")
    return name, clean_name(institution, "the school")


def note_people(league: League, by: Member | None, *people: Debater) -> None:
    follow_debates(league.project, set().union(*map(debate_ids, people)))
    note_change(league, by)
