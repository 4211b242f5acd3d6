"""Telling apart people of one name and institution. The second is written "Lee (2)".

Nobody debates twice in a round, so two entries that do are proof of two people. Which of them is
which in another tournament goes by their partners.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from skill.formats.records import DebateRecord, name_key, person_key
from skill.formats.sides import SpeakerRecord
from skill.formats.tabroom.entries import People, numbered

NUMBERED = re.compile(r"(.+) \(([2-9]|[1-9][0-9])\)")


class Played(NamedTuple):
    """One side of one debate."""

    event: str
    # Empty where nobody debated: an entry that has withdrawn can still be given a bye.
    round: str
    code: str
    people: People


def sides_played(record: DebateRecord, people: Iterable[People] | None = None) -> list[Played]:
    """With these people, or else its own."""
    sides, is_debated = record.every_side, record.contender and not record.is_forfeit
    return [
        Played(record.event, record.round if is_debated else "", side.name, own)
        for side, own in zip(sides, people or (each.speakers for each in sides), strict=True)
    ]


class Seat(NamedTuple):
    """A person's place in an entry. Keys are without any number."""

    key: str
    partners: frozenset[str]
    code: str

    @property
    def clues(self) -> list[tuple[str, str]]:
        """What the person is known by elsewhere."""
        return [(self.key, each) for each in self.partners or [self.code]]


@lru_cache(maxsize=2**14)
def _parted(name: str, institution: str) -> tuple[str, int]:
    found = NUMBERED.fullmatch(name)
    return person_key(found[1] if found else name, institution), int(found[2]) if found else 1


def _seats(side: Played) -> list[tuple[Seat, int]]:
    """Each with the number that its name is written with."""
    people = [_parted(name, institution) for name, institution, _ in side.people]
    keys, code = frozenset(key for key, _ in people), name_key(side.code)
    return [(Seat(key, keys - {key}, code), number) for key, number in people]


def _rounds(sides: Iterable[Played]) -> list[list[tuple[Seat, int]]]:
    """A file in which one entry debates twice is more than a round, and proves nothing."""
    rounds: dict[str, list[tuple[Seat, int]]] = defaultdict(list)
    for side in sides:
        if side.round:
            rounds[side.round] += _seats(side)
    return [seats for seats in rounds.values() if len(set(seats)) == len(seats)]


def _rivals(sides: Iterable[Played]) -> dict[tuple[Seat, int], set[tuple[Seat, int]]]:
    """For each seat, those of its namesakes in any of its rounds."""
    rivals: dict[tuple[Seat, int], set[tuple[Seat, int]]] = defaultdict(set)
    for seats in _rounds(sides):
        by_key = defaultdict(set)
        for each in seats:
            by_key[each[0].key].add(each)
        for each in seats:
            if others := by_key[each[0].key] - {each}:
                rivals[each] |= others
    return rivals


class _History:
    """The number that each person last had with each partner, and how often they had it."""

    def __init__(self, sides: Iterable[Played], keys: set[str]) -> None:
        self._last: dict[tuple[str, str], tuple[str, int]] = {}
        self._times: Counter[tuple[tuple[str, str], int]] = Counter()
        for side in sides:
            if any(_parted(*each[:2])[0] in keys for each in side.people):
                for seat, number in _seats(side):
                    for clue in seat.clues if seat.partners or len(side.people) == 1 else ():
                        self._hear(clue, side.event, number)
        self.doubled = {key for (key, _), (_, number) in self._last.items() if number > 1}

    def _hear(self, clue: tuple[str, str], event: str, number: int) -> None:
        # A number for one debate only, in which namesakes met, says nothing of who is who.
        last_event, last = self._last.get(clue, (None, number))
        self._last[clue] = event, min(last, number) if event == last_event else number
        self._times[clue, number] += 1

    def number_of(self, seat: Seat) -> tuple[int, int]:
        """How many debates speak for it, and the number. (0, 0) if nothing does."""
        known = [(clue, self._last[clue][1]) for clue in seat.clues if clue in self._last]
        return max(((self._times[each], each[1]) for each in known), default=(0, 0))


class Namesakes:
    """The numbers of one tournament's people.

    `stored` is what earlier versions of it said, which stands, and `others` is the rest of the
    league in order. `entered` is its whole entry list, of which the rounds may show only a part.
    """

    def __init__(
        self,
        sides: Sequence[Played],
        entered: Iterable[People],
        stored: Sequence[Played],
        others: Iterable[Played],
        is_settled: Callable[[str], bool],
    ) -> None:
        seats = {each for side in sides for each in _seats(side)}
        self._rivals = _rivals(sides)
        keys = {seat.key for seat, _ in seats}
        self._history = _History(others, keys)
        listed = Counter(_parted(*each[:2])[0] for people in entered for each in people)
        doubled = self._history.doubled | {seat.key for seat, _ in self._rivals}
        doubled |= {key for key in keys if listed[key] > 1}
        # Namesakes who are stored as one person stay so, as does a name that a user has dealt with.
        as_one = {
            seat.key
            for (seat, number), rivals in _rivals(stored).items()
            if any(number == other for _, other in rivals)
        }
        self._stored: dict[Seat, int] = {}
        for side in stored:
            # Siblings share a seat, and the second is written with their number anyway.
            for seat, number in dict(reversed(_seats(side))).items():
                self._stored[seat] = max(number, self._stored.get(seat, 1))
        apart = self._history.doubled | {seat.key for seat, n in self._stored.items() if n > 1}
        doubled -= as_one | {key for key in doubled - apart if is_settled(key)}
        self._numbers: dict[tuple[Seat, int], int] = {}
        self._guessed: set[tuple[Seat, int]] = set()
        for each in sorted((it for it in seats if it[0].key in doubled), key=self._precedence):
            self._give(each)

    def _claim(self, seat: Seat, written: int) -> tuple[int, int, int]:
        """How strong it is, in two figures, and the number that it is to. 0 is none."""
        if written > 1:
            return 4, 0, written
        if seat in self._stored:
            return 3, self._history.number_of(seat)[0], self._stored[seat]
        # A corrected copy may have another code, or another spelling of the partner.
        alike = {
            number
            for old, number in self._stored.items()
            if old.key == seat.key and (old.code == seat.code or old.partners & seat.partners)
        }
        return (2, 0, alike.pop()) if len(alike) == 1 else (1, *self._history.number_of(seat))

    def _precedence(self, each: tuple[Seat, int]) -> tuple[int, int, list[str], str]:
        """Never by the order of rows, which a copy of the file may not keep."""
        strength, debates, _ = self._claim(*each)
        return -strength, -debates, sorted(each[0].partners), each[0].code

    def _give(self, each: tuple[Seat, int]) -> None:
        taken = {self._numbers.get(other) for other in self._rivals.get(each, ())}
        number = self._claim(*each)[2]
        if not number or number in taken:
            if number or (not taken and each[0].key in self._history.doubled):
                self._guessed.add(each)
            number = next(n for n in count(1) if n not in taken)
        self._numbers[each] = number

    def people_of(self, side: Played) -> People:
        return tuple(
            person._replace(name=numbered(person.name, self._numbers.get(each, 1)))
            if each[1] == 1
            else person
            for person, each in zip(side.people, _seats(side), strict=True)
        )

    def guessed(self, side: Played) -> list[SpeakerRecord]:
        """Those who have a namesake, and whose partner does not show which of them they are."""
        pairs = zip(self.people_of(side), _seats(side), strict=True)
        return [person for person, each in pairs if each in self._guessed]
