"""What importing files of debates would do. Each file is planned after the one before."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from heapq import merge
from itertools import count
from typing import NamedTuple

from annotation.common.files.limits import MAX_NAME_CHARACTERS
from annotation.common.files.plan import Change, Fate, Plan, PlannedRow, Relation
from annotation.common.files.report import Report, location
from skill.formats.cells import NAMES, STORED, Cells, record_of
from skill.formats.files import digest_of
from skill.formats.records import DROPPED, name_key, usual_spellings
from skill.formats.sides import versus
from skill.importing.actions.changes import HOW_TO_APPLY, difference, edited, misfit, shown
from skill.importing.actions.folder_rows import completed, in_order
from skill.importing.actions.options import DebateOptions
from skill.importing.actions.placing import placed
from skill.importing.actions.reading import ReadFile, ReadRow
from skill.importing.actions.relating import Related, Said, named_import, relate_file
from skill.importing.actions.relating_folders import Earlier, relate_folder
from skill.importing.queries.known import Known, KnownFile, KnownLeague

DELETED = "it was deleted on the site, and does not come back."
DELETED_NOTE = (
    "Debates that were deleted on the site stay deleted. "
    "To get one back, import its row alone as new material (--as-new)."
)
NOT_THE_SAME = "Give it an id of its own, or say that the file is a new version."
OTHER_ID = "Another debate has this id, so the new one is stored with a number after it."


class _Verdict(NamedTuple):
    fate: Fate
    changes: tuple[Change, ...] = ()
    reason: str = ""


NEW, SAME = _Verdict(Fate.NEW), _Verdict(Fate.SAME)


class DebatePlan:
    """Leaves in `league` the debates as they will be, and keeps what else is to be stored."""

    def __init__(
        self, league: KnownLeague, read: Sequence[ReadFile], options: DebateOptions, rule: str
    ) -> None:
        self.league, self.options, self._read = league, options, list(read)
        self.notes = Report()
        self.files: list[KnownFile] = []
        # By key, the old and the new spelling of debaters whose letter case is corrected.
        self.renamed: dict[str, tuple[str, str]] = {}
        # The stored debates that change places, in their present order.
        self.reordered: list[Known] = []
        self.is_appended = True
        self._verdicts: list[list[_Verdict]] = []
        self._debates: list[list[Known | None]] = []
        self._relations: list[Relation] = []
        self._missing = 0
        version_of = named_import(league, options.as_new, options.as_version_of)
        said = Said(options.as_new, version_of, len(read) == 1)
        for number, file in enumerate(read):
            if file.entries is None:
                self._plan(file, said)
            else:
                related, earlier = relate_folder(league, file, said)
                self._read[number] = completed(file, earlier, league, self.notes)
                self._plan(self._read[number], said, related, earlier)
        self._note_outcomes(rule)

    def reported(self, report: Report) -> Plan:
        """The plan, once its own warnings and rejections have joined those of the reading."""
        for warning in self.notes.warnings:
            report.warn(warning)
        report.rejected += self.notes.rejected
        counts = Counter(verdict.fate for each in self._verdicts for verdict in each)
        counts[Fate.REJECTED] += sum(len(file.rejected) for file in self._read)
        totals = {"added": counts[Fate.NEW], "updated": counts[Fate.CHANGED]}
        kinds = (Relation.IN_DOUBT, Relation.VERSION, Relation.NEW)
        first = min(self._relations, key=lambda each: kinds.index(each.kind), default=Relation())
        return Plan(first, counts, self._rows, self._missing, totals)

    def _rows(self) -> Iterator[PlannedRow]:
        for file, verdicts, debates in zip(self._read, self._verdicts, self._debates, strict=True):
            rejected = (
                PlannedRow(r.file, r.line, Fate.REJECTED, reason=r.reason) for r in file.rejected
            )
            read = (
                PlannedRow(
                    row.file,
                    row.line,
                    fate,
                    debate.external_id if debate else row.id,
                    _about(row.cells),
                    changes,
                    reason,
                )
                for row, (fate, changes, reason), debate in zip(
                    file.rows, verdicts, debates, strict=True
                )
            )
            yield from merge(read, rejected, key=lambda row: row.line)

    def _plan(
        self,
        file: ReadFile,
        said: Said,
        related: Related | None = None,
        folder: Earlier | None = None,
    ) -> None:
        """A folder comes with its relation, and with what is known of its tournament."""
        repeats = _repeated_ids(file.rows)
        rows = [row for number, row in enumerate(file.rows) if number not in repeats]
        self.league.recognise(
            (self.league.by_id[r.id], r.cells, r.digest) for r in rows if r.digest
        )
        if related is None and rows:
            related = relate_file(self.league, file.name, [row.cells for row in rows], said)
        related = related or Related(Relation())
        moved = ((debate, rows[n].cells) for n, debate in related.debates.items() if debate.digest)
        self.league.recognise((debate, row, _digest(debate, row)) for debate, row in moved)
        relation = related.relation
        if len(self._read) > 1 and relation.reason:
            relation = replace(relation, reason=f"{file.name}: {relation.reason}")
        self._relations.append(relation)
        self._correct_spellings(rows, related)
        differing = (d for n, d in related.debates.items() if self._differs(rows[n], d, related))
        self.league.read_stored(differing)
        kept = KnownFile(file.name, [], [], is_partial=related.is_partial)
        if file.is_tournament:
            kept.tournament = (related.earlier and related.earlier.tournament) or object()
        judged = (self._judge(row, number, related, kept) for number, row in enumerate(rows))
        verdicts, debates = [], []
        for number, row in enumerate(file.rows):
            verdict, debate = (repeats[number], None) if number in repeats else next(judged)
            if verdict.fate == Fate.REJECTED:
                self.notes.reject(row.file, row.line, verdict.reason)
            verdicts.append(verdict)
            debates.append(debate)
        self._missing += related.missing_rows
        self._verdicts.append(verdicts)
        self._debates.append(debates)
        self._place(kept, related, folder)
        earlier = related.earlier if related.earlier and not related.earlier.is_rebuilt else None
        is_repeat = earlier and (earlier.name, earlier.debates, earlier.rows) == (
            kept.name,
            kept.debates,
            kept.rows,
        )
        if kept.rows and not (is_repeat and all(each.fate != Fate.CHANGED for each in verdicts)):
            self.files.append(kept)
            self.league.add(kept)

    def _correct_spellings(self, rows: Sequence[ReadRow], related: Related) -> None:
        """A debater follows their file's letter case, unless they were renamed on the site."""
        names = self.league.names
        written = [row.cells[side] for row in rows if not row.cells.get("sides") for side in NAMES]
        usual = usual_spellings(written)
        if related.earlier and not related.is_partial:
            before = usual_spellings(row[side] for row in related.earlier.rows for side in NAMES)
            for key, name in usual.items():
                if names.get(key) == before.get(key, name) != name:
                    self.renamed[key] = self.renamed.get(key, (names[key],))[0], name
                    self.notes.warn("Debaters are renamed.", f"“{names[key]}” to “{name}”")
                    names[key] = name
        for name in dict.fromkeys(filter(None, written)):
            key = name_key(name)
            if self.league.who(name) == key:
                names.setdefault(key, usual[key])
            if usual[key] != name:
                message = "Names that differ only in letter case are one debater."
                self.notes.warn(message, f"“{usual[key]}” and “{name}”")

    def _before(self, debate: Known, related: Related) -> Cells:
        """A file that is corrected by a short one has not changed by saying what it always said."""
        if debate.digest:
            return {}
        return debate.said if related.is_partial else debate.said_whole or debate.said

    def _differs(self, row: ReadRow, debate: Known, related: Related) -> bool:
        before = self._before(debate, related)
        return row.cells != before and bool(edited(row.cells, before, self.league.who))

    def _judge(
        self, row: ReadRow, number: int, related: Related, kept: KnownFile
    ) -> tuple[_Verdict, Known | None]:
        debate, cells = related.debates.get(number), row.cells
        if debate is None:
            if problem := self._self_debate(cells):
                return _Verdict(Fate.REJECTED, reason=problem), None
            verdict, debate = NEW, self._new(row)
        elif debate.is_deleted:
            verdict = _Verdict(Fate.SAME, reason=DELETED)
            self.notes.warn(DELETED_NOTE, location(row.file, row.line))
        else:
            verdict = self._change(row, debate, related, number in related.strangers)
            if verdict.fate == Fate.IN_DOUBT and self.options.add_doubtful:
                del related.debates[number]
                return self._judge(row, number, related, kept)
            if verdict.fate in (Fate.IN_DOUBT, Fate.REJECTED):
                # As if it had not been read, so that the next import weighs it again.
                cells = {side: debate.now[side] for side in NAMES} | debate.said
        kept.debates.append(debate)
        kept.rows.append(cells)
        return verdict, debate

    def _new(self, row: ReadRow) -> Known:
        taken, key = self.league.by_id, row.id
        if key in taken:
            keys = (f"{row.id[: MAX_NAME_CHARACTERS - 10]}~{number}" for number in count(2))
            key = next(each for each in keys if each not in taken)
            if "id" in row.cells:
                self.notes.warn(OTHER_ID, f"“{row.id}” as “{key}”")
        taken[key] = Known(None, key, planned=row.cells)
        return taken[key]

    def _change(self, row: ReadRow, debate: Known, related: Related, is_stranger: bool) -> _Verdict:
        before, names = self._before(debate, related), self.league.names
        respelt = tuple(
            Change(side, before[side], name)
            for side in NAMES
            if self.renamed.get(name_key(name := row.cells[side])) == (before.get(side), name)
        )
        if not self._differs(row, debate, related):
            return _Verdict(Fate.CHANGED, respelt) if respelt else SAME
        if debate.pk is None:
            debate.planned = dict.fromkeys(STORED, "") | debate.now
        cells, doubt = difference(debate, row.cells, before, self.league.who)
        if not (debate.now | cells)["sides"]:
            cells |= {
                s: names.get(self.league.who(cells[s]), cells[s]) for s in NAMES if s in cells
            }
        changes = respelt + shown(debate.now, cells)
        if is_stranger:
            reason = f"its id is that of “{_about(debate.now)}”. {NOT_THE_SAME}"
            return _Verdict(Fate.IN_DOUBT, changes, reason)
        if problem := self._self_debate(debate.now | cells) or misfit(debate.now, cells, row.cells):
            return _Verdict(Fate.REJECTED, changes, problem)
        if doubt and not self.options.replace:
            return _Verdict(Fate.IN_DOUBT, changes, f"{doubt} {HOW_TO_APPLY}")
        debate.digest = ""
        if cells:
            debate.planned = debate.now | cells
        return _Verdict(Fate.CHANGED, changes) if changes or cells else SAME

    def _self_debate(self, cells: Cells) -> str:
        if cells.get("sides"):
            return self.league.twice_in(record_of(cells))
        first, second = cells["instigator"], cells["contender"]
        if not second or self.league.who(first) != self.league.who(second):
            return ""
        return f"“{first}” and “{second}” were merged, and nobody can debate against themself."

    def _place(self, file: KnownFile, related: Related, earlier: Earlier | None) -> None:
        own, known = file.debates, set(related.debates.values())
        if earlier and earlier.files:
            own = in_order(dict(zip(own, file.rows, strict=True)), earlier, self.league)
            known |= earlier.rows.keys()
        own = [d for d in own if not d.is_deleted and not (related.is_partial and d in known)]
        order, moved = placed(self.league.order, own, known, file.tournament is not None)
        if order is not None:
            self.league.order, self.is_appended = order, False
        if moved:
            self.reordered += moved
            self.notes.warn("The order of the rows has changed, and the order of play follows it.")

    def _note_outcomes(self, rule: str) -> None:
        planned = (debate.planned for debate in self.league.order if debate.planned)
        undecided = (
            c for c in planned if c.get("forfeit") or not c.get("winner") or not c["contender"]
        )
        outcomes = Counter(getattr(record_of(cells), rule) for cells in undecided)
        if dropped := [f"{outcomes[key]:,} {why}" for key, why in DROPPED.items() if outcomes[key]]:
            self.notes.warn(f"Stored but not rated: {', '.join(dropped)}.")


def _repeated_ids(rows: Sequence[ReadRow]) -> dict[int, _Verdict]:
    first: dict[str, ReadRow] = {}
    repeats = {}
    for number, row in enumerate(rows):
        if "id" in row.cells and (earlier := first.setdefault(row.id, row)) is not row:
            where = location(earlier.file, earlier.line)
            reason = f"the id “{row.id}” is also another debate’s, at {where}."
            is_same = earlier.cells == row.cells
            repeats[number] = SAME if is_same else _Verdict(Fate.REJECTED, reason=reason)
    return repeats


def _digest(debate: Known, row: Cells) -> str:
    """What version 0.1.0 would have kept of this row, had it been the debate's."""
    return digest_of(replace(record_of(row), id=debate.external_id, round=row.get("round", "")))


def _about(cells: Cells) -> str:
    return versus([cells[side] for side in NAMES if cells[side]])
