"""A folder for `datasets.load_dataset`: Parquet, the same as JSON Lines, and a card."""

import re
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import IO

import yaml

from annotation.common.files.json_objects import Json, json_line
from annotation.corpus.formats.columns import (
    CONFIDENCE,
    HAS_SPANS,
    MEDIAN_OF,
    PROVENANCE,
    SPANS_BY,
    VOTE_CONFIDENCE,
    VOTE_SHARES,
    VOTERS,
    VOTES,
)
from annotation.corpus.formats.records import Type
from annotation.publishing.writers import lines, parquet
from annotation.publishing.writers.dataset import Dataset, DatasetEntry
from annotation.publishing.writers.folders import Files, encoded

# The library's name for the split that it loads by default.
SPLIT_NAMES = {"": "train", "training": "train"}
DTYPES = {
    **dict.fromkeys(("start", "end", "guideline_version", VOTERS), "int32"),
    **dict.fromkeys(("k", "probability", CONFIDENCE, VOTE_CONFIDENCE), "float64"),
    **dict.fromkeys(("adjudicated", HAS_SPANS), "bool"),
}
LISTS = ("annotators", MEDIAN_OF, VOTES)


def files(dataset: Dataset) -> Files:
    """The card names the Parquet: from JSON, the library rewrites text that looks like a time."""
    written, features = [], _features(dataset)
    for split in dataset.splits:
        entries, name = dataset.entries(split), SPLIT_NAMES.get(split, split)
        # The library cannot load an empty file.
        if (first := next(entries, None)) is None:
            continue
        written.append({"split": name, "path": f"data/{name}.parquet"})
        with tempfile.NamedTemporaryFile() as rows:
            yield f"data/{name}.jsonl", _lines(dataset, chain([first], entries), copy=rows)
            yield written[-1]["path"], parquet.from_lines(Path(rows.name), features)
    header = {
        "pretty_name": dataset.name,
        "task_categories": ["text-classification"],
        "tags": ["argument-mining"],
        "configs": [{"config_name": "default", "data_files": written}],
        "dataset_info": {"features": features},
    }
    yield "README.md", [f"---\n{_front_matter(header)}---\n\n", dataset.card()]


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = None if re.fullmatch(r"[\w ./-]*", text) and "--" not in text else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def _front_matter(header: Json) -> str:
    """A program that takes it for Markdown must find no markup in the names that people chose."""
    text = yaml.dump(header, Dumper=_Dumper, sort_keys=False, width=sys.maxsize)
    return re.sub(r"[<`]|(?<=\])\(", lambda found: f"\\x{ord(found[0]):02X}", text)


def _lines(dataset: Dataset, entries: Iterable[DatasetEntry], copy: IO[bytes]) -> Iterator[bytes]:
    for chunk in encoded(_line(dataset, entry) for entry in entries):
        copy.write(chunk)
        yield chunk
    copy.flush()


def _line(dataset: Dataset, entry: DatasetEntry) -> str:
    value = lines.as_object(dataset, entry)
    if dataset.extra_columns:
        value["extra"] = {name: entry.extra.get(name) for name in dataset.extra_columns}
    else:
        del value["extra"]
    return json_line(value)


def _features(dataset: Dataset) -> list[Json]:
    choices = [each.choice_column for each in dataset.span_types if each.choice_column]
    # A class label would be loaded as a number, and “-1” as no label.
    labels = [
        {"name": each.key, "dtype": "bool" if each.spec.is_binary else "string"}
        for each in dataset.types
    ]
    features = [
        *_plain(["id", "text", "speaker"]),
        {"name": "labels", "struct": labels},
        {"name": "spans", "list": _plain(["label", "start", "end", "text", "type"])},
        *_plain(list(dict.fromkeys([lines.ALWAYS, *choices]))),
        {"name": "provenance", "struct": [_provenance(dataset, it) for it in dataset.types]},
        *_plain(["group", "split"]),
    ]
    if dataset.extra_columns:
        features.append({"name": "extra", "struct": _plain(dataset.extra_columns)})
    if dataset.has_links:
        features.append({"name": "links_to_claims", "list": _plain(["kind", "claim"])})
    # Parquet has no struct without fields, which a project without questions would give.
    return [each for each in features if each.get("struct") != []]


def _provenance(dataset: Dataset, each: Type) -> Json:
    names = [*PROVENANCE, SPANS_BY, *dataset.further_provenance(each)]
    names += dataset.marks.get(each.key, ())
    parts = [
        {"name": part["name"], "sequence": "string"} if part["name"] in LISTS else part
        for part in _plain(list(dict.fromkeys(names)))
    ]
    if shares := [{"name": name, "dtype": "float64"} for name in dataset.shared_options(each)]:
        parts.append({"name": VOTE_SHARES, "struct": shares})
    return {"name": each.key, "struct": parts}


def _plain(names: Sequence[str]) -> list[Json]:
    return [{"name": name, "dtype": DTYPES.get(name, "string")} for name in names]
