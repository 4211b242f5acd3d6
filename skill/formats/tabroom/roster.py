"""The people of earlier tournaments, who fill the gaps of a later entry list."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from skill.formats.likeness import school_words
from skill.formats.records import name_key, person_key
from skill.formats.sides import SpeakerRecord


class Roster:
    def __init__(self, people: Iterable[tuple[str, str]]) -> None:
        self._by_school: dict[tuple[str, ...], list[SpeakerRecord]] = defaultdict(list)
        first: dict[str, SpeakerRecord] = {}
        for each in people:
            first.setdefault(person_key(*each), SpeakerRecord(*each))
        for person in first.values():
            self._by_school[school_words(person.institution)].append(person)

    def at(self, institution: str) -> Iterator[SpeakerRecord]:
        """A mixed entry is of several, as in "North/South"."""
        for school in dict.fromkeys(map(school_words, [institution, *institution.split("/")])):
            yield from self._by_school.get(school, ())

    def known_as(self, person: SpeakerRecord) -> SpeakerRecord:
        """Ann Lee of "North High School" is Ann Lee of "North". A surname alone says too little."""
        key = name_key(person.name)
        found = {
            name_key(each.institution): each.institution
            for each in self.at(person.institution)
            if name_key(each.name) == key
        }
        is_full_name = " " in key and not key.endswith(")")
        if is_full_name and len(found) == 1 and name_key(person.institution) not in found:
            return person._replace(institution=found.popitem()[1])
        return person
