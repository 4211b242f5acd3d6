"""Tables: the dataset, the published corpus's columns, and the raw judgments."""

from collections.abc import Iterator, Sequence
from typing import Any

from annotation.common.files.headers import header_key
from annotation.common.files.json_objects import to_json
from annotation.corpus.formats.columns import (
    KEEP,
    PROVENANCE,
    VOTE_SHARES,
    label_column,
    map_columns,
    share_column,
)
from annotation.corpus.formats.records import LabelRecord, Placement
from annotation.corpus.formats.study_rows import (
    ANSWER_COLUMNS,
    AUDIT_COLUMNS,
    CHANCE_COLUMN,
    ITEM_COLUMNS,
    MACHINE_LABEL,
    NO_ANSWER,
    OPINION_COLUMNS,
    SAMPLE_COLUMN,
    WITH_ANNOTATOR,
    WITHHELD,
    setup_columns,
)
from annotation.corpus.formats.unseen import MACHINE, MACHINE_COLUMN
from annotation.publishing.writers.dataset import Dataset, DatasetEntry, FinalLabel, RawItem
from annotation.questions.answer import BLANK
from annotation.questions.kinds.yes_no import YesNo
from annotation.questions.spec import Spec

Sheet = tuple[Sequence[str], Iterator[Sequence[Any]]]

WORDS = {True: "yes", False: "no", None: ""}
PUBLISHED_DETAILS = ("source", "content", "credibility")
PUBLISHED_LABELS = {
    "is_normative": "normative",
    "is_future": "future",
    "is_desire": "desire",
    "is_source": "reported_speech",
}
JUDGMENT_COLUMNS = (
    *("annotator", "kind", "type", "value", "answered_at", "seconds", "queue"),
    *("machine_label_shown", "model", "k", "guideline_version", "stands", "set_aside"),
    *("raised", "note", "spans_proposed"),
)
# Excel cuts a cell off after 32,767 UTF-16 units.
SETUP_CELL = 30_000


def dataset_sheet(dataset: Dataset) -> Sheet:
    own = [*map(label_column, dataset.keys), *_span_header(dataset)]
    own += [f"{key}_{part}" for key in dataset.keys for part in PROVENANCE]
    further = [
        (position, part)
        for position, each in enumerate(dataset.types)
        for part in dataset.further_provenance(each)
    ]
    own += [f"{dataset.keys[position]}_{part}" for position, part in further]
    shared = [
        (position, name)
        for position, each in enumerate(dataset.types)
        for name in dataset.shared_options(each)
    ]
    own += [share_column(dataset.keys[position], name) for position, name in shared]
    detailed = [(each.position, dataset.types[each.position].spec) for each in dataset.span_types]

    def row(entry: DatasetEntry) -> list[Any]:
        finals = entry.finals
        cells: list[Any] = [
            names[final.answer.option] for names, final in zip(dataset.names, finals, strict=True)
        ]
        for position, spec in detailed:
            cells += spec.to_cells(finals[position].answer, entry.text)
        for final in finals:
            cells += _provenance_cells(final)
        for position, part in further:
            cell = finals[position].provenance.get(part)
            cells.append("; ".join(cell) if isinstance(cell, list) else cell)
        cells += [finals[at].provenance.get(VOTE_SHARES, {}).get(name) for at, name in shared]
        return _around(dataset, entry, cells)

    return _header(dataset, own), map(row, dataset.entries())


def published_sheet(dataset: Dataset) -> Sheet:
    """Its labels are yes or no, so another kind of question with one of their keys is left out."""
    specs = {each.key: each.spec for each in dataset.types if each.spec.is_binary}
    reported = specs.get("reported_speech", YesNo())

    def row(entry: DatasetEntry) -> list[Any]:
        finals = zip(dataset.keys, entry.finals, strict=True)
        answers = {key: final.answer for key, final in finals if key in specs}
        extra = {header_key(name): cell for name, cell in entry.extra.items()}
        cells = reported.to_cells(answers.get("reported_speech", BLANK), entry.text)
        details = dict(zip(reported.detail_columns, cells, strict=True))
        return [
            *(entry.id, extra.get("argid") or extra.get("nodeset") or entry.group),
            *(extra.get("corpus"), entry.speaker, entry.text),
            *(answers.get(key, BLANK).option for key in PUBLISHED_LABELS.values()),
            *map(details.get, PUBLISHED_DETAILS),
            *([by_machine(entry)] if dataset.has_machine_labels else []),
        ]

    def by_machine(entry: DatasetEntry) -> str:
        finals = zip(dataset.keys, entry.finals, strict=True)
        keys = {key for key, final in finals if final.provenance["origin"] == MACHINE}
        return "; ".join(key for key in PUBLISHED_LABELS.values() if key in keys and key in specs)

    header = ["propid", "argid", "corpus", "speaker", "text", *PUBLISHED_LABELS, *PUBLISHED_DETAILS]
    header += [MACHINE_COLUMN] if dataset.has_machine_labels else []
    return header, map(row, dataset.entries())


