"""People who may be one person under two names."""

from collections import defaultdict
from dataclasses import dataclass

from django.core.cache import caches

from skill.debates.models import Debater
from skill.debates.queries.names import people_of
from skill.debates.queries.sides import line_ups
from skill.formats.likeness import Likeness, Named, alike
from skill.formats.records import name_key
from skill.league.models import League

KEPT_FOR_SECONDS = 600


@dataclass(frozen=True)
class Duplicate:
    """The first has the more debates."""

    first: Debater
    second: Debater
    reason: str


def likely_duplicates(league: League) -> list[Likeness]:
    """Without those that an admin has told apart, by dismissing or by splitting."""
    project = league.project
    key = f"duplicates:{project.pk}:{project.created_at.timestamp()}:{league.revision}"
    found = caches["process"].get_or_set(key, lambda: _search(league), KEPT_FOR_SECONDS) or []
    pairs = [
        *project.distinct_people.values_list("first", "second"),
        *project.debaters.exclude(split_from=None).values_list("id", "split_from"),
    ]
    owner = dict(project.debaters.exclude(merged_into=None).values_list("id", "merged_into"))
    apart = {frozenset(owner.get(pk, pk) for pk in pair) for pair in pairs}
    return [each for each in found if frozenset(each[:2]) not in apart]


def with_people(found: list[Likeness]) -> list[Duplicate]:
    people = Debater.objects.in_bulk({pk for each in found for pk in each[:2]})
    return [Duplicate(people[first], people[second], reason) for first, second, reason in found]


def _search(league: League) -> list[Likeness]:
    project = league.project
    rows = people_of(project).filter(merged_into=None).values_list("id", "name", "institution")
    names = {pk: (name, school) for pk, name, school in rows}
    # For each person: their debates, each as its round where that is known, and their partners.
    places: dict[int, list[object]] = defaultdict(list)
    partners: dict[int, set[str]] = defaultdict(set)
    sides, rounds = line_ups(project.debates.all()), dict[object, object]()
    columns = ["id", "instigator", "contender", "tournament", "event", "date", "round"]
    for pk, first, second, tournament, event, date, number in project.debates.values_list(*columns):
        held_in = (tournament or (name_key(event), date), name_key(number))
        is_known = number and (tournament or event or date)
        place = rounds.setdefault(held_in, held_in) if is_known else pk
        for team in [side.people for side in sides.get(pk, ())] or [(first,), (second,)]:
            for person in team:
                places[person].append(place)
                if len(team) > 1:
                    partners[person].update(names[p][0] for p in team if p != person and p in names)
    people = [
        Named(pk, *names[pk], frozenset(partners.get(pk, ()))) for pk in names if pk in places
    ]
    return [
        Likeness(other, one, reason)
        if len(places[other]) > len(places[one])
        else Likeness(one, other, reason)
        for one, other, reason in alike(people)
        if set(places[one]).isdisjoint(places[other])
    ]
