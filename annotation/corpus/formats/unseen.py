"""An export's labels that nobody has seen. Read back, they would pass for people's."""

from collections.abc import Collection, Mapping

from annotation.common.files.report import Unread
from annotation.corpus.formats.reading import Reading
from annotation.corpus.formats.records import Record

MACHINE = "machine"
# In a format with no provenance: the keys of such labels, with `; ` between them.
MACHINE_COLUMN = "machine_labelled"
UNSEEN = Unread(
    "label", "the machine's labels", "nobody has seen them, and only raw judgments move an audit"
)


def in_provenance(provenance: object) -> list[str]:
    about = provenance.items() if isinstance(provenance, dict) else ()
    return [key for key, it in about if isinstance(it, dict) and it.get("origin") == MACHINE]


def in_cells(cells: Mapping[str, str], origin_columns: Mapping[str, str]) -> list[str]:
    keys = [key for key, column in origin_columns.items() if cells[column] == MACHINE]
    return keys + cells.get(MACHINE_COLUMN, "").split("; ")


def without(record: Record, keys: Collection[str], reading: Reading) -> Record:
    """An answer that is no longer the default, or has an author, is a person's."""
    if not any(keys):
        return record
    unseen = {(it.key, it.spec.default, "") for it in reading.types if it.key in keys}
    kept = tuple(
        it for it in record.labels if (it.type, it.answer.value, it.annotator) not in unseen
    )
    if len(kept) == len(record.labels):
        return record
    reading.report.unread[UNSEEN] += len(record.labels) - len(kept)
    return record._replace(labels=kept)
