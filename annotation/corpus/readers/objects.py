"""JSON objects with a text each: our own JSON Lines, and any that are like a table's rows."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from annotation.common.files.cells import BadLine, quoted
from annotation.common.files.json_objects import Json
from annotation.common.files.report import Unread
from annotation.corpus.formats import exported, ratings, unseen
from annotation.corpus.formats.columns import IGNORE, KEEP, label_column, map_columns, type_names
from annotation.corpus.formats.parser import Parser
from annotation.corpus.formats.records import Record, Type
from annotation.corpus.formats.tags import FREE_SPAN
from annotation.corpus.formats.values import as_text
from annotation.corpus.readers.file import File
from annotation.questions.kinds.spans import OFFSETS, Spans
from annotation.questions.options import folded, keys_by_name

DESCRIBING = ("id", "text", "speaker", "group", "links", IGNORE, KEEP)


def read(parser: File) -> Iterator[Record]:
    if "provenance" not in parser.first:
        top = [{k: as_text(v) for k, v in it.items() if _is_cell(k, v)} for it in parser.top]
        header = dict.fromkeys((name for each in top for name in each), "")
        parser.look_at(list(header), [header | each for each in top])
    for line, value in parser.objects():
        yield from parser.attempt(line, partial(record, parser, line, value))


def _is_cell(name: str, value: object) -> bool:
    is_taken_apart = isinstance(value, dict) or (name == "spans" and isinstance(value, list))
    return bool(name.strip()) and not is_taken_apart


def record(parser: Parser, line: int, value: Mapping[str, Any]) -> Record:
    flat = dict(value)
    if isinstance(flat.get("provenance"), dict):
        provenance = flat.pop("provenance")
        flat.pop("split", None)
        if isinstance(flat.get("labels"), dict):
            exported.meet_provenance(parser.reading, provenance, flat)
    extra = flat.pop("extra") if isinstance(flat.get("extra"), dict) else {}
    if isinstance(flat.get("meta"), dict):
        flat = flat.pop("meta") | flat
    if isinstance(flat.get("labels"), dict):
        flat |= {label_column(key): label for key, label in flat.pop("labels").items()}
    spans = flat.pop("spans") if isinstance(flat.get("spans"), list) else None
    taken, others = _spans_by_type(parser, spans) if spans is not None else ({}, [])
    if not isinstance(value.get("labels"), dict):
        taken |= _none_marked(parser, flat, taken)
    found = parser.flat_record(line, flat | taken)
    found = unseen.without(found, unseen.in_provenance(value.get("provenance")), parser.reading)
    found = found._replace(extra={**found.extra, **kept(parser, line, extra)}) if extra else found
    if not others:
        return found
    person = as_text(flat.get("annotator"))
    return ratings.keep(parser.reading, found, {"other spans": as_text(others)}, person)


def shown_record(parser: Parser, line: int, data: Json) -> Record:
    """Of a tool's task. Columns that look like labels are only what the annotators were shown."""
    data = dict(data)
    extra = data.pop("extra") if isinstance(data.get("extra"), dict) else {}
    fields = map_columns(list(data), parser.reading.types, parser.options.columns)
    shown = {name: data.pop(name) for name, field in fields.items() if field not in DESCRIBING}
    return record(parser, line, data | {"extra": shown | extra})


def kept(parser: Parser, line: int, extra: Mapping[str, object]) -> dict[str, str]:
    """Other columns, whatever they are called."""
    cells = {name: text for name, value in extra.items() if (text := as_text(value))}
    parser.keep(line, cells)
    return cells


def _spans_by_type(parser: Parser, spans: list[Any]) -> tuple[Json, list[Json]]:
    """The columns of the types that take spans, and the spans that none takes."""
    if not all(isinstance(span, dict) for span in spans):
        raise BadLine("its spans are not a JSON list of label, start and end.")
    types, others = [each for each in parser.reading.types if each.has_spans], []
    taken: dict[str, list[Json]] = {each.key: [] for each in types}
    for span in spans:
        key, label = as_text(span.get("type")), as_text(span.get("label"))
        exported.watch(parser.reading, key, [label], Spans.kind)
        if own := _type_of_span(types, key, label):
            taken[own].append(span)
            parser.reading.found.marked.add(f"{own}_{OFFSETS}")
        elif not parser.options.without_labels:
            others.append(span)
            reason = f"add the question “{key}” to read it"
            name = quoted(f"{key} {label}".strip())[1:-1]
            is_offered = key in parser.reading.offered
            parser.report.unread[Unread("span", name, reason if is_offered else FREE_SPAN)] += 1
    return {f"{key}_{OFFSETS}": some or None for key, some in taken.items()}, others


def _none_marked(parser: Parser, flat: Json, taken: Json) -> Json:
    """A list that lacks a question's spans is a no, if the files have such spans elsewhere."""
    empty = [column for column, spans in taken.items() if not spans and column not in flat]
    ahead = parser.reading.ahead() if empty and not parser.options.without_labels else None
    return {column: "[]" for column in empty if ahead and column in ahead.found.marked}


def _type_of_span(types: list[Type], key: str, label: str) -> str:
    """The one that it names, or else the first that has its label."""
    for each in types:
        if key in type_names(each) if key else folded(label) in keys_by_name(each.spec.span_labels):
            return each.key
    return ""


def listed(value: object) -> list[Any]:
    """Tools write null, or leave the key out, for an empty list."""
    return value if isinstance(value, list) else []


def objects_in(value: object) -> list[Json]:
    return [each for each in listed(value) if isinstance(each, dict)]


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}
