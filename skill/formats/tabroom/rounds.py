"""The debates of one round's file, with their judges and speaker points."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from statistics import fmean

from annotation.common.files.dates import AmbiguousDate, BadDate, DateOrder, DateReader
from annotation.common.files.headers import header_key
from annotation.common.files.report import Report, Unread
from annotation.common.files.sources import Source
from annotation.common.files.tables import Table, read_table
from skill.formats.cells import NAMES, OTHER, ROOM, Cells, row_cells
from skill.formats.records import BadDebate, DebateRecord, Outcome, name_key
from skill.formats.results import KNOWN_HEADERS, SIDE_HEADERS, SIDE_WORDS, columns_of, read_result
from skill.formats.sides import JudgeRecord, SideRecord
from skill.formats.tabroom.entries import ENTRY_HEADERS

JUDGES = ("judges", "judge", "judging", "judge_s", "panel")
VOTES = ("votes", "vote")
# A round's file states these even where they are blank.
STATED = (*NAMES, *ROOM, "winner", "forfeit", "scores", "event", "round")
APART = re.compile(r"[\t\r\n]+")
NUMBER = re.compile(r"([0-9]{1,9}(?:[.,][0-9]{1,6})?)")
NOT_DEBATED = re.compile(r"\b(?:coach(?:ed)? ?-?over|close ?-?out|double (?:loss|win))\b")
# Speakers' ranks stand beside their points, and no scale of points goes as low.
LOWEST_RANK = 8
LONGEST_CELL = 20_000
SIDE_OF = {word: side for side, words in enumerate(SIDE_WORDS) for word in words}


def open_table(source: Source) -> Table:
    """A round or an entry list."""
    known = {*KNOWN_HEADERS, *JUDGES, *VOTES, *ENTRY_HEADERS}
    return read_table(source, known, {*SIDE_HEADERS, "entry"})


def header_among(header: list[str], keys: tuple[str, ...]) -> str:
    return next((name for name in header if header_key(name) in keys), "")


def read_round(
    source: Source, name: str, event: str, date_order: DateOrder | None
) -> Iterator[tuple[str, int, Cells]]:
    """Each debate's file, line and cells. Its sides have no people yet."""
    table = open_table(source)
    columns = columns_of(table.header)
    if not columns.keys() & {"winner", "instigator_score"}:
        raise source.refusal("no column is called “winner” (or Win).", table.header_line)
    others = [header for header in table.header if header not in columns.values()]
    judges, votes = header_among(others, JUDGES), header_among(others, VOTES)
    points = [_points_header(others, words) for words in SIDE_WORDS]
    for header in others:
        if header not in (judges, votes, *points):
            source.report.unread[Unread("column", header[:80], "It is not stored.")] = 1

    def every_date() -> Iterator[str]:
        again = open_table(replace(source, report=Report()))
        return (row.cells.get(columns["date"], "").strip() for row in again.rows)

    dates = DateReader(date_order, every_date)
    for line, cells, problem, file in table.rows:
        values = {field: cells[header] for field, header in columns.items()}
        values |= {"event": event, "round": values.get("round") or name, "id": ""}
        try:
            if problem or max(map(len, cells.values())) > LONGEST_CELL:
                raise BadDebate(problem or f"a cell has more than {LONGEST_CELL:,} characters.")
            beside = [cells.get(header, "") for header in (judges, votes, *points)]
            record = _debate(values, dates, *beside)
        except (BadDebate, BadDate) as bad:
            source.report.reject(file, line, str(bad))
        except AmbiguousDate as doubt:
            raise source.refusal(str(doubt), line) from None
        else:
            # As a table that is imported alone has them, so that each knows the other's rows.
            evidence = {OTHER + header_key(header)[:60]: cells[header] for header in others[:20]}
            yield file, line, row_cells(record, STATED, evidence)


def _points_header(header: list[str], side_words: tuple[str, ...]) -> str:
    pattern = re.compile(rf"(?:{'|'.join(side_words)})_?(?:speaker_)?(?:points|pts|speaks)")
    return next((name for name in header if pattern.match(header_key(name))), "")


def _debate(
    values: Mapping[str, str], dates: DateReader, judges: str, votes: str, *points: str
) -> DebateRecord:
    first, second, winner = (values.get(field, "").strip() for field in (*NAMES, "winner"))
    ballots = [SIDE_OF.get(word) for word in name_key(votes).split()]
    listed = [SIDE_OF.get(word) for word in name_key(winner).split()]
    if len(listed) > 1 and None not in listed:  # older pages have only the votes
        ballots, ayes, noes = listed, listed.count(0), listed.count(1)
        winner = f"{ayes}-{noes} {'split' if ayes == noes else 'aff' if ayes > noes else 'neg'}"
    elif NOT_DEBATED.search(name_key(winner)) or _is_alone(first, second):
        winner = "forfeit"
    # Two entries may have one code. Only their people can show whether they are the same.
    shares_code = bool(first) and name_key(first) == name_key(second)
    record = read_result(
        {**values, "winner": winner, "contender": second + "′" * shares_code}, dates
    )
    names = [
        name for name in map(str.strip, APART.split(judges)) if name_key(name) not in ("", "bye")
    ]
    if len(names) == 1 and not record.is_panel:
        ballots = [{Outcome.INSTIGATOR: 0, Outcome.CONTENDER: 1}.get(record.stated or Outcome.TIE)]
    if len(ballots) != len(names):
        ballots = [None] * len(names)
    record.judges = tuple(map(JudgeRecord, names, ballots))
    # Where nobody debated, the cells slip out of their columns, and points are only averages.
    if record.contender and not record.is_forfeit and any(given := list(map(_points, points))):
        record.sides = tuple(SideRecord("", loose_points=each) for each in given)
    record.tidy(is_bye=not record.contender)
    if shares_code:
        record.contender = record.instigator
    return record


def _is_alone(first: str, second: str) -> bool:
    """An entry with no opponent has a bye, whatever the other cells say."""
    return not (first and second) and any(map(str.isalnum, first + second))


def _points(cell: str) -> tuple[tuple[str, float], ...]:
    """Each name with its points: the mean, if a panel gave them. A lone number has no name."""
    groups: list[tuple[str, list[float]]] = [("", [])]
    for position, part in enumerate(NUMBER.split(cell)):
        if position % 2:
            groups[-1][1].append(float(part.replace(",", ".")))
        elif any(map(str.isalpha, part)):
            groups.append((APART.split(part.strip())[-1].strip(" :,;/()*&"), []))
    names, numbers = zip(*groups, strict=True)
    if numbers[0] and len(groups) > 1 and not numbers[-1]:  # each name follows its points
        names = names[1:]
    by_name: dict[str, list[float]] = {}
    for name, own in zip(names, numbers, strict=False):
        if kept := [n for n in own if n > LOWEST_RANK or not n.is_integer()]:
            by_name.setdefault(name, []).extend(kept)
    return tuple((name, round(fmean(own), 4)) for name, own in by_name.items())
