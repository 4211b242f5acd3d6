"""A tournament's entry list, which alone says who debated under each code."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from annotation.common.files.headers import header_key
from annotation.common.files.report import Report
from annotation.common.files.tables import Table
from skill.formats.records import MAX_SPEAKERS, BadDebate, clean_name, name_key, person_key
from skill.formats.sides import SideRecord, SpeakerRecord
from skill.formats.tabroom.roster import Roster

COLUMNS = (
    ("code", "entry_code"),
    ("entry", "entry_name", "names", "name", "debaters", "competitors"),
    ("institution", "school"),
)
ENTRY_HEADERS = {key for keys in COLUMNS for key in keys}
NOBODY = re.compile(r"(?:names? )?(?:tba|tbd)|n/a|\W*")
# What follows an institution in a code such as "North AB - ONLINE".
INITIALS = re.compile(r" (?:[^\W\d_a-z][^\W\d_]?){1,3}(?: - .+)?$")

People = tuple[SpeakerRecord, ...]
Points = Sequence[tuple[str, float]]


def is_entry_list(header: Iterable[str]) -> bool:
    keys = set(map(header_key, header))
    has_code, has_names, has_institution = (not keys.isdisjoint(each) for each in COLUMNS)
    return has_names and (has_code or (has_institution and "entry" in keys))


@dataclass
class Entries:
    # By the key of a code. Two entries can have the same one.
    by_code: dict[str, list[People]] = field(default_factory=lambda: defaultdict(list))
    # By the other ways in which a round writes an entry.
    by_name: dict[str, list[People]] = field(default_factory=lambda: defaultdict(list))
    institutions: dict[str, str] = field(default_factory=dict)

    def read(self, table: Table, report: Report) -> None:
        headers = {header_key(name): name for name in table.header}
        columns = [next((headers[k] for k in keys if k in headers), "") for keys in COLUMNS]
        for line, cells, problem, file in table.rows:
            try:
                if problem:
                    raise BadDebate(problem)
                code, entry, institution = (clean_name(cells.get(c, ""), "a cell") for c in columns)
                names = [n.strip() for n in entry.split("&") if not NOBODY.fullmatch(name_key(n))]
                if len(names) > MAX_SPEAKERS:
                    raise BadDebate(f"an entry has more than {MAX_SPEAKERS} people.")
            except BadDebate as bad:
                report.reject(file, line, str(bad))
                continue
            if people := _people(names, institution):
                self.add(code, people, entry, f"{institution} {entry}", f"{code} {entry}")

    def add(self, code: str, people: People, *names: str) -> None:
        for index, key in [(self.by_code, code), *((self.by_name, name) for name in names)]:
            if key and set(people) not in map(set, index[name_key(key)]):
                index[name_key(key)].append(people)
        self.institutions.setdefault(name_key(people[0].institution), people[0].institution)

    def listed(self, code: str) -> list[People]:
        return self.by_code.get(name_key(code)) or self.by_name.get(name_key(code), [])

    @cached_property
    def _entered(self) -> set[str]:
        """Once the list is read."""
        return {_key(each) for listed in self.by_code.values() for own in listed for each in own}

    @cached_property
    def _is_of_singles(self) -> bool:
        return all(len(own) == 1 for listed in self.by_code.values() for own in listed)

    def as_before(self, people: People, roster: Roster) -> People:
        """With their institution as it was first spelt, unless the list has both spellings."""
        known = tuple(map(roster.known_as, people))
        is_apart = any(_key(each) in self._entered for each in known if each not in people)
        return people if is_apart else known

    def people_of(self, code: str, points: Points, seen: Sequence[str], roster: Roster) -> People:
        """`points` are this debate's. `seen` are the names beside the code's points in any."""
        listed = self.listed(code)
        if len(listed) > 1:
            fits = [sum(_is_of(n, p.name) for p in each for n, _ in points) for each in listed]
            return listed[fits.index(max(fits))] if fits.count(max(fits)) == 1 else ()
        if listed and len(listed[0]) >= len(seen):
            return listed[0]
        # An entry that withdrew is gone from the list, and a mixed one may lack its names.
        institution, rest = self._divided(code)
        if len(seen) > 1:
            known = listed[0] if listed else ()
            names = [
                next((p.name for p in known if _is_of(each, p.name)), _surname(each))
                for each in seen
            ]
            for name in names:  # a code such as "North Lee & Park"
                institution = institution.partition(f" {name}")[0] if "&" in code else institution
            people = _people(names, known[0].institution if known else institution)
            if len(set(names)) < len(names):
                return people
            return tuple(
                each
                if each in known
                else self._returning(roster.at(institution), [written]) or each
                for written, each in zip(seen, people, strict=True)
            )
        if not rest and self._is_of_singles:
            earlier = (p for p in roster.at(institution) if _has_code(p.name, code))
            if person := self._returning(earlier, seen):
                return (person,)
        return _people([name.strip() for name in rest.split("&") if name.strip()], institution)

    def _returning(
        self, earlier: Iterable[SpeakerRecord], seen: Sequence[str]
    ) -> SpeakerRecord | None:
        """The one whom the names beside points fit, if they have no other entry."""
        fits = [
            each
            for each in earlier
            if all(_is_of(name, each.name) for name in seen) and _key(each) not in self._entered
        ]
        return fits[0] if len(fits) == 1 else None

    def _divided(self, code: str) -> tuple[str, str]:
        """Its institution, and the names after that, if it has more than initials."""
        words, bare = code.split(), INITIALS.sub("", code)
        for count in range(len(words) - 1 if bare == code else 0, 0, -1):
            if institution := self.institutions.get(name_key(" ".join(words[:count]))):
                return institution, " ".join(words[count:]) * (len(words) > count + 1)
        return self.institutions.get(name_key(bare), bare), ""


def _people(names: Sequence[str], institution: str) -> People:
    """Siblings have one surname, so the second gets a number."""
    keys = list(map(name_key, names))
    return tuple(
        SpeakerRecord(numbered(name, keys[:position].count(keys[position]) + 1), institution)
        for position, name in enumerate(names)
    )


def numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name[:190]} ({number})"


def points_of(side: SideRecord) -> Points:
    own = [(each.name, each.points) for each in side.speakers if each.points is not None]
    return [*own, *side.loose_points]


def with_people(side: SideRecord, people: People) -> SideRecord:
    """Each gets the points that stand beside their name. Those of a stand-in stay loose."""
    left, given = sorted(points_of(side)), {}
    for person in people:
        if found := next((each for each in left if _is_of(each[0], person.name)), None):
            given[person] = found[1]
            left.remove(found)
    without = [person for person in people if person not in given]
    if len(left) == len(without) == 1:
        name = left[0][0]
        if len(people) == 1 or (name and _surname(name) == name):
            given[without[0]] = left.pop()[1]
    speakers = tuple(person._replace(points=given.get(person)) for person in people)
    return side._replace(speakers=speakers, loose_points=tuple(left))


def _is_of(written: str, name: str) -> bool:
    """Tabroom writes "JSmith" for the entry's "Smith" or "Jo Smith"."""
    short, words = _letters(written), [word for word in map(_letters, name.split()) if word]
    if not (short and words):
        return False
    ends = ["".join(words[start:]) for start in range(len(words))]
    return short in ends or short[1:] == ends[0] or (short[0] == words[0][0] and short[1:] in ends)


def _key(person: SpeakerRecord) -> str:
    return person_key(person.name, person.institution)


def _has_code(name: str, code: str) -> bool:
    """Jo Smith debates as "North JS" or "North Smith"."""
    words, last = name_key(name).split(), name_key(code).rpartition(" ")[2]
    return len(words) > 1 and last in (words[0][0] + words[-1][0], words[-1])


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, name_key(text)))


def _surname(written: str) -> str:
    return written[1:] if written[:2].isalpha() and written[1:2].isupper() else written
