"""Temporary tables, which only this connection sees and which end with its process."""

import hashlib
import pickle
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson
from django.db import connection

from annotation.common.batches import batches
from annotation.common.files.json_objects import to_json
from annotation.common.sql import analyse, execute, fetch, insert_rows
from annotation.corpus.formats.columns import ANNOTATOR, KEEP
from annotation.corpus.formats.reading import Reading
from annotation.corpus.formats.records import LabelRecord, Record
from annotation.corpus.formats.rows import id_from
from annotation.importing.contents import GROUP, SPEAKER, Part
from annotation.labelling.models import Judgment
from annotation.questions.answer import FIELDS

# Few enough that their objects are freed before the garbage collector has looked at them.
LOADED_AT_ONCE = 100
REMEMBERED_SETS = 5000

ANSWER_COLUMNS = ", ".join(
    f"{each.name} {each.db_type(connection)}" for each in map(Judgment._meta.get_field, FIELDS)
)
TABLES = {
    "staged_row": """
        n integer PRIMARY KEY, file integer, line integer, external_id text, text text,
        speaker text, "group" text, extra jsonb, from_map integer, label_set integer,
        stored_id bigint, has_new_details integer, has_id integer""",
    "staged_rename": "file integer, has_id integer, old text, new text",
    "staged_position": "external_id text, position double precision",
    # Of the rows that were reconciled. Every other row is new.
    "staged_fate": """
        n integer PRIMARY KEY, file integer, line integer, external_id text, about text,
        fate text, changes text, reason text""",
    # Most rows share one of a few sets of labels, so each set is stored and derived once.
    "staged_set": "label_set integer PRIMARY KEY, labels bytea",
    "staged_link": "file integer, premise text, claim text, kind text",
    "staged_item": """
        label_set integer, position integer, type_key text, state text, answered integer,
        option text, label boolean, origin text, dispute text, type_id bigint, version integer""",
    "staged_label": f"""
        label_set integer, position integer, type_key text, annotator text, {ANSWER_COLUMNS},
        seconds double precision, answered_at timestamptz,
        queue text, shown_label boolean, note text, is_raised boolean, is_adjudication boolean,
        spans_proposed boolean, is_simulated boolean, given_version integer, routing integer,
        judgments_seen integer, probability double precision,
        type_id bigint, version integer, member_id bigint,
        routing_id bigint""",
    "staged_placement": """
        external_id text, split text, type_key text, queue text, wanted integer,
        probability double precision, is_audit boolean, round integer, run integer,
        routing integer, machine_option text, confidence double precision,
        chance double precision, sample_chance double precision,
        audit_place bigint, accepted_under integer""",
    "staged_number": "kind text, number integer, row_id bigint",
    "staged_member": "annotator text PRIMARY KEY, member_id bigint",
    "staged_target": "n integer PRIMARY KEY, proposition_id bigint, split text, label_set integer",
}


class StagedRow(NamedTuple):
    n: int
    record: Record
    # The proposition that it adds to, if there is one already.
    stored_id: int | None = None
    has_new_details: bool = False


@dataclass
class StagedFile:
    number: int
    part: Part
    # Whether its rows have ids of their own: some may, and others not.
    has_ids: set[bool] = field(default_factory=set)
    is_map: bool = False
    # Its ids mean something else than the project's do.
    is_foreign: bool = False
    # The questions that it has labels for.
    types: set[str] = field(default_factory=set)
    # It has a column for each annotator.
    is_wide: bool = False
    _fields: dict[str, Any] = field(default_factory=dict)
    _annotators: set[str] = field(default_factory=set)

    def note(self, record: Record) -> None:
        self.has_ids.add(bool(record.id))
        self.is_map |= record.from_map
        self._fields.update(record.extra)
        if record.speaker:
            self._fields[SPEAKER] = None
        if record.group:
            self._fields[GROUP] = None
        for label in record.labels:
            self.types.add(label.type)
            self._annotators.add(label.annotator)

    def take_headers(self, reading: Reading) -> None:
        """A column may be empty throughout."""
        for name, meaning in reading.columns.items():
            if name in reading.found.personal and name not in self._fields:
                continue
            if meaning == KEEP and reading.options.machine:
                continue
            if found := {KEEP: name, "speaker": SPEAKER, "group": GROUP}.get(meaning):
                self._fields[found] = None
            elif meaning.endswith(":label") and not reading.options.without_labels:
                self.types.add(meaning.removesuffix(":label"))
            self.is_wide |= meaning.endswith(f":{ANNOTATOR}")

    def finish(self) -> None:
        self.part.fields, self.part.annotators = list(self._fields), sorted(self._annotators - {""})


