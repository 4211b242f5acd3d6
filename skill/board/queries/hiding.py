"""Who is kept off the board."""

import re

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.projects.models import Project
from skill.debates.models import Debater, Speaker
from skill.formats.records import name_key

BETWEEN_NAMES = re.compile(r" and |[&/+;]")


def people_of(project: Project, search: str = "") -> QuerySet[Debater]:
    """Each has `hidden`, which a hidden spelling gives them too."""
    marked = Debater.objects.filter(project=project, is_hidden=True, merged_into=OuterRef("pk"))
    people = project.debaters.filter(is_team=False, merged_into=None)
    people = people.filter(key__contains=name_key(search)).order_by("key")
    return people.annotate(hidden=Q(is_hidden=True) | Q(Exists(marked)))


def hidden_people(project: Project) -> QuerySet[Debater]:
    return people_of(project).filter(Q(hidden=True))


def hidden_ids(project: Project) -> set[int]:
    """The hidden people with all their spellings, and every debater who may stand for one.

    A file with no entry list makes a debater of a team's code, or of a name without its school.
    """
    rows = list(project.debaters.values_list("pk", "merged_into", "name", "institution"))
    owner = {pk: merged_into or pk for pk, merged_into, *_ in rows}
    marked = project.debaters.filter(is_hidden=True).values_list("pk", flat=True)
    hidden = {owner.get(pk, pk) for pk in marked}
    if not hidden:
        return set()
    own = [(name_key(name), school) for pk, _, name, school in rows if owner[pk] in hidden]
    codes = Speaker.objects.filter(person__in=hidden).values_list("side__name", flat=True)
    names = {name for name, _ in own} | set(map(name_key, codes.distinct()))
    without_school = {name for name, school in own if not school}
    for pk, _, name, school in rows:
        key = name_key(name)
        parts = {key, *map(str.strip, BETWEEN_NAMES.split(key))}
        if parts & (without_school if school else names):
            hidden.add(owner[pk])
    return {pk for pk in owner if owner[pk] in hidden}
