"""Completing the rows of a folder: their tournament's name, their people, and their order."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count

from annotation.common.files.report import Report
from skill.formats.cells import Cells, cells_of, record_of
from skill.formats.records import name_key, person_key
from skill.formats.sides import SideRecord, SpeakerRecord
from skill.formats.tabroom.entries import Entries, People, numbered, points_of, with_people
from skill.formats.tabroom.folders import stem_of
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
    sides = [record_of(row.cells).every_side for row in rows]
    seen, done = _names_beside_points(sides), []
    found: list[tuple[str, People]] = []
    respelt: set[tuple[SpeakerRecord, SpeakerRecord]] = set()
    roster = Roster(league.people_before(earlier.rows))
    for row, own in zip(rows, sides, strict=True):
        cells = row.cells | {"event": name}
        if entries.institutions:
            people = [entries.people_of(s.name, points_of(s), seen[s.name], roster) for s in own]
            found += zip((side.name for side in own), people, strict=True)
            written, people = people, [entries.as_before(each, roster) for each in people]
            respelt.update(
                pair
                for pair in zip(chain(*written), chain(*people), strict=True)
                if pair[0] != pair[1]
            )
            record = record_of(cells)
            record.sides = tuple(map(with_people, own, _told_apart(people)))
            cells["sides"] = cells_of(record)["sides"]
        done.append(row._replace(cells=cells, id=_id_of(cells)))
    _note(found, entries, notes, name)
    for new, old in sorted(respelt):
        notes.warn(RESPELT, f"{new.name} of {new.institution}, earlier {old.institution}")
    return replace(file, name=name, rows=done)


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


def _told_apart(people: list[People]) -> list[People]:
    """Namesakes of one institution who meet are plainly two. The same entry twice is a slip."""
    if len(people) < 2 or people[0] == people[1]:
        return people
    first = {person_key(name, institution) for name, institution, _ in people[0]}
    second = tuple(
        each._replace(name=numbered(each.name, 1 + (person_key(*each[:2]) in first)))
        for each in people[1]
    )
    return [people[0], second]


def _note(
    found: Iterable[tuple[str, People]], entries: Entries, notes: Report, tournament: str
) -> None:
    """Of each code with its people."""
    entered: dict[str, People] = {}
    for code, people in dict.fromkeys(found):
        if people not in entries.listed(code):
            notes.warn(FROM_ROUNDS if people else UNLISTED, f"“{code}” in {tournament}")
        for name, institution, _ in people:
            if entered.setdefault(person_key(name, institution), people) != people:
                notes.warn(NAMESAKES, f"{name} of {institution} in {tournament}")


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
