"""Stream the debates of a file of any known kind."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

from annotation.common.files.dates import AmbiguousDate, BadDate, DateOrder, DateReader
from annotation.common.files.headers import header_key
from annotation.common.files.json_objects import (
    Json,
    json_head,
    looks_like_json,
    read_members,
    read_objects,
)
from annotation.common.files.limits import MEGABYTE
from annotation.common.files.report import Report, Unread, location
from annotation.common.files.sources import Source
from annotation.common.files.tables import read_table
from skill.formats.cells import NAMES, OTHER, ROOM, Cells, row_cells
from skill.formats.debate_org import is_debate_org, read_debate_org
from skill.formats.debate_xml import is_debate_xml, read_archive
from skill.formats.records import BadDebate, DebateRecord, merge_opening, name_key, storable
from skill.formats.results import KNOWN_HEADERS, SIDE_HEADERS, columns_of
from skill.formats.room_columns import ROOM_HEADERS, SPEAKER_HEADERS, lacking, room_columns
from skill.formats.room_rows import read_row

MAX_CORPUS_BYTES = 2048 * MEGABYTE
MAX_DEBATES = 300_000
KEYED_OBJECTS = re.compile(r'\s*\{\s*"(?:[^"\\]|\\.)*"\s*:\s*\{')
REPEATED_VOTER = "Someone voted more than once in a debate. Only their last ballot counts."

LONE_SCORE = "Where only one side has a score, it is left out and the stated winner counts."
MOST_OTHER_COLUMNS = 20
# The cells that a table's column states, even where it is blank.
CELLS = {"winner": ("winner", "forfeit"), "instigator_score": ("scores",), "id": (), "turns": ()}
ARCHIVED = (*NAMES, *ROOM, "winner", "forfeit", "scores", "topic")


class _Row(NamedTuple):
    file: str
    line: int
    # By field. For Debate.org, the debate as it is.
    values: Json
    problem: str = ""
    # The fields in which a blank means that there is none.
    columns: Collection[str] = ()
    # The cells of the columns that are not stored.
    others: Mapping[str, str] = {}
    key: str | None = None
    # From a reader that makes its own.
    record: DebateRecord | None = None


class ReadDebate(NamedTuple):
    file: str
    line: int
    # It always has an id, but the cells have one only if the file gave it.
    record: DebateRecord
    cells: Cells


@dataclass
class DebateFile:
    """Iterating gives the usable debates, each with an id. A file that is unusable is refused."""

    source: Source
    date_order: DateOrder | None = None
    report: Report = field(default_factory=Report)
    # Roughly how much of the file has been read, going by the length of its debates.
    share_read: float = 0.0
    _evidence: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.source = replace(self.source, report=self.report)

    def __iter__(self) -> Iterator[ReadDebate]:
        dates = DateReader(self.date_order, self._dates)
        site_dates = DateReader(self.date_order or DateOrder.MONTH_FIRST, list)
        id_maker, size = _IdMaker(), self.source.path.stat().st_size
        for count, row in enumerate(self._rows(), 1):
            if count > MAX_DEBATES:
                raise self.source.refusal(f"it holds more than {MAX_DEBATES:,} debates.")
            try:
                if row.problem:
                    raise BadDebate(row.problem)
                if row.record:
                    record = row.record
                elif row.key is None:
                    record = read_row(row.values, dates)
                else:
                    record = read_debate_org(row.key, row.values, site_dates)
            except (BadDebate, BadDate) as problem:
                self.report.reject(row.file, row.line, str(problem))
            except AmbiguousDate as problem:
                # Leaving these rows out would change every later rating.
                raise self.source.refusal(str(problem), row.line) from None
            else:
                cells = row_cells(record, row.columns, row.others)
                record.id = record.id or id_maker.name(record)
                if record.repeated_votes:
                    self.report.warn(REPEATED_VOTER, location(row.file, row.line))
                if record.has_lone_score:
                    self.report.warn(LONE_SCORE, location(row.file, row.line))
                self.share_read = min(1, self.share_read + _bytes_in_file(record) / size)
                yield ReadDebate(row.file, row.line, record, cells)
        if dates.note:
            self.report.warn(f"{self.source.name}: {dates.note}")

    def _rows(self) -> Iterator[_Row]:
        name = self.source.name
        if is_debate_xml(self.source):
            for line, read in read_archive(self.source):
                if isinstance(read, str):
                    yield _Row(name, line, {}, read)
                else:
                    yield _Row(name, line, {}, columns=ARCHIVED, record=read)
        elif self._is_corpus():
            for line, key, debate in read_members(self.source, MAX_CORPUS_BYTES):
                yield _Row(name, line, debate, key=key)
        elif looks_like_json(self.source) or name.lower().endswith((".json", ".jsonl")):
            yield from self._objects()
        else:
            yield from self._table()

    def _is_corpus(self) -> bool:
        text = json_head(self.source, MEGABYTE)
        return bool(KEYED_OBJECTS.match(text)) and '"participant_1_name"' in text

    def _objects(self) -> Iterator[_Row]:
        for number, (line, values) in enumerate(read_objects(self.source)):
            if is_debate_org(values):
                yield _Row(self.source.name, line, values, key="")
                continue
            columns, others = _columns(tuple(values))
            if number == 0 and not {"instigator", "contender"} & columns.keys():
                self._check_columns(columns, list(values), line)
            yield self._row(self.source.name, line, values, columns, others)

    def _table(self) -> Iterator[_Row]:
        teams = ROOM_HEADERS | SPEAKER_HEADERS
        table = read_table(self.source, KNOWN_HEADERS | teams, SIDE_HEADERS | teams)
        columns, others = _columns(tuple(table.header))
        self._check_columns(columns, table.header, table.header_line)
        stated = {cell for name in columns for cell in CELLS.get(name, (name,))}
        stated |= {ROOM[name.startswith("judge ")] for name in columns if " " in name}
        for line, cells, problem, file in table.rows:
            yield self._row(file, line, cells, columns, others, problem, stated)

    def _row(
        self,
        file: str,
        line: int,
        values: Json,
        columns: dict[str, str],
        others: dict[str, str],
        problem: str = "",
        stated: Collection[str] = NAMES,
    ) -> _Row:
        unstored = {}
        for name, header in others.items():
            if name in self._evidence or len(self._evidence) < MOST_OTHER_COLUMNS:
                self._evidence.add(name)
                unstored[name] = "" if values[header] is None else str(values[header])
            if header not in columns.values():
                self.report.unread[_unread(header)] = 1
        given = {name: values[header] for name, header in columns.items()}
        return _Row(file, line, given, problem, stated, unstored)

    def _check_columns(self, columns: dict[str, str], header: list[str], line: int) -> None:
        if needed := lacking(columns):
            found = ", ".join(f"“{each[:40]}”" for each in header[:12]) or "nothing"
            cause = f"no column is called “{needed[0]}” (or {needed[1]}). It has {found}."
            raise self.source.refusal(cause, line)

    def _dates(self) -> Iterator[str]:
        again = DebateFile(self.source)  # with a report of its own, so that nothing counts twice
        return (str(row.values.get("date") or "").strip() for row in again._rows())


_to_json = json.JSONEncoder(default=str, check_circular=False).encode


@lru_cache(maxsize=64)
def _columns(header: tuple[str, ...]) -> tuple[dict[str, str], dict[str, str]]:
    """The header of each field, and of each other column."""
    columns = columns_of(header) | room_columns(header)
    # Files that were imported before judges were stored know their rows by those cells too.
    taken = {name for field, name in columns.items() if not field.startswith("judge ")}
    others = [name for name in header if name not in taken]
    return columns, {OTHER + header_key(name)[:60]: name for name in others}


@lru_cache(maxsize=256)
def _unread(header: str) -> Unread:
    name = " ".join(storable(header).split())[:80]
    return Unread("column", name, "It is not stored, and only helps to tell debates apart.")


class _IdMaker:
    """Ids for debates that have none. They are only names: rows are matched by their cells."""

    def __init__(self) -> None:
        self._first = ""
        self._seen: Counter[str] = Counter()

    def name(self, debate: DebateRecord) -> str:
        pairing = [name_key(debate.instigator), name_key(debate.contender), debate.event]
        key = _hash([*pairing, debate.round, debate.topic, debate.date, debate.time])
        self._first = self._first or key
        self._seen[key] += 1
        return "d" + _hash([key, self._seen[key], "" if debate.date else self._first])[:12]


def _bytes_in_file(debate: DebateRecord) -> int:
    return 60 + sum(len(turn.text) for turn in debate.turns) + 900 * len(debate.votes)


def digest_of(debate: DebateRecord) -> str:
    """As version 0.1.0 made it, of everything that the file says about the debate."""
    facts = {name: getattr(debate, name) for name in debate.__slots__}
    facts |= {side: name_key(facts[side]) for side in NAMES}
    facts |= {"turns": merge_opening(debate.turns), "is_panel": False, "repeated_votes": 0}
    facts |= {"sides": (), "judges": ()}
    return _hash({name: value for name, value in facts.items() if value})


def _hash(values: Any) -> str:
    return hashlib.sha256(_to_json(values).encode()).hexdigest()[:32]
