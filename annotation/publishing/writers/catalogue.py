"""Every format that a dataset can be written in."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from annotation.common.errors import Refusal
from annotation.common.files import limits
from annotation.common.files.json_objects import json_line
from annotation.common.files.safe_csv import csv_chunks
from annotation.common.files.workbooks import write_workbook
from annotation.publishing.writers import (
    aif,
    convokit,
    doccano,
    hugging_face,
    label_studio,
    lines,
    machines,
    sheets,
)
from annotation.publishing.writers.dataset import Dataset
from annotation.publishing.writers.folders import Files, encoded, zipped

CSV, JSON, LINES = "text/csv", "application/json", "application/x-ndjson"
EXCEL = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@dataclass(frozen=True)
class Format:
    key: str
    name: str
    summary: str
    # What follows the project's name in the file's.
    ending: str
    content_type: str
    write: Callable[[Dataset], Iterator[bytes]]
    # For a format that is a folder, which `write` zips.
    files: Callable[[Dataset], Files] | None = None


def _text(write: Callable[[Dataset], Iterator[str]]) -> Callable[[Dataset], Iterator[bytes]]:
    return lambda dataset: encoded(write(dataset))


def _folder(key: str, name: str, summary: str, files: Callable[[Dataset], Files]) -> Format:
    def write(dataset: Dataset) -> Iterator[bytes]:
        return zipped(files(dataset))

    return Format(key, name, summary, f"-{key}.zip", "application/zip", write, files)


def _workbook(dataset: Dataset) -> Iterator[bytes]:
    with tempfile.TemporaryFile() as file:
        write_workbook(file, *sheets.dataset_sheet(dataset))
        file.seek(0)
        yield from iter(partial(file.read, limits.MEGABYTE), b"")


def _judgment_lines(dataset: Dataset) -> Iterator[str]:
    header, rows = sheets.judgments_sheet(dataset)
    return (json_line(dict(zip(header, row, strict=True))) for row in rows)


_ALL = (
    Format(
        *("jsonl", "JSON Lines", "One proposition a line, with labels, spans and provenance."),
        *(".jsonl", LINES, _text(lines.write)),
    ),
    Format(
        *("csv", "CSV", "The same as a table, for R, pandas or a spreadsheet."),
        *(".csv", CSV, _text(lambda dataset: csv_chunks(*sheets.dataset_sheet(dataset)))),
    ),
    Format(
        *("xlsx", "Excel", "The same table, with ids and texts that Excel leaves as they are."),
        *(".xlsx", EXCEL, _workbook),
    ),
    Format(
        *(
            "published",
            "Published columns",
            "The twelve columns of the corpus of Jo et al. (2020).",
        ),
        *("-published.csv", CSV),
        _text(lambda dataset: csv_chunks(*sheets.published_sheet(dataset), for_excel=False)),
    ),
    Format(
        *("judgments", "Raw judgments, CSV", "Every answer and decision: the whole study."),
        *("-judgments.csv", CSV),
        _text(lambda dataset: csv_chunks(*sheets.judgments_sheet(dataset))),
    ),
    Format(
        *("judgments-jsonl", "Raw judgments, JSON Lines", "The same rows, one object a line."),
        *("-judgments.jsonl", LINES, _text(_judgment_lines)),
    ),
    Format(
        *("machines", "Machines' answers", "What LLMs and imported machines said, with reasons."),
        *("-machines.csv", CSV),
        _text(lambda dataset: csv_chunks(*machines.answers_sheet(dataset))),
    ),
    _folder(
        *("huggingface", "Hugging Face", "A dataset folder with its card, ready for the Hub."),
        hugging_face.files,
    ),
    _folder("convokit", "ConvoKit", "A corpus with the labels as metadata.", convokit.files),
    Format(
        *("aif", "AIF", "An argument map with speakers, links and labels."),
        *("-aif.json", JSON, _text(aif.write)),
    ),
    Format(
        *("doccano", "doccano", "For a project with both categories and spans."),
        *("-doccano.jsonl", LINES, _text(doccano.write)),
    ),
    Format(
        *("label-studio", "Label Studio", "Tasks with the final labels as annotations."),
        *("-label-studio.json", JSON, _text(label_studio.write)),
    ),
    Format(
        *("label-studio-config", "Label Studio interface", "The labelling setup for those tasks."),
        *("-label-studio.xml", "application/xml", _text(label_studio.write_config)),
    ),
)
FORMATS = {each.key: each for each in _ALL}


def format_named(key: str) -> Format:
    if key not in FORMATS:
        raise Refusal(f"There is no format “{key}”. Choose one of: {', '.join(FORMATS)}.")
    return FORMATS[key]
