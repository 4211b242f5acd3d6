"""JSON Lines as Parquet, typed by Hugging Face's features."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from arro3.core import DataType, Field, Schema
from arro3.io import read_json, write_parquet

from annotation.common.files.json_objects import Json
from annotation.common.files.limits import MEGABYTE

TYPES = {
    "string": DataType.string(),
    "bool": DataType.bool(),
    "int32": DataType.int32(),
    "float64": DataType.float64(),
}
# So many rows are in memory at once.
ROW_GROUP = 10_000


def from_lines(lines: Path, features: list[Json]) -> Iterator[bytes]:
    with tempfile.NamedTemporaryFile() as file:
        rows = read_json(lines, Schema(_fields(features)))
        write_parquet(rows, file.name, compression="snappy", max_row_group_size=ROW_GROUP)
        yield from iter(partial(file.read, MEGABYTE), b"")


def _fields(features: list[Json]) -> list[Field]:
    return [Field(each["name"], _type(each)) for each in features]


def _type(feature: Json) -> DataType:
    if "struct" in feature:
        return DataType.struct(_fields(feature["struct"]))
    if "list" in feature:
        return DataType.list(Field("item", DataType.struct(_fields(feature["list"]))))
    if "sequence" in feature:
        return DataType.list(Field("item", TYPES[feature["sequence"]]))
    return TYPES[feature["dtype"]]
