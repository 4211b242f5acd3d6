"""Leaving one staged row for each id, which holds only what the project does not have yet."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from difflib import SequenceMatcher
from typing import Any

from annotation.common.batches import BATCH, batches
from annotation.common.files.cells import BadLine, quoted
from annotation.common.files.json_objects import to_json
from annotation.common.files.plan import Change, Fate
from annotation.common.files.report import Report, location
from annotation.common.sql import execute, fetch
from annotation.corpus.formats.records import ORIGIN_IDS, ORIGIN_TEXT, Record
from annotation.corpus.formats.rows import id_from
from annotation.corpus.models import Derivation, LeftOut, has_arrived
from annotation.importing.actions.steps.machines import MachineMerged
from annotation.importing.actions.steps.merging import Effect, Merged, author_of
from annotation.importing.actions.steps.staging import Stage, StagedRow, insert
from annotation.importing.queries import Stored, stored_propositions, with_answers_of
from annotation.labelling.machines.models import Machine
from annotation.projects.models import Project
from annotation.questions.span_cells import moved
from annotation.questions.spec import Spec

ALIKE = 0.7
ABOUT_CHARACTERS = 200
TEXT_KEPT = "An argument map and a table word a proposition differently. The first text was kept."
RENAMED = "An id in an argument map already names another text, so it was given a suffix."
SPAN_LOST = "A span is not in the stored text, and was left out."
ANSWERED = (
    "A text seems to correct one that has answers, and a stored text never changes. It is added "
    "beside the old one only if you add the rows in doubt."
)
OTHER_WORDING = (
    "A text is nearly a stored one, and a machine's file corrects no text. It is added beside the "
    "stored one only if you add the rows in doubt."
)
BY_CHANCE = (
    "A row has a stored id and text, but most ids of its file name other texts, so it may be "
    "other material. It is applied only if you add the rows in doubt."
)
OTHER_NAME = (
    "A new annotator has the labels of one whom this version lacks, and would count twice. If it "
    "is one person, take the earlier import back and import this again. If not, add the rows in "
    "doubt."
)
NOT_LABELLED = "A proposition that is no longer part of the corpus takes no labels."
UNTIMED = datetime.max.replace(tzinfo=UTC)


@dataclass
class Reconciler:
    stage: Stage
    project: Project | None
    report: Report
    # As in `identifying.Identified`.
    corrected: Mapping[str, str]
    add_doubtful: bool
    specs: Mapping[str, Spec]
    # By a stored proposition's number, the id of the row that is to replace it.
    reworded: dict[int, str] = field(default_factory=dict)
    # The numbers of the stored labels that the files also have.
    repeated: dict[str, "array[int]"] = field(
        default_factory=lambda: defaultdict(lambda: array("q"))
    )
    # By a new annotator's name, the one that it seems to correct.
    former_names: Mapping[str, str] = field(default_factory=dict)
    # The one whose answers the rows are, if the project has it already.
    machine: Machine | None = None
    _renamed: dict[str, None] = field(default_factory=dict)
    _fates: list[tuple[Any, ...]] = field(default_factory=list)

    def run(self) -> Iterator[float]:
        """Does the work as it is iterated, giving the fraction done."""
        ids = self._recurring_ids()
        while ids:
            for number, batch in enumerate(batches(ids)):
                self._reconcile(batch)
                yield number * BATCH / len(ids)
            ids, self._renamed = list(self._renamed), {}
            for batch in batches(ids):
                marks = ", ".join(["%s"] * len(batch))
                again = f"SELECT n FROM staged_row WHERE external_id IN ({marks})"
                execute(f"DELETE FROM staged_fate WHERE n IN ({again})", batch)

    def _recurring_ids(self) -> list[str]:
        """In the files' order, which is nearly that of the stored rows on the disk."""
        found = fetch(
            f"""SELECT external_id FROM staged_row r GROUP BY external_id
            HAVING COUNT(*) > 1 OR EXISTS (
                SELECT 1 FROM annotation_proposition p
                WHERE p.project_id = %s AND p.external_id = r.external_id AND {has_arrived("p.id")}
            ) ORDER BY MIN(n)""",
            [self.project.pk if self.project else 0],
        )
        ids = [*(key for (key,) in found), *sorted(self.stage.needing_checks), *self.corrected]
        return list(dict.fromkeys(ids))

    def _reconcile(self, ids: Sequence[str]) -> None:
        groups = defaultdict(list)
        for row in (taken := self.stage.take(ids)):
            groups[row.record.id].append(row)
        is_timed = any(label.answered_at for row in taken for label in row.record.labels)
        keys = [self.corrected.get(key, key) for key in ids]
        stored = stored_propositions(self.project, keys, is_timed)
        if self.stage.machine:
            stored = with_answers_of(self.machine, stored)
        if ORIGIN_IDS in self.stage.columns:
            _drop_known_origins(groups, stored)
        left: list[StagedRow] = []
        for key, rows in groups.items():
            if old := key in self.corrected and stored.get(self.corrected[key]):
                left += self._correct(rows, old)
            elif kept := [row for row in rows if not self._doubt_name(row, stored.get(key))]:
                left += self._merge(kept, stored.get(key))
        self.stage.put(left)
        insert("staged_fate", self._fates)
        self._fates = []

    def _doubt_name(self, row: StagedRow, stored: Stored | None) -> bool:
        for label in row.record.labels if stored and self.former_names else ():
            if old := self.former_names.get(label.annotator):
                change = Change("annotator", old, label.annotator)
                self._note(Effect(row.n, row.record, [change], notes=[OTHER_NAME]), Fate.IN_DOUBT)
                return True
        return False

    def _correct(self, rows: list[StagedRow], old: Stored) -> Iterator[StagedRow]:
        """For rows with no id, whose text is nearly a stored one that the file no longer has."""
        first = rows[0].record
        change = Change("text", old.record.text, first.text)
        authors = {author_of(label) for row in rows for label in row.record.labels}
        if old.left_out:
            # What was done to it on the site stands.
            same = [self._worded_as(row.record, old.record) for row in rows]
            rows = [row._replace(record=it) for row, it in zip(rows, same, strict=True)]
            yield from self._merge(rows, old)
        elif not self.stage.machine and all(
            it.is_from_file and author_of(it.label) in authors for it in old.history
        ):
            successor = old.record._replace(id=first.id, text=first.text, labels=())
            for row in self._merge(rows, Stored(old.id, successor, [], {}, ""), change):
                self.reworded[old.id] = first.id
                yield row
        elif self.add_doubtful:
            yield from self._merge(rows, None)
        else:
            for row in rows:
                why = OTHER_WORDING if self.stage.machine else ANSWERED
                self._note(Effect(row.n, row.record, [change], notes=[why]), Fate.IN_DOUBT)

    def _merge(
        self, rows: list[StagedRow], stored: Stored | None, rewording: Change | None = None
    ) -> Iterator[StagedRow]:
        # A table knows a proposition's speaker and wording better than a map does.
        first = min(rows, key=lambda row: (row.record.from_map, _has_stray_space(row.record.text)))
        merging = MachineMerged if self.stage.machine else Merged
        merged, effects = merging(stored.record if stored else first.record, stored, self.specs), []
        for row in sorted(rows, key=lambda row: _order(row.record)) if rows[1:] else rows:
            if row.record.from_map and not _are_alike(row.record.text, merged.record.text):
                yield self._rename(row)
            elif effect := self._add(merged, row):
                effects.append(effect)
        if not effects:
            return
        effects.sort(key=lambda each: each.n)
        self._take_details(merged, [each for each in effects if not each.record.from_map])
        if rewording:
            effects[0].changes.insert(0, rewording)
        if stored and self._is_by_chance(effects):
            for effect in effects:
                effect.notes = [BY_CHANCE]
                self._note(effect, Fate.IN_DOUBT)
            return
        for effect in effects:
            self._note(effect, self._fate(effect, stored, effect is effects[0]), stored)
        for pk, label, is_from_file in merged.repeated:
            if pk and is_from_file:
                table = "adjudication" if label.is_adjudication else "judgment"
                self.repeated["machineanswer" if self.stage.machine else table].append(pk)
        has_new_details = stored is not None and merged.record != stored.record
        if stored is None or merged.labels or has_new_details or rewording:
            record = merged.record._replace(labels=tuple(merged.labels), file=first.record.file)
            yield StagedRow(effects[0].n, record, stored.id if stored else None, has_new_details)

    def _take_details(self, merged: Merged, effects: Sequence[Effect]) -> None:
        if not effects:
            return
        record, stored = effects[0].record, merged.stored
        file = self.stage.files[record.file]
        # Neither a new annotator's file nor a table knows of the cells that others have filled.
        is_own = bool(stored) and not merged.record.from_map
        if stored and file.part.annotators:
            names = {each.annotator for each in stored.record.labels}
            is_own &= not names.isdisjoint(file.part.annotators)
            merged.note_emptied(
                effects[0], file.types if file.is_wide else (), file.part.annotators
            )
        elif stored:
            merged.note_emptied(effects[0], file.types)
        merged.take_details(effects, file.part.fields if is_own else ())

    def _is_by_chance(self, effects: Sequence[Effect]) -> bool:
        files = (self.stage.files[each.record.file] for each in effects)
        is_foreign = all(each.is_foreign for each in files)
        return is_foreign and not self.add_doubtful and any(each.changes for each in effects)

    def _fate(self, effect: Effect, stored: Stored | None, is_first: bool) -> Fate:
        if stored:
            return Fate.CHANGED if effect.changes or effect.withheld else Fate.SAME
        # In a study's file, a row with no answer says where one of the items is.
        only_places = self.stage.has_placements and not effect.record.labels
        if is_first or effect.changes or only_places:
            return Fate.NEW
        return Fate.CHANGED if effect.withheld else Fate.SAME

    def _note(self, effect: Effect, fate: Fate, stored: Stored | None = None) -> None:
        record, notes = effect.record, effect.notes
        if stored and stored.left_out and effect.withheld:
            notes.append(NOT_LABELLED)
        for note in notes:
            self.report.warn(note, location(record.file, record.line))
        if stored and stored.left_out:
            notes.insert(0, f"It was {LeftOut(stored.left_out).label}, and stays so.")
        changes = [] if fate == Fate.NEW else effect.changes + effect.withheld
        file, about = self.stage.files[record.file].number, record.text[:ABOUT_CHARACTERS]
        listed, reason = to_json(list(map(list, changes))), " ".join(dict.fromkeys(notes))
        where = effect.n, file, record.line
        self._fates.append((*where, record.id, about, fate.value, listed, reason))

    def _add(self, merged: Merged, row: StagedRow) -> Effect | None:
        """None if the row was rejected."""
        record, known = row.record, merged.record
        try:
            if record.text != known.text:
                self._check_wording(record, known)
                record = self._worded_as(record, known)
            merged.add_labels(effect := Effect(row.n, record))
        except BadLine as bad:
            self.report.reject(record.file, record.line, str(bad))
            if record.text != known.text:
                self._drop_links(record)
            return None
        return effect

    def _check_wording(self, record: Record, known: Record) -> None:
        if record.text.strip() == known.text.strip():
            return
        if not ((record.from_map or known.from_map) and _are_alike(record.text, known.text)):
            other = f"on {location(known.file, known.line)}" if known.line else "in the project"
            reason = f"the id {quoted(record.id)} has another text {other}."
            if known.file != record.file:
                reason += " If the file only uses the same ids, import it as new material."
            raise BadLine(reason)
        if record.text.split() != known.text.split():
            self.report.warn(TEXT_KEPT, f"id {record.id}")

    def _worded_as(self, record: Record, known: Record) -> Record:
        labels, lost = [], False
        for label in record.labels:
            spans = moved(label.answer.spans, record.text, known.text)
            lost |= len(spans) < len(label.answer.spans)
            labels.append(label._replace(answer=label.answer._replace(spans=spans)))
        if lost:
            self.report.warn(SPAN_LOST, f"id {known.id}")
        return record._replace(id=known.id, text=known.text, labels=tuple(labels))

    def _rename(self, row: StagedRow) -> StagedRow:
        """Some tools number the nodes of every map from zero."""
        record = row.record
        key = f"{record.id}-{id_from(record.text)[:8]}"
        for end in ("premise", "claim"):
            execute(
                f"UPDATE staged_link SET {end} = %s WHERE file = %s AND {end} = %s",
                [key, self.stage.files[record.file].number, record.id],
            )
        self.report.warn(RENAMED, f"{key} in {record.file}")
        self._renamed[key] = None
        return StagedRow(row.n, record._replace(id=key))

    def _drop_links(self, record: Record) -> None:
        execute(
            "DELETE FROM staged_link WHERE file = %s AND premise = %s",
            [self.stage.files[record.file].number, record.id],
        )


