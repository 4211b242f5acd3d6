"""A file of one machine's answers, with any probabilities and reasons beside them."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from annotation.common.errors import Refusal
from annotation.common.files.cells import MISSING, BadLine, quoted
from annotation.common.files.headers import header_key
from annotation.common.files.report import Unread
from annotation.corpus.formats.columns import KEEP, LABEL, PROBABILITY, REASON, type_names
from annotation.corpus.formats.reading import Reading
from annotation.corpus.formats.records import LabelRecord, Record, Type
from annotation.corpus.formats.values import person_key
from annotation.questions.answer import UNSURE, Answer
from annotation.questions.kinds.yes_no import NO, YES

# Columns of an export of machines' answers.
MACHINE, MACHINE_KIND = "machine", "machine_kind"
ENDINGS = {
    PROBABILITY: ("probability", "prob", "p"),
    REASON: ("reason", "explanation", "rationale"),
}
YES_FROM = 0.5
ONLY_ANSWERS = "a machine's file adds no columns to the corpus"
NOT_CONFIDENCE = (
    "A probability is above 0.5 beside the default answer, such as a no. It must be the chance of "
    "any other answer, not the machine's confidence in its own. If it is that, leave it out."
)
BY_ID = "The file has no texts, so its rows were matched by id alone."
NO_DEFAULT = "A question has no default option, so its probabilities were left out."
WHICH_QUESTION = (
    "A row answers several questions, so its one probability was left out. Name each column after "
    "its question, as in normative_probability."
)


def meanings(reading: Reading, fields: Mapping[str, str]) -> dict[str, str]:
    """The fields, with those that only a machine's file has. With no key, one is of the row."""
    options, found = reading.options, dict(fields)
    free = {header_key(name): name for name, field in fields.items() if field == KEEP}
    if not options.machine:
        if {MACHINE, MACHINE_KIND} <= free.keys() and not options.without_labels:
            raise Refusal(
                "The file holds machines' answers, which must not pass for people's labels. "
                "Name the machine to import: on the command line, with --machine."
            )
        return found
    for chosen in options.columns:
        free.pop(header_key(chosen), None)
    owners = [(it.key, [f"{name}_" for name in type_names(it)]) for it in reading.types]
    for key, starts in (*owners, ("", [""])):
        for part, endings in ENDINGS.items():
            names = (free.get(start + end) for end in endings for start in starts)
            if f"{key}:{part}" not in found.values() and (name := next(filter(None, names), "")):
                found[name] = f"{key}:{part}"
    return found


def with_opinions(
    types: Sequence[Type],
    columns: Mapping[str, str],
    cells: Mapping[str, str],
    labels: Sequence[LabelRecord],
    warn: Callable[[str], None],
) -> tuple[LabelRecord, ...]:
    """A row's labels with their probabilities and reasons. `columns` are by field."""

    def cell(key: str, part: str) -> str:
        found = cells.get(columns.get(f"{key}:{part}", ""), "").strip()
        return "" if found.casefold() in MISSING else found

    given, complete = {label.type: label for label in labels}, []
    shared = cell("", PROBABILITY)
    if shared and len(given) > 1:
        warn(WHICH_QUESTION)
        shared = ""
    for key, _, spec in types:
        label = given.get(key)
        chance = read_probability(cell(key, PROBABILITY) or (shared if label else ""))
        if label is None:
            # A classifier's file may hold nothing but its scores.
            if chance is None or not spec.is_binary or f"{key}:{LABEL}" in columns:
                continue
            label = LabelRecord(key, Answer.of(YES if chance >= YES_FROM else NO))
        if chance is not None and not spec.default:
            warn(NO_DEFAULT)
            chance = None
        if spec.is_binary and label.answer.option == spec.default and (chance or 0) > YES_FROM:
            warn(NOT_CONFIDENCE)
        reason = cell(key, REASON) or cell("", REASON) or label.note
        complete.append(label._replace(probability=chance, note=reason))
    return tuple(complete)


def stored_text(reading: Reading, given_id: str) -> str:
    if (text := reading.room.texts().get(given_id)) is None:
        raise BadLine(f"it has no text, and no proposition has the id {quoted(given_id)}.")
    reading.report.warn(BY_ID)
    return text


def read_probability(cell: str) -> float | None:
    if not cell:
        return None
    try:
        number = float(cell.removesuffix("%").replace(",", "."))
    except ValueError:
        number = math.nan
    number /= 100 if cell.endswith("%") else 1
    if not 0 <= number <= 1:
        raise BadLine(f"{quoted(cell)} is not a probability from 0 to 1, or a percentage with %.")
    return number


def only_answers(reading: Reading, records: Iterable[Record]) -> Iterator[Record]:
    """Any other cell could be the machine's opinion too, and would reach pages and exports."""
    authors: dict[str, str] = {}
    has_answers, unread = False, reading.report.unread
    for record in records:
        name = next((it for key, it in record.extra.items() if header_key(key) == MACHINE), "")
        if name and _is_anothers(reading, name):
            unread[Unread("lines", name, "they are another machine's")] += 1
            continue
        for each in filter(None, (name, *(label.annotator for label in record.labels))):
            authors.setdefault(person_key(each), each)
        if len(authors) > 1 + bool(name and any(it.annotator for it in record.labels)):
            raise Refusal(
                f"The file has answers by {' and '.join(map(quoted, list(authors.values())[:2]))}."
                " A machine's file holds one machine's answers: import each under its own name."
            )
        for column in record.extra:
            if header_key(column) not in (MACHINE, MACHINE_KIND):
                unread[Unread("column", column, ONLY_ANSWERS)] = 1
        if record.links:
            unread[Unread("column", "links", ONLY_ANSWERS)] = 1
        labels = tuple(map(_bare, record.labels))
        has_answers |= bool(labels)
        yield record._replace(extra={}, labels=labels, links=(), placement=None, split=None)
    if not has_answers:
        keys = ", ".join(each.key for each in reading.types)
        raise Refusal(
            f"The file has no answer to any of the project's questions: {keys}. Name a column "
            "after its question, say which question it answers, or add the question."
        )


def note_machine(reading: Reading, record: Record) -> None:
    """In a reading ahead."""
    for key, name in record.extra.items():
        if header_key(key) == MACHINE and person_key(name) == person_key(reading.options.machine):
            reading.found.names_the_machine = True


def _is_anothers(reading: Reading, name: str) -> bool:
    if person_key(name) == person_key(reading.options.machine):
        return False
    ahead = reading.ahead()
    return bool(ahead and ahead.found.names_the_machine)


def _bare(label: LabelRecord) -> LabelRecord:
    """Unsure stands for no answer."""
    if not label.answer.option:
        return LabelRecord(label.type, Answer(UNSURE), note=label.note)
    return LabelRecord(label.type, label.answer, note=label.note, probability=label.probability)
