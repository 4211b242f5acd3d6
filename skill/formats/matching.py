"""Finding the rows of an earlier file in a later one.

Rows that agree are joined by hashing. Each row that is left is compared with a bounded number of
others, so that the time grows with the files' length.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from heapq import nsmallest
from typing import NamedTuple, TypeVar

from skill.formats.cells import NAMES, OTHER, RESULT, Cells

# Gives every spelling of one debater the same key.
Who = Callable[[str], str]
Key = TypeVar("Key")

# The parts in which two rows can differ are their fields, but for these.
RESULT_PART, OTHER_PART, SIDES_PART = "result", "other", "swap"
OCCASION = frozenset({"date", "event", "round"})
# Unrelated rows seldom agree in one of these.
TELLING = frozenset({"id", "date", "round", "topic", "text", OTHER_PART})
MOST_SHAPES = 24
REACH, ROUNDS = 6, 3
TYPO_LIKENESS = 0.7


class Guess(NamedTuple):
    """An earlier row, and the later one that may be its correction."""

    old: int
    new: int
    differences: frozenset[str]
    agreements: frozenset[str]
    # It stands between the same rows as before.
    is_in_place: bool
    loses_result: bool
    # The key of a name that the later file no longer has, and the one in its place.
    renamed: tuple[str, str] | None
    has_two_typos: bool

    @property
    def is_typo(self) -> bool:
        return self.has_two_typos or (self.renamed is not None and look_alike(*self.renamed))

    @property
    def is_stranger(self) -> bool:
        """Nothing but an id or a place says that they are one debate."""
        if self.has_two_typos:
            return not self.differences <= {*NAMES, RESULT_PART}
        return len(self.differences) > 2 or self.differences >= set(NAMES)


class Rows:
    """The later file. Its indexes serve every earlier file that it is compared with."""

    def __init__(self, cells: Sequence[Cells], who: Who) -> None:
        self.cells, self.who = cells, who
        self.fields = sorted(set().union(*cells) - {*NAMES, "panel"})
        self.by_id = {row["id"]: number for number, row in enumerate(cells) if "id" in row}
        self.index = lru_cache(maxsize=4)(self._index)

    @cached_property
    def names(self) -> set[str]:
        return {name for row in self.cells for name in self.sides(row)}

    def sides(self, row: Cells) -> tuple[str, str]:
        return self.who(row["instigator"]), self.who(row["contender"])

    def key(self, row: Cells, fields: Sequence[str]) -> Hashable:
        return (*self.sides(row), *[row.get(field, "") for field in fields])

    def _index(self, fields: tuple[str, ...]) -> dict[Hashable, list[int]]:
        return _grouped((self.key(row, fields), n) for n, row in enumerate(self.cells))

    def compare(self, old: Cells, new: Cells) -> tuple[frozenset[str], frozenset[str]]:
        """The parts in which they differ, and those in which they agree. A blank does neither."""
        differ: set[str] = set()
        agree: set[str] = set()
        before, after = self.sides(old), self.sides(new)
        if before == after[::-1]:
            differ.add(SIDES_PART)
        else:
            differ |= {side for side, a, b in zip(NAMES, before, after, strict=True) if a != b}
        for field in self.fields:
            if (one := old.get(field)) and (other := new.get(field)):
                (agree if one.casefold() == other.casefold() else differ).add(_part(field))
        if OTHER_PART not in differ | agree and _others_differ(old, new):
            differ.add(OTHER_PART)
        if SIDES_PART in differ:
            differ.discard(RESULT_PART)
        return frozenset(differ), frozenset(agree)


class Matching:
    """`pairs` maps each earlier row to the later one that says nothing against it."""

    def __init__(self, olds: Sequence[Cells], rows: Rows, taken: Collection[int] = ()) -> None:
        self.olds, self.rows, self.taken = olds, rows, taken
        self.pairs: dict[int, int] = {}
        self._used: set[int] = set()
        for with_blanks in (True, False):
            shapes = _grouped((self._shape(olds[o], with_blanks), o) for o in self.left())
            commonest = sorted(shapes, key=lambda shape: -len(shapes[shape]))[:MOST_SHAPES]
            for shape in sorted(commonest, key=len, reverse=True):
                self._join(shapes[shape], shape)

    def left(self) -> list[int]:
        return [o for o in range(len(self.olds)) if o not in self.pairs]

    def add(self, old: int, new: int) -> None:
        self.pairs[old] = new
        self._used.add(new)

    def _is_free(self, new: int) -> bool:
        return new not in self._used and new not in self.taken

    def _shape(self, old: Cells, with_blanks: bool) -> tuple[str, ...]:
        """Without its blanks, a row also finds the one in which they are filled in."""
        return tuple(filter(old.__contains__ if with_blanks else old.get, self.rows.fields))

    def _join(self, olds: list[int], shape: tuple[str, ...]) -> None:
        """Rows that have no twin go first. Twins then follow their neighbours, or their order."""
        rows, index = self.rows, self.rows.index(shape)
        needs_look = any(f[0] == OTHER for f in rows.fields) and all(f[0] != OTHER for f in shape)

        def pair(old: int, new: int) -> bool:
            if old in self.pairs or not self._is_free(new):
                return False
            if needs_look and _others_differ(self.olds[old], rows.cells[new]):
                return False
            self.add(old, new)
            return True

        twins: dict[int, list[int]] = {}
        for key, alike in _grouped((rows.key(self.olds[o], shape), o) for o in olds).items():
            found = index.get(key, [])
            if len(found) == len(alike) == 1:
                pair(alike[0], found[0])
            elif found:
                twins |= dict.fromkeys(alike, found)
        for step, order in ((1, sorted(twins)), (-1, sorted(twins, reverse=True))):
            for old in order:
                if old - step in self.pairs:
                    new, found = self.pairs[old - step] + step, twins[old]
                    if new in found[(at := bisect_left(found, new)) : at + 1]:
                        pair(old, new)
        queues: dict[int, Iterator[int]] = {}
        for old in sorted(twins.keys() - self.pairs.keys()):
            queue = queues.setdefault(id(twins[old]), iter(twins[old]))
            any(pair(old, new) for new in queue)

    def share_with_same_result(self) -> float:
        """Of the earlier rows, going by their debaters and winners alone."""
        olds, news = (
            Counter(self.rows.key(row, ["winner"]) for row in rows)
            for rows in (self.olds, self.rows.cells)
        )
        return (olds & news).total() / len(self.olds)

    def guesses(self, by_id_only: bool = False) -> list[Guess]:
        """For the rows that are left, the likeliest first. No row is in two of them."""
        chosen: dict[int, Guess] = {}
        used: set[int] = set()
        # A row whose few candidates all went to others gets further ones.
        for _ in range(1 if by_id_only else ROUNDS):
            left, count = [old for old in self.left() if old not in chosen], len(chosen)
            numbers = range(len(self.rows.cells) if left and not by_id_only else 0)
            free = [n for n in numbers if self._is_free(n) and n not in used]
            for *_, guess in sorted(self._weighed(left, free)):
                if guess.old not in chosen and guess.new not in used:
                    chosen[guess.old] = guess
                    used.add(guess.new)
            if len(chosen) == count:
                break
        return list(chosen.values())

    def _weighed(self, left: list[int], free: list[int]) -> Iterator[tuple[float, int, Guess]]:
        """The best few guesses for each of these rows, with their cost and their distance."""
        rows, gaps = self.rows, self._gaps()
        blocks = _grouped((block, n) for n in free for block in self._blocks(rows.cells[n]))
        for old in left:
            row, (after, before, expected) = self.olds[old], gaps[old]
            if (same_id := rows.by_id.get(row.get("id", ""))) is not None:
                near = {same_id} if self._is_free(same_id) else set()
            else:
                near = {n for b in self._blocks(row) for n in _around(blocks.get(b, []), expected)}
                if rows.names.isdisjoint(rows.sides(row)):  # both may have been misspelt
                    near.update(free[(at := bisect_left(free, expected)) : at + 2])
                near = {n for n in near if "id" not in row or "id" not in rows.cells[n]}
            found = (self._guess(old, new, after < new < before) for new in near)
            likely = (guess for guess in found if same_id is not None or not guess.is_stranger)
            yield from nsmallest(REACH, ((_cost(g), abs(g.new - expected), g) for g in likely))

    def _blocks(self, row: Cells) -> list[Hashable]:
        """Rows are compared only if they have one of these in common."""
        first, second = self.rows.sides(row)
        day = row.get("date", "")
        return [
            frozenset((first, second)),
            (0, first),
            (1, second),
            (0, first, day),
            (1, second, day),
        ]

    def _gaps(self) -> dict[int, tuple[int, int, int]]:
        """For each row that is left: where its paired neighbours went, and where it is due."""
        gaps, last, run = {}, -1, []
        for old in range(len(self.olds) + 1):
            new = self.pairs.get(old) if old < len(self.olds) else len(self.rows.cells)
            if new is None:
                run.append(old)
                continue
            # Rows may have been put above the first ones, so those count from below.
            start = new - len(run) if last < 0 and self.pairs else last + 1
            is_gap = self.pairs and new - last - 1 <= 2 * len(run) + REACH
            for offset, each in enumerate(run):
                gaps[each] = (last, new if is_gap else last, start + offset)
            last, run = new, []
        return gaps

    def _guess(self, old: int, new: int, is_in_place: bool) -> Guess:
        rows, before, after = self.rows, self.olds[old], self.rows.cells[new]
        differ, agree = rows.compare(before, after)
        names = [
            (rows.who(before[side]), rows.who(after[side])) for side in NAMES if side in differ
        ]
        renamed = names[0] if len(names) == 1 and names[0][0] not in rows.names else None
        loses_result = bool(before.get("winner")) and after.get("winner") == ""
        has_two_typos = len(names) == 2 and all(
            one not in rows.names and _initials(one) == _initials(other) and look_alike(one, other)
            for one, other in names
        )
        return Guess(old, new, differ, agree, is_in_place, loses_result, renamed, has_two_typos)


def _cost(guess: Guess) -> float:
    if "id" in guess.agreements:
        return -10
    against = len(guess.differences) + 0.4 * len(guess.differences & {*NAMES, *OCCASION})
    against += 2 * guess.loses_result
    return against - 1.2 * guess.is_typo - 0.5 * guess.is_in_place - 0.1 * len(guess.agreements)


@lru_cache(maxsize=256)
def _part(field: str) -> str:
    return RESULT_PART if field in RESULT else OTHER_PART if field[0] == OTHER else field


def _others_differ(old: Cells, new: Cells) -> bool:
    """Under other headers, such as Judge and Judges, only the cells themselves can be compared."""
    before, after = ({c for f, c in row.items() if c and f[0] == OTHER} for row in (old, new))
    return bool(before and after) and before.isdisjoint(after)


@lru_cache(maxsize=4096)
def look_alike(one: str, other: str) -> bool:
    """Team 1 is no misspelling of Team 2."""
    if list(filter(str.isdigit, one)) != list(filter(str.isdigit, other)):
        return False
    return (
        sorted(one) == sorted(other) or SequenceMatcher(None, one, other).ratio() >= TYPO_LIKENESS
    )


def _initials(name: str) -> list[str]:
    """North AB and North CD look alike, but are two teams of one school."""
    return [word[0] for word in name.split()]


def _around(numbers: list[int], expected: int) -> list[int]:
    at = bisect_left(numbers, expected)
    start = max(0, min(at - REACH, len(numbers) - 2 * REACH))
    return numbers[start : start + 2 * REACH]


def _grouped(pairs: Iterable[tuple[Key, int]]) -> dict[Key, list[int]]:
    groups = defaultdict(list)
    for key, number in pairs:
        groups[key].append(number)
    return groups