def _drop_known_origins(groups: dict[str, list[StagedRow]], stored: Mapping[str, Stored]) -> None:
    """An export works these cells out, so they are no news to the project that it came from."""
    derived = Derivation.objects.filter(proposition__in=[each.id for each in stored.values()])
    for key in groups.keys() & set(derived.values_list("proposition__external_id", flat=True)):
        unstored = {ORIGIN_IDS, ORIGIN_TEXT} - stored[key].record.extra.keys()
        for number, row in enumerate(groups[key]):
            extra = {name: cell for name, cell in row.record.extra.items() if name not in unstored}
            groups[key][number] = row._replace(record=row.record._replace(extra=extra))


def _order(record: Record) -> tuple[bool, int, datetime]:
    moments = ((label.step, label.answered_at or UNTIMED) for label in record.labels)
    return record.from_map, *min(moments, default=(0, UNTIMED))


def _has_stray_space(text: str) -> bool:
    return text != text.strip()


def _are_alike(text: str, other: str) -> bool:
    words, others = text.casefold().split(), other.casefold().split()
    if "".join(words) == "".join(others):
        return True
    # The comparison is quadratic, and the start of a long text is evidence enough.
    start, other_start = " ".join(words)[:300], " ".join(others)[:300]
    return SequenceMatcher(None, start, other_start, autojunk=False).ratio() >= ALIKE
