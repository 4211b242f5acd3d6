"""Completing the rows of a folder: their tournament's name, their people, and their order."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count

from annotation.common.files.report import Report
from skill.formats.cells import Cells, cells_of, record_of
from skill.formats.records import DebateRecord, name_key, person_key
from skill.formats.sides import SideRecord, SpeakerRecord
from skill.formats.tabroom.entries import Entries, People, numbered, points_of, with_people
from skill.formats.tabroom.folders import stem_of
from skill.formats.tabroom.namesakes import Namesakes, Played, sides_played
from skill.formats.tabroom.order import in_order_of_play
from skill.formats.tabroom.roster import Roster
from skill.importing.actions.reading import ReadFile, ReadRow
from skill.importing.actions.relating_folders import Earlier
from skill.importing.queries.known import Known, KnownLeague

NO_LIST = (
    "Without an entry list, each code is one debater. Import the list later to rate the people."
)
FROM_ROUNDS = "The entry list lacks the people of some codes, so their names come from the rounds."
UNLISTED = "The entry list does not say who debated under some codes, so each is one debater."
RESPELT = "Some people’s institution was spelt another way before. If they are others, split them."
NAMESAKES = (
    "Two entries have a person of the same name and institution. If they are two, split them."
)
GUESSED = (
    "Some people have a namesake at their institution, and their partner does not show which of "
    "the two they are. Check their debates."
)


def completed(file: ReadFile, earlier: Earlier, league: KnownLeague, notes: Report) -> ReadFile:
    """An entry list that comes alone takes the rows of its tournament."""
    rows, name = file.rows, file.name
    is_known = any(each.tournament is not None for each in earlier.files)
    if is_known and not (name and rows):
        name = earlier.name
    taken = {each.name for each in league.files}
    name = name or next(it for n in count(1) if (it := f"Tournament {n}") not in taken)
    if not rows:
        tables = {d: stem_of(f.name) for f in earlier.files if not f.tournament for d in f.debates}
        rows = [
            ReadRow(name, number, "", {"round": tables.get(debate, "")[:200]} | row)
            for number, (debate, row) in enumerate(earlier.rows.items(), 1)
        ]
    entries = file.entries if file.entries and file.entries.by_name else _implied(earlier)
    if not entries.institutions and rows:
        notes.warn(NO_LIST, name)
    cells = [row.cells | {"event": name} for row in rows]
    if entries.institutions:
        records = list(map(record_of, cells))
        played = _played(records, entries, Roster(league.people_before(earlier.rows)), notes)
        for own, record, people in zip(
            cells, records, _apart(played, entries, earlier, league, notes), strict=True
        ):
            record.sides = tuple(map(with_people, record.every_side, _if_they_meet(people)))
            own["sides"] = cells_of(record)["sides"]
    done = [row._replace(cells=own, id=_id_of(own)) for row, own in zip(rows, cells, strict=True)]
    return replace(file, name=name, rows=done)


def _played(
    records: Sequence[DebateRecord], entries: Entries, roster: Roster, notes: Report
) -> list[list[Played]]:
    """The sides of each debate, with their people."""
    seen, played = _names_beside_points(each.every_side for each in records), []
    unlisted: dict[tuple[str, str], None] = {}
    respelt: set[tuple[SpeakerRecord, SpeakerRecord]] = set()
    for record in records:
        people = []
        for side in record.every_side:
            written = entries.people_of(side.name, points_of(side), seen[side.name], roster)
            people.append(entries.as_before(written, roster))
            respelt.update(it for it in zip(written, people[-1], strict=True) if it[0] != it[1])
            if written not in entries.listed(side.name):
                where = f"“{side.name}” in {record.event}"
                unlisted[FROM_ROUNDS if written else UNLISTED, where] = None
        played.append(sides_played(record, people))
    for warning, where in unlisted:
        notes.warn(warning, where)
    for new, old in sorted(respelt):
        notes.warn(RESPELT, f"{new.name} of {new.institution}, earlier {old.institution}")
    return played


def _apart(
    played: Sequence[Sequence[Played]],
    entries: Entries,
    earlier: Earlier,
    league: KnownLeague,
    notes: Report,
) -> list[list[People]]:
    """The people of each debate's sides, with a number on those who are another of their name."""
    sides = list(chain(*played))
    namesakes = Namesakes(
        sides,
        chain(*entries.by_code.values()),
        list(league.played(earlier.rows)),
        league.played(each for each in league.order if each not in earlier.rows),
        league.is_settled,
    )
    entered: dict[str, People] = {}
    for side in dict.fromkeys(each._replace(round="") for each in sides):
        people, guessed = namesakes.people_of(side), namesakes.guessed(side)
        for person in people:
            where = f"{person.name} of {person.institution} in {side.event}"
            if entered.setdefault(person_key(*person[:2]), people) != people:
                notes.warn(NAMESAKES, where)
            elif person in guessed:
                notes.warn(GUESSED, where)
    return [list(map(namesakes.people_of, own)) for own in played]


def _implied(earlier: Earlier) -> Entries:
    """The list that an earlier version came with."""
    entries = Entries()
    for row in earlier.rows.values():
        for side in record_of(row).sides:
            if side.speakers:
                entries.add(side.name, tuple(each._replace(points=None) for each in side.speakers))
    return entries


def _names_beside_points(debates: Iterable[Sequence[SideRecord]]) -> dict[str, list[str]]:
    """For each code, those of its first debate that has any."""
    seen: dict[str, list[str]] = defaultdict(list)
    for sides in debates:
        for side in sides:
            if not seen[side.name]:
                seen[side.name] = sorted(name for name, _ in points_of(side) if name)
    return seen


def _if_they_meet(people: list[People]) -> list[People]:
    """Namesakes who are kept as one cannot be so on both sides. The same entry twice is a slip."""
    if len(people) < 2 or people[0] == people[1]:
        return people
    first = {person_key(name, institution) for name, institution, _ in people[0]}
    second = tuple(
        each._replace(name=numbered(each.name, 1 + (person_key(*each[:2]) in first)))
        for each in people[1]
    )
    return [people[0], second]


def _id_of(cells: Cells) -> str:
    """Only a name: rows are matched by their cells."""
    parts = (name_key(cells.get(f, "")) for f in ("event", "round", "instigator", "contender"))
    return "d" + hashlib.sha256("\n".join(parts).encode()).hexdigest()[:12]


def in_order(own: Mapping[Known, Cells], earlier: Earlier, league: KnownLeague) -> list[Known]:
    """All of a tournament's debates, also those that this version lacks."""
    if earlier.rows.keys() <= own.keys():
        return list(own)
    rows = {debate: debate.said for debate in league.order if debate in earlier.rows} | {**own}
    rounds = in_order_of_play(row.get("round", "") for row in rows.values())
    return sorted(rows, key=lambda debate: rounds.index(rows[debate].get("round", "")))
