"""Which names may be one person's. Only names that share a key are compared, so time is linear."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

Words = tuple[str, ...]

# A key that more names have says nothing about any two of them.
LARGEST_BLOCK = 12
# One letter turns a shorter word into another name or another team's initials, as Jan and Ian.
SHORTEST_MISSPELT = 4
LONGEST_MISSPELT = 30
MOST_WORDS = 8
KINDS_OF_SCHOOL = {"university", "univ", "u", "college", "school", "high", "hs", "academy"}
KINDS_OF_SCHOOL |= {"prep", "preparatory"}
FILLERS = {"of", "the", "at", "and"}
# What tournaments add to a code, as in “North AB - ONLINE” and “North AB (online)”.
TAG = re.compile(r" - [A-Z]+$| \([^()]*\)$")


class Named(NamedTuple):
    id: int
    name: str
    school: str = ""
    partners: frozenset[str] = frozenset()


class Likeness(NamedTuple):
    first: int
    second: int
    reason: str


class Rule(NamedTuple):
    reason: str
    keys: Callable[[Named], Iterable[Hashable]]
    holds: Callable[[Named, Named], bool] = lambda one, other: True


def alike(people: Sequence[Named]) -> list[Likeness]:
    """Each pair once, the surest kind of likeness first."""
    found: dict[tuple[int, int], str] = {}
    for rule in RULES:
        # Most keys have one name, so a list is made only for the second.
        firsts: dict[int, Named] = {}
        blocks: dict[int, list[Named]] = defaultdict(list)
        for person in people:
            for key in set(map(hash, rule.keys(person))):
                if firsts.setdefault(key, person) is not person:
                    blocks[key].append(person)
        pairs = {
            (min(one.id, other.id), max(one.id, other.id))
            for key, block in blocks.items()
            if len(block) < LARGEST_BLOCK
            for one, other in combinations([firsts[key], *block], 2)
            if rule.holds(one, other)
        }
        found |= {pair: rule.reason for pair in sorted(pairs) if pair not in found}
    return [Likeness(*pair, reason) for pair, reason in found.items()]


@lru_cache(maxsize=2**16)
def _words(text: str) -> Words:
    """Without case, accents of Latin letters, or punctuation."""
    plain = re.sub("[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", text.casefold()))
    spaced = "".join(" " if unicodedata.category(each)[0] in "PS" else each for each in plain)
    return tuple(spaced.split())


def school_words(school: str) -> Words:
    """Those that tell it from others, so not "High School"."""
    words = _words(school)
    return tuple(w for w in words if w not in KINDS_OF_SCHOOL and w not in FILLERS) or words


def _school(person: Named) -> Words:
    return school_words(person.school)


def _same_words(person: Named) -> Iterator[Hashable]:
    if words := _words(person.name):
        school = _words(person.school)
        yield school, tuple(sorted(words))
        if not any(map(str.isdecimal, words[:-1])):
            yield school, "".join(words)


def _same_code(person: Named) -> Iterator[Hashable]:
    *start, last = TAG.sub("", person.name).split() or [""]
    if start and not person.school:
        is_initials = last.isalpha() and last.isupper() and len(last) == 2
        yield _words(" ".join(start)), "".join(sorted(last)) if is_initials else last


def _school_keys(person: Named) -> Iterator[Hashable]:
    if school := _school(person):
        name, whole = _words(person.name), _words(person.school)
        short = ["".join(w[0] for w in each if w not in FILLERS) for each in (school, whole)]
        for key in [*school[:MOST_WORDS], *short, *_less_a_letter("".join(school))]:
            yield name, key


def _is_one_school(one: Named, other: Named) -> bool:
    short, long = sorted((one, other), key=lambda each: len("".join(_school(each))))
    few, many = _school(short), _school(long)
    initials = {
        "".join(word[0] for word in words if word not in FILLERS)
        for words in (many, _words(long.school))
    }
    return (
        _abbreviates(few, many)
        or "".join(few) in initials
        or _is_one_slip("".join(few), "".join(many))
    )


def _partner_keys(person: Named) -> Iterator[Hashable]:
    return ((_words(person.name), _words(partner)) for partner in person.partners)


def _spelling_keys(person: Named) -> Iterator[Hashable]:
    words, school = _words(person.name), _school(person)
    for at, word in enumerate(words[:MOST_WORDS]):
        rest = hash((school, words[:at], words[at + 1 :]))
        yield from ((rest, each) for each in _less_a_letter(word))


def _is_misspelt(one: Named, other: Named) -> bool:
    """user1 and user2 are two people."""
    first, second = (" ".join(_words(each.name)) for each in (one, other))
    return re.findall(r"\d", first) == re.findall(r"\d", second) and _is_one_slip(first, second)


def _less_a_letter(word: str) -> list[str]:
    if not SHORTEST_MISSPELT - 1 <= len(word) <= LONGEST_MISSPELT:
        return [word]
    cuts = range(len(word) * (len(word) >= SHORTEST_MISSPELT))
    return [word, *(word[:at] + word[at + 1 :] for at in cuts)]


def _is_one_slip(first: str, second: str) -> bool:
    """A letter added, dropped or changed, or two neighbours swapped."""
    at = next((n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), None)
    if at is None:
        return abs(len(first) - len(second)) <= 1
    a, b = first[at:], second[at:]
    return a[1:] in (b, b[1:]) or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])


def _initial_keys(person: Named) -> Iterator[Hashable]:
    if words := _words(person.name):
        yield _school(person), words[0][0], words[-1]
        yield _school(person), words[0], words[-1][0]
        # A lone surname means something only within a school.
        if person.school:
            yield from ((_school(person), word) for word in (words[0], words[-1]))


def _is_shortened(one: Named, other: Named) -> bool:
    first, second = _words(one.name), _words(other.name)
    if any(re.findall(r"\d", word) for word in set(first) ^ set(second)):
        return False
    return any(len(word) > 1 for word in set(first) & set(second)) and (
        _abbreviates(first, second) or _abbreviates(second, first)
    )


def _abbreviates(short: Words, long: Words) -> bool:
    """Each word begins one of the other's, in order."""
    rest = iter(long)
    return all(any(whole.startswith(word) for whole in rest) for word in short)


RULES = [
    Rule("The same words", _same_words),
    Rule("The same name and partner", _partner_keys),
    Rule("A school written two ways", _school_keys, _is_one_school),
    Rule("A code written two ways", _same_code),
    Rule("Initials or a shorter name", _initial_keys, _is_shortened),
    Rule("One letter apart", _spelling_keys, _is_misspelt),
    Rule(
        "The same name, once without a school",
        lambda person: [_words(person.name) or person.id],
        lambda one, other: bool(one.school) != bool(other.school),
    ),
]