def judgments_sheet(dataset: Dataset) -> Sheet:
    """The first row also holds the study's setup, in as many cells as a spreadsheet needs."""
    setup, history = dataset.history()
    text = to_json(setup.given())
    pieces = [text[start : start + SETUP_CELL] for start in range(0, len(text), SETUP_CELL)]
    specs = {each.key: each.spec for each in dataset.types}
    opinion = () if all(spec.is_binary for spec in specs.values()) else OPINION_COLUMNS

    chances = [CHANCE_COLUMN] if any(each.is_enriched for each in setup.rounds) else []
    chances += [SAMPLE_COLUMN] if dataset.has_sample else []
    audit = AUDIT_COLUMNS if setup.audit_steps else ()

    def rows() -> Iterator[list[Any]]:
        last: Sequence[str | None] = pieces
        for entry, items in history:
            for item in items or [RawItem(Placement(), [])]:
                key, queue, wanted, p, is_audit, *numbers, option, confidence, chance, sampled = (
                    item.placement[:-2]
                )
                placed = [queue, wanted, p, WORDS[is_audit], *numbers]
                if opinion:
                    placed += [option and specs[key].name_of(option), confidence]
                placed += map({CHANCE_COLUMN: chance, SAMPLE_COLUMN: sampled}.get, chances)
                if audit:
                    placed += [item.placement.audit_place, item.placement.accepted_under]
                for cells in _answer_cells(dataset, specs, entry, item):
                    yield _around(dataset, entry, [*cells, *placed, *last])
                    last = [None] * len(pieces)

    own = [*_answer_header(dataset), *ITEM_COLUMNS, *opinion, *chances, *audit]
    own += setup_columns(len(pieces))
    return _header(dataset, own), rows()


def _answer_header(dataset: Dataset) -> list[str]:
    return [*JUDGMENT_COLUMNS, *_span_header(dataset), *ANSWER_COLUMNS]


def _answer_cells(
    dataset: Dataset, specs: dict[str, Spec], entry: DatasetEntry, item: RawItem
) -> Iterator[list[Any]]:
    if item.is_machines or not item.answers:
        kind = MACHINE_LABEL if item.is_machines else WITHHELD if item.is_withheld else NO_ANSWER
        cells: list[Any] = ["", kind, item.placement.type]
        yield cells + [None] * (len(_answer_header(dataset)) - len(cells))
    for answer in item.answers:
        label = answer.label
        is_with_author = answer.is_author_set_aside and not answer.is_set_aside
        set_aside = WITH_ANNOTATOR if is_with_author else WORDS[answer.is_set_aside]
        cells = [
            *(label.annotator, _kind(label), label.type),
            specs[label.type].name_of(label.answer.value),
            label.answered_at and label.answered_at.isoformat(),
            *(label.seconds, label.queue, WORDS[label.shown_label], answer.model, answer.k),
            *(label.guideline_version, WORDS[answer.stands], set_aside),
            *(WORDS[label.is_raised], label.note, WORDS[label.spans_proposed]),
        ]
        for each in dataset.span_types:
            if each.key == label.type:
                cells += specs[each.key].to_cells(label.answer, entry.text)
            else:
                cells += [""] * len(each.columns)
        yield [*cells, label.step, answer.revised_after, WORDS[label.is_simulated], label.routing]


def _header(dataset: Dataset, own: Sequence[str]) -> list[str]:
    """A column from a file gives way to one of ours with its name, or that it could pass for."""
    header = ["id", "text", "speaker", "group", "split", *own]
    header += ["links_to_claims"] if dataset.has_links else []
    for name in dataset.extra_columns:
        while name.strip() in header or _is_read_as_a_field(dataset, header, name):
            name = f"{name} (imported)"
        header.append(name.strip())
    return header


def _is_read_as_a_field(dataset: Dataset, header: Sequence[str], name: str) -> bool:
    return map_columns([*header, name], dataset.types, {})[name] not in (KEEP, "tags")


def _around(dataset: Dataset, entry: DatasetEntry, own: Sequence[Any]) -> list[Any]:
    cells = [*entry[:5], *own]
    if dataset.has_links:
        cells.append(to_json([link._asdict() for link in entry.links]) if entry.links else "")
    return cells + [entry.extra.get(name) for name in dataset.extra_columns]


def _span_header(dataset: Dataset) -> list[str]:
    return [name for each in dataset.span_types for name in each.columns]


def _provenance_cells(final: FinalLabel) -> list[Any]:
    state, origin, annotators, queue, adjudicated, *rest = final.provenance.values()
    return [state, origin, "; ".join(annotators), queue, WORDS[adjudicated], *rest][
        : len(PROVENANCE)
    ]


def _kind(label: LabelRecord) -> str:
    if label.is_adjudication:
        return "adjudication"
    return "judgment" if label.annotator else "imported label"
