"""From what someone types to the people whom they mean, and back."""

import re
from collections.abc import Sequence

from django.db.models import Exists, OuterRef, QuerySet

from annotation.common.errors import Refusal
from annotation.projects.models import Project
from skill.debates.models import Debate, Debater, Side, Speaker
from skill.formats.cells import NAMES
from skill.formats.records import MAX_SPEAKERS, name_key, person_key

SUGGESTIONS = 8
# A name and its school, with their brackets.
MOST_TYPED = 403
WITH_SCHOOL = re.compile(r"(.+?) \(((?:[^()]|\([^()]*\))+)\)")
# Not the one in “Lee (Texas A & M)”.
AND = re.compile(r" & (?![^(]*\))")


def people_of(project: Project) -> QuerySet[Debater]:
    """With merged spellings, but without the rows that only stand for a team."""
    return project.debaters.filter(is_team=False)


def active_people(project: Project) -> QuerySet[Debater]:
    """Those who are in a debate."""
    first, second = (Exists(Debate.objects.filter(**{side: OuterRef("pk")})) for side in NAMES)
    speaks = Exists(Speaker.objects.filter(person=OuterRef("pk")))
    return people_of(project).filter(first | second | speaks, merged_into=None)


def team_name(people: Sequence[Debater]) -> str:
    """A school that all share is named once."""
    if len({person.institution for person in people}) != 1:
        return " & ".join(map(str, people))
    return " & ".join([*(person.name for person in people[:-1]), str(people[-1])])


def name_and_school(text: str) -> tuple[str, str]:
    match = WITH_SCHOOL.fullmatch(text := " ".join(text.split()))
    return (match[1], match[2]) if match else (text, "")


def suggest_names(project: Project, part: str) -> list[str]:
    found = active_people(project)
    for word in re.sub(r"[()]", " ", name_key(part)).split()[:10]:
        found = found.filter(key__contains=word)
    return [str(person) for person in found.order_by("key")[:SUGGESTIONS]]


def find_spelling(project: Project, text: str) -> Debater | None:
    """The row with this name, even if it was merged. The school is needed only among namesakes."""
    people, key = people_of(project).select_related("merged_into"), name_key(text)
    # Either the name or the school may have brackets of its own.
    cuts = [match.start() for match in re.finditer(r" \(", key) if key.endswith(")")]
    keys = [key, *(person_key(key[:at], key[at + 2 : -1]) for at in cuts[:5])]
    exact = sorted(people.filter(key__in=keys), key=lambda each: keys.index(each.key))
    active = active_people(project)
    if used := [each for each in exact if each.merged_into or active.filter(pk=each.pk).exists()]:
        return used[0]
    namesakes = people.filter(key__startswith=f"{key}\t")
    found = [*active.filter(pk__in=namesakes)[:SUGGESTIONS]] or [
        *namesakes.exclude(merged_into=None)[:SUGGESTIONS]
    ]
    if len(found) > 1:
        raise Refusal(f"Several people are called “{text}”. Write one of {_quoted(found)}.")
    return next(iter(found or exact), None)


def spelling_named(project: Project, text: str) -> Debater:
    found = find_spelling(project, text)
    if found is None:
        similar = _quoted(suggest_names(project, text)[:3])
        hint = f" Did you mean {similar}?" if similar else ""
        raise Refusal(f"There is no debater called “{text}”.{hint}")
    return found


def debater_named(project: Project, text: str) -> Debater:
    found = spelling_named(project, text)
    return found.merged_into or found


def find_line_up(project: Project, text: str) -> list[Debater]:
    """A person, a code (its latest people), or people joined by “&”. Empty if any is unknown."""
    found = [find_spelling(project, text)]
    if found[0] is None:
        coded = Side.objects.filter(debate__project=project, name__iexact=" ".join(text.split()))
        if side := coded.order_by("debate__moment", "debate__position").last():
            return [speaker.person for speaker in side.speakers.order_by("position")]
        found = [_find_partner(project, part, text) for part in _parts(text)]
    return [each.merged_into or each for each in found if each] if all(found) else []


def line_up_named(project: Project, *texts: str) -> list[Debater]:
    people = []
    for text in filter(None, texts):
        people += find_line_up(project, text) or [debater_named(project, n) for n in _parts(text)]
    if len(people) > MAX_SPEAKERS:
        raise Refusal(f"A side has at most {MAX_SPEAKERS} people.")
    return people


def _parts(text: str) -> list[str]:
    return AND.split(" ".join(text.split()), MAX_SPEAKERS)


def _find_partner(project: Project, part: str, whole: str) -> Debater | None:
    _, school = name_and_school(_parts(whole)[-1])
    at_school = find_spelling(project, f"{part} ({school})") if school else None
    return at_school or find_spelling(project, part)


def _quoted(names: Sequence[object]) -> str:
    return ", ".join(f"“{name}”" for name in names)
