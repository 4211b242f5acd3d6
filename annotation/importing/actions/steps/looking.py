"""A closer look at the few rows that their texts alone do not identify."""

from collections import defaultdict
from collections.abc import Iterator

from annotation.common.batches import batches
from annotation.corpus.formats.records import Record
from annotation.importing.actions.steps.catalogue import Catalogue, Numbers
from annotation.importing.actions.steps.pairing import Look
from annotation.importing.actions.steps.staging import Stage, StagedFile
from annotation.importing.contents import SPEAKER, Part, cells_of
from annotation.importing.queries import stored_propositions

# Of a longer text, the two ends are enough to tell a correction.
LONGEST_COMPARED = 1000


def looks_at(
    catalogue: Catalogue, stage: Stage, file: StagedFile, earlier: Part, rows: Numbers
) -> dict[int, Look]:
    """By the columns and annotators that both files have, since a version may add some."""
    names = [name for name in file.part.fields if name in earlier.fields]
    people, looks = {"", *file.part.annotators} & {"", *earlier.annotators}, {}
    for row, records in _records(catalogue, stage, rows):
        cells = cells_of(*records[0][2:5])
        labels = {
            (label.type, label.annotator): label.answer.value
            for record in records
            for label in record.labels
            # Pairing equal texts by their labels would flatter a machine.
            if label.annotator in people and label.type in file.types and not stage.machine
        }
        looks[row] = Look(
            hash(tuple(map(cells.get, names))),
            hash(cells.get(SPEAKER) if SPEAKER in names else None),
            hash(frozenset(labels.items())),
            hash(frozenset(labels)),
        )
    return looks


def texts_of(catalogue: Catalogue, stage: Stage, rows: Numbers) -> dict[int, str]:
    half = LONGEST_COMPARED // 2
    return {
        row: first.text[:half] + first.text[half:][-half:]
        for row, (first, *_) in _records(catalogue, stage, rows)
    }


def _records(
    catalogue: Catalogue, stage: Stage, rows: Numbers
) -> Iterator[tuple[int, list[Record]]]:
    ids = catalogue.ids
    for batch in batches(rows[rows < catalogue.stored].tolist()):
        stored = stored_propositions(catalogue.project, [ids[row] for row in batch])
        for row in batch:
            # It may have been taken back just now, and then the import starts again.
            yield row, [stored[ids[row]].record if ids[row] in stored else Record("", "")]
    for batch in batches(rows[rows >= catalogue.stored].tolist()):
        staged = defaultdict(list)
        for _, record, *_ in stage.find([ids[row] for row in batch]):
            staged[stage.files[record.file].number, record.id].append(record)
        for row in batch:
            yield row, staged[catalogue.file_of[row - catalogue.stored], ids[row]]