class _Namer:
    """Ids for rows that have none, from the one cell that never changes."""

    def __init__(self) -> None:
        # By hashes, which take less room than texts.
        self._met: dict[int, int] = {}
        self._shared: dict[int, str] = {}

    def id_for(self, record: Record) -> str:
        if not record.voice:
            return self._next(record.text)
        saying = record.file, record.text.strip(), record.speaker, record.group
        nth = hash((saying, self._count(hash((saying, record.voice)))))
        return self._shared.get(nth) or self._shared.setdefault(nth, self._next(record.text))

    def _next(self, text: str) -> str:
        before = self._count(hash(text))
        return id_from(text, "", "", str(before)) if before else id_from(text, "", "")

    def _count(self, key: int) -> int:
        self._met[key] = (before := self._met.get(key, 0)) + 1
        return before


class Stage:
    def __init__(self, machine: str) -> None:
        # Whose answers the labels are, if they are a machine's.
        self.machine = machine
        self.files: dict[str, StagedFile] = {}
        self.columns: dict[str, Any] = {}
        self.records = 0
        # Equal for files whose rows are equal.
        self.digest = ""
        self.has_placements = False
        # Ids whose labels need the checks that only `reconciling` makes.
        self.needing_checks: set[str] = set()
        self._sets: dict[tuple[LabelRecord, ...], int] = {(): 0}
        self._new_sets: list[tuple[int, bytes]] = []
        self._last_set = 0

    def load(self, records: Iterable[Record], reading: Reading) -> Iterator[int]:
        """Copy the records in, giving their number so far after each batch."""
        namer, digest = _Namer(), hashlib.sha256()
        for batch in batches(records, LOADED_AT_ONCE):
            rows, links, placed = [], [], dict[tuple[Any, ...], None]()
            for n, record in enumerate(batch, self.records + 1):
                if (file := self.files.get(record.file)) is None:
                    file = self.files[record.file] = StagedFile(len(self.files), Part(record.file))
                file.note(record)
                self.columns.update(record.extra)
                key = record.id or namer.id_for(record)
                rows.append((*self._columns_of(n, key, record), 0, 0, int(bool(record.id))))
                if record.links:
                    links += [(file.number, key, link.claim, link.kind) for link in record.links]
                if record.placement:
                    placed[key, record.split, *record.placement] = None
            digest.update(orjson.dumps([rows, links]))
            digest.update(b"".join(packed for _, packed in self._new_sets))
            self._insert(rows)
            insert("staged_link", links)
            insert("staged_placement", list(placed))
            self.has_placements |= bool(placed)
            self.records += len(batch)
            yield self.records
        self.digest = digest.hexdigest()
        for file in self.files.values():
            if len(self.files) == 1:
                file.take_headers(reading)
            file.finish()
        execute("CREATE INDEX staged_ids ON staged_row (external_id)")
        execute("CREATE INDEX staged_premises ON staged_link (file, premise)")
        execute("CREATE INDEX staged_claims ON staged_link (file, claim)")
        analyse("staged_row", "staged_set", "staged_link", "staged_placement", rows=self.records)

    def rename(self) -> None:
        """As `staged_rename` says. Links and placements follow."""
        renames = fetch("SELECT old, new FROM staged_rename") if self.needing_checks else ()
        self.needing_checks.update([new for old, new in renames if old in self.needing_checks])
        execute("CREATE INDEX staged_renames ON staged_rename (old, file)")
        analyse("staged_rename", rows=self.records)
        for table, column, also in (
            ("staged_row", "external_id", "m.file = t.file AND m.has_id = t.has_id"),
            ("staged_link", "premise", "m.file = t.file"),
            ("staged_link", "claim", "m.file = t.file"),
            ("staged_placement", "external_id", "TRUE"),
        ):
            execute(
                f"""UPDATE {table} AS t SET {column} = m.new
                FROM staged_rename m WHERE m.old = t.{column} AND {also}"""
            )

    def put(self, rows: Sequence[StagedRow]) -> None:
        self._insert(
            [
                (*self._columns_of(n, record.id, record), stored_id or 0, int(has_new_details))
                for n, record, stored_id, has_new_details in rows
            ]
        )

    def find(self, ids: Sequence[str]) -> list[StagedRow]:
        """The rows with these ids, in the files' order."""
        found = fetch(
            f"""SELECT n, file, line, external_id, text, speaker, "group", extra, from_map, labels
            FROM staged_row LEFT JOIN staged_set USING (label_set)
            WHERE {_among(ids)} ORDER BY n""",
            ids,
        )
        names, rows = list(self.files), []
        for n, file, line, key, text, speaker, group, extra, from_map, packed in found:
            labels = pickle.loads(packed) if packed else ()
            details = (speaker, group, orjson.loads(extra), labels, ())
            rows.append(
                StagedRow(n, Record(key, text, *details, names[file], line, bool(from_map)))
            )
        return rows

    def take(self, ids: Sequence[str]) -> list[StagedRow]:
        """As `find`, and they are removed."""
        rows = self.find(ids)
        execute(f"DELETE FROM staged_row WHERE {_among(ids)}", ids)
        return rows

    def sets_in_use(self) -> Iterator[list[tuple[int, tuple[LabelRecord, ...]]]]:
        numbers = [n for (n,) in fetch("SELECT DISTINCT label_set FROM staged_row ORDER BY 1")]
        for batch in batches(numbers):
            some = ", ".join(map(str, batch))
            found = fetch(f"SELECT * FROM staged_set WHERE label_set IN ({some}) ORDER BY 1")
            yield [(number, pickle.loads(packed)) for number, packed in found]

    def _insert(self, rows: Sequence[Sequence[Any]]) -> None:
        insert("staged_row", rows)
        insert("staged_set", self._new_sets)
        self._new_sets = []

    def _columns_of(self, n: int, key: str, record: Record) -> tuple[Any, ...]:
        _, text, speaker, group, extra, labels, _, file, line, from_map = record[:10]
        if (label_set := self._sets.get(labels)) is None:
            label_set = self._new_set(key, labels)
        number, cells = self.files[file].number, to_json(dict(extra))
        # No None or bool: sqlite3 binds them several times slower than a number.
        return n, number, line, key, text, speaker, group, cells, int(from_map), label_set

    def _new_set(self, key: str, labels: tuple[LabelRecord, ...]) -> int:
        self._last_set += 1
        self._new_sets.append((self._last_set, pickle.dumps(labels)))
        if any(label.is_adjudication for label in labels):
            self.needing_checks.add(key)
            return self._last_set
        if len(self._sets) > REMEMBERED_SETS:
            self._sets = {(): 0}
        self._sets[labels] = self._last_set
        return self._last_set


@contextmanager
def new_stage(machine: str) -> Iterator[Stage]:
    _drop_tables()
    for name, columns in TABLES.items():
        execute(f"CREATE TEMPORARY TABLE {name} ({columns})")
    try:
        yield Stage(machine)
    finally:
        if not connection.needs_rollback:
            _drop_tables()


def _drop_tables() -> None:
    for name in TABLES:
        execute(f"DROP TABLE IF EXISTS {name}")


def insert(table: str, rows: Sequence[Sequence[Any]]) -> None:
    """The rows may stop short of the table's last columns, which are then null."""
    if rows:
        columns = [column.split()[0] for column in TABLES[table].split(",")]
        insert_rows(table, columns[: len(rows[0])], rows)


def _among(ids: Sequence[str]) -> str:
    return f"external_id IN ({', '.join(['%s'] * len(ids))})"
