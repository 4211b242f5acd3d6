"""All that a board shows of its ratings. Its pages get names from nowhere else."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from operator import attrgetter
from typing import Any, NamedTuple

from django.core.cache import caches

from skill.board.models import Board
from skill.board.queries.hiding import hidden_ids
from skill.formats.records import name_key
from skill.league.models import League

KEPT_SECONDS = 3600
RELEASE = version("argumark")
FIGURES = ("skill", "skill_sd", "debates", "wins", "ties")


class Person(NamedTuple):
    id: int
    name: str
    school: str


class Line(NamedTuple):
    """A person or a pair. The rank is among those shown, so that no gap tells of anyone else."""

    rank: int
    people: tuple[Person, ...]
    skill: float
    skill_sd: float
    debates: int
    record: str

    @property
    def ids(self) -> str:
        return ",".join(str(person.id) for person in self.people)

    @property
    def schools(self) -> str:
        return " / ".join(dict.fromkeys(each.school for each in self.people if each.school))


@dataclass(frozen=True)
class Shown:
    people: dict[int, Line]
    pairs: list[Line]
    hidden: set[int]


def version_of(board: Board, league: League) -> str:
    """Changes with the board, with any debate or debater, and with the ratings."""
    return f"{RELEASE}-{board.version}-{league.revision}-{league.run_id}"


def shown_on(board: Board, league: League) -> Shown:
    """One entry of the cache for each board, whatever its visitors ask for."""
    if not board.version:
        return _gather(board, league)
    key, wanted = f"board-{board.project_id}", version_of(board, league)
    kept, shown = caches["process"].get(key, (None, None))
    if kept != wanted:
        shown = _gather(board, league)
        caches["process"].set(key, (wanted, shown), KEPT_SECONDS)
    return shown


def matching(lines: Iterable[Line], search: str) -> list[Line]:
    """Only what is shown is searched, or a guess could confirm a full name or a school."""
    if not (words := set(name_key(search).split())):
        return list(lines)
    texts = ((line, " ".join(f"{it.name} {it.school}" for it in line.people)) for line in lines)
    return [line for line, text in texts if all(map(text.casefold().__contains__, words))]


def shown_name(name: str, style: str) -> str:
    if style == Board.Names.FULL:
        return name
    surname, comma, given = name.partition(",")
    words = re.findall(r"\w[^\s&/+;,]*", f"{given} {surname}" if comma else name)
    # Of two people under one name, the first word may be a surname.
    whole = int(style == Board.Names.SHORT and not re.search(r" and |[&/+;]", name))
    return " ".join([*words[:whole], *(f"{word[0].upper()}." for word in words[whole:])]) or "?"


def leading_names(league: League) -> list[str]:
    """In full, for the admin to see what each style makes of them."""
    if league.run is None:
        return []
    ratings = league.run.ratings.filter(category="").order_by("-skill", "id")
    return list(ratings.values_list("debater__name", flat=True)[:3])


def _gather(board: Board, league: League) -> Shown:
    if league.run is None:
        return Shown({}, [], set())
    hidden = hidden_ids(board.project)
    # The run's own names may be from before a rename or a merge.
    present = board.project.debaters.filter(is_team=False, merged_into=None)
    known = {
        pk: Person(pk, shown_name(name, board.names), school if board.shows_schools else "")
        for pk, name, school in present.values_list("pk", "name", "institution")
        if pk not in hidden
    }
    enough = {"debates__gte": board.least_debates}
    ratings = league.run.ratings.filter(category="", **enough).order_by("-skill", "id")
    singles = (([pk], *rest) for pk, *rest in ratings.values_list("debater", *FIGURES))
    people = {line.people[0].id: line for line in _lines(board, singles, known)}
    teams = league.run.teams.filter(**enough).order_by("-skill", "id")
    pairs = map(attrgetter("debater_ids", *FIGURES), teams)
    listed = {pk: known[pk] for pk in people}
    return Shown(people, list(_lines(board, pairs, listed)), hidden)


def _lines(board: Board, rows: Iterable[Any], known: dict[int, Person]) -> Iterator[Line]:
    ranks: dict[float, int] = {}
    kept = (row for row in rows if all(pk in known for pk in row[0]))
    for place, (ids, skill, skill_sd, debates, wins, ties) in enumerate(kept, 1):
        record = "–".join(map(str, [wins, debates - wins - ties, *([ties] if ties else [])]))
        yield Line(
            ranks.setdefault(round(skill, 2), place),
            tuple(known[pk] for pk in ids),
            skill,
            skill_sd,
            debates,
            record if board.shows_records else "",
        )
