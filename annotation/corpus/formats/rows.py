"""A row of a table, or a flat JSON object, as a record."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from functools import partial

from annotation.common.files import limits
from annotation.common.files.cells import BadLine, quoted
from annotation.common.files.report import Report, location
from annotation.corpus.formats import (
    answers,
    exported,
    machine_answers,
    questions,
    ratings,
    study_rows,
    unseen,
    values,
)
from annotation.corpus.formats.answers import MAX_ANNOTATOR, Place
from annotation.corpus.formats.columns import (
    IGNORE,
    KEEP,
    STUDY,
    is_repeatable,
    map_columns,
)
from annotation.corpus.formats.given_tags import tags_in_cell
from annotation.corpus.formats.offers import TAGS, tally
from annotation.corpus.formats.reading import Reading
from annotation.corpus.formats.records import LINK_KINDS, LabelRecord, LinkTo, Placement, Record
from annotation.corpus.formats.tags import Tags
from annotation.questions.answer import BLANK
from annotation.questions.kinds.yes_no import YES, read_value

REMEMBERED_COMBINATIONS = 2000
MOST_QUESTIONS = 100
# A shorter text, such as “Thank you.”, recurs under many ids.
STOCK_SPACES = 2
NAMES = ("id", "speaker", "group")
FINAL = LabelRecord("", BLANK)
# The names that Argumark gives simulated people, which is all that an older export says of them.
SIMULATED_NAME = re.compile(r"Simulated |simulated-\d")
OLDER_EXPORT = (
    "These raw judgments do not say how many answers each item needed, or what the machine made "
    "of it, so an item whose answers agree is final. If you can, export them again."
)
WITHHELD = (
    "The file leaves out the answers to items that were still open, and the machine's scores for "
    "them, because its reader might have been asked about them. Those items start afresh."
)
Cells = Mapping[str, str]


def id_from(*parts: str) -> str:
    """The id of a record that has none: the same whenever the same record is read."""
    joined = "\x1f".join(parts).encode(errors="surrogatepass")
    return hashlib.sha256(joined).hexdigest()[:16]


class Layout:
    """Reads the rows that have one header."""

    def __init__(
        self, header: Sequence[str], chosen: Cells, reading: Reading, tags: Tags, has_setup: bool
    ) -> None:
        self.reading, self.tags, self._has_setup = reading, tags, has_setup
        fields = map_columns(header, reading.types, chosen, reading.options.annotator_columns)
        self.fields = machine_answers.meanings(reading, fields)
        self.column = {field: name for name, field in self.fields.items()}
        self.kept = [name for name, field in self.fields.items() if field == KEEP]
        if "tags" in self.column and "annotator" not in self.column:
            self.kept.append(self.column["tags"])
            reading.found.plain.add(self.column["tags"])
        self.places = answers.places_in(self.fields, reading.types)
        has_only_ids = "id" in self.column and "text" not in self.column
        # Any other column could be the text of a new corpus that happens to have the same ids.
        has_only_labels = (self.places or "value" in self.column) and not self.kept
        may_go_by_id = has_only_ids and (reading.options.machine or has_only_labels)
        self.goes_by_id = bool(may_go_by_id and reading.room.texts())
        self._details = [name for place in self.places for name in place.details.values()]
        self._has_voices = bool(self.column.keys() & {"annotator", "value"})
        self._is_plain = not self.column.keys() & {"annotator", "tags", "value"}
        self._deciding = [it.column for it in self.places if it.column] + self._details
        self._remembered: dict[tuple[str, ...], tuple[LabelRecord, ...]] = {}
        self._long_places: dict[str, list[Place]] = {}
        origins = {each.key: f"{each.key}_origin" for each in reading.types}
        self._origins = {
            key: name for key, name in origins.items() if self.fields.get(name) == IGNORE
        }
        self._has_unseen = bool(self._origins) or unseen.MACHINE_COLUMN in header
        self._is_whole = reading.options.unit == "auto"
        self._names = [self.column.get(field) for field in NAMES]
        has_answers = "value" in self.column and not reading.options.without_labels
        self._is_study = has_answers and bool(study_rows.study_columns(header))
        self._is_older_export = has_answers and "stands" in header and not self._is_study
        if self._is_older_export:
            reading.report.warn(OLDER_EXPORT)
        is_export = self._is_study or self._is_older_export or "links" in self.column
        self._may_number_rows = "annotator" in self.column and not is_export

    @property
    def answer_columns(self) -> list[str]:
        """Those that are of no use without labels."""
        plain = (KEEP, IGNORE, STUDY, "text", "links", *NAMES)
        labelling = (name for name, field in self.fields.items() if field not in plain)
        return [name for name in labelling if name not in self.kept]

    def doubled_field(self) -> list[str]:
        """Columns that were given the same meaning."""
        for name, field in self.fields.items():
            if not is_repeatable(field) and self.column[field] != name:
                return [name, self.column[field]]
        return []

    def record(self, file: str, line: int, cells: Cells) -> Record:
        if self.goes_by_id:
            text = machine_answers.stored_text(self.reading, cells[self.column["id"]].strip())
        elif "text" in self.column:
            text = cells[self.column["text"]]
        else:
            names = ", ".join(map(quoted, list(self.fields)[:12]))
            raise BadLine(f"it has no text. Say which of these holds it: {names or 'none'}.")
        given_id, speaker, group = [cells[name].strip() if name else "" for name in self._names]
        if len(given_id) + len(speaker) + len(group) > limits.MAX_NAME_CHARACTERS:
            for what, name in zip(NAMES, (given_id, speaker, group), strict=True):
                values.read_name(name, what)
        if given_id and self._may_number_rows:
            given_id = self._shared_id(given_id, text, speaker, cells)
        # A text that is to be divided may be longer.
        check_text(text if self._is_whole else text[: limits.MAX_TEXT_CHARACTERS])
        extra = {name: cell for name in self.kept if (cell := cells[name])}
        labels = self._labels(text, cells, file, line)
        if self.reading.options.machine and self.reading.survey:
            warn = partial(self.reading.report.warn, where=location(file, line))
            labels = machine_answers.with_opinions(
                self.reading.types, self.column, cells, labels, warn
            )
        links = _links(cells[self.column["links"]]) if "links" in self.column else ()
        record = Record(given_id, text, speaker, group, extra, labels, links, file, line)
        if self._has_unseen:
            record = unseen.without(record, unseen.in_cells(cells, self._origins), self.reading)
        if self._has_voices and not given_id:
            name = values.person_key(self.cell(cells, "annotator"))
            record = record._replace(voice=f"{name}\n{self.cell(cells, 'type')}")
        if self._is_study:
            return self._placed(record, cells)
        return self._personal(record, cells) if "annotator" in self.column else record

    def _shared_id(self, given_id: str, text: str, speaker: str, cells: Cells) -> str:
        """Empty once the ids are known to number the rows, and not the texts."""
        if self.reading.drops_ids:
            return ""
        if self.reading.survey and text.count(" ") >= STOCK_SPACES:
            person = values.person_key(self.cell(cells, "annotator"))
            self.reading.annotators_overlap.add(person, "", given_id, f"{speaker} {text.strip()}")
        return given_id

    def _personal(self, record: Record, cells: Cells) -> Record:
        annotator = self.cell(cells, "annotator").strip()
        record = ratings.by_person(self.reading, record, annotator)
        if "tags" not in self.column or self.reading.options.without_labels:
            return record
        named = tags_in_cell(record.text, self.cell(cells, "tags"), Report())
        return self.tags.keep_unread(record, named, annotator)

    def _placed(self, record: Record, cells: Cells) -> Record:
        if self.cell(cells, "kind") == study_rows.WITHHELD:
            self.reading.report.warn(WITHHELD, location(record.file, record.line))
        asked = [(place.type.key, place.type.spec) for place in self._places(cells)]
        return record._replace(
            placement=study_rows.read_placement(*asked[0], cells) if asked else Placement(),
            split=study_rows.read_split(cells) if self._has_setup else None,
        )

    def cell(self, cells: Cells, field: str) -> str:
        return cells[self.column[field]] if field in self.column else ""

    def details(self, cells: Cells) -> LabelRecord:
        """What a row says of all its labels: who gave them, when and how."""
        annotator = values.read_name(self.cell(cells, "annotator"), "annotator", MAX_ANNOTATOR)
        if "annotator" not in self.column:
            return FINAL
        shown, raised, proposed = (
            read_value(self.cell(cells, field), field)
            for field in ("machine_label_shown", "raised", "spans_proposed")
        )
        label = FINAL._replace(
            annotator=self.reading.name_of(annotator),
            seconds=values.read_seconds(self.cell(cells, "seconds")),
            answered_at=values.read_time(self.cell(cells, "answered_at")),
            queue=values.read_queue(self.cell(cells, "queue")),
            shown_label=shown == YES if shown else None,
            note=values.read_name(self.cell(cells, "note"), "note", limits.MAX_NOTE_CHARACTERS),
            is_raised=raised == YES,
            spans_proposed=proposed == YES,
            is_adjudication=bool(annotator) and self.cell(cells, "kind") == "adjudication",
            is_simulated=self._is_older_export and bool(SIMULATED_NAME.match(annotator)),
        )
        return study_rows.with_history(label, cells, self._has_setup) if self._is_study else label

    def _labels(self, text: str, cells: Cells, file: str, line: int) -> tuple[LabelRecord, ...]:
        if self.reading.found.undefined:
            exported.watch_cells(self.reading, cells)
        if self.reading.options.without_labels:
            return ()
        if self.reading.survey is None:
            self._look_ahead(text, cells)
            return ()
        # Nearly all rows repeat a few combinations of options.
        combination = tuple(map(cells.__getitem__, self._deciding))
        if (labels := self._remembered.get(combination)) is None:
            labels = tuple(self._read_labels(text, cells, location(file, line)))
            has_details = any(map(cells.get, self._details)) or any(it[1].spans for it in labels)
            if (
                self._is_plain
                and not has_details
                and len(self._remembered) < REMEMBERED_COMBINATIONS
            ):
                self._remembered[combination] = labels
        return labels

    def _look_ahead(self, text: str, cells: Cells) -> None:
        """A reading ahead is after the values of questions, and the names of labels."""
        given = self.reading.found.given
        for place in self.places:
            tally(given[place.type.key], cells.get(place.column, ""))
        if "value" in self.column:
            name = self.cell(cells, "type").strip()
            if name in given or len(given) < MOST_QUESTIONS:
                tally(given[name], self.cell(cells, "value"))
        if "tags" in self.column:
            tally(given[TAGS], cell := self.cell(cells, "tags"))
            self.tags.labels(text, tags_in_cell(text, cell, self.reading.report), FINAL)

    def _read_labels(self, text: str, cells: Cells, where: str) -> list[LabelRecord]:
        like, warn = self.details(cells), self.reading.report.warn
        if self.cell(cells, "set_aside").strip() == study_rows.WITH_ANNOTATOR:
            self.reading.set_aside.add(like.annotator)
            warn("Annotators whose answers were set aside are set aside here too.", where)
        elif read_value(self.cell(cells, "set_aside"), "set_aside") == YES:
            warn("Answers under a guideline that was set aside were left out.", where)
            return []
        places = self._places(cells)
        if not places and self.cell(cells, "value"):
            questions.leave(self.reading, self.cell(cells, "type"), self.cell(cells, "type"))
        labels = answers.read_labels(
            self.reading, places, text, cells, like, lambda words: warn(words, where)
        )
        if named := tags_in_cell(text, self.cell(cells, "tags"), self.reading.report):
            tagged = self.tags.labels(text, named, like, self.tags.asked)
            taken = {it.type for it in labels} | {it.type.key for it in self.places if it.column}
            labels += [label for label in tagged if label.type not in taken]
        if labels and "annotator" in self.column and not (like.annotator or like.queue):
            warn("Rows that name no annotator were imported as final labels.", where)
        return labels

    def _places(self, cells: Cells) -> list[Place]:
        if "value" not in self.column:
            return self.places
        name = self.cell(cells, "type").strip()
        if not (name or self.cell(cells, "value")):
            return []
        if name not in self._long_places:
            is_ours = self._is_study or self._is_older_export
            self._long_places[name] = answers.places_named(self.reading, self.fields, name, is_ours)
        return self._long_places[name]


def check_text(text: str) -> None:
    if not text or text.isspace():
        raise BadLine("it has no text.")
    if len(text) > limits.MAX_TEXT_CHARACTERS:
        raise BadLine(f"the text is longer than {limits.MAX_TEXT_CHARACTERS:,} characters.")


def _links(cell: str) -> tuple[LinkTo, ...]:
    try:
        given = json.loads(cell) if cell else ()
        links = [LinkTo(link["kind"], values.as_text(link["claim"])) for link in given]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise BadLine("its links are not a JSON list of kind and claim.") from None
    if any(link.kind not in LINK_KINDS for link in links):
        raise BadLine(f"a link's kind is not one of {', '.join(LINK_KINDS)}.")
    return tuple(links)
